"""A recording before and after it has been understood, and what a user may say about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coagent.errors import CoAgentError

MAX_FILE_BYTES = 4 << 30
MAX_COLUMNS = 4096
MAX_VALUES = 500_000_000
MAX_NESTING = 8

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Hints:
    """What the file itself cannot say, as the flags of `coagent replay` give it."""

    rate_hz: float | None = None
    usual_rate_hz: float | None = None  # from settings or a saved agent: it yields to the file's own times
    time: str | None = None
    time_unit: str | None = None
    ignore: Sequence[str] = ()
    roles: Mapping[str, str] = field(default_factory=dict)  # episode, action, reward or responded: its column
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    topics: Sequence[str] = ()


@dataclass
class Table:
    """Cells as a file holds them. `notes` tells the user of anything skipped or assumed."""

    frame: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    rate_hz: float | None = None  # where the file states one
    decimal: str | None = None
    aliases: dict[str, list[str]] = field(default_factory=dict)  # a joined name's parts


@dataclass(frozen=True)
class Recording:
    signals: tuple[str, ...]
    values: Floats  # (rows, signals); NaN is a missing reading
    rate_hz: float
    clock: str  # where the times came from, in words
    fields: dict[str, NDArray[Any]]  # further arguments of `CoAgent.run`, such as time_s and restart
    left_out: dict[str, str]  # each column that is not a signal, and why
    notes: list[str]
    unit_guessed: bool = False

    @property
    def duration_s(self) -> float:
        """Without the gaps."""
        return len(self.values) / self.rate_hz


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_VALUES:
        raise CoAgentError(
            f"It has {rows:,} rows of {columns:,} columns. The limits are {MAX_COLUMNS:,} columns and "
            f"{MAX_VALUES:,} values, so save a part of it."
        )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
