"""The first stage of a step: time, expressions, and clean readings."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coagent.conditions.evaluator import Evaluator
from coagent.kernels.agent.sensing import CHANNEL, READINGS, TIMEKEEPER, keep_time, sense
from coagent.kernels.jit import F64, Bools
from coagent.learning.plan import Plan, common_places


class Sensed(NamedTuple):
    dt_s: F64
    restart: Bools  # the partner's restarts, and breaks in time
    holds: F64  # (rows, expressions), with the cues' conditions first
    readings: F64  # (rows, READINGS, channels)


class Senses:
    def __init__(self, plan: Plan) -> None:
        settings, self._plan = plan.settings, plan
        texts = [*(cue.when for cue in settings.cues.values()), *plan.targets]
        self._evaluator = Evaluator(texts, settings.signals, settings.rate_hz, conditions=len(plan.cues))
        self._channels = np.zeros(len(plan.channels), CHANNEL)
        self._keeper = np.zeros(1, TIMEKEEPER)
        self._keeper["usual"] = 1 / settings.rate_hz
        self._keeper["shortest"], self._keeper["longest"] = plan.shortest_s, plan.longest_s

    @property
    def steps(self) -> int:
        return int(self._keeper["steps"][0])

    def run(self, rows: F64, time_s: F64, restart: Bools, learn: bool) -> Sensed:
        dt_s, breaks = np.empty(len(rows)), restart.copy()
        keep_time(self._keeper, time_s, breaks, dt_s)
        expressions = self._evaluator.with_margins(rows, dt_s, breaks)
        readings = np.empty((len(rows), READINGS, len(self._channels)))
        sense(self._keeper, self._channels, rows, expressions, len(self._plan.cues), dt_s, learn, readings)
        return Sensed(dt_s, breaks, expressions[0], readings)

    def inherit(self, old: "Senses") -> None:
        here, there = common_places(self._plan.channels, old._plan.channels)
        self._channels[here] = old._channels[there]
        self._evaluator.inherit(old._evaluator)
        for field in ("steps", "timed", "time", "usual"):
            self._keeper[field] = old._keeper[field]

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"keeper": self._keeper, "channels": self._channels, **self._evaluator.arrays()}
