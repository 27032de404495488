import json
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

from coagent.cli import main
from tests.studies.experiments.coin import register, toss

GRID = 'experiment = "coin"\nconditions = ["fair"]\nseeds = 4\n[grid]\nbias = [0.2, 0.6]\n[settings]\ntosses = 8\n'
HELD = GRID + 'wait_for = "go"\nlog = "started"\n'  # seeds 2 and 3 wait until the file "go" exists
DOCS = Path(__file__).parents[3] / "docs" / "experiments.md"


@pytest.fixture
def sweep(tmp_path, monkeypatch, capsys):
    register(tmp_path, monkeypatch)
    Path("started").mkdir()

    def sweep(toml, *flags, status=0):
        Path("grid.toml").write_text(toml)
        assert main(["sweep", "grid.toml", "--json", *flags]) == status
        out, err = capsys.readouterr()
        return err if status == 2 else json.loads(out)

    return sweep


@pytest.fixture
def start():
    started = []

    def start(*words):
        started.append(subprocess.Popen([sys.executable, *map(str, words)]))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def saved_trials():
    journal = Path("grid-results.journal")
    return journal.read_text().count("outcome") if journal.exists() else 0


def test_one_tidy_table_that_grows_with_the_grid(sweep):
    assert sweep(GRID)["finished"] == 8
    record = sweep(GRID.replace("0.6]", "0.6, 0.9]").replace("seeds = 4", "seeds = [3, 0, 9]"))
    assert (record["finished"], record["reused"], len(record["cells"])) == (9, 4, 3)
    table = pd.read_csv(record["table"])
    assert list(table) == ["condition", "bias", "seed", "measure", "point", "value"]
    expected = [toss(seed, 8, bias)["heads"] for bias in (0.2, 0.6, 0.9) for seed in (3, 0, 9)]
    assert table.value[table.measure == "heads"].tolist() == expected
    assert sweep(GRID.replace("tosses = 8", "tosses = 12"))["reused"] == 0


def test_a_failed_trial_spares_the_others(sweep):
    record = sweep(GRID.replace("0.6", "2"), status=1)
    assert (record["finished"], record["failed"]) == (4, 4)


def test_trials_of_other_code_are_not_mixed_in_unasked(sweep):
    sweep(GRID)
    journal = Path("grid-results.journal")
    journal.write_text(journal.read_text().replace('"code": "', '"code": "old')[:-20])
    assert "--fresh" in sweep(GRID, status=2)
    assert sweep(GRID, "--keep-old")["reused"] == 7
    assert sweep(GRID, "--fresh")["reused"] == 0


def test_another_file_is_never_overwritten(sweep):
    Path("data.csv").write_text("precious")
    assert "no sweep's journal" in sweep(GRID, "--out", "data.csv", status=2)
    assert Path("data.csv").read_text() == "precious"


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("seeds = 3", "Name one thing"),
        (GRID.replace("bias", "bais"), "Did you mean 'bias'"),
        (GRID.replace('"fair"', '"fare"'), "Did you mean 'fair'"),
        (GRID.replace("[0.2, 0.6]", "0.2"), "Expected `array`"),
        (GRID.replace("0.6", "0.2"), "none twice"),
        (GRID + "bias = 1", "both"),
        (GRID.replace("seeds = 4", "seeds = 100000").replace("[0.2, 0.6]", str([*range(11)])), "limit"),
        ('task = "frost-hollow"\n[grid]\nduration_s = [10, -1]', "duration_s"),
        ('task = "frost-hollow"\n[grid]\nlapse_rate = [2]', "lapse_rate"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_file_is_refused_before_any_trial(sweep, toml, message):
    assert message in sweep(toml, status=2)
    assert saved_trials() == 0


def test_the_documented_task_sweep_runs(sweep):
    toml = next(block for block in re.findall(r"```toml\n(.*?)```", DOCS.read_text("utf-8"), re.S) if "task =" in block)
    record = sweep(re.sub(r"seeds = \d+", "seeds = 1", toml))
    assert record["finished"] == record["trials"] == 9
    assert len({json.dumps(cell["measures"]) for cell in record["cells"]}) > 3


def test_the_documented_experiment_reproduces_and_sweeps(tmp_path, monkeypatch):
    page = DOCS.read_text("utf-8")
    (tmp_path / "my_lab.py").write_text(re.findall(r"```python\n(.*?)```", page, re.S)[0])
    toml = next(block for block in re.findall(r"```toml\n(.*?)```", page, re.S) if 'experiment = "averaging"' in block)
    (tmp_path / "grid.toml").write_text(toml.replace("averaging", "coin"))
    register(tmp_path, monkeypatch, "my_lab:EXPERIMENT")
    assert main(["reproduce", "coin", "--quick"]) == 0
    assert main(["sweep", "grid.toml"]) == 0


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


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


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_local_table(sweep, start):
    node, file = Path(__file__).with_name("node.py"), Path("scheduler.json")
    start(node, "scheduler", file)
    doomed, survivor = start(node, "worker", file), start(node, "worker", file)
    until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
    Path("grid.toml").write_text(HELD)
    client = start("-m", "coagent", "sweep", "grid.toml", "--scheduler", json.loads(file.read_text())["address"])
    for worker in (doomed, survivor):
        until(lambda pid=worker.pid: any(Path("started").glob(f"*-[23]-{pid}")))
    doomed.kill()
    Path("go").touch()
    assert client.wait(300) == 0
    sweep(GRID, "--out", "local.csv")
    assert Path("grid-results.csv").read_bytes() == Path("local.csv").read_bytes()
