"""A simulated user who neither sees nor hears the arm."""

import math
from collections.abc import Mapping

from numpy.random import Generator

from coagent.outputs import Output
from prosthesis.arm.bento import JOINTS, SHOULDER
from studies.tasks.blind_sweep.world import CUE, SweepWorld
from studies.tasks.traits import Traits, Trust

RANDOM_SHARE = 0.15  # of sweeps turn at a random moment, whatever the feedback
SETTLE_S = 0.5  # after a turn, feedback is taken to be about the wall just left
PATIENCE = 1.6  # with feedback to wait for, how many expected sweeps pass before the user turns anyway


class SweepUser:
    """Turns on feedback, or else by dead reckoning from the width that it saw before the blindfold."""

    def __init__(self, world: SweepWorld, traits: Traits, rng: Generator) -> None:
        self._world = world
        self._traits = traits
        self._choices, self._rng = rng.spawn(2)
        self._trust = Trust(traits)
        self._width_rad = world.walls_rad[1] - world.walls_rad[-1]
        self._vigour = self._choices.uniform(0.65, 0.85)
        self._side = "left"
        self._on = self._happening = self._has_feedback = False
        self._begin(0.5)

    def act(self, output: Output) -> Mapping[str, float]:
        cue, elapsed_s = output.cues.get(CUE), self._world.time_s - self._start_s
        on, happening = (cue.on, cue.happening) if cue else (False, False)
        self._has_feedback |= on or happening
        if elapsed_s > SETTLE_S:
            if on and not self._on:
                self._consider_warning(elapsed_s)
            if happening and not self._happening:
                self._feel_contact(elapsed_s)
        self._on, self._happening = on, happening
        if elapsed_s >= min(self._turn_s, self._reckoned_s * (PATIENCE if self._has_feedback else 1)):
            self._side = "right" if self._side == "left" else "left"
            self._begin(1.0)
        return {self._side: min(self._effort * self._rng.normal(1, 0.05), 1.0)}

    def _begin(self, share: float) -> None:
        self._start_s = self._world.time_s
        self._effort = min(self._vigour * self._choices.uniform(0.75, 1.25), 1.0)
        self._expected_s = share * self._width_rad / (self._effort * JOINTS[SHOULDER].max_speed_rad_s)
        self._reckoned_s = self._traits.timed(self._expected_s, self._choices)
        whim, when = self._choices.random(2)
        self._turn_s = self._expected_s * (0.3 + 0.5 * when) if whim < RANDOM_SHARE else math.inf
        self._warned = False

    def _consider_warning(self, elapsed_s: float) -> None:
        """A warning that comes absurdly soon costs trust. One at a believable time earns it."""
        self._warned = True
        if self._trust.heeds(self._rng):
            self._react(elapsed_s)
            self._trust.update(elapsed_s > self._expected_s / 5)

    def _feel_contact(self, elapsed_s: float) -> None:
        if self._warned:
            self._trust.update(True)
        if math.isinf(self._turn_s) or self._turn_s > elapsed_s + 1:
            self._react(elapsed_s)

    def _react(self, elapsed_s: float) -> None:
        """A lapse doubles the reaction time."""
        delay_s = self._traits.reaction(self._rng) * (1 + self._traits.lapses(self._rng))
        self._turn_s = min(self._turn_s, elapsed_s + delay_s)
