"""A world in this process."""

import json
import signal
import sys
import threading
from typing import Any, Self, Unpack

from . import _native
from ._arrays import Array
from ._simulation import Simulation
from ._start import Path, Recipe, Start


class World(Simulation):
    """A world in this process, which moves only when it is stepped.

    Args:
        world: A scenario's name, or the path of a program, a scene or a save.
        threads: How many it runs on. By default, one for each core.
        source: The text of a program, in place of `world`.
        count: How many entities the scenario or the program is asked for.
        seed: That of its random numbers.
        set: Paths into resources, and their values at the start.
        load: CSV or Parquet files, each of whose rows becomes an entity.
        data: The files that a program's `rows` read, by name.
        origin: The map coordinates of the world's origin.
        max_entities: By default, as many as fit in memory.
    """

    def __init__(
        self, world: Path | None = None, *, threads: int | None = None, **recipe: Unpack[Recipe]
    ) -> None:
        self._threads = threads or 0
        self._native = _native.World(Start.of(world, **recipe), self._threads)

    def copy(self) -> Self:
        """Another world with the same state, and so the same future."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _native=self._native.copy())
        return other

    def __copy__(self) -> Self:
        return self.copy()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_native": self._native.save()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        start = Start(save=state["_native"])
        vars(self).update(state, _native=_native.World(start, state["_threads"]))

    def __repr__(self) -> str:
        info = self.call("info")
        return f"<throng.World {info['name']}: {info['entities']} entities at tick {info['tick']}>"

    def _exchange(
        self, method: str, params: str, arrays: list[Array], binary: bool
    ) -> tuple[Any, list[Array]]:
        if method == "record.start":
            _exit_cleanly_on_sigterm()
        result, arrays = self._native.call(method, params, arrays, binary)
        return json.loads(result), arrays


def _exit_cleanly_on_sigterm() -> None:
    """By default Python dies at once, and would leave a recording without its end."""
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
