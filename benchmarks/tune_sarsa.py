"""Find the Sarsa partner's best settings for learning alone: python benchmarks/tune_sarsa.py [TASK ...]

Successive halving over a grid, on seeds 0 to 13. The winners belong in studies/partners/tuned.py.
"""

import sys
from itertools import product

import numpy as np

from coagent import Advice
from studies.partners.advised import Manner, make_pair
from studies.published.exo_cortex import progress
from studies.worlds.catalogue import load_world

GRID = {"step_size": (0.05, 0.1, 0.2, 0.4, 0.7, 1), "trace_decay": (0, 0.3, 0.6, 0.8, 0.9), "epsilon": (0.01, 0.1, 0.3)}
INITIAL_VALUES = {
    "four-rooms": (0, 0.5, 0.8, 1),
    "foraging": (0, 0.3, 1, 3, 10),
    "foraging-slippery": (0, 0.3, 1, 3, 10),
    "taxi": (-20, 0, 10, 20),
    "frozen-lake": (0, 0.1, 0.3, 1),
}
ROUNDS = ((range(1), 40), (range(1, 4), 10), (range(4, 14), 3))  # seeds, and how many settings go on


def steps_alone(task: str, settings: dict[str, float], seed: int) -> float:
    world = load_world(task)
    pair = make_pair(world, seed, Manner(), Advice(world.chances.shape[1], cells=4), settings)
    return progress(pair, task, 200_000, seed)["steps"]


def tune(task: str) -> None:
    grid = GRID | {"initial": INITIAL_VALUES[task]}
    entrants = [(dict(zip(grid, values, strict=True)), []) for values in product(*grid.values())]
    for seeds, kept in ROUNDS:
        for settings, steps in entrants:
            steps += [steps_alone(task, settings, seed) for seed in seeds]
        entrants = sorted(entrants, key=lambda entrant: np.mean(entrant[1]))[:kept]
    for settings, steps in entrants:
        print(f"{task}: {np.mean(steps):,.0f} steps with {settings}")


if __name__ == "__main__":
    for name in sys.argv[1:] or INITIAL_VALUES:
        tune(name)
