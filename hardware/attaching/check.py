"""`coagent attach --check`: what a device sends, for a person to compare with what it is doing."""

import math
from contextlib import suppress
from time import perf_counter
from typing import NamedTuple

from hardware.attaching.loop import READ_WAIT_S
from hardware.attaching.meter import Meter
from hardware.source import Source


class Seen(NamedTuple):
    lowest: float = math.nan
    highest: float = math.nan
    last: float = math.nan
    missing: int = 0

    def plus(self, value: float) -> "Seen":
        if math.isnan(value):
            return self._replace(missing=self.missing + 1)
        return Seen(min(value, self.lowest), max(value, self.highest), value, self.missing)  # NaN loses as the second


def watch(source: Source, seconds: float) -> tuple[Meter, dict[str, Seen]]:
    """Read until the time is up, or until Ctrl-C."""
    source.read()
    meter, seen = Meter(source.rate_hz, perf_counter()), [Seen()] * len(source.signals)
    with suppress(KeyboardInterrupt):
        while meter.seconds < seconds:
            samples = source.read(READ_WAIT_S)
            for sample in meter.fresh(samples, perf_counter()):
                seen = [so_far.plus(value) for so_far, value in zip(seen, sample.values, strict=True)]
    return meter, dict(zip(source.signals, seen, strict=True))
