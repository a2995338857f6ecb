"""Drones learn to fly to a target, by the cross-entropy method. Run it with `python drones.py`.

Each world tries a policy of its own, and the next policies are drawn round the best ones.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from throng.gym import VectorEnv

WORLDS, BEST, GENERATIONS, STEPS = 128, 16, 25, 45
# From the position, the velocity and a constant to the thrust.
SHAPE = (7, 3)

Numbers = NDArray[np.float64]


def fly(worlds: VectorEnv, policies: Numbers) -> tuple[Numbers, Numbers]:
    """Gives each world's return, and how far from the target its drone ends."""
    observations, _ = worlds.reset()
    returns = np.zeros(WORLDS)
    for _ in range(STEPS):
        inputs = np.column_stack([observations / 4, np.ones(WORLDS)])
        observations, rewards, *_ = worlds.step(np.einsum("wi,wia->wa", inputs, policies))
        returns += rewards
    return returns, np.linalg.norm(observations[:, :3], axis=1)


def train(seed: int = 1) -> float:
    """Gives the share of fresh drones that end within half a metre of the target."""
    worlds = VectorEnv(
        Path(__file__).with_suffix(".kj"),
        num_envs=WORLDS,
        observations=["Transform.position", "Drone.velocity"],
        actions="Drone.thrust",
        reward="Drone.reward",
        ticks=4,
        seed=seed,
    )
    random = np.random.default_rng(seed)
    mean, spread = np.zeros(SHAPE), np.ones(SHAPE)
    for generation in range(GENERATIONS):
        policies = random.normal(mean, spread, (WORLDS, *SHAPE))
        returns, distances = fly(worlds, policies)
        best = policies[np.argsort(returns)[-BEST:]]
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.01
        print(f"generation {generation}: {np.median(distances):.2f} m from the target")
    _, distances = fly(worlds, np.broadcast_to(mean, (WORLDS, *SHAPE)))
    return float(np.mean(distances < 0.5))


if __name__ == "__main__":
    print(f"{train():.0%} of the drones reach the target")
