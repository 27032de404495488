"""Time a new study from `init` to its report and export, through the command line.

    python benchmarks/study_speed.py [--task frost-hollow] [--participants 24] [--workers N] [--json]

The design is the one that `init` writes. A first run with one participant compiles the kernels, and is not timed. The
exit status is 1 if 24 simulated participants and their report take two minutes or more.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

TARGET_S = 120


def timed(*words):
    """Wall seconds of one `coagent study` command, and its CPU seconds (which Windows does not report)."""
    before, start_s = os.times(), perf_counter()
    subprocess.run([sys.executable, "-m", "coagent", "study", *map(str, words)], check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    cpu_s = after.children_user + after.children_system - before.children_user - before.children_system
    return {"wall_s": round(perf_counter() - start_s, 2), "cpu_s": round(cpu_s, 2)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--task", default="frost-hollow")
    parser.add_argument("--participants", type=int, default=24)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        study = Path(name, "study")
        times = {"init": timed("init", study, "--task", args.task, "--seed", 1)}
        timed("simulate", study, "--participants", 1)
        times["simulate"] = timed("simulate", study, "--participants", args.participants, "--workers", args.workers)
        times["report"] = timed("report", study)
        megabytes = sum(path.stat().st_size for path in study.rglob("*") if path.is_file()) / 1e6
        times["export"] = timed("export", study, "--bids", Path(name, "bids"))
    total_s = times["simulate"]["wall_s"] + times["report"]["wall_s"]
    if args.json:
        print(json.dumps({**vars(args), **times, "total_s": total_s, "megabytes": megabytes}))
    else:
        for command, figures in times.items():
            print(f"{command:9} {figures['wall_s']:7.1f} s  ({figures['cpu_s']:.1f} s of CPU)")
        print(f"{args.participants} simulated participants and their report: {total_s:.1f} s, {megabytes:.0f} MB")
    return int(args.participants >= 24 and total_s >= TARGET_S * args.participants / 24)


if __name__ == "__main__":
    raise SystemExit(main())
