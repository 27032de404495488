"""The simulated arm behind every emulator, and a simulated operator who drives it into walls."""

import time
from collections.abc import Callable
from itertools import cycle

import numpy as np

from prosthesis.arm.bento import HAND, JOINTS, SHOULDER, WRIST_ROTATION
from prosthesis.arm.interface import Reading
from prosthesis.simulation.arm import sense
from prosthesis.simulation.mechanism import Mechanism
from prosthesis.simulation.scene import side_walls

STEP_S = 0.02
LONGEST_CATCH_UP_S = 5.0
PRESS_LOAD = 0.7  # where the operator notices a wall
SWEEP = ((SHOULDER, 0.8), (SHOULDER, -0.8))
ROUTINE = (*SWEEP * 3, (SHOULDER, 0.0), (HAND, 0.2), (WRIST_ROTATION, 0.4), (HAND, 0.6), (WRIST_ROTATION, 0.0))


class Operator:
    """Moves one joint at a time through a routine, at varying speeds, and heeds no warning."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._moves = cycle(ROUTINE)
        self.joint, self.direction = SHOULDER, 0

    def act(self, mechanism: Mechanism) -> None:
        i = self.joint
        arrived = (mechanism.goal_rad[i] - mechanism.position_rad[i]) * self.direction < 0.03
        if arrived or mechanism.load[i] * self.direction > PRESS_LOAD:
            i, goal = next(self._moves)
            self.joint, self.direction = i, 1 if goal > mechanism.position_rad[i] else -1
            mechanism.goal_rad[i] = goal
            mechanism.speed_rad_s[i] = JOINTS[i].max_speed_rad_s * self._rng.uniform(0.8, 1.0)


class World:
    """It moves only when it is looked at, by however much `clock` has advanced. Use it from one thread."""

    def __init__(
        self, mechanism: Mechanism, clock: Callable[[], float] = time.perf_counter, *, operated: bool = False
    ) -> None:
        self.mechanism = mechanism
        self.rng = np.random.default_rng(0)
        self.operator = Operator(self.rng) if operated else None
        self._clock = clock
        self._time_s = clock()

    def catch_up(self) -> None:
        before_s, self._time_s = self._time_s, self._clock()
        left_s = min(self._time_s - before_s, LONGEST_CATCH_UP_S)
        while left_s > 0:
            if self.operator:
                self.operator.act(self.mechanism)
            self.mechanism.advance(min(left_s, STEP_S))
            left_s -= STEP_S

    def sense(self) -> Reading:
        self.catch_up()
        return sense(self.mechanism, self._time_s, self.rng)

    @property
    def intent(self) -> tuple[int, int]:
        """The joint that the operator is driving, and which way: 1, -1, or 0 for not at all."""
        return (self.operator.joint, self.operator.direction) if self.operator else (SHOULDER, 0)


def demonstration(operated: bool = True) -> World:
    """The arm between two walls."""
    return World(Mechanism(side_walls()), operated=operated)
