"""The simulated arm's geometry, and what stands around it.

Lengths are in metres from the elbow: x forwards, y to the user's right, z up. A rising angle turns the shoulder
right, lifts the elbow, lifts the wrist (when it is not rotated) and opens the hand.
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
    turn_rad: float | None = None  # the wrist rotation that lines the fingers up with it; None for any


@dataclass
class Scene:
    walls: list[Wall] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


def wrist_and_tip(position_rad: Sequence[float]) -> tuple[Point, Point]:
    shoulder, elbow, rotation, flexion = position_rad[:4]
    cos_s, sin_s, cos_e, sin_e = math.cos(shoulder), math.sin(shoulder), math.cos(elbow), math.sin(elbow)
    along, bend = FOREARM_M + HAND_M * math.cos(flexion), HAND_M * math.sin(flexion)
    up, side = bend * math.cos(rotation), bend * math.sin(rotation)
    reach = along * cos_e - up * sin_e
    wrist = (FOREARM_M * cos_e * cos_s, FOREARM_M * cos_e * sin_s, FOREARM_M * sin_e)
    return wrist, (reach * cos_s - side * sin_s, reach * sin_s + side * cos_s, along * sin_e + up * cos_e)


def joint_frames(position_rad: Sequence[float]) -> list[tuple[Point, Point, Point]]:
    """The forward, right and up axes of the limb after each of the first four joints."""
    axes: list[Point] = [(1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)]
    frames = []
    for angle, (a, b) in zip(position_rad, [(0, 1), (0, 2), (2, 1), (0, 2)], strict=False):
        axes[a], axes[b] = _turned(axes[a], axes[b], angle), _turned(axes[b], axes[a], -angle)
        frames.append((axes[0], axes[1], axes[2]))
    return frames


def _turned(axis: Point, towards: Point, angle: float) -> Point:
    x, y, z = (math.cos(angle) * a + math.sin(angle) * b for a, b in zip(axis, towards, strict=True))
    return x, y, z


def side_walls(right_rad: float = 0.6, left_rad: float = -0.6) -> Scene:
    """Two walls, which the level, straight arm meets at these shoulder angles."""
    right, left = ((FOREARM_M + HAND_M) * math.sin(angle) for angle in (right_rad, left_rad))
    return Scene([Wall((0.1, y, -0.13), (0.45, y + 0.03, 0.08)) for y in (right, left - 0.03)])


def workbench() -> Scene:
    """A floor between two walls, and a block within reach."""
    block = Block(wrist_and_tip((0.35, -0.27, 0.0, 0.0))[1], rest_z_m=-0.1)
    return Scene([Wall((0.1, -0.3, -0.15), (0.45, 0.3, -0.13)), *side_walls(0.8, -0.8).walls], [block])
