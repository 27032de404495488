"""The plainest simulated participant, for a task in which each warning calls for one press."""

from collections.abc import Mapping

from numpy.random import Generator

from coagent.outputs import Output
from studies.tasks.task import World
from studies.tasks.traits import Traits


class Follower:
    """Presses `controls[cue]` a reaction time after that cue comes on or its event starts, unless it lapses."""

    def __init__(self, world: World, traits: Traits, rng: Generator, controls: Mapping[str, str]) -> None:
        self._world = world
        self._traits = traits
        self._rng = rng
        self._controls = controls
        self._on: set[str] = set()
        self._presses_s: dict[str, float] = {}

    def act(self, output: Output) -> Mapping[str, float]:
        now_s = self._world.time_s
        on = {name for seen in (output, self._world.reactive()) for name, cue in seen.cues.items() if cue.on}
        for name, control in self._controls.items():
            if name in on - self._on and not self._traits.lapses(self._rng):
                self._presses_s.setdefault(control, now_s + self._traits.reaction(self._rng))
        self._on = on
        due = [control for control, time_s in self._presses_s.items() if time_s <= now_s]
        for control in due:
            del self._presses_s[control]
        return dict.fromkeys(due, 1.0)
