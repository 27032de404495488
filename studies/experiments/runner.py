"""Running an experiment: every condition on every seed."""

from coagent.errors import CoAgentError
from coagent.reports.terminal import progress_bar
from studies.experiments.experiment import Experiment, LengthName
from studies.experiments.jobs import Job, Outcome, run_job, run_locally, worker_count
from studies.experiments.results import Results

MAX_SEEDS = 100_000
SEED_LIMIT = 2**32


def seed_range(first: int, count: int) -> range:
    if not 1 <= count <= MAX_SEEDS:
        raise CoAgentError(f"The number of seeds must be from 1 to {MAX_SEEDS}, not {count}.")
    if not 0 <= first <= SEED_LIMIT - count:
        raise CoAgentError(f"Seeds must be from 0 to {SEED_LIMIT - 1}, so the first cannot be {first}.")
    return range(first, first + count)


def run_experiment(
    experiment: Experiment,
    length: LengthName = "default",
    *,
    seeds: int | None = None,
    first_seed: int = 0,
    workers: int | None = None,
) -> Results:
    """The results do not depend on the number of workers. A terminal shows progress."""
    chosen = seed_range(first_seed, experiment.length(length).seeds if seeds is None else seeds)
    conditions = experiment.settings(length)
    labels = [(condition, seed) for seed in chosen for condition in conditions]
    jobs = [Job(experiment.trial, seed, conditions[condition]) for condition, seed in labels]
    workers = worker_count(workers)
    done: dict[tuple[str, int], Outcome] = {}
    with progress_bar(experiment.name, len(jobs)) as advance:
        for index, outcome in run_locally(run_job, jobs, min(workers, experiment.max_workers or workers)):
            done[labels[index]] = outcome
            advance(1)
    return Results(experiment, length, chosen, {name: [done[name, seed] for seed in chosen] for name in conditions})
