"""What each motor does at each moment, so that cues, events, advice and a lost signal all feel different."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from coagent.senses.device import Scene, Start

WEAKEST_DUTY, FULL_DUTY = 90, 255  # below about a third, a coin motor may not start
PULSE_S = 0.1
LOST_PULSES, LOST_EVERY_S = 3, 2.0
SHARED_PULSE_HZ = 3.0  # more for each further cue on the same motor


class Burst(NamedTuple):
    motor: int
    start_s: float
    pulses: int
    pulse_s: float = PULSE_S

    def on(self, time_s: float) -> bool:
        half_periods = (time_s - self.start_s) // self.pulse_s
        return 0 <= half_periods < 2 * self.pulses and half_periods % 2 == 0


class Patterns:
    def __init__(self, motors: int) -> None:
        self.motors = motors
        self._cues: dict[int, tuple[float, float]] = {}  # by slot: the level, and when it came on
        self._lost_s: float | None = None
        self._bursts: dict[str, Burst] = {}

    def update(self, scene: Scene, started: list[Start], slots: Mapping[str, int], time_s: float) -> None:
        on = {slots[name]: level for name, level in scene.levels.items() if level}
        self._cues = {slot: (level, self._cues.get(slot, (0, time_s))[1]) for slot, level in on.items()}
        self._lost_s = None if not scene.lost else time_s if self._lost_s is None else self._lost_s
        for start in started:
            if start.kind == "event":
                self._bursts["event"] = Burst(slots[start.name] % self.motors, time_s, 1)
            elif start.kind == "advice" and scene.direction is not None:
                self._bursts["advice"] = self._advice(*scene.direction, time_s)

    def duties(self, time_s: float) -> list[int]:
        levels = [0.0] * self.motors
        if self._lost_s is not None and Burst(0, 0.0, LOST_PULSES).on((time_s - self._lost_s) % LOST_EVERY_S):
            levels = [1.0] * self.motors
        for slot, (level, since_s) in self._cues.items():
            turn, motor = divmod(slot, self.motors)
            if (time_s - since_s) * turn * SHARED_PULSE_HZ % 1 < 0.6:  # steady for a motor's first cue
                levels[motor] = max(levels[motor], level)
        for burst in self._bursts.values():
            if burst.on(time_s):
                levels[burst.motor] = 1.0
        return [round(WEAKEST_DUTY + (FULL_DUTY - WEAKEST_DUTY) * level) if level else 0 for level in levels]

    def _advice(self, dx: float, dy: float, time_s: float) -> Burst:
        """One to four pulses for up, right, down and left, each on its own motor if there are four."""
        if not dx and not dy:
            return Burst(0, time_s, 1, 4 * PULSE_S)
        quarter = round(math.atan2(dx, dy) / (math.pi / 2)) % 4
        return Burst(quarter % self.motors, time_s, quarter + 1)
