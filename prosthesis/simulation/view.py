"""The simulated arm and its scene, seen from behind and above, as its wearer would."""

import math
from collections.abc import Sequence

import numpy as np

from coagent.senses import drawing, theme
from coagent.senses.sdl import pygame
from coagent.senses.theme import Colour
from prosthesis.arm.bento import HAND, WRIST_FLEXION, WRIST_ROTATION
from prosthesis.simulation.mechanism import Mechanism
from prosthesis.simulation.scene import FOREARM_M, HAND_M, Block, Point, Wall, joint_frames

EYE_M, AIM_M = np.array([-0.42, 0.14, 0.72]), np.array([0.18, 0.0, -0.02])
LIGHT = np.array([-0.35, 0.4, 0.85])
GROUND_Z_M = -0.13
BLOCK_M = 0.036
FINGER_M = 0.075
METAL: Colour = (196, 206, 220)
SHADOW: Colour = (19, 26, 39)
WALL: Colour = (112, 128, 158)

CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) / 2
FACES = ((0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (2, 3, 7, 6), (0, 2, 6, 4), (1, 3, 7, 5))
Vector = np.ndarray[tuple[int, ...], np.dtype[np.float64]]
Box = tuple[Vector, Colour]  # eight corners


def _camera() -> Vector:
    forward = (AIM_M - EYE_M) / np.linalg.norm(AIM_M - EYE_M)
    right = np.cross((0.0, 0.0, 1.0), forward)
    right /= np.linalg.norm(right)
    return np.stack([right, np.cross(right, forward), forward], axis=1)


CAMERA = _camera()


def draw_arm(
    surface: pygame.Surface,
    rect: pygame.Rect,
    mechanism: Mechanism,
    selected: int | None = None,
    ahead_s: float = 0.0,
    mark: tuple[Point, float] | None = None,
) -> None:
    """Paint the scene in `rect`, with the selected joint lit and a ring at `mark` (its centre and radius).

    The joints are carried on for `ahead_s`, so that frames between two steps move smoothly.
    """
    drawing.card(surface, rect)
    canvas = surface.subsurface(rect)
    angles = np.add(mechanism.position_rad, np.multiply(mechanism.velocity_rad_s, ahead_s)).tolist()
    limbs, tip, hand = _limbs(angles, selected, mechanism.touching)
    floors = [wall for wall in mechanism.scene.walls if wall.high_m[2] <= GROUND_Z_M]
    for floor in floors:
        _draw_box(canvas, _wall_corners(floor), theme.LINE)
    if mark:
        _draw_ring(canvas, *mark)
    blocks = [
        _box(tip, hand, [BLOCK_M] * 3) if block is mechanism.held else _resting(block)
        for block in mechanism.scene.blocks
    ]
    for corners in [*(corners for corners, _ in limbs[2:]), *blocks]:
        shadow = _project(canvas, np.column_stack([corners[:, :2], np.full(8, GROUND_Z_M)]))
        for face in FACES:
            pygame.draw.polygon(canvas, SHADOW, shadow[list(face)].tolist())
    for wall in mechanism.scene.walls:
        if wall not in floors:
            _draw_box(canvas, _wall_corners(wall), WALL)
    solids = [*limbs, *((corners, theme.WARNING) for corners in blocks)]
    for corners, colour in sorted(solids, key=lambda box: -math.dist(box[0].mean(axis=0), EYE_M)):
        _draw_box(canvas, corners, colour)


def _limbs(angles: Sequence[float], selected: int | None, touching: bool) -> tuple[list[Box], Vector, Vector]:
    """The arm's parts, the place of the fingertips and the axes of the hand."""
    upper, forearm, rolled, hand = (np.array(frame) for frame in joint_frames(angles))
    wrist = FOREARM_M * forearm[0]
    knuckle = wrist + (HAND_M - FINGER_M) * hand[0]
    parts = [
        (_box(0.065 * upper[2], upper, (0.05, 0.05, 0.08)), 0),
        (_box(np.zeros(3), forearm, (0.055, 0.064, 0.055)), 1),
        (_box(0.09 * forearm[0], forearm, (0.125, 0.04, 0.04)), 1),
        (_box(0.195 * forearm[0], rolled, (0.085, 0.052, 0.03)), WRIST_ROTATION),
        (_box((wrist + knuckle) / 2, hand, (HAND_M - FINGER_M, 0.044, 0.026)), WRIST_FLEXION),
    ]
    for side in (-1, 1):
        splay = side * 0.6 * (angles[HAND] - 0.15)
        finger = np.array([[math.cos(splay), math.sin(splay), 0], [-math.sin(splay), math.cos(splay), 0], [0, 0, 1]])
        centre = knuckle + side * 0.015 * hand[1] + FINGER_M / 2 * (finger @ hand)[0]
        parts.append((_box(centre, finger @ hand, (FINGER_M, 0.009, 0.022)), HAND))
    colours = {HAND: theme.DANGER if touching else METAL, selected: theme.ACCENT}
    return [(corners, colours.get(joint, METAL)) for corners, joint in parts], wrist + HAND_M * hand[0], hand


def _box(centre: Vector, axes: Vector, size: Sequence[float]) -> Vector:
    corners: Vector = centre + (CORNERS * size) @ axes
    return corners


def _resting(block: Block) -> Vector:
    x, y, _ = block.position_m
    axes = np.array(joint_frames((math.atan2(y, x), 0.0, block.turn_rad or 0.0, 0.0))[-1])
    return _box(np.array(block.position_m), axes, [BLOCK_M] * 3)


def _wall_corners(wall: Wall) -> Vector:
    return _box(np.add(wall.low_m, wall.high_m) / 2, np.eye(3), np.subtract(wall.high_m, wall.low_m).tolist())


def _project(canvas: pygame.Surface, points: Vector) -> Vector:
    seen = (points - EYE_M) @ CAMERA
    scale = min(1.1 * canvas.get_width(), 1.65 * canvas.get_height())
    pixels: Vector = np.array(canvas.get_rect().center) + scale * seen[:, :2] / seen[:, 2:]
    return pixels


def _draw_box(canvas: pygame.Surface, corners: Vector, colour: Colour) -> None:
    middles = corners[np.array(FACES)].mean(axis=1)
    normals = middles - corners.mean(axis=0)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    facing = (normals * (EYE_M - middles)).sum(axis=1).tolist()
    pixels = _project(canvas, corners).tolist()
    for face, towards, lit in zip(FACES, facing, (normals @ LIGHT).tolist(), strict=True):
        if towards > 0:
            drawing.polygon(canvas, theme.mix(theme.BACKGROUND, colour, 0.68 + 0.36 * lit), [pixels[i] for i in face])


def _draw_ring(canvas: pygame.Surface, centre: Point, radius_m: float) -> None:
    turn = np.linspace(0, math.tau, 40)
    points = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn]) * radius_m + (*centre[:2], GROUND_Z_M)
    pygame.draw.lines(canvas, theme.GOOD, True, _project(canvas, points).tolist(), 3)
