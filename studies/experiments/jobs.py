"""Running trials in this process or in local ones."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import numpy as np

from coagent.errors import CoAgentError
from studies.experiments.experiment import Trial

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
    return {name: np.asarray(value, dtype=np.float64).tolist() for name, value in measures.items()}


def worker_count(asked: int | None) -> int:
    """The number asked for, else COAGENT_WORKERS, else one for each core."""
    text = os.environ.get("COAGENT_WORKERS") if asked is None else str(asked)
    if not text:
        return min(os.cpu_count() or 1, MAX_WORKERS)
    if not text.isdecimal() or not 1 <= int(text) <= MAX_WORKERS:
        raise CoAgentError(
            f"--workers or COAGENT_WORKERS must be a whole number from 1 to {MAX_WORKERS}, not {text!r}."
        )
    return int(text)


def run_locally(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int
) -> Generator[tuple[int, Result], None, None]:
    """Each job's index and result as it finishes. One worker means this process."""
    workers = min(workers, len(jobs))
    if workers <= 1:
        yield from enumerate(map(work, jobs))
        return
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    with lifeline, held, ProcessPoolExecutor(workers, context, _follow_parent, (lifeline,)) as pool:
        try:
            futures = {pool.submit(work, job): index for index, job in enumerate(jobs)}
            for future in as_completed(futures):
                yield futures[future], future.result()
        except BaseException as error:
            held.close()
            if isinstance(error, BrokenProcessPool):
                raise CoAgentError("A worker process died, perhaps for lack of memory. Try --workers 1.") from error
            raise


def _follow_parent(lifeline: Connection) -> None:
    """End this worker as soon as the parent lets go of the pipe: on an error, Ctrl-C or kill -9."""

    def wait() -> None:
        try:
            lifeline.poll(None)
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
