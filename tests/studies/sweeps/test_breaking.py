"""Kills, a full disk and damaged journals. COAGENT_KILLS and COAGENT_FUZZ make the two campaigns longer."""

import os
import random
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from coagent import CoAgentError
from studies.sweeps.journal import HEADER, open_journal
from tests.studies.sweeps.grids import GRID, HELD, is_gone, saved_trials, until

TABLE, JOURNAL = Path("grid-results.csv"), Path("grid-results.journal")


def test_kill_9_loses_no_finished_trial_and_leaves_no_worker(sweep, start):
    Path("grid.toml").write_text(HELD)
    first = start("-m", "coagent", "sweep", "grid.toml", "--workers", "2")
    until(lambda: saved_trials() == 4)
    assert "Another sweep" in sweep(HELD, status=2)
    workers = psutil.Process(first.pid).children()
    first.kill()
    until(lambda: all(map(is_gone, workers)))
    Path("go").touch()
    assert sweep(HELD)["reused"] == 4
    sweep(GRID, "--out", "straight.csv")
    assert Path("grid-results.csv").read_bytes() == Path("straight.csv").read_bytes()


def test_a_trial_that_ends_its_worker_fails_alone(sweep):
    record = sweep(GRID.replace("seeds = 4", "seeds = 2").replace("0.2", "-1"), "--workers", "2", status=1)
    assert (record["finished"], record["failed"]) == (2, 2)


def whole_lines():
    lines = JOURNAL.read_bytes().split(b"\n")[1:] if JOURNAL.exists() else []
    return [line for line in lines if line.endswith(b"}}")]


def kill_somewhere(process, rng):
    """Kill the sweep or a worker, once the journal has grown by some trials or a table is being written."""
    family, before = psutil.Process(process.pid), len(whole_lines())
    goal = before + rng.choice([0, 1, 5, 10, 20, 40])
    while process.poll() is None and not (JOURNAL.exists() and len(whole_lines()) >= goal):
        if any(Path().glob("*.csv.*.part")):
            break
        time.sleep(0.01)
    time.sleep(rng.random() * (0.5 if goal == before else 0.05))
    with suppress(psutil.NoSuchProcess):
        children = family.children()
        workers = [child for child in children if not is_gone(child) and "--multiprocessing-fork" in child.cmdline()]
        victim = rng.choice(workers) if workers and rng.random() < 0.4 else family
        victim.kill()
        assert process.wait(300) in ((0, 1) if victim != family else (process.returncode,))
        until(lambda: all(map(is_gone, children)))
        return True
    return False


@pytest.mark.slow
@pytest.mark.timeout(0)
def test_kills_at_random_moments_lose_double_and_corrupt_nothing(sweep, start):
    grid = GRID.replace("seeds = 4", "seeds = 20").replace("tosses = 8", "tosses = 1000000\npoints = 2000")
    sweep(grid, "--out", "straight.csv")
    expected, rng, kills = Path("straight.csv").read_bytes(), random.Random(0), 0
    while kills < int(os.environ.get("COAGENT_KILLS", 3)):
        before = whole_lines()
        process = start("-m", "coagent", "sweep", "grid.toml", "--workers", "2", "--json")
        kills += kill_somewhere(process, rng)
        process.wait(300)
        after = whole_lines()
        assert after[: len(before)] == before
        assert len(after) == len(set(after)) <= 40
        assert not TABLE.exists() or set(TABLE.read_bytes().splitlines()) <= set(expected.splitlines())
        if len(after) == 40 or kills == int(os.environ.get("COAGENT_KILLS", 3)):
            assert sweep(grid)["reused"] == len(after)
            assert TABLE.read_bytes() == expected
            assert not any(Path().glob("*.part"))
            TABLE.unlink()
            JOURNAL.unlink()


@pytest.mark.parametrize("room", [600, 1500], ids=["journal", "table"])
def test_a_full_disk_is_named_and_the_sweep_goes_on_afterwards(sweep, room):
    resource = pytest.importorskip("resource")
    grid = GRID.replace("[grid]", f'[grid]\nlog = ["started{"/." * 40}"]')  # makes the table the larger file
    sweep(grid, "--out", "straight.csv")
    limit = f"import resource, sys; resource.setrlimit({resource.RLIMIT_FSIZE}, ({room}, {room}))"
    program = f"{limit}; from coagent.cli import main; sys.exit(main(['sweep', 'grid.toml']))"
    stopped = subprocess.run([sys.executable, "-B", "-c", program], capture_output=True, text=True)
    assert stopped.returncode == 2
    assert "File too large. The trials in" in stopped.stderr
    assert not TABLE.exists()
    saved = len(whole_lines())
    assert 0 < saved == sweep(grid)["reused"]
    assert (saved == 8) == (room == 1500)
    assert TABLE.read_bytes() == Path("straight.csv").read_bytes()


def damaged(data, rng):
    at, other = (rng.randrange(len(data)) for _ in range(2))
    insert = rng.choice([b"", rng.randbytes(1), b"7", b"\n", bytes(500), b"[" * 5000, data[other : other + 200]])
    return data[:at] + insert + data[at + rng.choice([0, 1, 1, 30, len(data)]) :]


def test_a_damaged_journal_never_gives_a_wrong_outcome(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # or the test would mostly wait for the disk
    path, rng = tmp_path / "fuzzed.journal", random.Random(0)
    outcomes = {f"key{k}": {"number": k / 7, "curve": [k / 3, float("inf")]} for k in range(10)}
    with open_journal(path, "code", "refuse") as journal:
        for key, outcome in outcomes.items():
            journal.add(key, outcome)
    clean = path.read_bytes()
    for _ in range(int(os.environ.get("COAGENT_FUZZ", 100))):
        path.write_bytes(data := damaged(clean, rng))
        if not data.startswith(HEADER + b"\n"):
            with suppress(CoAgentError), open_journal(path, "code", "refuse") as journal:
                assert all(journal[key] == outcomes[key] for key in outcomes if key in journal)
            continue
        with open_journal(path, "code", "refuse") as journal:
            lost = [key for key in outcomes if key not in journal]
            assert len(lost) <= len(set(clean.split(b"\n")) - set(data.split(b"\n")))
            for key in lost:
                journal.add(key, outcomes[key])
        with open_journal(path, "code", "refuse") as journal:
            assert {key: journal[key] for key in outcomes} == outcomes
