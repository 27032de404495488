"""`coagent cue` in a process of its own, so that sound and light never hold up the reading."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from coagent.cli import main
from coagent.errors import CoAgentError
from coagent.processes import follow_parent

STOP_S = 5.0
CLOSED = (0, 130)  # by Esc, or by Ctrl-C
SAFE_PATH = "PYTHONSAFEPATH"


@contextmanager
def presenting(
    flags: Sequence[str], outputs: Sequence[str], warn: Callable[[str], None] | None = None
) -> Iterator[Callable[[], bool]]:
    """Gives a function that tells whether the user has closed it, and raises if it ended in any other way.

    With `warn`, an end is only reported, once. With no `outputs`, nothing is run.
    """
    if not outputs:
        yield lambda: False
        return
    process, warned = _start(["cue", *flags, *(f"--output={name}" for name in outputs)]), False

    def closed() -> bool:
        nonlocal warned
        if warned or (code := process.exitcode) is None:
            return False
        failure = f"the cues could not be presented (status {code}). `coagent doctor` checks an output."
        if warn:
            warned = True
            warn(
                f"Carrying on, since the device needs our replies, but {'with no cues.' if code in CLOSED else failure}"
            )
        elif code not in CLOSED:
            raise CoAgentError(f"Stopped, since {failure}")
        return not warned

    try:
        yield closed
    finally:
        process.terminate()
        process.join(STOP_S)
        process.kill()
        process.join()


def _start(words: list[str]) -> multiprocessing.process.BaseProcess:
    process = multiprocessing.get_context("spawn").Process(target=_present, args=(words,))
    before = os.environ.get(SAFE_PATH, "")
    os.environ[SAFE_PATH] = "1"  # or a signal.py in the user's folder would pass for the standard library's
    try:
        process.start()
    finally:
        os.environ[SAFE_PATH] = before
    return process


def _present(words: list[str]) -> None:
    follow_parent()  # so that a vibration port is free for the next run
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # standard output may be the parent's JSON
    sys.exit(main(words))
