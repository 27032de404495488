"""A job that repeats on a thread of its own for the length of a `with` block."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread


@contextmanager
def repeating(job: Callable[[], object]) -> Iterator[None]:
    """`job` must wait for a moment, and no longer, when it has nothing to do."""
    stop = Event()

    def repeat() -> None:
        while not stop.is_set():
            job()

    thread = Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
