"""Conventional two-site myoelectric control: two opposing muscles set a speed, and tensing both switches."""

import math
from typing import Literal, NamedTuple


class Intent(NamedTuple):
    drive: float = 0.0  # share of the joint's top speed, -1 to 1
    toggle: bool = False


class TwoSite:
    """Turns two efforts, each from 0 (rest) to 1 (strong), into an `Intent`.

    The two muscles of a co-contraction never start together, so motion waits `wait_s` for the second one. Once a
    joint is moving, overlap between the muscles only slows it. After a toggle or a missing reading, both must relax.
    """

    def __init__(self, threshold: float = 0.15, wait_s: float = 0.08) -> None:
        self.threshold = threshold
        self.wait_s = wait_s
        self._state: Literal["rest", "waiting", "driving", "locked"] = "rest"
        self._since_s = 0.0

    def step(self, down: float, up: float, time_s: float) -> Intent:
        if not math.isfinite(down + up):
            self._state = "locked"
        elif max(down, up) < self.threshold * 2 / 3:  # lower than the threshold, so that a weak effort does not chatter
            self._state = "rest"
        elif self._state == "rest" and max(down, up) > self.threshold:
            self._state, self._since_s = "waiting", time_s
        if self._state == "waiting":
            if min(down, up) > max(self.threshold, max(down, up) / 2):  # below half is cross-talk from the other
                self._state = "locked"
                return Intent(toggle=True)
            if time_s - self._since_s >= self.wait_s:
                self._state = "driving"
        return Intent(self._speed(up) - self._speed(down)) if self._state == "driving" else Intent()

    def lock(self) -> None:
        """Ignore the muscles until both have relaxed."""
        self._state = "rest" if self._state == "rest" else "locked"

    def _speed(self, effort: float) -> float:
        floor = self.threshold * 2 / 3
        return min(max((effort - floor) / (1 - floor), 0.0), 1.0)
