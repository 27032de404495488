"""Time a step with 16 signals, one cue and 16 predictions, and the start-up of the command and the library.

With --soak, run ten million steps and show that time and memory stay flat. With --first, time first-ever starts.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

import numpy as np
import psutil
from streams import drift

from coagent import CoAgent, Cue, Prediction

NAMES = [f"s{i}" for i in range(16)]
FIRST_STEP = "from coagent import *; CoAgent(['a'], 30, cues={'a': Cue('a > 1', 0.3)}).step([0])"


def make_rows(steps: int, rate_hz: float, seed: int) -> np.ndarray:
    """Rhythms in noise. The first crosses the cue's limit every two seconds or so."""
    rng, seconds = np.random.default_rng(seed), np.arange(steps) / rate_hz
    return np.column_stack([np.sin(seconds * (3 + i)) + 0.3 * drift(rng, steps, rate_hz / 3) for i in range(16)])


def make_agent(rate_hz: float) -> CoAgent:
    predictions = {name: Prediction(name, horizon_s=0.2 * (1 + i % 4)) for i, name in enumerate(NAMES)}
    return CoAgent(NAMES, rate_hz, cues={"high": Cue("s0 > 0.9", lead_s=0.3)}, predictions=predictions)


def time_steps(rate_hz: float) -> None:
    rows, agent, times = make_rows(30_000, rate_hz, 0), make_agent(rate_hz), []
    for row in rows:
        start = time.perf_counter()
        agent.step(row)
        times.append(1e6 * (time.perf_counter() - start))
    agent, start = make_agent(rate_hz), time.perf_counter()
    agent.run(rows)
    through_run = 1e6 * (time.perf_counter() - start) / len(rows)
    median, tail = np.percentile(times, [50, 99.9])
    print(f"{rate_hz:g} Hz: median {median:.0f} us, mean {np.mean(times):.0f}, p99.9 {tail:.0f}; run {through_run:.0f}")


def time_command(label: str, *words: str) -> None:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run([sys.executable, *words], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    print(f"{label}: {np.median(times):.2f} s")


def time_first_start(label: str, *words: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        start, empty_cache = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": folder}
        subprocess.run([sys.executable, *words], check=True, capture_output=True, cwd=folder, env=empty_cache)
        print(f"{label}, with nothing compiled: {time.perf_counter() - start:.1f} s")


def soak() -> None:
    agent, before = make_agent(100), 0
    for million in range(1, 11):
        spent = 0.0
        for part in range(20):
            rows, start = make_rows(50_000, 100, 20 * million + part), time.process_time()
            last = agent.run(rows)[-1]
            spent += time.process_time() - start
        timely, before = last.cues["high"].timely - before, last.cues["high"].timely
        megabytes = psutil.Process().memory_info().rss / 1e6
        error = last.errors["s1"]
        print(f"million {million}: {spent:.0f} us a step, {megabytes:.0f} MB, {timely} timely cues, error {error:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--soak", action="store_true")
    parser.add_argument("--first", action="store_true")
    args = parser.parse_args()
    if args.soak:
        soak()
    elif args.first:
        time_first_start("to the first step", "-c", FIRST_STEP)
        time_first_start("the same with advice", "-c", FIRST_STEP.replace("cues=", "advice=Advice(2), cues="))
        time_first_start("the whole of coagent demo", "-m", "coagent", "demo")
    else:
        for rate in (30, 100, 1000):
            time_steps(rate)
        time_command("coagent --help", "-m", "coagent", "--help")
        time_command("warm start to the first step", "-c", FIRST_STEP)
