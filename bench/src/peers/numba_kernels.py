"""Flocking and Life, compiled by numba and run on several threads.

The arguments are the threads, the boids, and the side of Life's grid. Each line names a model and
some ticks, and the answer is the seconds of one tick.
"""

# numba's decorators and `prange` have no types that mypy can use.
# mypy: disable-error-code="untyped-decorator, no-untyped-call, attr-defined"

import sys
import time
from collections.abc import Callable

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Bytes = NDArray[np.uint8]

f32 = np.float32
DT, SIGHT, ROOM = f32(1 / 60), f32(12), f32(2)
SEPARATION, ALIGNMENT, COHESION = f32(20), f32(3), f32(1.8)
SLOWEST, FASTEST = f32(5), f32(15)


@numba.njit(parallel=True, fastmath=True)
def sort_into_cells(boids: Floats, out: Floats, cells: int, edge: np.float32) -> Ints:
    """A counting sort. Returns where each cell's boids begin."""
    cell_of = np.empty(boids.shape[1], np.int32)
    for boid in numba.prange(len(cell_of)):
        column = min(int(boids[0, boid] / edge), cells - 1)
        cell_of[boid] = column + cells * min(int(boids[1, boid] / edge), cells - 1)
    firsts = np.zeros(cells * cells + 2, np.int32)
    for cell in cell_of:
        firsts[cell + 2] += 1
    for nth in range(2, len(firsts)):
        firsts[nth] += firsts[nth - 1]
    for boid, cell in enumerate(cell_of):
        place = firsts[cell + 1]
        firsts[cell + 1] += 1
        for part in range(4):
            out[part, place] = boids[part, boid]
    return firsts


@numba.njit(parallel=True, fastmath=True)
def fly(old: Floats, new: Floats, firsts: Ints, cells: int, side: np.float32) -> None:
    """The rows are x, z, and the velocity along each."""
    x, z, vx, vz = old[0], old[1], old[2], old[3]
    for home in numba.prange(cells * cells):
        own_row, own_column = home // cells, home % cells
        for me in range(firsts[home], firsts[home + 1]):
            count = to_x = to_z = flow_x = flow_z = close_x = close_z = f32(0)
            for row in range(own_row - 1, own_row + 2):
                for column in range(own_column - 1, own_column + 2):
                    cell = column % cells + cells * (row % cells)
                    from_x = x[me] - side * f32(column // cells)
                    from_z = z[me] - side * f32(row // cells)
                    for other in range(firsts[cell], firsts[cell + 1]):
                        gap_x, gap_z = x[other] - from_x, z[other] - from_z
                        square = gap_x * gap_x + gap_z * gap_z
                        sees = f32((other != me) & (square < SIGHT * SIGHT))
                        touches = f32(square < ROOM * ROOM)
                        count += sees
                        to_x, to_z = to_x + sees * gap_x, to_z + sees * gap_z
                        flow_x += sees * vx[other]
                        flow_z += sees * vz[other]
                        close_x += touches * gap_x
                        close_z += touches * gap_z
            pull_x, pull_z = -SEPARATION * close_x, -SEPARATION * close_z
            if count > 0:
                pull_x += (
                    ALIGNMENT * (flow_x / count - vx[me]) + COHESION * to_x / count
                )
                pull_z += (
                    ALIGNMENT * (flow_z / count - vz[me]) + COHESION * to_z / count
                )
            wish_x, wish_z = vx[me] + DT * pull_x, vz[me] + DT * pull_z
            speed = max(np.sqrt(wish_x * wish_x + wish_z * wish_z), f32(1e-9))
            scale = min(FASTEST, max(SLOWEST, speed)) / speed
            new[2, me], new[3, me] = scale * wish_x, scale * wish_z
            new[0, me] = (x[me] + DT * new[2, me]) % side
            new[1, me] = (z[me] + DT * new[3, me]) % side


@numba.njit(parallel=True)
def live(old: Bytes, new: Bytes) -> None:
    side = old.shape[0]
    for y in numba.prange(side):
        above, own, below, out = old[y - 1], old[y], old[(y + 1) % side], new[y]
        for x in range(side):
            east = 0 if x + 1 == side else x + 1
            west_side = above[x - 1] + own[x - 1] + below[x - 1]
            east_side = above[east] + own[east] + below[east]
            count = west_side + east_side + above[x] + below[x]
            out[x] = (count == 3) | (count == 2) & (own[x] == 1)


def flocking(count: int) -> Callable[[], None]:
    random, side = np.random.default_rng(0), f32(np.sqrt(20 * count))
    cells, angles = int(side / SIGHT), random.uniform(0, 2 * np.pi, count)
    velocities = SLOWEST * np.stack([np.cos(angles), np.sin(angles)])
    positions = random.uniform(0, side, (2, count))
    boids = np.concatenate([positions, velocities]).astype(f32)
    spare = np.empty_like(boids)

    def tick() -> None:
        firsts = sort_into_cells(boids, spare, cells, side / f32(cells))
        fly(spare, boids, firsts, cells, side)

    return tick


def life(side: int) -> Callable[[], None]:
    first = (np.random.default_rng(0).random((side, side)) < 0.3).astype(np.uint8)
    pair = [first, np.empty_like(first)]

    def tick() -> None:
        live(pair[0], pair[1])
        pair.reverse()

    return tick


threads, boid_count, grid_side = map(int, sys.argv[1:])
numba.set_num_threads(min(threads, numba.get_num_threads()))
models = {"flocking": flocking(boid_count), "life": life(grid_side)}
print(numba.__version__, flush=True)
for line in sys.stdin:
    name, ticks = line.split()
    began = time.perf_counter()
    for _ in range(int(ticks)):
        models[name]()
    print((time.perf_counter() - began) / int(ticks), "done", flush=True)
