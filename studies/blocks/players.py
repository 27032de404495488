"""Who plays a block. The person at a window is in `person.py`."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from coagent.outputs import Output
from studies.tasks.task import Command, Task, World
from studies.tasks.traits import Traits

PRESSED_LEVEL = 0.5  # a control counts as pressed as it rises to this

Record = dict[str, Any]
Log = Callable[[Record], None]


class Player:
    left = False  # the player has walked away, which interrupts the block

    def join(self, task: Task[Any], world: World, log: Log) -> None:
        """Get ready. The clock starts afterwards."""
        raise NotImplementedError

    def attend(self, output: Output) -> None:
        """Called about every millisecond in real time, and never in simulated time."""

    def act(self, output: Output) -> Command:
        raise NotImplementedError

    def timing(self) -> dict[str, float]:
        """How well frames and polls kept time during the block."""
        return {}


class SimulatedPlayer(Player):
    """The task's simulated participant, with these traits."""

    def __init__(self, traits: Traits, seed: int) -> None:
        self.traits = traits
        # A stream apart from the world's, which may be given the same seed.
        self._rng = np.random.default_rng([seed, 1])

    def join(self, task: Task[Any], world: World, log: Log) -> None:
        self._world = world
        self._participant = task.participant(world, self.traits, self._rng)
        self._held: Mapping[str, float] = {}

    def act(self, output: Output) -> Command:
        held = self._participant.act(output)
        if held == self._held:
            return Command(self._held)
        time_s = self._world.time_s
        pressed = {name: time_s for name, level in held.items() if level >= PRESSED_LEVEL > self._held.get(name, 0.0)}
        self._held = dict(held)
        return Command(self._held, pressed)
