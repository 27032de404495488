"""`coagent cue` in a process of its own, so that sound and light never hold up the reading."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from coagent.errors import CoAgentError

STOP_S = 5.0
FAILURES = (1, 2)


@contextmanager
def presenting(flags: Sequence[str], outputs: Sequence[str]) -> Iterator[Callable[[], bool]]:
    """Gives a function that tells whether the user has closed it. With no `outputs`, nothing is run."""
    if not outputs:
        yield lambda: False
        return
    command = [sys.executable, "-P", "-m", "coagent", "cue", *flags, *(f"--output={name}" for name in outputs)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        try:
            yield lambda: process.poll() is not None
            if process.poll() in FAILURES:
                raise CoAgentError("Stopped, since the cues could not be presented. `coagent doctor` checks an output.")
        finally:
            process.terminate()
            try:
                process.wait(STOP_S)
            except subprocess.TimeoutExpired:
                process.kill()
