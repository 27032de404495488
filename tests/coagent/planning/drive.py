"""Driving an exo-cortex through its public step, as a partner would."""

import numpy as np

from coagent import Advice
from coagent.planning.cortex import ExoCortex
from studies.worlds.solver import as_policy, optimal_policy, start_value
from studies.worlds.tabular import ENDED, move, pick


def cortex_for(world, n_signals=None, **settings):
    return ExoCortex(Advice(world.chances.shape[1], **settings), n_signals or world.observations.shape[1])


def drive(cortex, world, steps, seed=0, see=None, randomness=0.1, after=None):
    """Explores and follows advice. `see(state)` gives the signals. Returns every output."""
    rng, see = np.random.default_rng(seed), see or world.observations.__getitem__
    state, action, reward, outputs = ENDED, -1, np.nan, []
    for _ in range(steps):
        restart = state == ENDED
        state = pick(world.start, rng.random()) if restart else state
        out = cortex.step(see(state), action=action, reward=reward, restart=restart)
        outputs.append(out)
        if after:
            after()
        action = out.action if out.explore is None else out.explore
        if action is None or rng.random() < randomness:
            action = int(rng.integers(world.chances.shape[1]))
        state, reward = move(world, state, action, rng.random())
    return outputs


def advised_policy(cortex, world, see=None):
    see = see or world.observations.__getitem__
    actions = [cortex.step(see(state), learn=False).action for state in range(len(world.start))]
    return as_policy(np.array([-1 if action is None else action for action in actions]), world.chances.shape[1])


def quality(cortex, world, see=None):
    best = start_value(world, optimal_policy(world, 0.99), 0.99)
    return start_value(world, advised_policy(cortex, world, see), 0.99) / best
