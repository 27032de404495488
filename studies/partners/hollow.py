"""The Sarsa partner of the abstract Frost Hollow, with a table over cell, heat, wind and a co-agent's token."""

import numpy as np

from coagent.kernels.jit import F64, Bools, kernel
from studies.partners.sarsa import Sarsa, interrupt, make_sarsa, sarsa_step
from studies.worlds.hollow import ACTIONS, CELLS, FIRE, WARM_STEPS, walk

SITUATIONS = CELLS * WARM_STEPS * 2 * 2
# The published 0.01, 0.01 and 1 learn more slowly and lose a tenth of the points to exploration. These were chosen
# with the oracle's tokens, and are the same beside every co-agent.
STEP_SIZE, EPSILON, INITIAL = 0.1, 0.002, 5.0


@kernel()
def play_hollow(player: Sarsa, wind: Bools, tokens: Bools, rng: np.random.Generator) -> F64:
    """Learn through episodes whose wind and tokens are given as (episodes, steps + 1), and return their points."""
    points, situation = np.zeros(len(wind)), np.zeros(1, np.int64)
    for episode in range(len(wind)):
        cell, heat, reward = FIRE, 0, 0.0
        interrupt(player)
        for t in range(wind.shape[1]):
            situation[0] = ((cell * WARM_STEPS + heat) * 2 + wind[episode, t]) * 2 + tokens[episode, t]
            action = sarsa_step(player, situation, reward, False, rng.random())
            if t + 1 < wind.shape[1]:
                cell, heat, reward = walk(cell, heat, action, wind[episode, t + 1])
                points[episode] += reward
    return points


def points_with(wind: Bools, tokens: Bools, seed: int) -> F64:
    """The points in each episode of a partner that starts blank."""
    player = make_sarsa(SITUATIONS, ACTIONS, step_size=STEP_SIZE, epsilon=EPSILON, initial=INITIAL)
    return play_hollow(player, wind, tokens, np.random.default_rng([seed, 1]))
