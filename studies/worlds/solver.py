"""Exact values and reward rates, for judging agents. No agent may see these."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from coagent.kernels.jit import F64, I64
from studies.worlds.tabular import ENDED, TabularWorld

NEARLY_ONE = 1 - 1e-9


def as_policy(actions: I64, n_actions: int) -> F64:
    """One action a state as (states, actions) chances. A negative action stands for a random one."""
    return np.where(actions[:, None] < 0, 1 / n_actions, actions[:, None] == np.arange(n_actions))


def policy_values(world: TabularWorld, policy: F64, discount: float) -> F64:
    """Each state's discounted value to the end of its episode, under (states, actions) chances."""
    chances = policy[:, :, None] * world.chances
    onward = (chances > 0) & (world.successors != ENDED)
    size = len(world.start)
    moves = sparse.csc_array((chances[onward], (np.nonzero(onward)[0], world.successors[onward])), shape=(size, size))
    rewards = (chances * world.rewards).sum(axis=(1, 2))
    return np.asarray(spsolve(sparse.eye_array(size, format="csc") - discount * moves, rewards), np.float64)


def start_value(world: TabularWorld, policy: F64, discount: float) -> float:
    return float(world.start @ policy_values(world, policy, discount))


def reward_rate(world: TabularWorld, policy: F64) -> float:
    """The long-run reward per step in a world that never ends: the limit of (1 - discount) times the value."""
    return (1 - NEARLY_ONE) * start_value(world, policy, NEARLY_ONE)


def optimal_policy(world: TabularWorld, discount: float) -> F64:
    """By policy iteration. A discount of 1 asks for the best reward rate."""
    states, n_actions = np.arange(len(world.start)), world.chances.shape[1]
    actions, discount = np.zeros(len(states), np.int64), min(discount, 1 - 1e-6)
    while True:
        policy = as_policy(actions, n_actions)
        values = np.append(policy_values(world, policy, discount), 0.0)  # ENDED indexes the 0
        q = (world.chances * (world.rewards + discount * values[world.successors])).sum(axis=2)
        better = q.max(axis=1) > q[states, actions] + 1e-11 * np.abs(q).max()
        if not better.any():
            return policy
        actions[better] = q.argmax(axis=1)[better]
