"""Finding the time column, its unit and the rate."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from coagent.errors import CoAgentError
from coagent.recordings.names import words
from coagent.recordings.recording import Floats

PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9, "min": 1 / 60, "h": 1 / 3600, "days": 1 / 86400}
UNIT_WORDS = {
    "s": {"s", "sec", "secs", "second", "seconds"},
    "ms": {"ms", "msec", "millis", "millisecond", "milliseconds"},
    "us": {"us", "\N{GREEK SMALL LETTER MU}s", "usec", "micros", "microsecond", "microseconds"},
    "ns": {"ns", "nsec", "nsecs", "nanos", "nanosec", "nanosecond", "nanoseconds"},
    "min": {"min", "minutes"},
    "h": {"h", "hours"},
    "days": {"days"},
}
TIME_WORDS = {"time", "times", "timestamp", "timestamps", "localtime", "stamp", "datetime", "date", "clock", "elapsed"}
TIME_WORDS |= {"unix", "utc", "zeit", "temps", "tiempo"}
SHORT_NAMES = {"t", "ts"}.union(*(UNIT_WORDS[unit] for unit in ("s", "ms", "us", "ns"))) - {"s"}
TIMER = re.compile(r"\b(left|remaining|until|to|countdown|since(?! (start|begin|boot|epoch)))\b")
INDEX_WORDS = {"index", "idx", "frame", "sample", "seq", "sequence", "row", "counter", "num", "step", "tick"}

PLAUSIBLE_HZ = (0.4, 4500)
PLAUSIBLE_LENGTH_S = (2, 7 * 86400)
UNIX_SECONDS = (6e8, 4.2e9)  # 1989 to 2103
SERIAL_DAYS = ((3e4, 8e4), (7.2e5, 7.7e5))  # as spreadsheets and MATLAB count dates


@dataclass(frozen=True)
class Clock:
    column: str
    unit: str
    time_s: Floats  # NaN where a row has no time
    rate_hz: float

    @property
    def guessed(self) -> bool:
        """Whether only plausibility says that this is not a slower recording, timed in a larger unit."""
        return self.unit != "s" and not named_units(self.column) and bool(np.nanmedian(self.time_s) < UNIX_SECONDS[0])


def parse_moments(column: pd.Series) -> Floats | None:
    """Seconds from dates or times of day, or None if the column holds neither."""
    if column.dtype.kind in "Mm":
        return _seconds(column)
    if column.dtype.kind != "O" or not column.dropna().head(20).astype(str).str.contains(r"\d:\d\d|^\d{4}-\d\d-").any():
        return None
    text = column.astype(str).str.strip().str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    sample = text[column.notna()].iloc[column.count() // 2]
    if sample.replace(":", "").replace(".", "").isdecimal():
        seconds = _seconds(pd.to_timedelta(text if sample.count(":") > 1 else "00:" + text, errors="coerce"))
        days = np.cumsum(np.diff(seconds, prepend=np.nan) < -86_000)  # past midnight
        readings = [seconds + 86400.0 * days]
    elif sample[:4].isdecimal() and sample[4:5] == "-":
        readings = [_seconds(pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce"))]
    else:
        readings = [_dates(text, sample, day_first) for day_first in (False, True)]
    usable = [seconds for seconds in readings if np.isfinite(seconds).sum() > column.count() / 2]
    # Only the gaps between rows matter, and swapping day and month stretches a midnight into a month.
    return min(usable, key=lambda s: (np.isnan(s).sum(), np.nanmax(s) - np.nanmin(s)), default=None)


def _dates(text: pd.Series, sample: str, day_first: bool) -> Floats:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        form = guess_datetime_format(sample, dayfirst=day_first) or "mixed"
        seconds = _seconds(pd.to_datetime(text, format=form, dayfirst=day_first, utc=True, errors="coerce"))
        odd = np.isnan(seconds)  # such as whole seconds written without a fraction
        seconds[odd] = _seconds(
            pd.to_datetime(text[odd], format="mixed", dayfirst=day_first, utc=True, errors="coerce")
        )
    return seconds


def _seconds(column: pd.Series) -> Floats:
    spans = column if column.dtype.kind == "m" else pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    return np.array(spans.dt.total_seconds(), dtype=np.float64)


def _steps(values: Floats) -> Floats:
    return np.diff(values[np.isfinite(values)])


def rises(values: Floats) -> bool:
    """Whether nearly all of a column's changes are upward; it may start again now and then."""
    steps = _steps(values)
    return bool(np.isfinite(values).mean() > 0.5 and (steps > 0).sum() > 9 * (steps < 0).sum())


def is_time_name(name: str) -> bool:
    """Whether a name suggests a clock. A countdown, or the time since something, is a signal."""
    parts = words(name)
    if TIMER.search(" ".join(parts)):
        return False
    plain = [part for part in parts if not any(part in unit for unit in UNIT_WORDS.values())] or parts
    return not TIME_WORDS.isdisjoint(parts) or (len(plain) == 1 and plain[0] in SHORT_NAMES)


def is_unix(values: Floats) -> bool:
    """Whether a column counts from 1970 and ticks on nearly every row, whatever it is called."""
    return (
        _unix_unit(values[len(values) // 2]) is not None and rises(values) and bool((_steps(values) > 0).mean() > 0.9)
    )


def is_index(name: str, values: Floats, first: bool) -> bool:
    """A row count, or in the first column any steady ramp."""
    steps = _steps(values[:100_000])
    if len(steps) < 10 or not rises(values):
        return False
    if not INDEX_WORDS.isdisjoint(words(name)) and (steps == 1).mean() > 0.8:
        return True
    usual = np.median(steps) if first else 1
    return bool(steps.min() > 0 and (abs(steps - usual) <= (0.25 * usual if first else 0)).mean() > 0.95)


def ticks_per_row(values: Floats) -> float:
    """The mean step, without gaps and restarts. A median would be wrong for bunched or rounded times."""
    steps = _steps(values)
    if len(ticks := np.flatnonzero(steps > 0)) > 1:
        steps = steps[ticks[0] + (ticks[0] > 0) : ticks[-1] + 1]  # whole ticks only
    longest = 5 * np.quantile(steps[steps > 0], 0.95, method="lower")
    return float(steps[(steps >= 0) & (steps <= longest)].mean())


def _unix_unit(value: float) -> str | None:
    return next((unit for unit in ("s", "ms", "us", "ns") if _within(value / PER_SECOND[unit], UNIX_SECONDS)), None)


def _within(value: float, bounds: tuple[float, float]) -> bool:
    return bounds[0] <= value <= bounds[1]


def named_units(name: str) -> list[str]:
    return [unit for unit, spellings in UNIT_WORDS.items() if not spellings.isdisjoint(words(name))]


def join_fractions(candidates: Mapping[str, Floats]) -> dict[str, Floats]:
    """One clock from whole seconds in one column and their fraction in another, as ROS has them."""
    for whole, part in permutations(candidates, 2):
        if named_units(whole) == ["s"] and named_units(part) in (["ms"], ["us"], ["ns"]):
            fraction = candidates[part] / PER_SECOND[named_units(part)[0]]
            if np.nanmax(fraction) < 1 and not (candidates[whole] % 1 > 0).any():
                return {whole: candidates[whole] + fraction}
    return dict(candidates)


def possible_units(name: str, values: Floats, rate_hz: float | None) -> list[str]:
    """What the name says; else what fits the stated rate, a date, or a plausible rate and length."""
    if named := named_units(name):
        return named
    rates = {unit: count / ticks_per_row(values) for unit, count in PER_SECOND.items()}
    if rate_hz and (fitting := [unit for unit in rates if agree(rates[unit], rate_hz)]):
        return fitting
    middle = float(np.nanmedian(values))
    if (unix := _unix_unit(middle)) and rates[unix] > 1 / 100:
        return [unix]
    if any(_within(middle, span) for span in SERIAL_DAYS) and rates["s"] > PLAUSIBLE_HZ[1]:
        return ["days"]
    units = [unit for unit in ("s", "ms", "us", "ns") if _within(rates[unit], PLAUSIBLE_HZ)]
    lasting = [unit for unit in units if _within(len(values) / rates[unit], PLAUSIBLE_LENGTH_S)]
    if unix and unix not in lasting:
        return [unix, *lasting]  # a slow logger's dates, or a device's count since it was switched on
    return lasting or units or (["s"] if _within(rates["s"], (PLAUSIBLE_HZ[1], 50_000)) else ["s", "ms", "us", "ns"])


def agree(rate_hz: float, other_hz: float) -> bool:
    return _within(rate_hz / other_hz, (0.8, 1.25))


def choose_clock(
    candidates: Mapping[str, Floats], units: Mapping[str, str], rate_hz: float | None, unit: str | None
) -> Clock:
    """The best of several rising columns. `units` holds those that are known, and `unit` is the user's word."""
    backward = {name: int((_steps(values) < 0).sum()) for name, values in candidates.items()}
    ticking = {name: float((_steps(values) > 0).mean()) for name, values in candidates.items()}
    fine = [name for name in candidates if ticking[name] >= max(ticking.values()) / 2]
    steady = [name for name in fine if backward[name] == min(backward[other] for other in fine)]
    clocks = {}
    for name in sorted(steady, key=lambda name: -ticking[name]):
        values = candidates[name]
        choices = [units[name]] if name in units else [unit] if unit else possible_units(name, values, rate_hz)
        step = ticks_per_row(values)
        clocks[name] = [Clock(name, u, values / PER_SECOND[u], float(f"{PER_SECOND[u] / step:.4g}")) for u in choices]
    sure = [choices[0] for choices in clocks.values() if len(choices) == 1]
    if not sure:
        name, options = next(iter(clocks.items()))
        raise CoAgentError(
            f"The unit of the time column {name!r} is ambiguous. Pass "
            + " or ".join(f"--time-unit {clock.unit} (for {clock.rate_hz:g} Hz)" for clock in options)
            + "."
        )
    if not all(agree(clock.rate_hz, sure[0].rate_hz) for clock in sure):
        listed = " or ".join(f"{clock.column!r} ({clock.rate_hz:g} Hz)" for clock in sure)
        raise CoAgentError(f"The time column may be {listed}. Name one with --time.")
    return sure[0]


def is_coarse(time_s: Floats) -> bool:
    """Whether most rows repeat the time of the row before, as with whole seconds at 100 Hz."""
    return bool((np.diff(time_s) == 0).mean() > 0.4)


def spread(time_s: Floats, rate_hz: float) -> Floats:
    """Space rows that share a time evenly up to the next time, or at the rate where a gap follows."""
    starts = np.flatnonzero(np.diff(time_s, prepend=np.nan) != 0)
    counts = np.diff(starts, append=len(time_s))
    spans = np.diff(time_s[starts], append=np.inf)
    steps = np.where((spans > 0) & (spans < 2 * counts / rate_hz), spans / counts, 1 / rate_hz)
    offsets = np.arange(len(time_s)) - np.repeat(starts, counts)
    even: Floats = time_s + offsets * np.repeat(steps, counts)
    if 0 < spans[0] < 2 * counts.max() / rate_hz:  # the recording began part of the way through a tick
        even[: counts[0]] = time_s[counts[0]] + (offsets[: counts[0]] - counts[0]) / rate_hz
    return even
