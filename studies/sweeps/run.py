"""Running a sweep's missing trials, and gathering all of them into one table."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from coagent.reports.tables import write_csv
from coagent.reports.terminal import progress_bar
from studies.experiments.experiment import Experiment
from studies.experiments.jobs import Job, Outcome, run_job, run_locally, worker_count
from studies.experiments.results import interval, tidy
from studies.sweeps.cluster import run_on_cluster
from studies.sweeps.journal import Stale, fingerprint, open_journal
from studies.sweeps.plan import Planned


@dataclass(frozen=True)
class Swept:
    finished: list[tuple[dict[str, Any], Outcome]]  # labels and outcome, in the plan's order
    failed: list[tuple[dict[str, Any], str]]
    reused: int


def attempt(code: str, job: Job) -> Outcome | str:
    """A trial's outcome, or why it failed: one bad corner of a grid must not stop the rest."""
    if fingerprint(job.trial) != code:
        return "This worker has other code than the machine that started the sweep. Install the same, and restart it."
    try:
        return run_job(job)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def run_sweep(
    experiment: Experiment,
    trials: Sequence[Planned],
    table: Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    stale: Stale = "refuse",
) -> Swept:
    """Write `table`, and keep a journal beside it."""
    code, workers = fingerprint(experiment.trial), worker_count(workers)
    errors = {}
    with open_journal(table.with_suffix(".journal"), code, stale) as (done, add):
        # Seed by seed, so that a sweep stopped early is still balanced.
        waiting = sorted((trial for trial in trials if trial.key not in done), key=lambda trial: trial.job.seed)
        work, jobs = partial(attempt, code), [trial.job for trial in waiting]
        if scheduler and jobs:
            results = run_on_cluster(work, jobs, scheduler)
        else:
            results = run_locally(work, jobs, min(workers, experiment.max_workers or workers))
        with closing(results), progress_bar(experiment.name, len(trials), len(trials) - len(waiting)) as advance:
            for index, result in results:
                if isinstance(result, str):
                    errors[waiting[index].key] = result
                else:
                    add(waiting[index].key, result)
                advance(1)
        finished = [(trial.labels, done[trial.key]) for trial in trials if trial.key in done]
        if finished:
            write_csv(tidy(finished), table)
    failed = [(trial.labels, errors[trial.key]) for trial in trials if trial.key in errors]
    return Swept(finished, failed, len(trials) - len(waiting))


def cell_means(swept: Swept, measures: Sequence[str]) -> list[dict[str, Any]]:
    """For each condition and point of the grid: its labels, and each number's mean and interval over the seeds."""
    cells: dict[tuple[tuple[str, Any], ...], list[Outcome]] = defaultdict(list)
    for labels, outcome in swept.finished:
        cells[tuple(pair for pair in labels.items() if pair[0] != "seed")].append(outcome)
    return [
        {
            "labels": dict(labels),
            "seeds": len(outcomes),
            "measures": {
                name: [*map(float, interval(np.array([outcome.get(name, np.nan) for outcome in outcomes])))]
                for name in measures
                if isinstance(outcomes[0].get(name), float)
            },
        }
        for labels, outcomes in cells.items()
    ]
