"""Gymnasium environments of any world. They need `pip install throng[gym]`."""

from collections.abc import Sequence
from typing import Any, NotRequired, Required, Unpack

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from . import _json, _native
from ._errors import ThrongError
from ._simulation import Floats, Selector
from ._start import Path, Recipe, Start

__all__ = ["Env", "VectorEnv"]

_Flags = NDArray[np.bool_]
_Info = dict[str, Any]


class Task(Recipe, total=False):
    """The keywords of an environment, with those of a `World`."""

    observations: Required[str | Sequence[str]]
    actions: Required[str | Sequence[str]]
    reward: Required[str]
    end: NotRequired[str | None]
    agents: Selector
    action_range: tuple[float, float]
    ticks: int
    max_steps: int | None
    threads: int | None


class VectorEnv(gymnasium.vector.VectorEnv[Floats, Any, NDArray[Any]]):
    """Many small worlds in this process, which are stepped in parallel.

    Each path is into a resource, or into the components of the agents. A world whose episode has
    ended starts afresh in the next step, with a new seed.

    Args:
        world: As for a `World`, whose other keywords it also takes.
        num_envs: How many worlds.
        observations: Paths or expressions. An observation is all their numbers in one row: each
            path in turn, and within it each agent by ascending slot.
        actions: Paths, whose numbers an action has in the same order.
        reward: A path or an expression, whose numbers are added up.
        end: Likewise. An episode ends once any of its numbers is not 0, the program stops, or an
            agent is gone.
        agents: A selector, which is applied when an episode begins. By default, every entity.
        action_range: The least and the greatest number of an action. Others are clipped to it.
        ticks: How many ticks a step is.
        max_steps: After so many steps, an episode is truncated.
    """

    def __init__(self, world: Path | None = None, *, num_envs: int, **task: Unpack[Task]) -> None:
        if num_envs < 1:
            raise ThrongError(f"num_envs: expected at least 1, got {num_envs}")
        rest: dict[str, Any] = dict(task)
        rules = {
            "observations": _listed(rest.pop("observations")),
            "actions": _listed(rest.pop("actions")),
            "reward": rest.pop("reward"),
            "end": rest.pop("end", None),
            "agents": _json.params(rest.pop("agents", {})),
            "ticks": rest.pop("ticks", 1),
        }
        self._low, self._high = rest.pop("action_range", (-1.0, 1.0))
        self._max_steps = rest.pop("max_steps", None) or np.inf
        self._first_seed = rest.get("seed")
        threads = rest.pop("threads", None) or 0
        start = Start.of(world, **rest)
        self._episodes = _native.Episodes(start, _json.dumps(rules), num_envs, threads)
        observed, acted = self._episodes.sizes
        self.num_envs, self.metadata = num_envs, {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (observed,))
        self.single_action_space = gymnasium.spaces.Box(self._low, self._high, (acted,))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._shape = (num_envs, acted)
        self._steps = np.zeros(num_envs, np.int64)
        self._has_ended: _Flags | None = None

    def reset(
        self, *, seed: int | None = None, options: _Info | None = None
    ) -> tuple[Floats, _Info]:
        """Starts every world afresh. With a seed, world `n` is the one of `seed + n`."""
        if options and "reset_mask" in options:
            raise ThrongError("reset_mask: a world starts afresh by itself once it has ended")
        if seed is None and self._has_ended is None:
            seed = self._first_seed
        super().reset(seed=seed)
        seeds = self._new_seeds(np.ones(self.num_envs, np.bool_))
        if seed is not None:
            seeds = list(range(seed, seed + self.num_envs))
        observations, _, _ = self._episodes.step(np.empty(0, np.float32), seeds)
        self._steps[:], self._has_ended = 0, np.zeros(self.num_envs, np.bool_)
        return observations.reshape(self.num_envs, -1), {}

    def step(self, actions: ArrayLike) -> tuple[Floats, NDArray[np.float64], _Flags, _Flags, _Info]:
        """Takes a row for each world. If it raises, some worlds may have stepped: reset them."""
        if self._has_ended is None:
            raise gymnasium.error.ResetNeeded("call `reset` before `step`")
        numbers = np.asarray(actions, np.float32)
        if numbers.shape != self._shape:
            raise ThrongError(f"actions: expected the shape {self._shape}, got {numbers.shape}")
        flat, seeds = numbers.clip(self._low, self._high).ravel(), self._new_seeds(self._has_ended)
        observations, rewards, terminated = self._episodes.step(flat, seeds)
        self._steps = np.where(self._has_ended, 0, self._steps + 1)
        truncated = (self._steps >= self._max_steps) & ~terminated
        self._has_ended = terminated | truncated
        return observations.reshape(self.num_envs, -1), rewards, terminated, truncated, {}

    def _new_seeds(self, wanted: _Flags) -> list[int | None]:
        seeds: list[int | None] = [None] * self.num_envs
        for nth in wanted.nonzero()[0]:
            seeds[nth] = int(self.np_random.integers(1 << 53))
        return seeds


class Env(gymnasium.Env[Floats, Any]):
    """One world, with the arguments of a `VectorEnv`."""

    def __init__(self, world: Path | None = None, **task: Unpack[Task]) -> None:
        self._worlds = VectorEnv(world, num_envs=1, **task)
        self.observation_space = self._worlds.single_observation_space
        self.action_space = self._worlds.single_action_space

    def reset(
        self, *, seed: int | None = None, options: _Info | None = None
    ) -> tuple[Floats, _Info]:
        """Starts the world afresh."""
        super().reset(seed=seed)
        return self._worlds.reset(seed=seed)[0][0], {}

    def step(self, action: ArrayLike) -> tuple[Floats, float, bool, bool, _Info]:
        """Takes one action."""
        observations, rewards, terminated, truncated, _ = self._worlds.step(
            np.asarray(action)[None]
        )
        return observations[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), {}


def _listed(paths: str | Sequence[str]) -> Sequence[str]:
    return [paths] if isinstance(paths, str) else paths
