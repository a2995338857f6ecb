"""Many runs of one model, here or on an executor's workers."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Unpack

import pyarrow as pa
import pyarrow.parquet

from . import _json, _native
from ._errors import ThrongError
from ._start import Path, Recipe, Start

# Enough to keep a cluster busy, and few enough that handing them out costs little.
_TASKS_MAX = 2048
_RUNS_MAX = 10_000_000


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`, from which `sweep` draws its `samples`."""

    low: float
    high: float


class Executor(Protocol):
    """Any executor of `concurrent.futures`, or a Dask client."""

    def submit(self, function: Callable[..., bytes], /, *arguments: Any) -> Any: ...


def sweep(
    world: Path | None = None,
    *,
    vary: Mapping[str, Iterable[Any] | Range] | None = None,
    samples: int | None = None,
    repeats: int = 1,
    ticks: int = 600,
    collect: str | Sequence[str] = (),
    every: int | None = None,
    executor: Executor | None = None,
    threads: int | None = None,
    **recipe: Unpack[Recipe],
) -> pa.Table:
    """Runs a world with every combination of some values, and gives the table of `throng sweep`.

    Args:
        world: As for a `World`, whose other keywords it also takes.
        vary: The values for each of some resources' fields, or for `"count"`.
        samples: How many points of a Latin hypercube to draw from the `Range`s in `vary`.
        repeats: How many runs each setting has. Repeat `r` has the seed `seed + r`.
        ticks: The most ticks of a run. A program may stop sooner.
        collect: Resources' fields, or summaries such as `"mean(Wolf.energy)"`.
        every: Collects at the start and after every so many ticks, and not only at the end.
        executor: Its workers get the model with their work, and need only this package.
        threads: By default, one for each core; or with an executor, one for each of its tasks.
    """
    plan = {
        "vary": [(path, _variation(path, values)) for path, values in (vary or {}).items()],
        "samples": samples,
        "repeats": repeats,
        "ticks": ticks,
        "collect": [collect] if isinstance(collect, str) else collect,
        "every": every,
    }
    runs, packed = _native.plan_sweep(Start.of(world, **recipe), _json.dumps(plan))
    if executor is None:
        return _table(_run(packed, 0, runs, threads or 0))
    size, tasks = -(-runs // _TASKS_MAX), []
    try:
        for first in range(0, runs, size):
            tasks.append(executor.submit(_run, packed, first, first + size, threads or 1))
        return pa.concat_tables([_table(task.result()) for task in tasks]).combine_chunks()
    except BaseException:
        for task in tasks:
            task.cancel()
        raise


def _variation(path: str, values: Iterable[Any] | Range) -> dict[str, Any]:
    if isinstance(values, Range):
        return {"range": [values.low, values.high]}
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise ThrongError(f"vary: expected a list of values for {path}, or a Range")
    # One more than any sweep may have is enough to have it refused.
    return {"list": list(itertools.islice(values, _RUNS_MAX + 1))}


def _run(packed: bytes, first: int, end: int, threads: int) -> bytes:
    return _native.run_sweep(packed, first, end, threads)


def _table(parquet: bytes) -> pa.Table:
    return pyarrow.parquet.ParquetFile(pa.BufferReader(parquet)).read(use_threads=False)
