"""Markers of blocks, trials and key presses, for outputs such as `lsl` that are recorded beside EEG or EMG."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from studies.blocks.clocks import RealClock
from studies.blocks.players import PRESSED_LEVEL, Record


@runtime_checkable
class Marker(Protocol):
    """A cue output with this method is told of every block, whatever its condition."""

    def mark(self, text: str, time_s: float | None = None) -> None:
        """Send a marker for a time on `perf_counter`, without blocking."""


class MarkingClock(RealClock):
    """A block's clock, which sends markers for block times."""

    def __init__(self, markers: Sequence[Marker], block: int, condition: str) -> None:
        self._markers = markers
        self._block = block
        self._condition = condition
        self._down: set[str] = set()

    def start(self) -> None:
        super().start()
        self._mark(f"block/{self._block}/start/{self._condition or 'practice'}", 0.0)

    def follow(self, record: Record) -> None:
        """A trial is known only once it is over, so its markers are sent late with their true times."""
        if record["type"] == "trial":
            for moment in ("onset", "response"):
                if record[f"{moment}_s"] is not None:
                    self._mark(f"trial/{record['trial']}/{moment}", record[f"{moment}_s"])
        elif record["type"] == "input" and (record["level"] >= PRESSED_LEVEL) != (record["control"] in self._down):
            self._down ^= {record["control"]}
            self._mark(
                f"input/{record['control']}/{'down' if record['control'] in self._down else 'up'}", record["time_s"]
            )

    def end(self) -> None:
        self._mark(f"block/{self._block}/end", self.now())

    def _mark(self, text: str, time_s: float) -> None:
        for marker in self._markers:
            marker.mark(text, self.zero + time_s)
