import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas
import polars
import pytest
from conftest import THRONG, command, summary, wait_for
from numpy.testing import assert_allclose, assert_array_equal

import throng
from throng import ThrongError

COLUMNS = {
    "Person.age": [31, -2, 70],
    "Person.wealth": [0.5, 1234.25, -3.0],
    "Person.job": ["Smith", "Idle", "Baker"],
    "Person.name": ['Å "B", C', "x;y", "two\nlines"],
    "Person.is_ill": [True, False, True],
    "Transform.position.0": [1.5, 2.0, -8.0],
}
WRITERS = {
    "polars": lambda path, **how: (
        polars.DataFrame.write_parquet if how else polars.DataFrame.write_csv
    )(polars.DataFrame(COLUMNS), path, **how),
    "pandas": lambda path, **how: (pandas.DataFrame.to_parquet if how else pandas.DataFrame.to_csv)(
        pandas.DataFrame(COLUMNS), path, **how
    ),
    "duckdb": lambda path, **how: getattr(
        duckdb.from_arrow(polars.DataFrame(COLUMNS).to_arrow()),
        "write_parquet" if how else "write_csv",
    )(path, **how),
}


def columns_of(world):
    return {field: world.read(field).tolist() for field in COLUMNS}


@pytest.mark.parametrize("tool", WRITERS)
@pytest.mark.parametrize("compression", [None, "snappy", "gzip", "zstd", "lz4", "brotli"])
def test_we_read_their_files(tool, compression):
    path = "in.parquet" if compression else "in.csv"
    WRITERS[tool](path, **({"compression": compression} if compression else {}))
    assert columns_of(throng.World("people.kj", load=path)) == COLUMNS


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_they_read_our_files(ending):
    world, path = throng.World("people.kj"), f"out.{ending}"
    expected = {"entity": world.spawn(COLUMNS).tolist(), **COLUMNS}
    world.call("table.save", path=path, fields=list(COLUMNS))
    assert getattr(polars, f"read_{ending}")(path).to_dict(as_series=False) == expected
    assert getattr(pandas, f"read_{ending}")(path).to_dict("list") == expected
    assert duckdb.sql(f"from '{path}'").pl().to_dict(as_series=False) == expected


@pytest.mark.parametrize("path", ["a.csv", "a.parquet"])
def test_entity_fields_and_formulas_survive_a_round_trip(path):
    world = throng.World("people.kj")
    names = ["=1+1", "'=1", "@a", "plain"]
    ids = world.spawn({"Person.name": names})
    world.write("Person.friend", [ids[3], -1, ids[2], ids[0]])
    world.call("table.save", path=path, fields="Person")
    assert path.endswith("parquet") or ",'=1+1," in Path(path).read_text()
    new = world.call("table.load", path=path, components={"Mark": {"level": 2}}, ids=True)["ids"]
    assert world.read("Person.friend", with_="Mark").tolist() == [new[3], -1, new[2], new[0]]
    assert world.read("Person.name", entities=new).tolist() == names


CLEAN = (
    "Person.age,Person.wealth,Person.is_ill,Transform.position.x\n3,1.5,true,2\n4,-0.25,false,7\n"
)
EUROPEAN = CLEAN.replace(",", ";").replace("1.5", "1,5").replace("0.25", "0,25")


@pytest.mark.parametrize(
    "saved",
    [
        EUROPEAN.encode(),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "\n,,,\n\n").encode(),
        CLEAN.replace(",", " , ").rstrip().encode(),
        CLEAN.upper().encode(),
        ("People, as of May;;;\n;;;\n" + EUROPEAN).encode(),
        ("sep=;\n" + EUROPEAN.replace("\n", ";;\n")).encode(),
    ],
)
def test_a_spreadsheets_csv_loads_as_the_clean_one(saved):
    Path("clean.csv").write_text(CLEAN)
    Path("saved.CSV").write_bytes(saved)
    clean = throng.World("people.kj", load="clean.csv")
    assert clean.read("Person.wealth").tolist() == [1.5, -0.25]
    assert throng.World("people.kj", load="saved.CSV").hash() == clean.hash()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Title\n\nPerson.age\n1\n\nold\n", "row 6, column Person.age"),
        ("Person.age,Person.job\n1,Idle\n2,King\n", "row 3.*Person.job"),
        ("Person.age\n1.5\n", "row 2.*Person.age"),
        ("Person.wealth\n1\nnan\n", "row 3.*Person.wealth"),
        ('Person.age,Person.wealth\n1,"1,234"\n', "thousands"),
        ("Person.age,Person.welth\n1,2\n", "wealth"),
        ("Person.age,Person.wealth\n1,2,3\n", "row 2"),
        ("Person.age,person.age\n1,2\n", "Person.age"),
        ("Transform.position.0\n4649776.22\n", "--origin"),
        ('Person.age,Person.name\n1,A\n2,"B\n3,C\n', "row 3: a quote"),
        ('Person.age,Person.name\n1,5" nail\n2,"a""\nb"\nx,C', "row 4"),
        ("Person.age;Person.wealth\n1;1.500\n2;950\n", "thousands"),
        ("Person.wealth\n1.500\n2,5\n", "thousands"),
        ("Person.age\n1.000\n", "thousands"),
        ("Person.age,Person.wealth,\n1,2,5\n", "row 2: cell 3"),
        ("a,b\n1,2\n", "header"),
        ("", "header"),
    ],
)
def test_a_bad_table_names_its_cause_and_loads_nothing(text, cause):
    Path("bad.csv").write_text(text)
    world = throng.World("people.kj")
    before = world.hash()
    with pytest.raises(ThrongError, match=cause):
        world.call("table.load", path="bad.csv")
    assert world.hash() == before


def test_a_damaged_parquet_file_is_refused_or_read():
    WRITERS["polars"]("in.parquet", compression="snappy")
    whole, random, refused = Path("in.parquet").read_bytes(), np.random.default_rng(4), 0
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[random.integers(len(whole))] = random.integers(256)
        Path("bad.parquet").write_bytes(damaged)
        try:
            throng.World("people.kj", load="bad.parquet")
        except ThrongError:
            refused += 1
    assert refused > 30


def test_a_large_csv_has_the_values_that_polars_reads():
    random = np.random.default_rng(5)
    names = random.choice(["a", 'b"\n,', "\n\n1,2"], 200_000)
    frame = polars.DataFrame({"Person.name": names, "Person.wealth": random.normal(size=200_000)})
    frame.write_csv("large.csv")
    world = throng.World("people.kj", load="large.csv")
    assert_array_equal(world.read("Person.name"), names)
    assert_array_equal(world.read("Person.wealth"), frame["Person.wealth"].to_numpy().astype("f4"))


def test_an_origin_is_subtracted_kept_and_added():
    Path("map.csv").write_text(
        "Transform.position.x,Transform.position.z\n500012.345,4649776.221\n"
    )
    origin = "--origin=500000,0,4649000"
    command("run", "empty", "--load", "map.csv", origin, "--ticks", 0, "--save", "map.throng")
    world = throng.World("map.throng")
    assert_allclose(world.read("Transform.position"), [[12.345, 0, 776.221]])
    world.call("table.save", path="out.parquet", fields="Transform.position")
    written = polars.read_parquet("out.parquet").row(0)[1:]
    assert_allclose(written, [500012.345, 0, 4649776.221], rtol=0, atol=1e-4)


def test_rows_come_before_the_loaded_entities_and_those_before_start():
    Path("town.kj").write_text("""
    type Home { size: Int; label: String; }
    resource Census { homes: Int; }
    for home in rows[Home]("homes") { spawn(home); }
    system Count { func start() { Census.homes = count[Home](); } }""")
    Path("homes.csv").write_text("Size;label;note\n2;north;x\n5;south;y\n")
    Path("more.csv").write_text("Home.size\n9\n")
    world = throng.World("town.kj", data={"homes": "homes.csv"}, load="more.csv")
    assert world.read("Home.size").tolist() == [2, 5, 9] and world.resources["Census.homes"] == 3
    flags = ["--data", "homes=homes.csv", "--load", "more.csv", "--ticks", 0]
    assert summary("town.kj", *flags)["hash"] == world.hash()
    assert "--data homes=FILE" in command("run", "town.kj", status=1).stderr


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_recording_has_tick_0_and_every_nth(ending):
    path, read = f"r.{ending}", getattr(polars, f"read_{ending}")
    flags = ["--fields", "Transform.position,Unit.team", "--every", 4, "--ticks", 10]
    command("run", "battle", "--count", 50, "--record", path, *flags)
    world, recorded = throng.World("battle", count=50), read(path)
    assert recorded["tick"].unique(maintain_order=True).to_list() == [0, 4, 8]
    for _, rows in recorded.group_by("tick", maintain_order=True):
        expected = polars.DataFrame(world.table("Transform.position", "Unit.team"))
        assert rows.drop("tick").cast(expected.schema).equals(expected)
        world.step(4)


def test_a_live_recording_misses_no_tick(serve):
    live = serve("people.kj", "--speed", "max")
    first = live.call("record.start", path="town.parquet", fields="Town")["tick"]
    wait_for(lambda: live.tick > first + 500)
    live.call("record.stop")
    days = polars.read_parquet("town.parquet")["Town.days"].to_list()
    assert len(days) > 500 and days == list(range(first, first + len(days)))


def test_events_are_recorded_up_to_a_fault():
    Path("bell.kj").write_text("""
    event Rang { nth: Int; }
    resource Bell { left: Int = 4; }
    system Ring { func frame(dt: Number) {
      Bell.left -= 1;
      for nth in 0..div(3, Bell.left) { send(Rang { nth }); }
    } }""")
    command("run", "bell.kj", "--record", "rang.parquet", "--fields", "Rang", status=1)
    assert polars.read_parquet("rang.parquet").rows() == [(1, 0), (2, 0), (3, 0), (3, 1), (3, 2)]


def test_a_recording_is_readable_after_a_signal():
    flags = ["--ticks", "1e12", "--record", "r.parquet", "--fields", "Town.days"]
    with subprocess.Popen([THRONG, "run", "people.kj", *flags]) as process:
        try:
            wait_for(Path("r.parquet").exists)
            process.terminate()
            assert process.wait(120) == 128 + signal.SIGTERM
        finally:
            process.kill()
    days = polars.read_parquet("r.parquet")["Town.days"].to_list()
    assert days and days == list(range(len(days)))


def test_a_table_never_replaces_a_users_file():
    Path("mine.csv").write_text(CLEAN)
    command("run", "people.kj", "--record", "mine.csv", "--fields", "Town", status=1)
    with pytest.raises(ThrongError, match="not replaced"):
        throng.World("people.kj").call("table.save", path="mine.csv", fields="Mark", overwrite=True)
    assert Path("mine.csv").read_text() == CLEAN
    Path("seen.csv").write_text("tick,Person.age\n0,30\n")
    flags = ["run", "people.kj", "--ticks", 1, "--fields", "Person.age", "--record"]
    assert "other columns" in command(*flags, "seen.csv", status=1).stderr
    for _ in range(2):
        command(*flags, "again.csv")
    assert "starts from" in command(*flags, "again.csv", "--load", "again.csv", status=1).stderr


def test_pythons_recording_is_readable_after_sigterm():
    script = """import os, throng
world = throng.World("people.kj")
world.call("record.start", path="r.parquet", fields="Town.days")
world.step(5)
os.kill(os.getpid(), 15)
world.step(10**7)"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 143
    assert polars.read_parquet("r.parquet")["Town.days"].to_list()[:6] == list(range(6))
