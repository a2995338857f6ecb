"""The calls that a world in this process and a running instance have in common."""

from abc import ABC, abstractmethod
from base64 import b64decode
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict, Unpack

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from . import _json
from ._arrays import Array, Incoming, Outgoing
from ._errors import ThrongError

Ids = NDArray[np.int64]
Floats = NDArray[np.float32]

_CONTACTS_MAX = 1_000_000


class Selector(TypedDict, total=False):
    """The keywords that select entities. One is selected if it passes all that are given."""

    entities: ArrayLike
    with_: str | Sequence[str]
    without: str | Sequence[str]
    where: str | Sequence[str | Sequence[str]]
    within: Mapping[str, Any]


class Hits(NamedTuple):
    """What each ray hit. One that hit nothing has the entity -1, at an infinite distance."""

    entities: Ids
    distances: Floats
    normals: Floats


class Neighbours(NamedTuple):
    """Rows of `k`, nearest first. A short row is filled with -1, at an infinite distance."""

    entities: Ids
    distances: Floats


class Contacts(NamedTuple):
    """A row for each pair that touches."""

    a: Ids
    b: Ids
    point: Floats
    normal: Floats
    depth: Floats


class Simulation(ABC):
    """A `World` or a `Connection`. A call that is refused raises `ThrongError`."""

    @abstractmethod
    def _exchange(
        self, method: str, params: str, arrays: list[Array], binary: bool
    ) -> tuple[Any, list[Array]]:
        """Gives the result, and its arrays."""

    def call(self, method: str, /, **params: Any) -> Any:
        """Calls any method of the wire, and gives its result. Write `with_` for `with`."""
        return self._exchange(method, _json.dumps(_json.params(params)), [], False)[0]

    def step(self, ticks: int = 1) -> None:
        """Runs so many ticks, or fewer if the program stops. Other threads run meanwhile."""
        self.call("sim.step", ticks=ticks)

    @property
    def tick(self) -> int:
        """How many ticks have run."""
        return int(self.call("info")["tick"])

    def hash(self) -> str:
        """Sixteen hex digits, which are the same for the same state on any machine."""
        return str(self.call("world.hash")["hash"])

    @property
    def resources(self) -> "Resources":
        """The resources by name or path, to read and to assign."""
        return Resources(self)

    def ids(self, **selector: Unpack[Selector]) -> Ids:
        """The ids of the selected entities, by ascending slot."""
        result, arrays = self._ask("entities.read", Outgoing(), {"fields": [], **selector})
        return _ids_of(result, arrays, selector)

    def read(self, field: str, **selector: Unpack[Selector]) -> Array:
        """A copy of a field, or the values of an expression, with a row for each selected entity.

        The rows are in the order of `entities`, or else of `ids`. The array is a masked one if
        any entity lacks the field.
        """
        result, arrays = self._ask("entities.read", Outgoing(), {"fields": field, **selector})
        first, *others = result["fields"]
        if others:
            raise ThrongError(f"{field} has several fields; read one, such as {first}, or a table")
        return arrays.array(result["fields"][first])

    def table(self, *fields: str, **selector: Unpack[Selector]) -> pa.Table:
        """An Arrow table of the selected entities, with `entity` and a column for each scalar."""
        result, arrays = self._ask("entities.read", Outgoing(), {"fields": fields, **selector})
        columns: dict[str, Any] = {"entity": _ids_of(result, arrays, selector)}
        for path, name in result["fields"].items():
            columns.update(arrays.columns(path, name))
        return pa.table(columns)

    def write(
        self, field: str, values: ArrayLike, *, teleport: bool = False, **selector: Unpack[Selector]
    ) -> None:
        """Gives each selected entity its row of `values`, in the order that `read` has.

        If any value is refused, none is written. `teleport` allows dynamic bodies to be moved.
        """
        ids = selector["entities"] if selector.keys() == {"entities"} else self.ids(**selector)
        sent = Outgoing()
        params = {"field": field, "entities": ids, "values": sent.add(values), "teleport": teleport}
        self._ask("entities.write", sent, params)

    def spawn(
        self,
        columns: Mapping[str, ArrayLike] | None = None,
        *,
        components: Mapping[str, Any] | None = None,
        count: int | None = None,
        seed: int | None = None,
    ) -> Ids:
        """Makes an entity of each row of `{path: array}`, or `count` of them, and gives their ids.

        Each also gets `components`, which is `{Name: value}` and may have generators.
        """
        sent = Outgoing()
        given = {} if columns is None else columns
        names = {path: sent.add(values) for path, values in given.items()}
        if count is None:
            count = next((name["shape"][0] for name in names.values()), 1)
        params = {"columns": names or None, "components": components or {}, "seed": seed}
        result, arrays = self._ask("entities.spawn", sent, {**params, "count": count, "ids": True})
        return arrays.array(result["ids"])

    def despawn(self, **selector: Unpack[Selector]) -> int:
        """Removes the selected entities, and gives their number."""
        return int(self._ask("entities.despawn", Outgoing(), selector)[0]["entities"])

    def raycasts(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        max_distance: float | None = None,
        mask: int | None = None,
        exclude: ArrayLike | None = None,
    ) -> Hits:
        """Casts a ray for each row. `exclude` has an entity for each to pass through, or -1."""
        sent = Outgoing()
        params = {
            "origins": sent.add(origins),
            "directions": sent.add(directions),
            "exclude": None if exclude is None else sent.add_ids(exclude),
            "max_distance": None if max_distance == np.inf else max_distance,
            "mask": mask,
        }
        result, arrays = self._ask("space.raycasts", sent, params)
        return Hits(*(arrays.array(result[name]) for name in Hits._fields))

    def neighbours(
        self,
        k: int,
        *,
        entities: ArrayLike | None = None,
        points: ArrayLike | None = None,
        radius: float | None = None,
        among: Selector | None = None,
    ) -> Neighbours:
        """The `k` nearest to each of some entities or points. `among` selects who can be one."""
        sent = Outgoing()
        params = {
            "k": k,
            "entities": entities,
            "points": None if points is None else sent.add(points),
            "radius": None if radius == np.inf else radius,
            "among": among and _json.params(among),
        }
        result, arrays = self._ask("space.neighbours", sent, params)
        return Neighbours(*(arrays.array(result[name]) for name in Neighbours._fields))

    def contacts(self, **selector: Unpack[Selector]) -> Contacts:
        """The contacts of the last tick in which a selected entity has a part."""
        result, arrays = self._ask(
            "contacts.list", Outgoing(), {"limit": _CONTACTS_MAX, **selector}
        )
        if result["total"] > _CONTACTS_MAX:
            cause = f"there are {result['total']} contacts; select at most {_CONTACTS_MAX} at once"
            raise ThrongError(cause, "limit")
        return Contacts(*(arrays.array(result["contacts"][name]) for name in Contacts._fields))

    def picture(self, width: int = 1024, *, color_by: str | None = None) -> bytes:
        """A PNG of what the camera sees."""
        taken = self.call("screenshot", max_size=width, color_by=color_by, inline=True)
        return b64decode(taken["png"])

    def _repr_png_(self) -> bytes:
        return self.picture(640)

    def _ask(
        self, method: str, sent: Outgoing, keywords: Mapping[str, Any]
    ) -> tuple[Any, Incoming]:
        params = _json.params(keywords)
        if params.get("entities") is not None:
            params["entities"] = sent.add_ids(params["entities"])
        result, arrays = self._exchange(method, _json.dumps(params), sent.flat, True)
        return result, Incoming(arrays)


class Resources(Mapping[str, Any]):
    """A world's resources. A key may also be a path into one, such as `"Bounds.min.0"`."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation

    def __getitem__(self, path: str) -> Any:
        try:
            return self._simulation.call("resource.get", resource=path)
        except ThrongError as error:
            if error.code in ("invalid", "not_found"):
                raise _NoSuchResource(str(error), error.code) from None
            raise

    def __setitem__(self, path: str, value: Any) -> None:
        self._simulation.call("resource.set", resource=path, value=value)

    def __iter__(self) -> Iterator[str]:
        yield from self._simulation.call("resources.list")

    def __len__(self) -> int:
        return len(self._simulation.call("resources.list"))


class _NoSuchResource(ThrongError, KeyError):
    """What `in` and `get` expect of a mapping."""


def _ids_of(result: Mapping[str, Any], arrays: Incoming, selector: Selector) -> Ids:
    """Ids that are read just as they were given are not sent back."""
    if result["entities"] is None:
        return np.array(selector["entities"], np.int64, ndmin=1)
    return arrays.array(result["entities"])
