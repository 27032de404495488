"""A simulated Frost Hollow player.

It remembers how long calms last, and leaves early by a margin that suits its own noisy sense of time. While it trusts
a cue, it waits for that instead. It does not count seconds or read the gauge as a clock, as a person might.
"""

from collections.abc import Mapping
from math import inf

from numpy.random import Generator

from coagent.outputs import Output
from studies.tasks.frost_hollow.world import FIRE_M, FULL_HEAT, WALL_M, Hollow
from studies.tasks.traits import Traits, Trust

CAUTION = 1.0  # margin, in standard deviations of its own timing error
PATIENCE_S = 6.0  # how long after a cue the wind may come, for the cue to seem right


class Wanderer:
    def __init__(self, world: Hollow, traits: Traits, rng: Generator) -> None:
        self.trust = Trust(traits)
        self._world = world
        self._traits = traits
        self._rng = rng
        self._calms = 0
        self._usual_calm_s = inf
        self._calm_spread_s = 0.0
        self._calm_began_s = 0.0
        self._own_plan_s = inf  # when it would leave by its own sense of time
        self._leave_s = inf
        self._return_s = inf
        self._bank_s = inf
        self._cue_s: float | None = None  # the latest cue that it has yet to judge
        self._knows_cue = False
        self._hiding = False
        self._wind = False
        self._cue_on = False

    def act(self, output: Output) -> Mapping[str, float]:
        world = self._world
        now_s = world.time_s
        cue_on = not output.stale and "wind" in output.cues and output.cues["wind"].on
        if world.wind != self._wind:
            self._wind = world.wind
            (self._wind_starts if world.wind else self._wind_ends)(now_s)
        if cue_on and not self._cue_on and not world.wind:
            self._cue_starts(now_s)
        self._cue_on = cue_on
        if self._cue_s is not None and now_s > self._cue_s + PATIENCE_S:
            self._cue_was_false(now_s)
        if now_s >= self._return_s:
            self._hiding, self._return_s = False, inf
        if now_s >= self._leave_s:
            self._hiding, self._leave_s = True, inf
        return self._move(now_s)

    def _move(self, now_s: float) -> Mapping[str, float]:
        position_m = self._world.position_m
        if self._hiding:
            return {} if abs(position_m) >= (1 + WALL_M) / 2 else {"right" if position_m >= 0 else "left": 1.0}
        if abs(position_m) > FIRE_M / 2:
            return {"left" if position_m > 0 else "right": 1.0}
        if self._world.heat < FULL_HEAT:
            self._bank_s = inf
        elif self._bank_s == inf:
            self._bank_s = now_s + self._traits.reaction(self._rng)
        return {"bank": 1.0} if now_s >= self._bank_s else {}

    def _flee(self, now_s: float) -> None:
        self._leave_s = min(self._leave_s, now_s + self._traits.reaction(self._rng))
        self._return_s = inf

    def _cue_starts(self, now_s: float) -> None:
        if self._traits.lapses(self._rng):
            return
        waiting_for_it = self._knows_cue and self._leave_s == inf
        self._knows_cue, self._cue_s = True, now_s
        if waiting_for_it or self.trust.heeds(self._rng):
            self._flee(now_s)

    def _cue_was_false(self, now_s: float) -> None:
        self.trust.update(False)
        self._cue_s = None
        if now_s + 3 * self._world.travel_s < self._own_plan_s:  # there is time to go back for more heat
            self._return_s, self._leave_s = now_s, self._own_plan_s

    def _wind_starts(self, now_s: float) -> None:
        if self._knows_cue:
            needed_s = self._world.travel_s + self._traits.reaction_s
            self.trust.update(self._cue_s is not None and now_s - self._cue_s >= needed_s)
        self._cue_s = None
        calm_s = now_s - self._calm_began_s
        self._calms += 1
        if self._calms == 1:
            self._usual_calm_s = calm_s
        weight = max(0.4, 1 / self._calms)
        self._calm_spread_s += weight * (abs(calm_s - self._usual_calm_s) - self._calm_spread_s)
        self._usual_calm_s += weight * (calm_s - self._usual_calm_s)
        self._flee(now_s)

    def _wind_ends(self, now_s: float) -> None:
        traits, rng = self._traits, self._rng
        self._calm_began_s = now_s
        self._return_s = now_s + traits.reaction(rng)
        error_s = ((traits.timing_noise * self._usual_calm_s) ** 2 + self._calm_spread_s**2) ** 0.5
        stay_s = max(1.0, self._usual_calm_s - self._world.travel_s - CAUTION * error_s)
        self._own_plan_s = max(now_s + traits.timed(stay_s, rng), self._return_s + 0.1)
        relying = self._knows_cue and self.trust.heeds(rng)
        self._leave_s = inf if relying or traits.lapses(rng) else self._own_plan_s
