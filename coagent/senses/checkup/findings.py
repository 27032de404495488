"""What a check found."""

from collections.abc import Sequence
from statistics import median, pstdev, quantiles
from typing import Literal

from msgspec import Struct

Status = Literal["ok", "note", "warning", "failed"]


class Finding(Struct, frozen=True):
    check: str
    status: Status
    message: str
    figures: dict[str, float] = {}


def timing(check: str, what: str, times_s: Sequence[float], limit_ms: float, advice: str) -> Finding:
    """A summary of measured times, with a warning if their 99th percentile is over the limit."""
    times_ms = [1000 * time_s for time_s in times_s]
    if len(times_ms) < 2:
        return Finding(check, "failed", f"Too few to measure. {advice}")
    middle, spread = median(times_ms), pstdev(times_ms)
    high = quantiles(map(abs, times_ms), n=100, method="inclusive")[98]
    figures = {"count": len(times_ms), "median_ms": middle, "sd_ms": spread, "p99_ms": high, "max_ms": max(times_ms)}
    message = f"{what}: median {middle:.2f} ms, SD {spread:.2f}, 99% within {high:.2f} (n = {len(times_ms)})."
    if high > limit_ms:
        return Finding(check, "warning", f"{message} That is over {limit_ms:g} ms. {advice}", figures)
    return Finding(check, "ok", message, figures)
