"""A simulated user of two-site myoelectric control, who has habits and does not always keep to them."""

import math
from collections.abc import Iterator, Mapping

from numpy.random import Generator

from coagent.outputs import Output
from prosthesis.arm.bento import ELBOW, HAND, JOINTS, WRIST_FLEXION
from studies.tasks.box_and_blocks.routine import CLOSED_RAD, TOLERANCE_RAD, Step
from studies.tasks.box_and_blocks.world import BoxWorld
from studies.tasks.traits import Traits

RANDOM_SHARE = 0.15  # of switches go to a joint that is not the next of the routine, for a brief adjustment
REORDER_SHARE = 0.15  # of the other choices among steps whose order does not matter break the habit
PAUSE_SHARE = 0.15  # of movements stop part of the way, and then go on
CONTRACTION_S = 0.15
GRIP_LOAD = 0.25
PATIENCE_S = 8.0

Efforts = Iterator[Mapping[str, float]]


class BoxUser:
    """The script is a generator that yields the muscles' efforts for one step at a time."""

    def __init__(self, world: BoxWorld, traits: Traits, rng: Generator) -> None:
        self._world = world
        self._traits = traits
        # Choices have their own stream, so that a user makes nearly the same ones however many toggles they take.
        self._choices, self._rng = rng.spawn(2)
        self._script = self._work()

    def act(self, output: Output) -> Mapping[str, float]:
        return next(self._script)

    def _work(self) -> Efforts:
        last = self._world.controller.selected
        while True:
            yield from self._rest(0.2 + self._traits.reaction(self._rng))
            steps = self._world.stages()[0]
            whim, reorder, which, pause = self._choices.random(4)
            if whim < RANDOM_SHARE:
                others = [joint for joint in range(len(JOINTS)) if joint not in (last, steps[0].joint)]
                last = others[int(which * len(others))]
                yield from self._select(last)
                yield from self._adjust(last)
            else:
                step = steps[int(which * len(steps)) - 1 if reorder < REORDER_SHARE else 0]
                last = step.joint
                yield from self._carry_out(step, pause < PAUSE_SHARE)

    def _carry_out(self, step: Step, pauses: bool) -> Efforts:
        yield from self._select(step.joint)
        if step == (HAND, CLOSED_RAD):
            yield from self._grip()
            return
        if pauses:
            start = self._world.mechanism.position_rad[step.joint]
            yield from self._move(step.joint, start + (step.goal_rad - start) * self._rng.uniform(0.4, 0.8))
            yield from self._rest(0.2 + self._traits.reaction(self._rng))
            yield from self._select(step.joint)
        yield from self._move(step.joint, step.goal_rad + self._rng.normal(0, TOLERANCE_RAD[step.joint] / 4))

    def _select(self, joint: int) -> Efforts:
        while self._world.controller.selected != joint:
            effort = self._rng.uniform(0.6, 0.9)
            yield from self._hold({"down": effort, "up": effort}, CONTRACTION_S)
            yield from self._rest(self._traits.reaction(self._rng))

    def _adjust(self, joint: int) -> Efforts:
        """Out a little and back again, away from the floor; with a block in the hand, a squeeze."""
        start = self._world.mechanism.position_rad[joint]
        if joint == HAND and self._world.mechanism.held:
            yield from self._hold({"down": 0.2}, 0.3)
            return
        sign = 1 if joint in (ELBOW, WRIST_FLEXION) else self._rng.choice([-1, 1])
        yield from self._move(joint, start + sign * self._rng.uniform(0.08, 0.2))
        yield from self._move(joint, start)

    def _move(self, joint: int, goal_rad: float) -> Efforts:
        """Drive by eye, easing off near the goal."""
        position, vigour = self._world.mechanism.position_rad, self._rng.uniform(0.7, 1.0)
        sign, until_s = math.copysign(1, goal_rad - position[joint]), self._world.time_s + PATIENCE_S
        while (left := sign * (goal_rad - position[joint])) > 0.02 and self._world.time_s < until_s:
            if self._world.controller.selected != joint:  # an autonomous switch got in first
                yield from self._rest(self._traits.reaction(self._rng))
                yield from self._select(joint)
            effort = min(vigour, 0.2 + 4 * left) * self._rng.normal(1, 0.05)
            yield {"up" if sign > 0 else "down": min(effort, 1.0)}

    def _grip(self) -> Efforts:
        mechanism = self._world.mechanism
        while mechanism.position_rad[HAND] > 0.15 and not (mechanism.held and -mechanism.load[HAND] > GRIP_LOAD):
            yield from self._select(HAND)
            yield {"down": 0.8 if mechanism.position_rad[HAND] > 0.5 else 0.4}

    def _hold(self, efforts: Mapping[str, float], seconds: float) -> Efforts:
        for _ in range(max(1, round(seconds * self._world.rate_hz))):
            yield efforts

    def _rest(self, seconds: float) -> Efforts:
        return self._hold({}, seconds)
