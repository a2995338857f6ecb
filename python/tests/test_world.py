import copy
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import REPOSITORY, summary, wait_for

import throng
from throng import ThrongError


def test_a_world_has_the_hash_of_the_binary():
    expected = summary("swarm", "--count", 3000, "--seed", 5, "--ticks", 20)["hash"]
    for threads in [1, 2]:
        world = throng.World("swarm", count=3000, seed=5, threads=threads)
        world.step(20)
        assert (world.tick, world.hash()) == (20, expected)
    fire = REPOSITORY / "models/fire.kj"
    world = throng.World(fire, count=400, set={"Forest.density": 0.7})
    world.step(1000)
    ran = summary(fire, "--count", 400, "--set", "Forest.density=0.7", "--ticks", 1000)
    assert world.tick < 1000 and world.hash() == ran["hash"]


def test_the_package_brings_the_command():
    words = [sys.executable, "-m", "throng", "run", "--count", "100", "--ticks", "2"]
    assert summary("--count", 100, "--ticks", 2)["hash"] in subprocess.check_output(
        words, text=True
    )
    assert subprocess.run([*words, "--nonsense"], check=False).returncode == 2
    assert subprocess.run([*words, "nowhere"], check=False).returncode == 1


@pytest.mark.parametrize("start", ["pile", REPOSITORY / "models/wolf_sheep.kj"])
def test_copies_and_pickles_have_the_same_future(start):
    world = throng.World(start, count=400)
    world.step(10)
    others = [world.copy(), copy.deepcopy(world), pickle.loads(pickle.dumps(world))]
    world.step(10)
    for other in others:
        assert other.tick == 10
        other.step(10)
        assert other.hash() == world.hash()


def test_errors_have_the_wires_code():
    with pytest.raises(ThrongError) as refusal:
        throng.World(source="let a = 1;\nlet b = c;")
    sent = pickle.loads(pickle.dumps(refusal.value))
    assert (sent.code, sent.diagnostics[0]["line"]) == ("invalid", 2)
    world = throng.World("empty")
    for method, params, code in [
        ("entity.get", {"entity": 9}, "not_found"),
        ("entity.got", {}, "unknown_method"),
        ("entities.stats", {"every": 1}, "invalid"),
        ("sim.speed", {"speed": float("nan")}, "invalid"),
    ]:
        with pytest.raises(ThrongError) as refusal:
            world.call(method, **params)
        assert refusal.value.code == code
    with pytest.raises(TypeError, match="cuont"):
        throng.World("swarm", cuont=1)
    with pytest.raises(ThrongError, match="threads"):
        throng.World("empty", threads=1_000_000)


def test_a_fault_is_raised_and_leaves_the_tick_before():
    source = """resource R { left: Int = 3; share: Int; }
    system S { func frame(dt: Number) { R.left -= 1; R.share = div(6, R.left); } }"""
    world = throng.World(source=source)
    with pytest.raises(ThrongError) as refusal:
        world.step(10)
    assert (refusal.value.code, world.tick) == ("fault", 2)
    world.resources["R.left"] = -1
    world.step(1)
    assert world.tick == 3


def test_a_step_lets_threads_run_and_heeds_ctrl_c():
    world = throng.World("swarm", count=1000)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        world.step(10**8)
    reached = world.tick
    world.step(2)
    assert 0 < reached == world.tick - 2


def stepped(world):
    world.step(5)
    return world.hash()


def test_a_forked_worker_steps_its_parents_world():
    world = throng.World("swarm", count=30_000)
    world.step()
    world.call("record.start", path="a.csv", fields="Unit.hp", entities=[0])
    forking = multiprocessing.get_context("fork")
    hashes = forking.Queue()
    worker = forking.Process(target=lambda: hashes.put(stepped(world)), daemon=True)
    worker.start()
    assert hashes.get(timeout=120) == stepped(world)


def test_a_connection_serves_threads_and_streams(serve):
    live = serve("people.kj", "--name", "town")
    ids = live.spawn({"Mark.level": range(50)})
    with throng.connect("town") as again, ThreadPoolExecutor(4) as threads:
        levels = threads.map(lambda it: again.read("Mark.level", entities=it)[0], ids)
        assert list(levels) == list(range(50))
    ticks = [it["tick"] for it in live.stream("entities.stats", every=2, count=4)]
    assert ticks[-1] - ticks[1] == 4
    with pytest.raises(TypeError, match="stream"):
        live.call("entities.stats", every=1)
    wait_for(lambda: live.tick > ticks[-1] + 3)
    with pytest.raises(ThrongError, match="village"):
        throng.connect("village")
