"""Sweep files for the coin experiment, and ways to watch a sweep that runs in another process."""

import time
from contextlib import suppress
from pathlib import Path

import psutil

GRID = 'experiment = "coin"\nconditions = ["fair"]\nseeds = 4\n[grid]\nbias = [0.2, 0.6]\n[settings]\ntosses = 8\n'
HELD = GRID + 'wait_for = "go"\nlog = "started"\n'  # seeds 2 and 3 wait until the file "go" exists


def until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def saved_trials():
    journal = Path("grid-results.journal")
    return journal.read_text().count("outcome") if journal.exists() else 0


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True
