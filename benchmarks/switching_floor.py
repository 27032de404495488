"""The needless toggles that come of not yet having seen a routine, for the users of `coagent reproduce switching`.

The ideal learner here is the oracle, except that it must guess until the first block of a routine has been carried.
A guess among four joints takes 2.5 toggles on average. This is an estimate of the floor and not a bound, since a
learner can do a little better than chance before it has seen a whole round.
"""

import numpy as np

from studies.blocks.aids import Oracle
from studies.blocks.loop import run_block
from studies.blocks.players import SimulatedPlayer
from studies.tasks.box_and_blocks.task import BoxAndBlocks
from studies.tasks.traits import Traits

SEEDS = range(1000, 1020)
GUESS = 2.5


class Noting(Oracle):
    """Notes how many switches had been made when each routine began, and when each of its blocks was done."""

    def __init__(self):
        self.marks = {}

    def step(self, world):
        self.marks.setdefault((world.changed, world.moved + world.dropped), len(world.trials))
        return super().step(world)


def excess(seed):
    aid, user = Noting(), SimulatedPlayer(Traits.draw(np.random.default_rng(seed)), seed)
    toggles = np.array([trial["toggles"] for trial in run_block(BoxAndBlocks(duration_s=1200), seed, user, aid).trials])
    rounds = [[at for (changed, _), at in aid.marks.items() if changed == second][:2] for second in (False, True)]
    return [(GUESS - toggles[start:end]).sum() / len(toggles) for start, end in rounds]


if __name__ == "__main__":
    first, second = np.mean([excess(seed) for seed in SEEDS], axis=0)
    print(f"Toggles per switch above the oracle's: {first:.3f} for the first routine, {first + second:.3f} for both.")
