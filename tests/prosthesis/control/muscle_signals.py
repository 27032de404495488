"""Made-up raw EMG: noise on an offset, whose size follows a script of efforts."""

import numpy as np

RATE_HZ = 500
# Seconds, and the efforts of the two sites: up, a co-contraction, then down.
SCRIPT = [(1.0, 0, 0), (1.0, 0, 1), (1.0, 0, 0), (0.4, 0.9, 0.8), (1.0, 0, 0), (1.0, 1, 0), (1.0, 0, 0)]


def write_emg(path):
    efforts = np.vstack([np.tile(pair, (round(seconds * RATE_HZ), 1)) for seconds, *pair in SCRIPT])
    efforts += 0.2 * efforts[:, ::-1]  # cross-talk
    raw = 512 + np.random.default_rng(0).normal(0, 3 + efforts * (80, 40))
    table = np.column_stack([np.arange(len(raw)) / RATE_HZ, raw])
    np.savetxt(path, table, "%.3f", ",", header="time,biceps,triceps", comments="")
    return path
