"""Time a new study's commands, and find their peak memory, through the command line. Needs Linux or macOS.

    python benchmarks/study_speed.py [TASK ...] [--participants 24] [--seconds 300] [--workers N] [--signals]

The design is the one that `init` writes. With `--signals`, simulated participants with an oracle's cues log every
sample, as people's runs do, which makes journals a hundred times as large; `simulate` is then not timed.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter

COMMANDS = ("simulate", "status", "report", "export")


def timed(*words):
    """The wall and CPU seconds of one `coagent study` command, and the peak memory of its largest process."""
    start_s = perf_counter()
    command = [sys.executable, "-m", "coagent", "study", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{words[0]} failed.")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return f"{perf_counter() - start_s:.1f} / {usage.ru_utime + usage.ru_stime:.1f} / {megabytes:.0f}"


def write_signals(study):
    from studies.blocks.loop import run_block
    from studies.blocks.players import SimulatedPlayer
    from studies.study.archive import Archive
    from studies.study.plan import read_plan
    from studies.study.runner import run_participant
    from studies.study.stage import SimulatedStage
    from studies.tasks.traits import Traits

    class Logging(SimulatedStage):
        def play(self, task, start, aid, modality, log):
            player = SimulatedPlayer(Traits(), start["seed"])
            return run_block(task, start["seed"], player, aid, log=log, log_steps=True)

    plan, archive = read_plan(study), Archive(study, simulated=False)
    for number in range(plan.design.participants):
        run_participant(archive, plan, archive.enrol(plan, str(number)), Logging(number))


def measure(task, args, folder):
    study = folder / "study"
    timed("init", study, "--task", task, "--seed", 1)
    text = (study / "study.toml").read_text(encoding="utf-8")
    text = text.replace("participants = 24", f"participants = {args.participants}")
    text = re.sub(r'aid = "(recipe|co-agent)"', 'aid = "oracle"', text) if args.signals else text

    def set_blocks(seconds):
        (study / "study.toml").write_text(text.replace("duration_s = 300.0", f"duration_s = {seconds}"), "utf-8")

    set_blocks(1)
    timed("simulate", study, "--participants", 1)  # compiles the kernels
    set_blocks(args.seconds)
    if args.signals:
        with get_context("spawn").Pool(1) as pool:  # a child's peak memory starts from its parent's
            pool.apply(write_signals, [study])
    cells = ["" if args.signals else timed("simulate", study, "--workers", args.workers)]
    megabytes = sum(path.stat().st_size for path in study.rglob("*") if path.is_file()) / 1e6
    cells += [timed("status", study), timed("report", study), timed("export", study, "--bids", folder / "bids")]
    return [task, *cells, f"{megabytes:.1f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tasks", nargs="*", default=["frost-hollow"])
    parser.add_argument("--participants", type=int, default=24)
    parser.add_argument("--seconds", type=float, default=300, help="of a block")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--signals", action="store_true")
    args = parser.parse_args()
    print(f"{args.participants} simulated participants, {args.seconds:g} s blocks. Wall s / CPU s / peak MB:")
    line = "{:16}" + "{:22}" * len(COMMANDS) + "{}"
    print(line.format("", *COMMANDS, "MB on disk"))
    for task in args.tasks:
        with tempfile.TemporaryDirectory() as name:
            print(line.format(*measure(task, args, Path(name))), flush=True)


if __name__ == "__main__":
    main()
