"""Filtered summaries by Polars, for the benchmark `questions`.

It prints Polars' version. Its first line of input is a reply of `entities.read`,
and each later one names a query. It answers each with the seconds that it took
and the number of rows.
"""

import json
import sys
import time

import polars as pl

TEAMS = ["Red", "Blue"]


def frame_of(reply: str) -> pl.DataFrame:
    fields = json.loads(reply)["result"]["fields"]
    columns = [
        pl.Series("hp", fields["Unit.hp"], pl.Float32),
        pl.Series("team", fields["Unit.team"], pl.Enum(TEAMS)),
    ]
    for prefix, path in [("", "Transform.position"), ("v", "Motion.velocity")]:
        for index, axis in enumerate("xyz"):
            values = [vector[index] for vector in fields[path]]
            columns.append(pl.Series(prefix + axis, values, pl.Float32))
    return pl.DataFrame(columns).rechunk()


def figures(numbers: pl.Expr) -> list[pl.Expr]:
    return [
        numbers.min().name.suffix("_min"),
        numbers.max().name.suffix("_max"),
        numbers.mean().name.suffix("_mean"),
    ]


def main() -> None:
    print(pl.__version__, flush=True)
    reply = sys.stdin.readline()
    if not reply:
        return
    rows = frame_of(reply).lazy()
    print(0, "loaded", flush=True)
    hp, x, z, vx, vy, vz = map(pl.col, ["hp", "x", "z", "vx", "vy", "vz"])
    teams = [(pl.col("team") == team).sum().alias(team) for team in TEAMS]
    speed = (vx * vx + vy * vy + vz * vz).sqrt().alias("speed")
    queries = {
        "plain": rows.filter(hp < 5).select(
            pl.len(), *figures(pl.col("hp", "x", "y", "z")), *teams
        ),
        "computed": rows.filter((x > z) & (hp < 50))
        .select(speed)
        .select(pl.len(), *figures(pl.col("speed"))),
    }
    for name in sys.stdin:
        start = time.perf_counter()
        answer = queries[name.strip()].collect()
        print(time.perf_counter() - start, answer["len"][0], flush=True)


if __name__ == "__main__":
    main()
