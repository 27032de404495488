"""The simulated arm's geometry, and what stands around it.

Lengths are in metres from the elbow: x forwards, y to the user's left, z up. A rising angle turns the shoulder
left, lifts the elbow, lifts the wrist (when it is not rotated) and opens the hand.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

Point = tuple[float, float, float]

FOREARM_M = 0.24
HAND_M = 0.14


@dataclass(frozen=True)
class Wall:
    """A solid box between two corners, which stops the fingertips."""

    low_m: Point
    high_m: Point


@dataclass
class Block:
    """Something to pick up. Let go, it falls straight down to `rest_z_m`."""

    position_m: Point
    rest_z_m: float
    width_rad: float = 0.35  # the hand's angle when the fingers meet it
    mass_kg: float = 0.05


@dataclass
class Scene:
    walls: list[Wall] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


def wrist_and_tip(position_rad: Sequence[float]) -> tuple[Point, Point]:
    shoulder, elbow, rotation, flexion = position_rad[:4]
    cos_s, sin_s, cos_e, sin_e = math.cos(shoulder), math.sin(shoulder), math.cos(elbow), math.sin(elbow)
    along, bend = FOREARM_M + HAND_M * math.cos(flexion), HAND_M * math.sin(flexion)
    up, left = bend * math.cos(rotation), bend * math.sin(rotation)
    reach = along * cos_e - up * sin_e
    wrist = (FOREARM_M * cos_e * cos_s, FOREARM_M * cos_e * sin_s, FOREARM_M * sin_e)
    return wrist, (reach * cos_s - left * sin_s, reach * sin_s + left * cos_s, along * sin_e + up * cos_e)


def side_walls(left_rad: float = 0.6, right_rad: float = -0.6) -> Scene:
    """Two walls, which the level, straight arm meets at these shoulder angles."""
    left, right = ((FOREARM_M + HAND_M) * math.sin(angle) for angle in (left_rad, right_rad))
    return Scene(
        [
            Wall((0.0, left, -0.2), (0.45, left + 0.03, 0.35)),
            Wall((0.0, right - 0.03, -0.2), (0.45, right, 0.35)),
        ]
    )
