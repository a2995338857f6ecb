"""Which world is wanted."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypedDict, Unpack

from . import _json

Path = str | os.PathLike[str]


class Recipe(TypedDict, total=False):
    """The keywords that say how a world starts, as the flags of `throng run` do."""

    source: str | None
    count: int | None
    seed: int | None
    set: Mapping[str, Any]
    load: Path | Sequence[Path]
    data: Mapping[str, Path]
    origin: Sequence[float] | None
    max_entities: int | None


@dataclass(frozen=True)
class Start:
    """What the compiled module makes a world from."""

    name: str = ""
    source: str | None = None
    save: bytes | None = None
    recipe: str = "{}"

    @classmethod
    def of(cls, world: Path | None, **recipe: Unpack[Recipe]) -> Self:
        if unknown := recipe.keys() - Recipe.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        source, load = recipe.get("source"), recipe.get("load", ())
        if (world is None) == (source is None):
            raise TypeError("give either the name or path of a world, or `source`")
        members = {name: recipe.get(name) for name in ("count", "seed", "max_entities")} | {
            "settings": list(recipe.get("set", {}).items()),
            "load": [load] if isinstance(load, str | os.PathLike) else load,
            "data": list(recipe.get("data", {}).items()),
            "map_origin": recipe.get("origin"),
        }
        return cls(os.fspath(world or ""), source, None, _json.dumps(members))
