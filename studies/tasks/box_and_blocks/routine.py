"""Where blocks are picked up and put down, and the habitual way of doing it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from prosthesis.arm.bento import ELBOW, HAND, JOINTS, SHOULDER, WRIST_FLEXION, WRIST_ROTATION
from prosthesis.simulation.scene import wrist_and_tip

BLOCK_Z_M = -0.10
CARRY_RAD = 0.5  # the elbow angle that clears the divider
OPEN_RAD, CLOSED_RAD = 0.8, 0.0
TOLERANCE_RAD = (0.07, 0.08, 0.2, 0.15, 0.25)  # near enough to a goal, by joint
BLOCKS = 5

Pose = tuple[float, float, float, float]  # every joint but the hand


class Step(NamedTuple):
    joint: int
    goal_rad: float


def pose(shoulder: float, rotation: float, flexion: float) -> Pose:
    """The pose with the elbow set to bring the fingertips to the height of a block."""
    elbows = np.linspace(JOINTS[ELBOW].low_rad, CARRY_RAD, 30)
    heights = [wrist_and_tip((shoulder, elbow, rotation, flexion))[1][2] for elbow in elbows]
    return shoulder, float(np.interp(BLOCK_Z_M, heights, elbows)), rotation, flexion


@dataclass(frozen=True)
class Routine:
    """Five blocks on one side go to a mark on the other. Each hand-over needs one wrist joint or both."""

    picks: tuple[Pose, ...]
    drop: Pose
    lowers: bool  # a block is set down rather than let fall
    fetch_order: tuple[int, ...]  # the habitual order of the joints whose order does not matter
    carry_order: tuple[int, ...]

    @classmethod
    def draw(cls, side: int, rng: Generator) -> Self:
        turns, bends = [(True, False), (False, True), (True, True)][rng.integers(3)]
        rotations = rng.permutation([0.0, turns * rng.choice([-1, 1]) * rng.uniform(0.6, 0.9)]).tolist()
        flexions = rng.permutation([0.0, -bends * rng.uniform(0.6, 0.9)]).tolist()
        return cls(
            tuple(pose(side * angle, rotations[0], flexions[0]) for angle in rng.uniform(0.45, 0.9, BLOCKS).tolist()),
            pose(-side * rng.uniform(0.5, 0.8), rotations[1], flexions[1]),
            lowers=rng.random() < 0.5,
            fetch_order=tuple(rng.permutation([SHOULDER, WRIST_ROTATION, WRIST_FLEXION, HAND]).tolist()),
            carry_order=tuple(rng.permutation([SHOULDER, WRIST_ROTATION, WRIST_FLEXION]).tolist()),
        )

    def stages(self, block: int, holding: bool, position_rad: Sequence[float]) -> list[list[Step]]:
        """What is left to do until the hand next closes or opens. Steps within a stage may come in any order."""
        goal = (*self.drop, CLOSED_RAD) if holding else (*self.picks[block % BLOCKS], OPEN_RAD)

        def away(joint: int) -> bool:
            return abs(position_rad[joint] - goal[joint]) > TOLERANCE_RAD[joint]

        lining_up = [Step(j, goal[j]) for j in (self.carry_order if holding else self.fetch_order) if away(j)]
        far = any(abs(position_rad[j] - goal[j]) > 0.3 for j in (SHOULDER, WRIST_ROTATION, WRIST_FLEXION))
        stages = [[Step(ELBOW, CARRY_RAD)]] if far and position_rad[ELBOW] < CARRY_RAD - 0.15 else []
        if lining_up:
            stages.append(lining_up)
        if (far or away(ELBOW)) and (self.lowers or not holding):
            stages.append([Step(ELBOW, goal[ELBOW])])
        return [*stages, [Step(HAND, OPEN_RAD if holding else CLOSED_RAD)]]
