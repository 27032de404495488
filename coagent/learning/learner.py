"""The learning stage of a step: owns the arrays that `run_steps` works on."""

from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coagent.errors import CoAgentError
from coagent.kernels.agent.state import BENCH_ROWS, WORKSHOP
from coagent.kernels.agent.stepping import run_steps
from coagent.kernels.jit import F64, Records
from coagent.learning.cue_state import blank_cues, inherit_cues, sound_cues
from coagent.learning.knowledge import blank_knowledge, inherit_knowledge, sound_knowledge
from coagent.learning.plan import Plan
from coagent.learning.precompile import second_compiler
from coagent.learning.senses import Sensed


class Learner:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.knowledge, self.cues = plan, blank_knowledge(plan), blank_cues(plan)
        self.scratch = np.zeros(1, WORKSHOP), np.zeros((BENCH_ROWS, self.cues.worth.shape[1]), np.float32)

    def run(self, sensed: Sensed, partner: F64, learn: bool, reports: Records) -> F64:
        """Fill in `reports`, and return each demon's answer, error, surprise and progress: (rows, 4, demons)."""
        dt_s, restart, holds, readings, ended = sensed
        answers = np.empty((len(dt_s), 4, len(self.plan.demons)))
        (shop, bench), knowledge, cues = self.scratch, self.knowledge, self.cues
        # A new agent runs no rows, to load the kernels.
        with nullcontext() if len(dt_s) else second_compiler():
            run_steps(
                knowledge, cues, shop, bench, readings, holds, dt_s, restart, ended, partner, learn, reports, answers
            )
        return answers

    def inherit(self, old: "Learner") -> None:
        inherit_knowledge(self.knowledge, self.plan, old.knowledge, old.plan)
        inherit_cues(self.cues, self.plan, old.cues, old.plan)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return self.knowledge._asdict() | self.cues._asdict()

    def check(self) -> None:
        if not (sound_knowledge(self.knowledge, self.plan) and sound_cues(self.cues)):
            raise CoAgentError("an index is out of range")
