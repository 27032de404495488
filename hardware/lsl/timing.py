"""Evening out the timestamps of a regular stream."""

import math

SETTLE_S = 0.5
JUMP_S = 0.25


class Smoother:
    """Many senders give a whole chunk the time when it reached them. This spreads such samples out again.

    LSL's own smoothing assumes that no sample is ever lost, so it would hide a gap and misplace what follows.
    """

    def __init__(self, rate_hz: float) -> None:
        self._period_s = 1 / rate_hz
        self._gain = min(self._period_s / SETTLE_S, 1.0)
        self._stamp_s = self._time_s = -math.inf

    def __call__(self, stamp_s: float) -> float:
        expected_s = self._time_s + self._period_s
        if stamp_s - expected_s > JUMP_S or stamp_s < self._stamp_s - JUMP_S:  # a gap, or a clock that was set back
            self._time_s = stamp_s
        else:
            self._time_s = max(expected_s + self._gain * (stamp_s - expected_s), self._time_s)
        self._stamp_s = stamp_s
        return self._time_s
