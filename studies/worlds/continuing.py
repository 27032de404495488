"""The continuing problems of the Alberta Plan's step 6."""

from collections.abc import Iterator
from math import comb

import numpy as np

from studies.worlds.tabular import TabularWorld, tabulate

SERVERS = 10
FREEING = 0.06
PRIORITIES = (1.0, 2.0, 4.0, 8.0)


def river_swim(hard: bool = False) -> TabularWorld:
    """Six states. Action 0 drifts left, to a tiny reward; action 1 swims against the current, to a reward of 1."""

    def outcomes(state: int, action: int) -> list[tuple[float, int, float]]:
        if action == 0:
            return [(1.0, max(state - 1, 0), 0.005 if state == 0 else 0.0)]
        if state == 0:
            return [(0.4, 0, 0.0), (0.6, 1, 0.0)] if hard else [(0.1, 0, 0.0), (0.9, 1, 0.0)]
        if state == 5:
            return [(0.4, 4, 1.0), (0.6, 5, 1.0)] if hard else [(0.05, 4, 0.0), (0.95, 5, 1.0)]
        stay = 0.6 if hard else 0.05
        return [(0.05, state - 1, 0.0), (stay, state, 0.0), (0.95 - stay, state + 1, 0.0)]

    return tabulate({0: 1.0}, 2, outcomes)


def access_control() -> TabularWorld:
    """Reject (0) or accept (1) a customer, seeing the free servers and the priority. Servers free up first."""

    def outcomes(state: tuple[int, int], action: int) -> Iterator[tuple[float, tuple[int, int], float]]:
        free, priority = state
        busy = SERVERS - free
        for freed in range(busy + 1):
            chance = comb(busy, freed) * FREEING**freed * (1 - FREEING) ** (busy - freed)
            served = int(action == 1 and free + freed > 0)
            for following in range(len(PRIORITIES)):
                yield chance / len(PRIORITIES), (free + freed - served, following), served * PRIORITIES[priority]

    return tabulate({(SERVERS, priority): 1 / len(PRIORITIES) for priority in range(len(PRIORITIES))}, 2, outcomes)


def garnet(seed: int = 0, states: int = 50, actions: int = 4, branching: int = 3) -> TabularWorld:
    """A random problem: each action leads to `branching` states, and pays a standard normal reward drawn once."""
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.ones(branching), (states, actions))
    successors = rng.random((states, actions, states)).argsort(axis=2)[:, :, :branching]
    rewards = rng.standard_normal((states, actions))

    def outcomes(state: int, action: int) -> Iterator[tuple[float, int, float]]:
        for chance, following in zip(chances[state, action], successors[state, action], strict=True):
            yield chance, int(following), rewards[state, action]

    return tabulate({0: 1.0}, actions, outcomes)
