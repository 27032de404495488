"""Tune the microstimulus baseline of `coagent reproduce conditioning`, at its default length, on a seed of its own."""

from itertools import product

import numpy as np

from studies.conditioning.microstimulus import microstimulus_predictions
from studies.conditioning.problems import PROBLEMS, floor_predictions, make_stream

if __name__ == "__main__":
    for name, problem in PROBLEMS.items():
        stream = make_stream(problem, 200_000, np.random.default_rng(900))
        errors = {
            setting: np.mean((microstimulus_predictions(stream.stimuli, problem.gamma, *setting) - stream.returns) ** 2)
            for setting in product((3e-5, 1e-4, 3e-4, 1e-3, 3e-3), (4, 6, 8, 12, 16, 32))
        }
        best = min(errors, key=errors.get)
        floor = np.mean((floor_predictions(stream) - stream.returns) ** 2)
        print(f"{name}: step size and bumps {best}, error {errors[best]:.4f}, floor {floor:.4f}", flush=True)
