"""Named vectors and matrices as a table: NumPy and MATLAB files, and JSON objects of columns."""

import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coagent.errors import CoAgentError
from coagent.recordings.names import words
from coagent.recordings.nesting import check_depth, from_records, numbered
from coagent.recordings.recording import Hints, Table, check_loadable, check_size, spans

# Matched against a name's words. Only a plain `rate` counts, since `heart_rate` and `baud_rate` are other things.
RATE_NAME = re.compile(
    r"((.* )?(fs|fps|srate|sfreq|frame ?rate|sampl(e|ing) ?(rate|freq|frequency))"
    r"|((meta|metadata|info|header|config) )?rate)( ?hz)?"
)


def read_npy(path: Path, hints: Hints) -> Table:
    def mapped(notes: list[str]) -> NDArray[Any]:
        if (array := _upright("array", np.lib.format.open_memmap(path, mode="r"), notes)) is None:
            raise _no_samples(notes)
        return array

    notes: list[str] = []
    array = mapped(notes)
    parts = spans(len(array), len(array.dtype.names or ()) or array[0].size)
    # Each part has a map of its own, because the pages that were read stay in memory until their map is closed.
    return Table((_frame(mapped([])[rows]) for rows in parts), notes)


def read_npz(path: Path, hints: Hints) -> Table:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        check_loadable(sum(member.file_size for member in archive.zip.infolist()))
        return from_variables(dict(archive))


def read_mat(path: Path, hints: Hints) -> Table:
    from scipy.io import loadmat

    check_loadable(path.stat().st_size)
    # Some damage crashes scipy's reader outright, so another process tries the file first. An exception exits with 1.
    trial = [sys.executable, "-P", "-c", "import sys, scipy.io; scipy.io.loadmat(sys.argv[1])", str(path)]
    if subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, check=False).returncode not in (0, 1):
        raise CoAgentError("It is damaged, or too large for this machine's memory. Save it again.")
    try:
        variables = loadmat(path, simplify_cells=True)
    except NotImplementedError as error:
        raise CoAgentError("It is a version 7.3 MAT-file. In MATLAB, save it again with the option -v7.") from error
    if "None" in variables:  # scipy's name for an object that only MATLAB can open
        raise CoAgentError("It holds a MATLAB object, such as a table. Export that with writetable, as CSV.")
    return from_variables({name: value for name, value in variables.items() if not name.startswith("__")})


def from_variables(variables: Mapping[str, Any]) -> Table:
    """The longest vectors and matrices side by side. A number called `fs` or the like is the rate."""
    notes: list[str] = []
    frames, rates = {}, {}
    for name, value in _leaves(variables):
        if isinstance(value, list) and len(value) > 1:
            frames[name] = from_records(value)
        elif (array := _upright(name, value, notes)) is not None:
            frames[name] = _frame(array)
        elif RATE_NAME.fullmatch(" ".join(words(name))):
            number = np.asarray(value)
            if number.size == 1 and number.dtype.kind in "iuf":
                rates[name] = float(number.item())
    if not frames:
        raise _no_samples(notes)
    rows = max(map(len, frames.values()))
    if shorter := [name for name, frame in frames.items() if len(frame) < rows]:
        notes.append(f"These were skipped, because they do not have {rows:,} rows: {', '.join(shorter)}.")
    whole, aliases = _joined({name: frame for name, frame in frames.items() if name not in shorter})
    check_size(*whole.shape)
    return Table((whole.iloc[part] for part in spans(*whole.shape)), notes, rates, aliases=aliases)


def _joined(frames: Mapping[str, pd.DataFrame]) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    parts, aliases = [], {}
    for name, frame in frames.items():
        if list(frame.columns) == ["c1"]:
            parts.append(frame.set_axis([name], axis=1))
            aliases[name] = [name.partition("_")[2]]  # a field of a struct
        else:
            parts.append(frame.add_prefix(f"{name}_") if len(frames) > 1 else frame)
    return pd.concat(parts, axis=1), aliases


def _leaves(variables: Mapping[str, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    check_depth(depth)
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{name}_", depth + 1)
        else:
            yield prefix + name, value


def _upright(name: str, value: Any, notes: list[str]) -> NDArray[Any] | None:
    """A vector, or a matrix with time down its rows."""
    if not isinstance(value, np.ndarray) or value.size < 2:
        return None
    array: NDArray[Any] = np.squeeze(value)
    if array.ndim > 2 or array.dtype.kind == "c":
        notes.append(f"{name!r} was skipped: it is not a real vector or matrix (its shape is {array.shape}).")
        return None
    if array.ndim == 2 and array.shape[1] > array.shape[0]:
        notes.append(f"{name!r} is wider than it is long, so each of its {len(array)} rows was taken as a signal.")
        array = array.T
    check_size(len(array), array.size // len(array))
    return array


def _frame(array: NDArray[Any]) -> pd.DataFrame:
    frame = pd.DataFrame(np.asarray(array, array.dtype.newbyteorder("=")), copy=False)
    return frame if array.dtype.names else numbered(frame)


def _no_samples(notes: list[str]) -> CoAgentError:
    return CoAgentError(" ".join(["It holds no vector or matrix of samples.", *notes]))
