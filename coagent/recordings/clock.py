"""Finding a table's clock among its columns, and reading each row's time from it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from coagent.errors import CoAgentError
from coagent.recordings import timing
from coagent.recordings.columns import Columns
from coagent.recordings.recording import Floats, Hints
from coagent.recordings.spool import Spool


@dataclass(frozen=True)
class Times:
    clock: timing.Clock
    read: Callable[[slice], Floats]  # in seconds; NaN where a row has no time
    source: str  # in words


def find_times(columns: Columns, hints: Hints, stated_hz: float | None, kept: Collection[str]) -> Times | None:
    """The times, if there are any that agree with --rate. Clocks and row counts stop being signals, unless `kept`."""
    asked = columns.usable(hints.time, "time") if hints.time else None
    named = [name for name in columns.signals if columns.named[name].units or timing.is_time_name(name)]
    _turn_round(columns, [asked] if asked else named)
    openings = {name: columns.opening(name) for name in [*named, *filter(None, [asked])]}
    fraction = timing.find_fraction(openings)
    if fraction:
        openings[fraction[0]] += openings.pop(fraction[1]) / fraction[2]
    rising = {name: values for name, values in openings.items() if timing.rises(values)}
    others = _at_other_rates(columns, rising, asked)
    eligible = [asked] if asked else [name for name in openings if name not in others]
    candidates = {
        name: rising[name] for name in eligible if name in rising and (asked or timing.is_filled(rising[name]))
    }
    if eligible and not candidates and (asked or not stated_hz):
        raise CoAgentError(
            f"The column {eligible[0]!r} does not rise from row to row, so it cannot be the time. "
            "Sort the rows, name another column with --time, or pass --rate HZ."
        )
    candidates = candidates or {n: values for n in columns.signals if timing.is_unix(values := columns.opening(n))}
    _leave_out(columns, {*rising, *candidates, *(fraction[1:2] if fraction else ())}, kept)
    clock = _choose(columns, candidates, hints, stated_hz) if candidates else None
    return _times(columns, clock, candidates[clock.column], fraction) if clock else None


def _turn_round(columns: Columns, names: Sequence[str]) -> None:
    """A table with its newest row first is read backward."""
    if not any(timing.rises(columns.opening(name)) for name in names):
        for name in names:
            if timing.rises(-columns.opening(name), odds=99):
                columns.notes.append(f"{name!r} runs backward, so the rows were read from last to first.")
                columns.backward = True
                return


def _at_other_rates(columns: Columns, rising: dict[str, Floats], asked: str | None) -> list[str]:
    """Where each sensor has a time column before its own, leave out the sensors whose rows are other moments."""
    names = list(columns.named)
    places = [names.index(name) for name in names if name in rising and timing.ticks_at_first(rising[name])]
    groups = {names[first]: names[first + 1 : end] for first, end in pairwise([*places, len(names)])}
    # Steps can be compared between columns that name the same unit, or that have the same name.
    units = {(*timing.named_units(name), *columns.named[name].units) or name.rstrip("_0123456789") for name in groups}
    if len(groups) < 2 or not all(groups.values()) or len(units) > 1 or (asked and asked not in groups):
        return []
    steps = {name: timing.ticks_per_row(rising[name]) for name in groups}
    leader = asked or min(steps, key=steps.__getitem__)
    others = [name for name in groups if abs(steps[name] / steps[leader] - 1) > 0.01]
    for name in others:
        why = f"at another rate, so it needs --time {name!r}"
        columns.left_out |= {signal: why for signal in groups[name] if signal not in columns.left_out}
    return others


def _leave_out(columns: Columns, clocks: Collection[object], kept: Collection[str]) -> None:
    for name in columns.signals:
        if name in kept:
            continue
        if name in clocks or columns.named[name].units:
            columns.left_out[name] = "time"
        elif timing.is_index(name, columns.opening(name), first=columns.named[name].place == 0):
            columns.left_out[name] = "index"


def _choose(
    columns: Columns, candidates: dict[str, Floats], hints: Hints, stated_hz: float | None
) -> timing.Clock | None:
    units: dict[str, Sequence[str]] = {}
    for name, values in candidates.items():
        known = columns.named[name].units
        if hints.time_unit and (not known or hints.time_unit in known):
            units[name] = [hints.time_unit]
        else:
            units[name] = known or timing.possible_units(name, values, columns.rows, stated_hz)
    try:
        clock = timing.choose_clock(candidates, units)
    except CoAgentError:
        if not hints.rate_hz:
            raise
        columns.notes.append("No time column clearly fits --rate, so the rows were taken as evenly spaced.")
        return None
    if hints.rate_hz and not timing.agree(clock.rate_hz, hints.rate_hz):
        columns.notes.append(
            f"{clock.column!r} suggests {clock.rate_hz:g} Hz. Because of --rate, it was not used, and the rows were "
            f"taken as evenly spaced at {hints.rate_hz:g} Hz."
        )
        return None
    return clock


def _times(columns: Columns, clock: timing.Clock, opening: Floats, fraction: tuple[str, str, float] | None) -> Times:
    def read(rows: slice) -> Floats:
        time_s: Floats = columns.read(rows, [clock.column])[0] / timing.PER_SECOND[clock.unit]
        if fraction and fraction[0] == clock.column:
            time_s += columns.read(rows, [fraction[1]])[0] / fraction[2]
        return time_s

    source = f"the column {clock.column!r}" + ("" if columns.named[clock.column].units else f", in {clock.unit}")
    if not timing.is_coarse(opening):
        return Times(clock, read, source)
    for name, column in columns.named.items():
        if column.takes_turns:
            raise CoAgentError(
                f"Rows share their times while {name!r} changes, as if each row were one sensor's reading. Give each "
                f"sensor its own column (a pivot table does that), or pass --ignore {name!r} if each row is a sample."
            )
    columns.notes.append(
        "Most rows share their time with another, so they were spaced evenly between times. "
        "If such rows come from different sensors, give each sensor its own columns instead."
    )
    even = Spool()
    for time_s in timing.spread(read, columns.rows, clock.rate_hz):
        even.append(time_s[None])
    return Times(clock, lambda rows: even.read(rows, [0])[0], source)
