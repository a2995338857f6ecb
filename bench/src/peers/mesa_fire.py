"""The forest fire of `models/fire.kj` under Mesa's `batch_run`, for the benchmark `sweep`.

It is given the forest's side and a number of processes. Each line of input is a number of repeats,
and is answered with the seconds that they took and the mean share of cells that burnt.
"""

import multiprocessing
import statistics
import sys
import time

import mesa  # type: ignore[import-untyped]
from mesa.discrete_space import (  # type: ignore[import-untyped]
    Cell,
    FixedAgent,
    OrthogonalVonNeumannGrid,
)


class Tree(FixedAgent):  # type: ignore[misc]
    def __init__(self, model: "Forest", cell: Cell) -> None:
        super().__init__(model)
        self.cell, self.is_green = cell, True


class Forest(mesa.Model):  # type: ignore[misc]
    """Only the burning trees act, which spares Mesa most of a forest."""

    def __init__(self, side: int, density: float, seed: int) -> None:
        super().__init__(seed=seed)
        self.grid = OrthogonalVonNeumannGrid((side, side), random=self.random)
        cells = self.grid.all_cells
        trees = [Tree(self, it) for it in cells if self.random.random() < density]
        self.next = {it for it in trees if it.cell.coordinate[0] == 0}
        self.burnt = 0
        self.datacollector = mesa.DataCollector({"burnt": "burnt"})
        self.datacollector.collect(self)

    def step(self) -> None:
        burning = self.next
        for tree in burning:
            tree.is_green = False
        around = (it for tree in burning for it in tree.cell.neighborhood.agents)
        self.next = {it for it in around if it.is_green}
        self.burnt += len(burning)
        self.running = bool(burning)
        self.datacollector.collect(self)


def main(side: int, processes: int) -> None:
    multiprocessing.set_start_method("fork", force=True)
    print(mesa.__version__, flush=True)
    for line in sys.stdin:
        densities, seeds = [0.4, 0.5, 0.6, 0.7, 0.8], range(int(line))
        start = time.perf_counter()
        rows = mesa.batch_run(
            Forest,
            {"side": side, "density": densities, "seed": seeds},
            number_processes=processes,
            display_progress=False,
        )
        seconds = time.perf_counter() - start
        print(
            seconds, statistics.fmean(it["burnt"] for it in rows) / side**2, flush=True
        )


main(*map(int, sys.argv[1:]))
