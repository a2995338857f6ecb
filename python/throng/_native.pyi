from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from ._start import Start

VERSION: str
SIMD: str

def main(arguments: list[str]) -> int: ...
def find(wanted: str | None) -> tuple[int, str]: ...

@final
class World:
    def __new__(cls, start: Start, threads: int) -> World: ...
    def call(
        self, method: str, params: str, arrays: list[NDArray[Any]], binary: bool
    ) -> tuple[bytes, list[NDArray[Any]]]: ...
    def copy(self) -> World: ...
    def save(self) -> bytes: ...

@final
class Episodes:
    def __new__(cls, start: Start, task: str, count: int, threads: int) -> Episodes: ...
    @property
    def sizes(self) -> list[int]: ...
    def step(
        self, actions: NDArray[np.float32], seeds: list[int | None]
    ) -> tuple[NDArray[np.float32], NDArray[np.float64], NDArray[np.bool_]]: ...
