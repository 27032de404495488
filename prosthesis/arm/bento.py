"""The joints of the Bento Arm, with the default ranges and usual speeds of its control software, brachIOplexus."""

import math

from prosthesis.arm.interface import Joint

RAD_PER_COUNT = math.tau / 4096
RAD_S_PER_COUNT = 0.114 * math.tau / 60


def _joint(name: str, low: int, high: int, speed: int) -> Joint:
    low_rad, high_rad = (low - 2048) * RAD_PER_COUNT, (high - 2048) * RAD_PER_COUNT
    return Joint(name, low_rad, high_rad, speed * RAD_S_PER_COUNT, max_temperature_c=80, gripper=name == "hand")


JOINTS = (
    _joint("shoulder", 1028, 3073, 55),
    _joint("elbow", 1784, 2570, 45),
    _joint("wrist_rotation", 1028, 3073, 90),
    _joint("wrist_flexion", 790, 3328, 67),
    _joint("hand", 1928, 2800, 90),
)
SHOULDER, ELBOW, WRIST_ROTATION, WRIST_FLEXION, HAND = range(5)
