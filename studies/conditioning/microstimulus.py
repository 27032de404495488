"""The published baseline: TD(lambda) with Adam, on Gaussian bumps over each stimulus's trace."""

import math

import numpy as np

from coagent.kernels.jit import F64, kernel

TRACE_DECAY, WIDTH = 0.9, 0.08


@kernel(vectorise=True)
def microstimulus_predictions(stimuli: F64, gamma: float, step_size: float, bumps: int) -> F64:
    """Predict the discounted sum of the first stimulus at each step, before learning from that step."""
    steps, width = stimuli.shape
    size = 1 + width * (1 + bumps)
    w, z, x, x_next = np.zeros(size), np.zeros(size), np.zeros(size), np.ones(size)
    first, second, traces, predictions = np.zeros(size), np.zeros(size), np.zeros(width), np.zeros(steps)
    for t in range(steps):
        for i in range(width):
            onset = stimuli[t, i] > 0 and (t == 0 or stimuli[t - 1, i] == 0)
            traces[i] = 1.0 if onset else traces[i] * gamma * gamma + 1e-30
            x_next[1 + i] = stimuli[t, i]
            for j in range(bumps):
                x_next[1 + width + i * bumps + j] = math.exp(-0.5 * ((traces[i] - (j + 1) / bumps) / WIDTH) ** 2)
        value = 0.0
        for i in range(size):
            value += w[i] * x[i]
            predictions[t] += w[i] * x_next[i]
        delta = stimuli[t, 0] + gamma * predictions[t] - value
        rate, scale = step_size / (1 - 0.9 ** (t + 1.0)), 1 / (1 - 0.999 ** (t + 1.0))
        for i in range(size):
            z[i] = gamma * TRACE_DECAY * z[i] + x[i] + 1e-30
            first[i] = 0.9 * first[i] + 0.1 * delta * z[i]
            second[i] = 0.999 * second[i] + 0.001 * (delta * z[i]) ** 2
            w[i] += rate * first[i] / (math.sqrt(scale * second[i]) + 1e-8)
            x[i] = x_next[i]
    return predictions
