"""Worker processes that each have a pipe of their own.

The standard library's pools share one queue, so they cannot say which job a dead worker held, and they wait for ever
if it died in the middle of writing a result.
"""

import multiprocessing
import signal
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from coagent.processes import follow_parent

PARTING_S = 10


class WorkerDiedError(Exception):
    pass


class Worker:
    """Calls `work` on each job that it is given. It ends with its parent, even after kill -9."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(work, theirs))
        with theirs:
            self._process.start()

    def give(self, job: object) -> None:
        with suppress(ConnectionError):  # `take` reports the death
            self.pipe.send(job)

    def take(self) -> Any:
        """Wait for the result of the job, or raise what the job raised."""
        try:
            result, error = self.pipe.recv()
        except (EOFError, OSError) as lost:
            raise WorkerDiedError from lost
        if error:
            raise error
        return result

    def stop(self, at_once: bool) -> None:
        self.pipe.close()
        self._process.join(0 if at_once else PARTING_S)
        self._process.kill()
        self._process.join()


def _serve(work: Callable[[Any], Any], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    follow_parent()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_answer(work, pipe.recv()))


def _answer(work: Callable[[Any], Any], job: object) -> tuple[Any, Exception | None]:
    try:
        return work(job), None
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return None, error
