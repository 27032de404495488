"""Run a simulated day on bad sensors, and show each hour's cues, prediction error, time and memory.

A simulated joint sweeps to a wall, and a lamp heralds a knock. Every sensor drifts, sticks, drops out and reads wild.
Cues are scored against the true events, including those that the sensors hid.
"""

import argparse
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import psutil
from streams import drift, pulses

from coagent import CoAgent, Cue, Prediction

RATE_HZ, LEAD_S = 20, 0.5
SIGNALS = ["position", "speed", "load", "lamp", "knock", "decoy", "heat", "hum"]
CUES = {"contact": Cue("median(load, 0.15) > 0.5", LEAD_S), "knock": Cue("median(knock, 0.15) > 0.5", LEAD_S)}
DRIFT_PER_HOUR = np.array([0.3, 0.05, 0.005, 0.1, 0.005, 1.0, 5.0, 0.0])
SPELLS, SPELL_S = 3, 20  # how often in an hour each sensor sticks, and drops out, and for at most how long


class Hour(NamedTuple):
    f1: dict[str, float]
    error: float
    finite: bool
    step_us: float
    megabytes: float


def true_signals(rng: np.random.Generator, steps: int) -> np.ndarray:
    phase = np.cumsum(2 * np.pi / 130 * np.exp(0.2 * drift(rng, steps, 400)))
    lamp, decoy = (np.cumsum(rng.integers(90, 260, steps // 90)) for _ in range(2))
    events = [np.sin(phase) > 0.95, pulses(steps, lamp, 5), pulses(steps, lamp + 40, 5), pulses(steps, decoy, 5)]
    return np.column_stack([np.sin(phase), np.cos(phase), *events, drift(rng, steps, 2000), drift(rng, steps, 3)])


def spoil(rng: np.random.Generator, truth: np.ndarray, hour: int) -> np.ndarray:
    hours = hour + np.linspace(0, 1, len(truth), endpoint=False)[:, None]
    rows = truth * (1 + 0.2 * np.sin(hours)) + DRIFT_PER_HOUR * hours + rng.normal(0, 0.02, truth.shape)
    for column in rows.T:
        for stuck in [True, False] * SPELLS:
            start = rng.integers(len(column))
            column[start : start + rng.integers(SPELL_S * RATE_HZ)] = column[start] if stuck else np.nan
    rows[rng.random(rows.shape) < 0.02] = np.nan
    wild = rng.random(rows.shape) < 2e-4
    rows[wild] = rng.choice([65535, -32768, 1e12, -1e300, np.inf], wild.sum())
    return rows


def f1(on: np.ndarray, holds: np.ndarray) -> float:
    cues, events = (np.flatnonzero(np.diff(line.astype(int)) > 0) for line in (on, holds))
    leads = (events[:, None] - cues) / (LEAD_S * RATE_HZ)
    return 2 * ((leads >= 0.5) & (leads <= 2)).any(axis=1).sum() / (len(cues) + len(events))


def live(hours: int, seed: int, steps: int = 3600 * RATE_HZ) -> Iterator[Hour]:
    rng = np.random.default_rng(seed)
    agent = CoAgent(SIGNALS, RATE_HZ, cues=CUES, predictions={"position": Prediction("position", 0.5)})
    for hour in range(hours):
        truth = true_signals(rng, steps)
        rows, start = spoil(rng, truth, hour), time.process_time()
        outputs = agent.run(rows)
        step_us = 1e6 * (time.process_time() - start) / steps
        numbers = [*outputs.predictions.values(), *outputs.errors.values(), *outputs.surprise.values()]
        numbers += [outputs.learning_progress, *(cue.probability for cue in outputs.cues.values())]
        yield Hour(
            {
                "contact": f1(outputs.cues["contact"].on, truth[:, 2]),
                "knock": f1(outputs.cues["knock"].on, truth[:, 4]),
            },
            float(np.median(outputs.errors["position"])),
            bool(np.isfinite(numbers).all()),
            step_us,
            psutil.Process().memory_info().rss / 1e6,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=24)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print("hour  contact F1  knock F1  error  finite  us a step   MB")
    for number, hour in enumerate(live(args.hours, args.seed), 1):
        scores = f"{hour.f1['contact']:12.3f}{hour.f1['knock']:10.3f}{hour.error:7.3f}"
        print(f"{number:4}{scores}{hour.finite!s:>8}{hour.step_us:11.0f}{hour.megabytes:5.0f}", flush=True)
