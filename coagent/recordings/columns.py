"""A table's columns as numbers in a spool, with why each that cannot be a signal is left out."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from coagent.errors import CoAgentError, unknown_name
from coagent.recordings.cells import to_numbers
from coagent.recordings.moments import moment_units, to_seconds
from coagent.recordings.names import match, unique
from coagent.recordings.recording import Floats, Hints, Table, check_size, counted
from coagent.recordings.spool import Spool
from coagent.recordings.timing import JUDGED_ROWS

EPISODE_NAMES = ("episode", "episode_index", "episode_id")
UNREADABLE_SHARE = 0.1  # above this, a column is text and not a signal with a few bad cells


@dataclass
class Column:
    """Turns one column's cells into numbers, part by part, and keeps count of how that went."""

    place: int
    decimal: str | None
    units: tuple[str, ...] = ()  # of a column of dates or times of day
    readable: int = 0
    unreadable: int = 0
    example: str = ""  # the first unreadable cell
    takes_turns: bool = False  # a few labels that change on most rows, as sensors' names would
    last_moment: tuple[pd.Series, float] | None = None

    def convert(self, cells: pd.Series, first_row: int) -> Floats:
        if not self.readable:
            self.units = moment_units(cells)
        values = self._moments(cells) if self.units else self._numbers(cells, first_row)
        self.readable += int(np.count_nonzero(~np.isnan(values)))
        return values

    def _numbers(self, cells: pd.Series, first_row: int) -> Floats:
        values, unreadable, self.decimal = to_numbers(cells, self.decimal)
        if len(unreadable) and not self.unreadable:
            self.example = f"{str(cells.iloc[unreadable[0]])!r:.40} in data row {first_row + unreadable[0] + 1}"
            labels = pd.factorize(cells.astype(str))[0]
            self.takes_turns = bool(labels.max() < len(labels) / 10 < np.count_nonzero(np.diff(labels)) / 4)
        self.unreadable += len(unreadable)
        return values

    def _moments(self, cells: pd.Series) -> Floats:
        if self.last_moment is None:
            seconds = to_seconds(cells)
        else:  # read along with the moment before, so that midnights and the order of day and month carry over
            cell, last_s = self.last_moment
            seconds = to_seconds(pd.concat([cell, cells], ignore_index=True))
            seconds = seconds[1:] + np.nan_to_num(last_s - seconds[0])
        if len(known := np.flatnonzero(np.isfinite(seconds))):
            self.last_moment = cells.iloc[known[-1:]], seconds[known[-1]]
        return seconds


class Columns:
    """Reads the whole table. `signals` are the columns that nothing has yet ruled out."""

    def __init__(self, table: Table, hints: Hints) -> None:
        self.named: dict[str, Column] = {}
        self.aliases, self.notes = table.aliases, table.notes
        self.left_out: dict[str, str] = {}
        self.episode: str | None = None
        self.backward = False  # whether rows are given from last to first
        self._spool = Spool()
        for frame in table.frames:
            if len(frame):
                self._add(frame.set_axis(unique(frame.columns), axis=1), table.decimal, hints)
        self.rows = len(self._spool)
        if self.rows < 2:
            raise CoAgentError(f"It has {counted(self.rows, 'row')} of data, which is too few to learn from.")
        for name in [*hints.roles.values(), *filter(self._matches_none, hints.ignore)]:
            self.find(name)
        for name in self.signals:
            self._judge(name)

    @property
    def signals(self) -> list[str]:
        return [name for name in self.named if name not in self.left_out]

    def find(self, name: str) -> str:
        if found := match(name, list(self.named), self.aliases):
            return found
        raise unknown_name("column", name, self.named)

    def usable(self, name: str, role: str) -> str:
        found = self.find(name)
        if found in self.left_out:
            raise CoAgentError(f"The column {found!r} cannot give the {role}: it is {self.left_out[found]}.")
        return found

    def read(self, rows: slice, names: Sequence[str]) -> Floats:
        """An array of shape (names, rows)."""
        places = [self.named[name].place for name in names]
        if self.backward:
            return self._spool.read(slice(self.rows - rows.stop, self.rows - rows.start), places)[:, ::-1]
        return self._spool.read(rows, places)

    def opening(self, name: str) -> Floats:
        values: Floats = self.read(slice(0, min(self.rows, JUDGED_ROWS)), [name])[0]
        return values

    def _add(self, frame: pd.DataFrame, decimal: str | None, hints: Hints) -> None:
        if new := [name for name in frame.columns if name not in self.named]:
            self.named |= {name: Column(place, decimal) for place, name in enumerate(new, len(self.named))}
            check_size(len(frame), len(self.named))
            self._apply(hints)
        block = np.full((len(self.named), len(frame)), np.nan)
        for name in frame.columns:
            if name == self.episode:
                block[self.named[name].place] = _labels(frame[name])
            elif name not in self.left_out:
                block[self.named[name].place] = self.named[name].convert(frame[name], len(self._spool))
        self._spool.append(block)

    def _apply(self, hints: Hints) -> None:
        """Set aside the columns that are ignored, and that of the episodes."""
        names = list(self.named)
        for pattern in hints.ignore:
            found = [name for name in names if fnmatchcase(name, pattern)]
            self.left_out |= dict.fromkeys(found or filter(None, [match(pattern, names, self.aliases)]), "ignored")
        for wanted in [hints.roles["episode"]] if "episode" in hints.roles else EPISODE_NAMES:
            if not self.episode and (name := match(wanted, names, self.aliases)) and name not in self.left_out:
                self.episode, self.left_out[name] = name, "episodes"

    def _matches_none(self, pattern: str) -> bool:
        return not any(fnmatchcase(name, pattern) for name in self.named)

    def _judge(self, name: str) -> None:
        column = self.named[name]
        if column.unreadable > (max(2, UNREADABLE_SHARE * column.readable) if column.readable else 0):
            self.left_out[name] = f"text, such as {column.example}"
        elif not column.readable:
            self.left_out[name] = "empty"
        elif column.unreadable:
            cells = counted(column.unreadable, "unreadable cell")
            self.notes.append(f"{name!r} has {cells}, taken as missing: {column.example}.")


def _labels(cells: pd.Series) -> Floats:
    """A number for each label, the same in every part of the file."""
    values, unreadable, _ = to_numbers(cells, ".")
    values = values.copy()
    values[unreadable] = [zlib.crc32(ascii(cell).encode()) + 0.5 for cell in cells.iloc[unreadable].tolist()]
    return values
