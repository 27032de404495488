"""Shortens the first start on a machine: a second process compiles the kernels that are reached last."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from numba import typeof

from coagent.kernels.agent.renewal import practise, renew
from coagent.kernels.agent.stepping import run_steps
from coagent.kernels.jit import awaits_compiling
from coagent.learning.learner import Learner
from coagent.learning.plan import Plan
from coagent.settings.agent import Settings
from coagent.settings.questions import Cue

PATIENCE_S = 15  # for the planner's kernels, which are by then nearly done


@contextmanager
def second_compiler(plan: Plan) -> Iterator[None]:
    """Surrounds an agent's first run, and then loads the planner's kernels if they are wanted.

    The processes meet only in numba's cache, so if the second fails or is late, this one does the work.
    """
    planner, wanted = plan.settings.advice is not None, bool(plan.demons) and awaits_compiling(run_steps)
    if wanted:
        command = [sys.executable, "-P", "-m", __name__, *["planner"] * planner]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                yield
                with suppress(subprocess.TimeoutExpired):
                    process.wait(PATIENCE_S * planner)
            finally:
                process.kill()
    else:
        yield
    if planner:
        load_planner()


def load_planner() -> None:
    from coagent.planning.cortex import load_kernels

    load_kernels()


def compile_renewal() -> None:
    learner = Learner(Plan(Settings(("x",), 1, {"x": Cue("x", 1)})))
    (pool, shared, features, demons, sources), every, desk = learner.knowledge, learner.cues, learner.desk
    calls: list[tuple[Any, tuple[Any, ...]]] = [
        (practise, (pool[0], features, every, 0, desk.workshop[0], desk.bench)),
        (renew, (pool[0], shared[0], features, demons, sources, every.cues, every.pending, every.memory, every.worth)),
    ]
    for kernel, arguments in calls:
        kernel.compile(tuple(map(typeof, arguments)))


if __name__ == "__main__":
    compile_renewal()
    if "planner" in sys.argv:
        load_planner()
