"""Running a sweep's missing trials, and gathering all of them into one table."""

import glob
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from coagent.errors import CoAgentError
from coagent.reports.terminal import progress_bar
from studies.experiments.jobs import Job, run_locally, worker_count
from studies.sweeps.attempt import WORKER_DIED, attempt, fingerprint
from studies.sweeps.cluster import run_on_cluster
from studies.sweeps.journal import Journal, Stale, open_journal
from studies.sweeps.plan import Plan
from studies.sweeps.table import write_table

Failure = tuple[dict[str, Any], str]  # a trial's labels, and what went wrong


@dataclass(frozen=True)
class Swept:
    cells: list[dict[str, Any]]  # labels, the number of seeds finished, and each measure's mean and interval
    failed: list[Failure]
    reused: int


def run_sweep(
    plan: Plan, table: Path, *, workers: int | None = None, scheduler: str | None = None, stale: Stale = "refuse"
) -> Swept:
    """Write `table`, and keep a journal beside it."""
    path, workers = table.with_suffix(".journal"), worker_count(workers)
    try:
        with open_journal(path, fingerprint(plan.modules), stale) as journal:
            for written in (table, path):  # what a killed sweep was writing
                for draft in table.parent.glob(f".{glob.escape(written.name)}.*.part"):
                    draft.unlink()
            failed, reused = _run_missing(plan, journal, workers, scheduler)
            return Swept(write_table(plan, journal, table), failed, reused)
    except OSError as error:
        reason = str(error.strerror or error).rstrip(".")
        raise CoAgentError(f"{reason}. The trials in {path} are kept: run the sweep again to go on.") from error


def _run_missing(plan: Plan, journal: Journal, workers: int, scheduler: str | None) -> tuple[list[Failure], int]:
    """Seed by seed, so that a sweep stopped early is still balanced. Also returns how many trials were not missing."""
    experiment, total, errors = plan.experiment, len(plan.cells) * len(plan.seeds), {}
    waiting = [(cell, seed) for seed in plan.seeds for cell in plan.cells if cell.key(seed) not in journal]
    work = partial(attempt, plan.modules, fingerprint(plan.modules))
    jobs = (Job(experiment.trial, seed, cell.settings) for cell, seed in waiting)
    if scheduler and waiting:
        results = run_on_cluster(work, jobs, scheduler, WORKER_DIED)
    else:
        results = run_locally(work, jobs, min(workers, experiment.max_workers or workers), WORKER_DIED)
    with closing(results), progress_bar(experiment.name, total, total - len(waiting)) as advance:
        for index, result in results:
            cell, seed = waiting[index]
            if isinstance(result, str):
                errors[index] = cell.labels | {"seed": seed}, result
            else:
                journal.add(cell.key(seed), result)
            advance(1)
    return [errors[index] for index in sorted(errors)], total - len(waiting)
