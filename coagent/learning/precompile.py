"""Shortens the first start on a machine: a second process compiles the kernels that the step reaches last."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba import typeof

from coagent.kernels.agent.heralds import search
from coagent.kernels.agent.renewal import renew, tend_forest
from coagent.kernels.agent.stepping import run_steps
from coagent.kernels.jit import awaits_compiling


@contextmanager
def second_compiler() -> Iterator[None]:
    """The two processes meet only in numba's cache, so if this one fails or is late, the first does the work."""
    if not awaits_compiling(run_steps):
        yield
        return
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


def compile_late_kernels() -> None:
    from coagent.learning.learner import Learner
    from coagent.learning.plan import Plan
    from coagent.settings.agent import Settings
    from coagent.settings.questions import Cue

    learner = Learner(Plan(Settings(("x",), 1, {"x": Cue("x", 1)})))
    (pool, shared, features, demons, sources), every, (shop, bench) = learner.knowledge, learner.cues, learner.scratch
    calls: list[tuple[Any, tuple[Any, ...]]] = [
        (search, (every.cues[0], every.heralds[0], shop[0], 1)),
        (tend_forest, (pool[0], features, every.cues[0], shop[0], every.memory[0], every.worth[0], bench)),
        (renew, (pool[0], shared[0], features, demons, sources, every.cues, every.pending, every.memory, every.worth)),
    ]
    for kernel, arguments in calls:
        kernel.compile(tuple(map(typeof, arguments)))


if __name__ == "__main__":
    compile_late_kernels()
