"""The units of the servos in these arms."""

import math

RAD_PER_COUNT = math.tau / 4096
MIDDLE_COUNT = 2048
LAST_COUNT = 4095
RAD_S_PER_RPM = math.tau / 60
MX_RAD_S_PER_COUNT = 0.114 * RAD_S_PER_RPM


def to_rad(count: float) -> float:
    return (count - MIDDLE_COUNT) * RAD_PER_COUNT


def to_count(rad: float) -> int:
    return round(rad / RAD_PER_COUNT) + MIDDLE_COUNT
