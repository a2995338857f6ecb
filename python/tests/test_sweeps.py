import multiprocessing
import os
import shlex
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars
import pytest
from conftest import REPOSITORY, THRONG, command, summary, wait_for
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal

import throng

FIRE = REPOSITORY / "models/fire.kj"
FLAGS = shlex.split(
    "--count 1600 --vary Forest.density=0.4..0.8:5 --vary Forest.wind=0,2 --repeats 20 --seed 3 "
    "--ticks 1000 --collect Forest.burnt,Forest.is_crossed --collect mean(Cell.x/3)"
)
KEYWORDS = {
    "count": 1600,
    "vary": {"Forest.density": [0.4, 0.5, 0.6, 0.7, 0.8], "Forest.wind": np.array([0, 2])},
    "repeats": 20,
    "seed": 3,
    "ticks": 1000,
    "collect": ["Forest.burnt", "Forest.is_crossed", "mean(Cell.x/3)"],
}
SWEEP = ["sweep", FIRE, *FLAGS]
COUNTER = """
type Item { size: Number; is_large: Bool; }
resource R { limit: Int = 5; rate: Number; label: String; ticks: Int; share: Int; }
for n in 0..requested_count(4) { spawn(Item { size: n * n, is_large: n > 2 }); }
system S { func frame(dt: Number) {
  R.ticks += 1;
  R.share = div(1, R.limit + R.ticks);
  if R.ticks == R.limit { stop(); }
} }"""


@pytest.fixture(autouse=True)
def counter(folder):
    Path("c.kj").write_text(COUNTER)


@pytest.fixture(scope="module")
def one_thread(tmp_path_factory):
    path = tmp_path_factory.mktemp("sweep") / "runs.csv"
    command(*SWEEP, "--threads", 1, "--out", path)
    return path


def assert_same(table, csv):
    expected = polars.read_csv(csv, schema_overrides={"error": polars.String})
    assert_frame_equal(polars.DataFrame(table), expected, check_exact=True)


def small(*flags, status=0):
    ended = command("sweep", "c.kj", "--out", "c.parquet", "--fresh", *flags, status=status)
    return ended.stderr if status else polars.read_parquet("c.parquet")


def test_throng_run_reproduces_a_row(one_thread):
    table = polars.read_csv(one_thread)
    assert table.columns[:5] == ["run", "seed", "Forest.density", "Forest.wind", "tick"]
    assert table["run"].to_list() == list(range(200))
    assert table["seed"].to_list() == list(range(3, 23)) * 10
    for _, seed, density, wind, tick, *_, state, _ in table[::67].rows():
        settings = [f"--set=Forest.density={density}", f"--set=Forest.wind={wind}"]
        ran = summary(FIRE, "--count", 1600, "--seed", seed, "--ticks", 1000, *settings)
        assert (ran["hash"], ran["ticks"]) == (state, tick)


def test_two_threads_and_parquet_give_the_same_table(one_thread):
    command(*SWEEP, "--threads", 2, "--out", "two.parquet")
    assert_same(polars.read_parquet("two.parquet"), one_thread)
    assert_same(throng.sweep(FIRE, **KEYWORDS), one_thread)


def test_shards_merge_and_a_missing_or_doubled_run_is_named(one_thread):
    parts = ["0.csv", "1.parquet", "2.csv"]
    for nth, part in enumerate(parts):
        command(*SWEEP, "--shard", f"{nth}/3", "--out", part)
    command("merge", "all.csv", *parts[::-1])
    assert Path("all.csv").read_bytes() == one_thread.read_bytes()
    shutil.copy("all.csv", "alone.csv")
    command("merge", "all.parquet", "alone.csv")
    assert_same(polars.read_parquet("all.parquet"), one_thread)

    assert "missing runs: 1, 4, 7" in command("merge", "x.csv", *parts[::2], status=1).stderr
    assert "doubled runs: 2, 5" in command("merge", "x.csv", *parts, "2.csv", status=1).stderr
    polars.read_parquet("1.parquet")[:-1].write_parquet("1.parquet")
    assert "missing runs: 199\n" in command("merge", "x.csv", *parts, status=1).stderr
    command(*SWEEP, "--every", 500, "--shard", "1/3", "--out", "1.csv")
    assert "another plan" in command("merge", "x.csv", "0.csv", "1.csv", "2.csv", status=1).stderr
    for name, rows in {"cut.csv": slice(-1), "end.csv": slice(199, None)}.items():
        polars.read_csv(one_thread)[rows].write_csv(name)
    assert "missing runs: 199" in command("merge", "x.csv", "cut.csv", status=1).stderr
    polars.read_csv("end.csv").with_columns(seed=77).write_csv("end.csv")
    assert "another plan" in command("merge", "x.csv", "cut.csv", "end.csv", status=1).stderr
    assert "exists" in command("merge", *parts, status=1).stderr
    assert not Path("x.csv").exists()


def test_mpirun_gives_the_same_table(one_thread):
    if not shutil.which("mpirun") and "THRONG_SKIP_NOTHING" not in os.environ:
        pytest.skip("Open MPI is not installed")
    options = ["--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self"]
    words = ["mpirun", "-np", "3", *options, THRONG, *SWEEP, "--shard", "auto", "--out", "runs.csv"]
    subprocess.run(words, check=True, timeout=300)
    command("merge", "runs.csv", *[f"runs.{nth}-of-3.csv" for nth in range(3)])
    assert Path("runs.csv").read_bytes() == one_thread.read_bytes()


def test_the_variables_of_slurm_choose_the_shard(monkeypatch):
    words = ["sweep", "c.kj", "--repeats", 12, "--shard", "auto", "--out", "a.csv"]
    monkeypatch.setenv("SLURM_PROCID", "1")
    assert "give I/N" in command(*words, status=1).stderr
    for name, value in {"ID": 7, "MIN": 5, "MAX": 9, "STEP": 2, "COUNT": 3}.items():
        monkeypatch.setenv(f"SLURM_ARRAY_TASK_{name}", str(value))
    command(*words)
    assert polars.read_csv("a.1-of-3.csv")["run"].to_list() == [1, 4, 7, 10]
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "2")
    command(*words)
    assert polars.read_csv("a.3-of-6.csv")["run"].to_list() == [3, 9]
    monkeypatch.setenv("SLURM_ARRAY_TASK_MAX", "19")
    assert "gaps" in command(*words, status=1).stderr


def test_executors_get_the_model_with_their_work(one_thread):
    class Forgetful(ProcessPoolExecutor):
        def submit(self, *arguments):
            Path("fire.kj").unlink(missing_ok=True)
            return super().submit(*arguments)

    shutil.copy(FIRE, "fire.kj")
    with Forgetful(2, multiprocessing.get_context("fork")) as processes:
        assert_same(throng.sweep("fire.kj", executor=processes, **KEYWORDS), one_thread)
    with ThreadPoolExecutor(2) as threads:
        assert_same(throng.sweep(FIRE, executor=threads, **KEYWORDS), one_thread)


def test_dask_gives_the_same_table_though_a_worker_is_killed(one_thread):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with LocalCluster(dashboard_address=None, **options) as cluster, Client(cluster) as client:
        address, pid = client.run(os.getpid).popitem()
        tasks, killed = [], []

        class Killing:
            def submit(self, *arguments):
                tasks.append(client.submit(*arguments))
                if len(tasks) == 100:
                    wait_for(lambda: client.has_what()[address])
                    killed.append(os.kill(pid, signal.SIGKILL))
                return tasks[-1]

        assert_same(throng.sweep(FIRE, executor=Killing(), **KEYWORDS), one_thread)
        assert killed and pid not in client.run(os.getpid).values()


def test_a_killed_sweep_carries_on_unless_something_has_changed(one_thread):
    shutil.copy(FIRE, "fire.kj")
    words, progress = ["sweep", "fire.kj", *FLAGS, "--out", "r.csv"], Path("r.csv.progress")
    with subprocess.Popen([THRONG, *words, "--threads", "1"]) as process:
        try:
            wait_for(lambda: progress.exists() and progress.read_bytes().count(b"\n") > 5)
        finally:
            process.kill()
    progress.write_bytes(progress.read_bytes()[:-3])
    ended = progress.read_bytes().count(b"\n") - 1
    assert "another plan" in command(*words, "--every", 9, status=1).stderr
    assert "another shard" in command(*words, "--shard", "0/2", status=1).stderr
    Path("fire.kj").write_text(FIRE.read_text().replace("(4)", "(8)"))
    assert "another model" in command(*words, status=1).stderr
    shutil.copy(FIRE, "fire.kj")
    assert f"{ended} of 200 runs" in command(*words).stderr
    assert Path("r.csv").read_bytes() == one_thread.read_bytes()
    progress.unlink()
    assert "--fresh" in command(*words, status=1).stderr


def test_a_fault_is_a_row_and_every_has_the_last_tick():
    table = small("--vary", "R.limit=5,-2,2", "--every", 2, "--collect", "R.ticks")
    rows = table.select("run", "tick", "R.ticks", polars.col("error").is_not_null()).rows()
    assert rows[:4] == [(0, tick, tick, False) for tick in [0, 2, 4, 5]]
    assert rows[4:] == [(1, 0, 0, False), (1, 1, None, True), (2, 0, 0, False), (2, 2, 2, False)]


def test_a_varied_field_is_collected_too_and_a_failed_run_is_tried_again():
    flags = ["--vary", "R.ticks=1", "--collect", "R.ticks"]
    assert small(*flags, "--max-entities", 2)["error"][0]
    command("sweep", "c.kj", "--out", "c.parquet", *flags)
    assert polars.read_parquet("c.parquet").select("R.ticks", "R.ticks (collected)").row(0) == (
        1,
        5,
    )


def test_summaries_are_those_of_numpy():
    figures = ["mean", "sum", "min", "max", "stddev", "median"]
    collect = ",".join(f"{it}(Item.size)" for it in figures)
    collect += ",count(Item),count(Item.size > 1),mean(Item.is_large)"
    none, seven = small("--vary", "count=0,7", "--collect", collect).rows()
    sizes = np.arange(7) ** 2
    expected = [getattr(np, it.removesuffix("dev"))(sizes) for it in figures]
    assert seven[4:-2] == pytest.approx([*expected, 7, 5, 4 / 7])
    assert none[4:-2] == (None, 0, None, None, None, None, 0, 0, None)


def test_a_latin_hypercube_has_a_point_in_each_stratum():
    flags = ["--vary", "R.rate=-1..1", "--vary", "R.limit=1..20", "--vary", 'R.label="a,b",=1']
    table = small(*flags, "--samples", 20)
    assert table["R.label"].to_list() == ["a,b", "=1"] * 20
    assert sorted((table["R.rate"][::2] + 1) * 10 // 1) == list(range(20))
    assert sorted(table["R.limit"][::2]) == list(range(1, 21)) != table["R.limit"][::2].to_list()
    vary = {"R.rate": throng.Range(-1, 1), "R.limit": throng.Range(1, 20), "R.label": ["a,b", "=1"]}
    assert polars.DataFrame(throng.sweep("c.kj", vary=vary, samples=20)).equals(table)


def test_any_world_can_be_swept():
    command("run", "pile", "--count", 20, "--ticks", 3, "--save", "p.throng")
    scene = next((REPOSITORY / "scenes").glob("*.json*"))
    for world in ["pile", "p.throng", scene]:
        vary, count = {"Physics.gravity": [[0, -1, 0], [0, -9, 0]]}, 20 if world == "pile" else None
        row = throng.sweep(world, vary=vary, ticks=4, count=count).to_pylist()[0]
        same = throng.World(world, set={"Physics.gravity": [0, -1, 0]}, count=count)
        same.step(4)
        assert (row["hash"], row["tick"]) == (same.hash(), same.tick)
    large = throng.sweep("swarm", vary={"count": [10, 110_000, 20]}, ticks=1, threads=2)
    assert large["hash"][1].as_py() == summary("--count", "110k", "--ticks", 1)["hash"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--vary R.rate=0..1:1M --repeats 1M", "1000000000000 runs"),
        ("--vary R.rat=1", "rate"),
        ("--vary R.limit=0..10:4", "R.limit"),
        ("--vary R.limit=1,x", "R.limit"),
        ("--vary R.limit=1 --vary R.limit=2", "twice"),
        ("--vary R.rate=0..1", "--samples"),
        ("--samples 3", "range"),
        ("--set R.limt=1", "limit"),
        ("--collect R.tick", "ticks"),
        ("--collect Item.size", "mean(Item.size)"),
        ("--collect mean(Item.siz)", "size"),
        ("--collect mean(Item)", "one number"),
        ("--collect count(Itme)", "Item"),
        ("--collect mode(Item.size)", "median"),
        ("--plot a.pdf", ".svg"),
    ],
)
def test_a_wrong_plan_is_refused_before_any_run(flags, cause):
    assert cause in small(*flags.split(), status=1)
    assert not list(Path().glob("c.parquet*"))


def test_the_summary_and_the_chart_show_the_means():
    flags = ["--vary", "R.limit=2,3", "--vary", "R.label=<b>,c", "--collect", "R.ticks"]
    small(*flags, "--every", 1, "--plot", "a.png")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    small(*flags, "--plot", "a.svg")
    assert 'R.label = "<b>"' in "".join(ElementTree.parse("a.svg").getroot().itertext())
    flags = ["--count", 400, "--repeats", 5, "--collect", "Forest.burnt", "--out", "f.csv"]
    mean, margin = command("sweep", FIRE, *flags).stdout.splitlines()[1].split("±")
    burnt = polars.read_csv("f.csv")["Forest.burnt"]
    # Student's t for four degrees of freedom.
    expected = [burnt.mean(), 2.776 * burnt.std() / 5**0.5]
    assert [float(mean), float(margin)] == pytest.approx(expected, abs=0.51)


def test_a_sweep_heeds_ctrl_c():
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        throng.sweep("swarm", count=10, repeats=1000, ticks=10**9)
