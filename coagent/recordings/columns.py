"""Sorting a table's columns into the clock, the signals and the rest."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coagent.errors import CoAgentError, unknown_name
from coagent.recordings import timing
from coagent.recordings.cells import to_numbers
from coagent.recordings.names import match, unique
from coagent.recordings.recording import Floats, Hints, Recording, Table, check_size, counted
from coagent.settings.limits import RATE_RANGE_HZ, check_number

EPISODE_NAMES = ("episode", "episode_index", "episode_id")
UNREADABLE_SHARE = 0.1  # above this, a column is text and not a signal with a few bad cells


class Columns:
    """The columns still in the running as signals, and why each of the others is not."""

    def __init__(self, table: Table, hints: Hints) -> None:
        check_size(*table.frame.shape)
        self.frame = table.frame.set_axis(unique(table.frame.columns), axis=1)
        self.names = list(self.frame.columns)
        self.table = table
        self.notes = list(table.notes)
        self.left_out = {name: "ignored" for pattern in hints.ignore for name in self._matching(pattern)}
        self.numbers: dict[str, Floats] = {}
        self.dated: dict[str, str] = {}  # columns of dates, whose unit is known
        self.episodes: NDArray[np.intp] | None = None
        named = (match(name, self.names, {}) for name in EPISODE_NAMES)
        episode = self.find(hints.roles["episode"]) if "episode" in hints.roles else next(filter(None, named), None)
        if episode and episode not in self.left_out:
            self.episodes = pd.factorize(self.frame[episode].ffill().bfill())[0]
            self.left_out[episode] = "episodes"
        for name in self.names:
            if name not in self.left_out:
                self._convert(name)

    def find(self, name: str) -> str:
        if found := match(name, self.names, self.table.aliases):
            return found
        raise unknown_name("column", name, self.names)

    def take(self, name: str, role: str) -> Floats:
        if name not in self.numbers:
            raise CoAgentError(f"The column {name!r} cannot give the {role}: it is {self.left_out[name]}.")
        self.left_out[name] = role
        return self.numbers.pop(name)

    def _matching(self, pattern: str) -> list[str]:
        return [name for name in self.names if fnmatchcase(name, pattern) or name == pattern] or [self.find(pattern)]

    def _convert(self, name: str) -> None:
        column = self.frame[name]
        if (moments := timing.parse_moments(column)) is not None:
            self.numbers[name], self.dated[name] = moments, "s"
            return
        values, unreadable, example = to_numbers(column, self.table.decimal)
        readable = int(np.count_nonzero(~np.isnan(values)))
        if unreadable > (max(2, UNREADABLE_SHARE * readable) if readable else 0):
            self.left_out[name] = f"text, such as {example}"
        elif not readable:
            self.left_out[name] = "empty"
        else:
            self.numbers[name] = values
            if unreadable:
                self.notes.append(
                    f"{name!r} has {counted(unreadable, 'unreadable cell')}, taken as missing: {example}."
                )


def _clock_columns(columns: Columns, hints: Hints) -> dict[str, Floats]:
    """The columns that hold rising times. A table with its newest row first is turned round."""
    numbers = columns.numbers
    if hints.time:
        name = columns.find(hints.time)
        numbers[name] = columns.take(name, "time")
        named = [name]
    else:
        named = [name for name in numbers if name in columns.dated or timing.is_time_name(name)]
    rising = [name for name in named if timing.rises(numbers[name])]
    if not rising and (falling := [name for name in named if (np.diff(numbers[name]) < 0).mean() > 0.99]):
        columns.notes.append(f"{falling[0]!r} runs backward, so the rows were read from last to first.")
        numbers.update({name: values[::-1] for name, values in numbers.items()})
        columns.episodes = None if columns.episodes is None else columns.episodes[::-1]
        rising = falling
    if named and not rising and (hints.time or not (hints.rate_hz or columns.table.rate_hz)):
        raise CoAgentError(
            f"The column {named[0]!r} does not rise from row to row, so it cannot be the time. "
            "Sort the rows, name another column with --time, or pass --rate HZ."
        )
    rising = rising or [name for name in numbers if timing.is_unix(numbers[name])]
    return timing.join_fractions({name: numbers[name] for name in rising})


def _find_clock(columns: Columns, hints: Hints, kept: Collection[str]) -> timing.Clock | None:
    """The clock, if there is one that agrees with any stated rate. Times and row counts stop being signals."""
    candidates = _clock_columns(columns, hints)
    for name, values in list(columns.numbers.items()):
        is_time = name in candidates or name in columns.dated or (timing.is_time_name(name) and timing.rises(values))
        if name not in kept and (is_time or timing.is_index(name, values, name == columns.names[0])):
            columns.take(name, "time" if is_time else "index")
    if not candidates:
        return None
    try:
        clock = timing.choose_clock(candidates, columns.dated, hints.rate_hz or columns.table.rate_hz, hints.time_unit)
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


def _no_rate(columns: Columns) -> CoAgentError:
    message = "It has no time column, so pass the sampling rate as --rate HZ."
    for name, why in columns.left_out.items():
        if why == "index":
            return CoAgentError(f"{message} If {name!r} holds times, pass --time {name} instead.")
        if timing.is_time_name(name):
            return CoAgentError(f"{message} The column {name!r} is {why}.")
    return CoAgentError(message)


def _fields(columns: Columns, roles: dict[str, Floats], rows: NDArray[np.intp]) -> dict[str, NDArray[Any]]:
    fields: dict[str, NDArray[Any]] = {role: values[rows] for role, values in roles.items()}
    if columns.episodes is not None:
        episodes = columns.episodes[rows]
        fields["restart"] = np.diff(episodes, prepend=episodes[0] - 1) != 0
    if "responded" in fields:
        fields["responded"] = fields["responded"] > 0
    if "action" in fields:
        actions = np.nan_to_num(fields["action"], nan=-1)
        if ((actions % 1 != 0) | (actions < -1) | (actions >= 2**31)).any():
            raise CoAgentError("The --action column must hold whole numbers from 0, or nothing where there was none.")
        fields["action"] = actions.astype(np.int64)
    return fields


def _sample_rows(columns: Columns, values: Floats, clock: timing.Clock | None) -> NDArray[np.intp]:
    """Without a clock, an empty row among the samples is a dropout and keeps its place."""
    filled = np.asarray(~np.isnan(values).all(axis=1))
    if clock is None:
        return np.arange(len(values) - np.argmax(filled[::-1]))
    timed = np.isfinite(clock.time_s)
    if len(lost := np.flatnonzero(filled & ~timed)):
        columns.notes.append(f"Skipped {counted(len(lost), 'row')} with no time, the first at data row {lost[0] + 1}.")
    return np.flatnonzero(timed)


def interpret(table: Table, hints: Hints, wanted: Collection[str]) -> Recording:
    if len(table.frame) < 2:
        raise CoAgentError(f"It has {counted(len(table.frame), 'row')} of data, which is too few to learn from.")
    source = "--rate" if hints.rate_hz else "the file" if table.rate_hz else "the co-agent's settings"
    table.rate_hz = table.rate_hz or hints.usual_rate_hz
    columns = Columns(table, hints)
    spelling = {found: name for name in wanted if (found := match(name, columns.names, table.aliases))}
    spelling |= {name: name for name in wanted if name in columns.names}
    named = {role: columns.find(name) for role, name in hints.roles.items() if role != "episode"}
    clock = _find_clock(columns, hints, {*spelling, *named.values()})
    roles = {role: columns.take(name, role) for role, name in named.items()}
    for name in spelling.keys() & named.values():
        columns.numbers[name] = roles[columns.left_out.pop(name)]
    for name in spelling.keys() - columns.numbers.keys():
        raise CoAgentError(f"The column {name!r} cannot be a signal: it is {columns.left_out[name]}.")
    if not columns.numbers:
        raise CoAgentError("It has no column of numbers to learn from.")
    rate_hz = hints.rate_hz if hints.rate_hz is not None else clock.rate_hz if clock else table.rate_hz
    if rate_hz is None:
        raise _no_rate(columns)
    check_number("The rate in Hz", rate_hz, *RATE_RANGE_HZ)

    values = np.column_stack(list(columns.numbers.values()))
    rows = _sample_rows(columns, values, clock)
    fields = _fields(columns, roles, rows)
    if clock:
        fields["time_s"] = clock.time_s[rows]
        source = f"the column {clock.column!r}" + ("" if clock.column in columns.dated else f", in {clock.unit}")
        if timing.is_coarse(fields["time_s"]):
            fields["time_s"] = timing.spread(fields["time_s"], rate_hz)
            columns.notes.append(
                "Most rows share their time with another, so they were spaced evenly between times. "
                "If such rows come from different sensors, give each sensor its own columns instead."
            )
    return Recording(
        tuple(spelling.get(name, name) for name in columns.numbers),
        values if len(rows) == len(values) else values[rows],
        rate_hz,
        source,
        fields,
        {name: why for name, why in columns.left_out.items() if why != "empty" or table.aliases.get(name, True)},
        columns.notes,
        unit_guessed=clock is not None and clock.guessed and not (hints.time_unit or hints.rate_hz),
    )
