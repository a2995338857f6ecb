"""Simulate millions of entities, with numpy arrays in and out.

`World` runs a world in this process, and `connect` gives the same calls on a running instance.
`sweep` makes many runs, and `throng.gym` has environments for reinforcement learning.
"""

from ._client import Connection, connect
from ._errors import ThrongError
from ._native import SIMD
from ._native import VERSION as __version__
from ._simulation import Contacts, Hits, Neighbours, Simulation
from ._sweep import Range, sweep
from ._world import World

__all__ = [
    "SIMD",
    "Connection",
    "Contacts",
    "Hits",
    "Neighbours",
    "Range",
    "Simulation",
    "ThrongError",
    "World",
    "__version__",
    "connect",
    "sweep",
]
