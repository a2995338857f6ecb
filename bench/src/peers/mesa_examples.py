"""Mesa's own examples of Schelling's model and of wolves and sheep.

Given a side, it times them for the benchmark. Given nothing, it prints the figures that
`language/tests/mesa.json` holds.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from importlib.metadata import version

from mesa.examples.advanced.wolf_sheep.agents import Sheep, Wolf  # type: ignore[import-untyped]
from mesa.examples.advanced.wolf_sheep.model import WolfSheep  # type: ignore[import-untyped]
from mesa.examples.basic.schelling.model import Schelling  # type: ignore[import-untyped]
from mesa.experimental.devs import ABMSimulator  # type: ignore[import-untyped]

SEEDS = range(30)
Run = Iterator[dict[str, float]]


def schelling(side: int, seed: int, is_timed: bool) -> Run:
    """Yields once before each step."""
    model = Schelling(width=side, height=side, seed=seed)
    if is_timed:
        # Ours keeps no table of every agent on every step.
        model.datacollector.collect = lambda _: None
    while True:
        yield {"unhappy": 1 - model.happy / len(model.agents)}
        model.step()


def wolf_sheep(side: int, seed: int, is_timed: bool, wolves: float = 0.025) -> Run:
    """Yields once before each step."""
    cells, simulator = side * side, ABMSimulator()
    model = WolfSheep(
        width=side,
        height=side,
        initial_sheep=round(0.25 * cells),
        initial_wolves=round(wolves * cells),
        seed=seed,
        simulator=simulator,
    )
    if is_timed:
        model.datacollector.collect = lambda _: None
    while True:
        yield {kind.__name__: len(model.agents_by_type[kind]) for kind in (Sheep, Wolf)}
        simulator.run_for(1)


def over_seeds(
    start: Callable[[int], Run], steps: list[int]
) -> list[dict[str, object]]:
    runs = [
        [figures for figures, _ in zip(start(seed), range(max(steps) + 1))]
        for seed in SEEDS
    ]
    rows: list[dict[str, object]] = []
    for step in steps:
        for name in runs[0][step]:
            values = [run[step][name] for run in runs]
            mean, deviation = statistics.fmean(values), statistics.stdev(values)
            rows.append(
                {
                    "steps": step,
                    "of": name,
                    "mean": round(mean, 5),
                    "deviation": round(deviation, 5),
                }
            )
    return rows


def record() -> None:
    figures = {
        "mesa": version("mesa"),
        "seeds": len(SEEDS),
        "schelling, side 50": over_seeds(
            lambda seed: schelling(50, seed, False), [0, 1, 2, 5, 10]
        ),
        "wolf_sheep, side 40": over_seeds(
            lambda seed: wolf_sheep(40, seed, False), [1, 5, 10, 20, 40]
        ),
        "wolf_sheep, Mesa's defaults": over_seeds(
            lambda seed: wolf_sheep(20, seed, False, 0.125), [1, 3, 20]
        ),
    }
    print(json.dumps(figures, indent=1))


def serve(side: int) -> None:
    """Each line names a model and some steps. The answer is the seconds of one step."""
    print(version("mesa"), flush=True)
    for line in sys.stdin:
        name, steps = line.split()
        run = {"schelling": schelling, "wolf_sheep": wolf_sheep}[name](side, 1, True)
        next(run)
        began = time.perf_counter()
        for _ in range(int(steps)):
            next(run)
        print((time.perf_counter() - began) / int(steps), "done", flush=True)


if len(sys.argv) > 1:
    serve(int(sys.argv[1]))
else:
    record()
