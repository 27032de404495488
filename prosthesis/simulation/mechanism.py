"""The physics of the simulated arm: five position servos that lag, sag, press and heat.

Each servo moves a set point towards its goal and pushes in proportion to the gap between that and the joint.
Inertia is left out, as these geared servos settle in a few hundredths of a second. The constants are plausible
for Dynamixel MX servos; they were not fitted to a real arm.
"""

import math
from collections.abc import Sequence

from prosthesis.arm.bento import ELBOW, HAND, JOINTS, WRIST_FLEXION, WRIST_ROTATION
from prosthesis.simulation.scene import Block, Point, Scene, Wall, wrist_and_tip

FULL_TORQUE_NM = (6.0, 8.4, 2.5, 2.5, 2.5)
STIFFNESS = 6.0  # load per radian between set point and joint
LAG_S = 0.04
FOREARM_KG, HAND_KG, GRAVITY = 0.35, 0.25, 9.81
AMBIENT_C, FULL_LOAD_RISE_C, COOLING_S = 28.0, 110.0, 150.0
GRASP_RADIUS_M, GRASP_TURN_RAD = 0.05, 0.3
HOLDING_LOAD = 0.05
SKIN_M = 0.005  # a fingertip this deep in a wall still counts as having come from outside
LONGEST_STEP_S = 0.05
LONGEST_ADVANCE_S = 600.0


class Mechanism:
    """True state, as lists by joint. Set `goal_rad` and `speed_rad_s`, then `advance`."""

    def __init__(self, scene: Scene | None = None, position_rad: Sequence[float] = (0.0, 0.0, 0.0, 0.0, 0.6)) -> None:
        self.scene = scene or Scene()
        self.position_rad = list(position_rad)
        self.velocity_rad_s = [0.0] * len(JOINTS)
        self.temperature_c = [AMBIENT_C] * len(JOINTS)
        self.held: Block | None = None
        self.touching = False
        self.wrist_m, self.tip_m = wrist_and_tip(position_rad)
        self.load = self._gravity()
        self._set_rad = [angle + load / STIFFNESS for angle, load in zip(position_rad, self.load, strict=True)]
        self.goal_rad = list(self._set_rad)
        self.speed_rad_s = [joint.max_speed_rad_s for joint in JOINTS]

    def advance(self, dt_s: float) -> None:
        dt_s = min(dt_s, LONGEST_ADVANCE_S)
        steps = math.ceil(dt_s / LONGEST_STEP_S - 1e-9)
        for _ in range(steps):
            self._step(dt_s / steps)

    def between_fingers(self, block: Block) -> bool:
        lined_up = block.turn_rad is None or abs(self.position_rad[WRIST_ROTATION] - block.turn_rad) < GRASP_TURN_RAD
        return lined_up and math.dist(block.position_m, self.tip_m) < GRASP_RADIUS_M

    def _step(self, dt_s: float) -> None:
        q, setting, before = self.position_rad, self._set_rad, list(self.position_rad)
        settle = -math.expm1(-dt_s / LAG_S)
        for i, (joint, weight) in enumerate(zip(JOINTS, self._gravity(), strict=True)):
            stride = self.speed_rad_s[i] * dt_s
            advance = min(max(self.goal_rad[i] - setting[i], -stride), stride)
            # The exact response of a first-order lag to a ramp, so that the step's length does not matter.
            q[i] += (setting[i] - weight / STIFFNESS - q[i]) * settle + advance * (1 - settle * LAG_S / dt_s)
            q[i] = min(max(q[i], joint.low_rad), joint.high_rad)
            setting[i] += advance
        self._meet_walls()
        self._meet_blocks(before[HAND])
        for i, angle in enumerate(q):
            self.load[i] = load = min(max((setting[i] - angle) * STIFFNESS, -1.0), 1.0)
            setting[i] = angle + load / STIFFNESS
            self.velocity_rad_s[i] = (angle - before[i]) / dt_s
            self.temperature_c[i] += (AMBIENT_C + FULL_LOAD_RISE_C * load**2 - self.temperature_c[i]) * dt_s / COOLING_S

    def _gravity(self) -> list[float]:
        """The load that each joint needs to hold the arm up."""
        wrist, tip = math.hypot(*self.wrist_m[:2]), math.hypot(*self.tip_m[:2])
        payload_kg = self.held.mass_kg if self.held else 0.0
        loads = [0.0] * len(JOINTS)
        loads[ELBOW] = (FOREARM_KG * wrist + HAND_KG * (wrist + tip)) / 2 + payload_kg * tip
        loads[WRIST_FLEXION] = (HAND_KG / 2 + payload_kg) * (tip - wrist) * math.cos(self.position_rad[WRIST_ROTATION])
        return [GRAVITY * moment / full for moment, full in zip(loads, FULL_TORQUE_NM, strict=True)]

    def _meet_walls(self) -> None:
        before, self.touching = self.tip_m, False
        self.wrist_m, self.tip_m = wrist_and_tip(self.position_rad)
        for wall in self.scene.walls:
            if face := _face_crossed(wall, before, self.tip_m):
                self.touching = True
                self._push_tip(*face)
                self._push_tip(*face)  # a second pass removes the error of treating the arm as linear

    def _push_tip(self, axis: int, to_m: float) -> None:
        """Move the fingertips along one axis by the least effort: each joint yields by its leverage and weakness."""
        q, nudge, slopes = self.position_rad, 1e-5, []
        for i in range(HAND):
            nudged = [angle + nudge * (j == i) for j, angle in enumerate(q)]
            slopes.append((wrist_and_tip(nudged)[1][axis] - self.tip_m[axis]) / nudge)
        yielding = sum(slope**2 / FULL_TORQUE_NM[i] for i, slope in enumerate(slopes))
        for i, slope in enumerate(slopes):
            q[i] += slope / FULL_TORQUE_NM[i] * (to_m - self.tip_m[axis]) / (yielding + 1e-6)
        self.wrist_m, self.tip_m = wrist_and_tip(q)

    def _meet_blocks(self, opening_before_rad: float) -> None:
        q, block = self.position_rad, self.held
        if block is None and q[HAND] <= opening_before_rad:
            met = (each for each in self.scene.blocks if q[HAND] < each.width_rad <= opening_before_rad)
            block = next(filter(self.between_fingers, met), None)
        if block is None:
            return
        q[HAND] = max(q[HAND], block.width_rad)
        if (block.width_rad - self._set_rad[HAND]) * STIFFNESS >= HOLDING_LOAD:
            self.held, block.position_m = block, self.tip_m
        else:
            self.held, block.position_m = None, (block.position_m[0], block.position_m[1], block.rest_z_m)


def _face_crossed(wall: Wall, start: Point, end: Point) -> tuple[int, float] | None:
    """The axis and place of the face through which a point entered the wall, even if it came out at the far side."""
    for a, b, low, high in zip(start, end, wall.low_m, wall.high_m, strict=True):
        if (a < low and b < low) or (a > high and b > high):
            return None
    entries = []
    for axis, (a, b, low, high) in enumerate(zip(start, end, wall.low_m, wall.high_m, strict=True)):
        if a - low < SKIN_M and b > low:
            entries.append((a - low, axis, low))
        if high - a < SKIN_M and b < high:
            entries.append((high - a, axis, high))
    return min(entries)[1:] if entries else None
