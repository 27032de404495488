"""A real Dask scheduler and workers, on loopback."""

import json
import re
from pathlib import Path

import pytest

from tests.studies.sweeps.grids import GRID, HELD, saved_trials, until

pytestmark = pytest.mark.slow
NODE, FILE = Path(__file__).with_name("node.py"), Path("scheduler.json")


def scheduler_address():
    until(lambda: FILE.exists() and FILE.read_text().rstrip().endswith("}"))
    return json.loads(FILE.read_text())["address"]


@pytest.fixture
def cluster(sweep, start):
    def cluster(workers):
        nodes = [start(NODE, role, FILE) for role in ["scheduler"] + ["worker"] * workers]
        return scheduler_address(), *nodes

    return cluster


def test_a_cluster_that_loses_a_worker_gives_the_local_table(sweep, start, cluster):
    address, _, doomed, survivor = cluster(2)
    Path("grid.toml").write_text(HELD)
    client = start("-m", "coagent", "sweep", "grid.toml", "--scheduler", address)
    for worker in (doomed, survivor):
        until(lambda pid=worker.pid: any(Path("started").glob(f"*-[23]-{pid}")))
    doomed.kill()
    Path("go").touch()
    assert client.wait(300) == 0
    sweep(GRID, "--out", "local.csv")
    assert Path("grid-results.csv").read_bytes() == Path("local.csv").read_bytes()


def test_a_sweep_that_loses_its_scheduler_stops_and_keeps_its_trials(sweep, start, cluster):
    address, scheduler, _ = cluster(1)
    Path("grid.toml").write_text(HELD)
    client = start("-m", "coagent", "sweep", "grid.toml", "--scheduler", address)
    until(lambda: saved_trials() > 0)
    scheduler.kill()
    assert client.wait(300) == 2
    Path("go").touch()
    assert sweep(HELD)["reused"] > 0


def test_a_trial_that_ends_its_worker_fails_alone(sweep, cluster, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    monkeypatch.setattr("studies.sweeps.cluster.MOST_SUBMITTED", 1)
    grid = GRID.replace("seeds = 4", "seeds = 1").replace("0.2", "-1")
    record = sweep(grid, "--scheduler", cluster(2)[0], status=1)
    assert (record["finished"], record["failed"]) == (1, 1)


def test_the_documented_commands_work_on_a_free_port(sweep, start):
    page = (Path(__file__).parents[3] / "docs/experiments.md").read_text("utf-8")
    scheduler, worker = re.findall(r"^dask .*", page, re.MULTILINE)
    start(NODE, *scheduler.split(), "--port", 0, "--scheduler-file", FILE)
    address = scheduler_address()
    start(NODE, *re.sub(r"tcp://\S+", address, worker).split())
    assert sweep(GRID, "--scheduler", address)["finished"] == 8
