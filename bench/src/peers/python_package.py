"""The installed `throng` package beside numpy and Polars, for the benchmark `python`.

It is given a number of entities. Each line of input names a piece of work, and is answered with the
seconds that it took.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
import throng
from throng.gym import VectorEnv

POSITION = "Transform.position"
Work = dict[str, Callable[[], object]]


def arrays(count: int, live: throng.Connection) -> Work:
    world = throng.World("swarm", count=count)
    ids, positions = world.ids(), world.read(POSITION)
    # A write of what is there already would have nothing to undo.
    turns = [positions, positions[::-1].copy()]

    def write(to: throng.Simulation) -> None:
        turns.reverse()
        to.write(POSITION, turns[0], entities=ids)

    return {
        "copy": positions.copy,
        "read": lambda: world.read(POSITION, entities=ids),
        "write": lambda: write(world),
        "live read": lambda: live.read(POSITION, entities=ids),
        "live write": lambda: write(live),
    }


def learning(count: int) -> Work:
    random = np.random.default_rng(1)
    world = throng.World("swarm", count=max(count // 200, 10))
    ids = world.ids()
    directions, owners = random.normal(size=(16 * len(ids), 3)), ids.repeat(16)
    inputs = random.uniform(-1, 1, (len(ids), 6))

    def drones() -> None:
        origins = world.read(POSITION).repeat(16, axis=0)
        world.raycasts(origins, directions, max_distance=20, exclude=owners)
        world.neighbours(8, entities=ids)
        world.write("Motion.motion_input", inputs, entities=ids)
        world.step()

    worlds = VectorEnv(
        "swarm",
        count=10,
        num_envs=256,
        observations=POSITION,
        actions="Motion.motion_input",
        reward="Unit.hp",
    )
    worlds.reset(seed=1)
    actions = worlds.action_space.sample()
    return {"drones": drones, "worlds": lambda: worlds.step(actions)}


def tables(count: int, path: Path) -> Work:
    fields = [POSITION, "Unit.hp", "Unit.team"]
    table = throng.World("swarm", count=count).table(*fields)
    pl.DataFrame(table).drop("entity").write_csv(path)
    return {
        "load": lambda: throng.World("empty", load=path),
        "polars": lambda: pl.read_csv(path),
    }


def main(count: int, folder: Path) -> None:
    flags = ["serve", "swarm", "--paused", "--count", str(count)]
    with subprocess.Popen(
        [sys.executable, "-m", "throng", *flags], stdout=subprocess.PIPE
    ) as served:
        try:
            work = arrays(count, connected(served)) | learning(count)
            work |= tables(count, folder / "swarm.csv")
            print(
                f"numpy {np.__version__}, Polars {pl.__version__}, {throng.SIMD}",
                flush=True,
            )
            for name in sys.stdin:
                start = time.perf_counter()
                result = work[name.strip()]()
                print(time.perf_counter() - start, "done", flush=True)
                del result
        finally:
            served.kill()


def connected(served: "subprocess.Popen[bytes]") -> throng.Connection:
    while served.poll() is None:
        try:
            return throng.connect(served.pid)
        except throng.ThrongError:
            time.sleep(0.1)
    raise ConnectionError("the instance did not start")


with tempfile.TemporaryDirectory() as scratch:
    main(int(sys.argv[1]), Path(scratch))
