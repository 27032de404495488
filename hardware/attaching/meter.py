"""Measuring a source: its real rate, its missing values, and samples that come too late to cue from."""

import math
from collections.abc import Sequence

from hardware.source import Sample

LATE_S = 1.0
DRIFT = 1e-3  # the most that two clocks are taken to drift apart, in seconds a second
WINDOW_S = 3.0
WINDOW_SAMPLES = 10
SLOW_SHARE = 0.8


class Meter:
    """A device's clock may be offset from ours by any amount, so lateness is counted from the least delay seen."""

    def __init__(self, rate_hz: float, now_s: float) -> None:
        self.samples = self.incomplete = self.late = 0
        self.recent_hz: float | None = None  # over the last window
        self.lagging = False
        self._nominal_hz = rate_hz
        self._window_s = max(WINDOW_S, WINDOW_SAMPLES / rate_hz)
        self._start_s = self._now_s = self._window_start_s = now_s
        self._window_samples = 0
        self._least_delay_s, self._newest_s = math.inf, -math.inf

    def fresh(self, samples: Sequence[Sample], now_s: float) -> Sequence[Sample]:
        """Count these samples, which have just come, and give those that are not late."""
        self._least_delay_s += DRIFT * (now_s - self._now_s)
        self._now_s = now_s
        self._window_samples += len(samples)
        if now_s - self._window_start_s >= self._window_s:
            self.recent_hz = self._window_samples / (now_s - self._window_start_s)
            self._window_start_s, self._window_samples = now_s, 0
        if not samples:
            return samples
        if samples[-1].time_s < self._newest_s:  # the device's clock was set back
            self._least_delay_s = math.inf
        self._newest_s = samples[-1].time_s
        self._least_delay_s = min(self._least_delay_s, now_s - self._newest_s)
        kept = [sample for sample in samples if now_s - sample.time_s - self._least_delay_s <= LATE_S]
        self.samples += len(samples)
        self.late += len(samples) - len(kept)
        self.incomplete += sum(math.isnan(sum(sample.values)) for sample in kept)
        self.lagging = not kept
        return kept

    def restart_window(self) -> None:
        self.recent_hz, self._window_start_s, self._window_samples = None, self._now_s, 0

    @property
    def seconds(self) -> float:
        return self._now_s - self._start_s

    @property
    def rate_hz(self) -> float:
        return self.samples / self.seconds if self.seconds else 0.0

    @property
    def slow(self) -> bool:
        return self.recent_hz is not None and self.recent_hz < SLOW_SHARE * self._nominal_hz
