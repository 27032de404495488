"""Running trials in this process or in local ones."""

import os
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from multiprocessing.connection import wait
from typing import Any, TypeVar

import numpy as np

from coagent.errors import CoAgentError
from coagent.horde.threads import usable_cores
from studies.experiments.experiment import Trial
from studies.experiments.workers import Worker, WorkerDiedError

MAX_WORKERS = 61  # Windows waits on no more

Outcome = dict[str, float | list[float]]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Job:
    trial: Trial
    seed: int
    settings: Mapping[str, Any]


def run_job(job: Job) -> Outcome:
    measures = job.trial(seed=job.seed, **job.settings)
    if not isinstance(measures, Mapping):
        raise CoAgentError(f'A trial returns its measures by name, as in {{"error": 0.5}}, not {measures!r:.60}.')
    outcome: Outcome = {}
    for name, value in measures.items():
        numbers = np.asarray(value, dtype=np.float64)
        if numbers.ndim > 1:
            raise CoAgentError(f"The measure {name!r} has shape {numbers.shape}. Return a number or one curve.")
        outcome[str(name)] = numbers.tolist()
    return outcome


def worker_count(asked: int | None) -> int:
    """The number asked for, else COAGENT_WORKERS, else one for each core that this process may use."""
    text = os.environ.get("COAGENT_WORKERS") if asked is None else str(asked)
    if not text:
        return min(usable_cores(), MAX_WORKERS)
    if not text.isdecimal() or not 1 <= int(text) <= MAX_WORKERS:
        raise CoAgentError(
            f"--workers or COAGENT_WORKERS must be a whole number from 1 to {MAX_WORKERS}, not {text!r}."
        )
    return int(text)


def run_locally(
    work: Callable[[Job], Result], jobs: Iterable[Job], workers: int, if_lost: Result | None = None
) -> Generator[tuple[int, Result], None, None]:
    """Each job's index and result as it finishes. One worker means this process.

    A job whose worker dies has the result `if_lost`. Without that, it is an error.
    """
    waiting = enumerate(jobs)
    first = list(islice(waiting, workers))
    if workers == 1 or (len(first) == 1 and if_lost is None):
        yield from ((index, work(job)) for index, job in chain(first, waiting))
        return
    busy: dict[Any, tuple[Worker, int]] = {}
    try:
        for index, _ in first:
            worker = Worker(work)
            busy[worker.pipe] = worker, index
        for worker, index in busy.values():
            worker.give(first[index][1])
        while busy:
            for pipe in wait(list(busy)):
                worker, index = busy[pipe]
                result, alive = _outcome(worker, if_lost)
                following = next(waiting, None)
                if not (alive and following):
                    busy.pop(pipe)[0].stop(at_once=not alive)
                if following:
                    worker = worker if alive else Worker(work)
                    busy[worker.pipe] = worker, following[0]
                    worker.give(following[1])
                yield index, result
    finally:
        for worker, _ in busy.values():
            worker.stop(at_once=True)


def _outcome(worker: Worker, if_lost: Result | None) -> tuple[Result, bool]:
    """The result of a worker's job, and whether the worker is still alive."""
    try:
        return worker.take(), True
    except WorkerDiedError as error:
        if if_lost is None:
            raise CoAgentError("A worker process died, perhaps for lack of memory. Try --workers 1.") from error
        return if_lost, False
