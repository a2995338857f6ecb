import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

import throng

REPOSITORY = Path(__file__).parents[2]
# The binary that cargo built, or else the package's own command.
THRONG = os.environ.get("THRONG", "throng")

# A shell ignores Ctrl+C for what it starts in the background, and some tests end by it.
signal.signal(signal.SIGINT, signal.default_int_handler)

PEOPLE = """
enum Job { Idle, Baker, Smith }
type Person { age: Int; wealth: Number; job: Job; name: String; is_ill: Bool; friend: Entity; }
type Mark { level: Int; }
resource Town { days: Int; rate: Number = 0.5; }
system Age of (person: Person) { func frame(dt: Number) { person.age += 1; } }
system Day { func frame(dt: Number) { Town.days += 1; } }
"""


def command(*arguments, status=0):
    words = [THRONG, *map(str, arguments)]
    ended = subprocess.run(words, capture_output=True, text=True, timeout=300, check=False)
    assert ended.returncode == status, ended.stderr
    return ended


def summary(*arguments):
    return json.loads(command("run", *arguments, "--json").stdout.splitlines()[-1])


def wait_for(condition):
    for _ in range(12_000):
        if outcome := condition():
            return outcome
        time.sleep(0.01)
    raise TimeoutError


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("THRONG_INSTANCES_DIR", str(tmp_path / "instances"))
    Path("people.kj").write_text(PEOPLE)


@pytest.fixture
def serve():
    started = []

    def start(*arguments):
        started.append(subprocess.Popen([THRONG, "serve", *arguments]))
        wait_for(lambda: list(Path("instances").glob(f"{started[-1].pid}-*.json")))
        return throng.connect(started[-1].pid)

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture(params=["in process", "connected"])
def make(request, serve):
    """The same tests hold for a world and for a connection."""

    def start(world, count=None):
        if request.param == "in process":
            return throng.World(world, count=count)
        return serve(world, "--paused", *(["--count", str(count)] if count else []))

    return start
