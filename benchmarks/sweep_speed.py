"""What `coagent sweep` costs beyond its trials: python benchmarks/sweep_speed.py [--trials N]

Each trial does next to nothing, and returns a number and a curve of 20 points. Every run is a new process, timed
from start to finish. A bare ProcessPoolExecutor, which saves nothing, runs the same trials beside it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

LAB = """
from studies.experiments.experiment import Experiment, Length

def trial(seed, level=0):
    return {"number": seed / 7 + level, "curve": [seed / point for point in range(1, 21)]}

LENGTH = Length(1, "nothing", "nothing")
EXPERIMENT = Experiment("idle", "Idle", trial, {"only": {}}, {"number": "Number"}, LENGTH, LENGTH, LENGTH)
"""
BARE = """
import concurrent.futures, multiprocessing, sys, lab
with concurrent.futures.ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
    list(pool.map(lab.trial, range(int(sys.argv[1]))))
"""


def measure(folder, *words):
    """Seconds, and the first process's peak megabytes."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), str(Path(__file__).parents[1])])}
    began, peak = time.perf_counter(), 0
    with psutil.Popen([sys.executable, *words], cwd=folder, env=environment, stdout=subprocess.DEVNULL) as process:
        while process.status() != psutil.STATUS_ZOMBIE and process.is_running():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    return time.perf_counter() - began, peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50_000, help="the most; a tenth of them runs too")
    most = parser.parse_args().trials
    sweep = ["-m", "coagent", "sweep", "idle.toml"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "lab.py").write_text(LAB, encoding="utf-8")
        (folder / "lab-1.dist-info").mkdir()
        (folder / "lab-1.dist-info/METADATA").write_text("Name: lab\n", encoding="utf-8")
        points = "[coagent.experiments]\nidle = lab:EXPERIMENT\n"
        (folder / "lab-1.dist-info/entry_points.txt").write_text(points, encoding="utf-8")
        for trials in (10, most // 10, most):
            grid = f'experiment = "idle"\nseeds = {trials // 10}\n[grid]\nlevel = {list(range(10))}\n'
            (folder / "idle.toml").write_text(grid, encoding="utf-8")
            runs = {
                "1 worker": [*sweep, "--fresh", "--workers", "1"],
                "2 workers": [*sweep, "--fresh", "--workers", "2"],
                "all done before": sweep,
                "bare pool of 2": ["-c", BARE, str(trials)],
            }
            for label, words in runs.items():
                seconds, megabytes = measure(folder, *words)
                each = f"{1e6 * seconds / trials:6.0f} us a trial" if trials > 10 else ""
                print(f"{trials:8,} trials, {label:16}{seconds:6.1f} s {megabytes:6.0f} MB {each}", flush=True)


if __name__ == "__main__":
    main()
