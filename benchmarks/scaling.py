"""Time the Python interface as one thing at a time grows: signals, predictions, cues, rate, lead and length.

Times are processor time. Each stream holds about 40 events, so the cue's trees and heralds are at work.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from streams import drift

from coagent import CoAgent, Cue, Prediction

USUAL = {"signals": 16, "predictions": 0, "cues": 1, "rate_hz": 100, "lead_steps": 30, "events": 40}
CHANGES = {
    "signals": (1, 4, 16, 64, 256),
    "predictions": (16, 256),
    "cues": (4, 16),
    "rate_hz": (1, 2000),
    "lead_steps": (2, 200, 2000),
    "events": (400,),
}


def milliseconds(work, *arguments) -> float:
    start = time.process_time()
    work(*arguments)
    return 1e3 * (time.process_time() - start)


def measure(signals: int, predictions: int, cues: int, rate_hz: float, lead_steps: int, events: int) -> str:
    rng, names, lead_s = np.random.default_rng(7), [f"s{i}" for i in range(signals)], lead_steps / rate_hz
    steps = max(7 * lead_steps * events, 6000)
    rows = np.column_stack([0.1 * drift(rng, steps, 2 * lead_steps) for _ in names])
    rows += np.sin(np.arange(steps)[:, None] / lead_steps * (0.9 + np.arange(signals) / signals / 2))
    asked = {
        "cues": {f"c{c}": Cue(f"s{c} > 0.8", lead_s) for c in range(cues)},
        "predictions": {f"p{p}": Prediction(names[p % signals], lead_s * (1 + p / 99)) for p in range(predictions)},
    }
    agent = CoAgent(names, rate_hz, **asked)
    run_us = 1e3 * milliseconds(agent.run, rows[:-3000]) / (steps - 3000)
    step_us = [1e3 * milliseconds(agent.step, row) for row in rows[-3000:].tolist()]
    count = agent.counts()["c0"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.agent")
        save_ms, load_ms, size = milliseconds(agent.save, path), milliseconds(CoAgent.load, path), path.stat().st_size
    figures = run_us, *np.percentile(step_us, [50, 99.9]), save_ms, load_ms
    f1 = 2 * count["timely"] / (count["events"] + count["cues"])
    return "".join(f"{figure:9.0f}" for figure in figures) + f"{size / 1e6:9.1f}{f1:9.2f}"


if __name__ == "__main__":
    print(" " * 18 + "".join(f"{h:>9}" for h in ("run us", "step us", "p99.9", "save ms", "load ms", "MB", "F1")))
    for name, values in CHANGES.items():
        for value in values:
            print(f"{name:12}{value:6}{measure(**USUAL | {name: value})}", flush=True)
