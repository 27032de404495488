"""A simulated operator, who cannot read the lamps: it answers faults as they come, and cues while it trusts them."""

from collections.abc import Mapping

from numpy.random import Generator

from coagent.outputs import Output
from studies.tasks.instruments.world import ARMING_S, FAULTS, GUARD_S, Panel
from studies.tasks.traits import Traits, Trust

CHOICE_S = 0.15  # choosing among three takes this much longer than a simple reaction


class Operator:
    def __init__(self, world: Panel, traits: Traits, rng: Generator) -> None:
        self.trust = Trust(traits)
        self._world = world
        self._traits = traits
        self._rng = rng
        self._plan: tuple[str, float] | None = None  # a guard, and when its key goes down
        self._unjudged: dict[str, float] = {}  # cues, and when they came
        self._on: list[str] = []
        self._fault: str | None = None

    def act(self, output: Output) -> Mapping[str, float]:
        now_s, fault = self._world.time_s, self._world.fault
        if fault and fault != self._fault:
            self._fault_starts(fault, now_s)
        self._fault = fault
        on = [] if output.stale else [name for name, cue in output.cues.items() if cue.on]
        for name in on:
            if name not in self._on and name != fault:
                self._unjudged[name] = now_s
                if not fault and self.trust.heeds(self._rng):
                    self._choose(name, now_s)
        self._on = on
        for name in [name for name, cue_s in self._unjudged.items() if now_s > cue_s + GUARD_S]:
            del self._unjudged[name]
            self.trust.update(False)
        if self._plan is None or now_s < self._plan[1]:
            return {}
        name, self._plan = self._plan[0], None
        return {name: 1.0}

    def _fault_starts(self, fault: str, now_s: float) -> None:
        if fault in self._unjudged:
            self.trust.update(now_s - self._unjudged.pop(fault) >= ARMING_S + self._traits.reaction_s + CHOICE_S)
        guard = self._world.guard
        if guard and guard.name == fault:
            self._plan = None
        elif self._plan is None or self._plan[0] != fault:
            self._choose(fault, now_s)

    def _choose(self, name: str, now_s: float) -> None:
        """Half of its lapses are a slip of the finger, and half no press at all."""
        if self._traits.lapses(self._rng):
            if self._rng.random() < 0.5:
                return
            name = FAULTS[(FAULTS.index(name) + int(self._rng.integers(1, len(FAULTS)))) % len(FAULTS)]
        self._plan = (name, now_s + self._traits.reaction(self._rng) + CHOICE_S)
