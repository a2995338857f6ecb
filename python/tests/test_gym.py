import runpy

import numpy as np
import pytest
from conftest import REPOSITORY
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from numpy.testing import assert_array_equal

import throng
from throng.gym import Env, VectorEnv

DRONES = REPOSITORY / "python/examples/drones.kj"
TASK = {
    "observations": ["Transform.position", "Drone.velocity"],
    "actions": "Drone.thrust",
    "reward": "-Transform.position.length()",
    "end": "Transform.position.y < -7",
    "ticks": 4,
    "max_steps": 12,
}


@pytest.mark.filterwarnings("ignore:.*infinity")
def test_gymnasiums_own_checks_pass():
    check_env(Env(DRONES, **TASK), skip_render_check=True)


def test_it_agrees_with_gymnasiums_vector_of_single_worlds():
    ours = RecordEpisodeStatistics(VectorEnv(DRONES, num_envs=16, **TASK))
    theirs = SyncVectorEnv([lambda: Env(DRONES, **TASK)] * 16)
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    assert_array_equal(ours.reset(seed=3)[0], theirs.reset(seed=3)[0])
    ours.action_space.seed(1)
    # Later episodes have seeds from different generators.
    first, ends = np.ones(16, bool), np.zeros(2)
    for _ in range(12):
        actions = ours.action_space.sample()
        step = ours.step(actions)
        for mine, other in zip(step[:4], theirs.step(actions)[:4], strict=True):
            assert_array_equal(mine[first], other[first])
        ends += [step[2][first].sum(), step[3][first].sum()]
        first &= ~(step[2] | step[3])
    assert ends.all() and ends.sum() == 16
    observations, rewards, *_ = ours.step(actions)
    restarted = step[2] | step[3]
    assert not observations[restarted, 3:].any() and not rewards[restarted].any()


def test_each_world_is_the_one_of_its_seed():
    task = {"observations": "Transform.position", "actions": "Motion.motion_input"}
    worlds = VectorEnv("swarm", count=10, num_envs=3, reward="Motion.velocity.0", **task)
    worlds.reset(seed=7)
    actions = np.random.default_rng(1).uniform(-1, 1, (3, 60)).astype(np.float32)
    observations, rewards, *_ = worlds.step(actions)
    world = throng.World("swarm", count=10, seed=9)
    world.write("Motion.motion_input", actions[2].reshape(10, 6))
    world.step()
    assert_array_equal(observations[2], world.read("Transform.position").ravel())
    assert rewards[2] == pytest.approx(world.read("Motion.velocity.0").sum(dtype=float))
    for wrong in [actions[1:], actions * np.nan]:
        with pytest.raises(throng.ThrongError):
            worlds.step(wrong)
    with pytest.raises(throng.ThrongError, match="velocity"):
        VectorEnv("swarm", count=10, num_envs=3, reward="Motion.velocty", **task)


def test_actions_fit_their_fields_and_an_episode_ends_with_its_agent():
    source = """type A { gear: Int; } resource R { is_on: Bool; } spawn(A {});
    system S of (a: A, me: Entity) { func frame(dt: Number) { if R.is_on { despawn(me); } } }"""
    env = Env(source=source, observations="A.gear", actions=["A.gear", "R.is_on"], reward="R.is_on")
    env.reset()
    assert env.step([0.7, -0.2])[:3] == ([1], 0, False)
    assert env.step([-0.7, 0.2])[:3] == ([1], 1, True)


def test_the_drones_learn():
    assert runpy.run_path(str(DRONES.with_suffix(".py")))["train"]() > 0.9
