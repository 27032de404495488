"""JSON, Parquet, NumPy and MATLAB files as tables."""

import json
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coagent.errors import CoAgentError, import_extra
from coagent.recordings.layout import COMMENT
from coagent.recordings.names import unique, words
from coagent.recordings.recording import MAX_NESTING, Hints, Table, check_size

BATCH_LINES = 20_000
RATE_NAMES = {"fs", "srate", "sfreq", "rate", "ratehz", "fps", "samplerate", "samplingrate", "samplingfrequency"}


def _members(cell: Any) -> dict[Any, Any]:
    return cell if isinstance(cell, dict) else dict(enumerate(cell)) if isinstance(cell, list | np.ndarray) else {}


def flatten(frame: pd.DataFrame, depth: int = 0) -> pd.DataFrame:
    """Give each member of a cell that holds an object or a list its own column: `acc_x`, or `emg_0`."""
    if depth > MAX_NESTING:
        raise CoAgentError(f"Its values are nested more than {MAX_NESTING} deep.")
    parts = []
    for place, name in enumerate(frame.columns):
        column = frame.iloc[:, place]
        first = next(iter(column.dropna()), None) if column.dtype == object else None
        if isinstance(first, dict | list | np.ndarray):
            check_size(len(frame), len(first))
            members = pd.DataFrame([_members(cell) for cell in column])
            parts.append(flatten(members, depth + 1).add_prefix(f"{name}_"))
        else:
            parts.append(column.reset_index(drop=True).to_frame())
    return pd.concat(parts, axis=1) if parts else frame


def _from_records(records: list[Any]) -> pd.DataFrame:
    if all(isinstance(record, dict) for record in records):
        check_size(len(records), len(set().union(*records)))
        return flatten(pd.DataFrame(records))
    if any(isinstance(record, dict) for record in records):
        raise CoAgentError("Some of its records are JSON objects and some are not.")
    return flatten(pd.DataFrame({"": records})).pipe(_numbered)


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.set_axis(unique([""] * frame.shape[1]), axis=1)


def _decode(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        return json.loads(text)  # slower, but it takes the NaN and Infinity that Python loggers write


def read_json(path: Path, hints: Hints) -> Table:
    """One record a line, one array of records, or one object of columns."""
    notes: list[str] = []
    with path.open(encoding=hints.encoding) as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if line.strip() and not COMMENT.match(line))
        opening = list(islice(lines, 2))
        if len(opening) == 2 and opening[0][1].rstrip().endswith(("}", "]")) and opening[1][1].lstrip()[0] in "{[":
            records = _records(opening, lines, notes)
            frames = [_from_records(batch) for batch in iter(lambda: list(islice(records, BATCH_LINES)), [])]
            return Table(pd.concat(frames, ignore_index=True), notes)
        numbered = [*opening, *lines]
    try:
        document = _decode("".join(line for _, line in numbered).rstrip())
    except json.JSONDecodeError as error:
        line = numbered[error.lineno - 1][0] if numbered else 1
        raise CoAgentError(f"Line {line} is not valid JSON: {error.msg}.") from error
    if isinstance(document, list):
        return Table(_from_records(document))
    if not isinstance(document, dict):
        raise CoAgentError("It holds a single JSON value, not rows.")
    return from_variables(document)


def _records(opening: list[tuple[int, str]], rest: Iterator[tuple[int, str]], notes: list[str]) -> Iterator[Any]:
    for lines in (opening, rest):
        for number, line in lines:
            try:
                yield _decode(line)
            except json.JSONDecodeError as error:
                if next(rest, None) or error.msg == "Extra data":
                    raise CoAgentError(f"Line {number} is not valid JSON: {error.msg}.") from error
                notes.append("The last line was cut off, and was skipped.")


def read_parquet(path: Path, hints: Hints) -> Table:
    with import_extra("pyarrow.parquet", "parquet").ParquetFile(path) as file:
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas()
    if frame.index.name or not isinstance(frame.index, pd.RangeIndex):
        frame = frame.reset_index(allow_duplicates=True)
    names = ["_".join(filter(None, map(str, name))) if isinstance(name, tuple) else name for name in frame.columns]
    return Table(flatten(frame.set_axis(names, axis=1)))


def read_npy(path: Path, hints: Hints) -> Table:
    array = np.lib.format.open_memmap(path, mode="r")
    return from_variables({"array": array})


def read_npz(path: Path, hints: Hints) -> Table:
    with np.load(path, allow_pickle=False) as archive:
        check_size(sum(member.file_size for member in archive.zip.infolist()) // 8, 1)
        return from_variables(dict(archive))


def read_mat(path: Path, hints: Hints) -> Table:
    from scipy.io import loadmat

    try:
        variables = loadmat(path, simplify_cells=True)
    except NotImplementedError as error:
        raise CoAgentError("It is a version 7.3 MAT-file. In MATLAB, save it again with the option -v7.") from error
    return from_variables({name: value for name, value in variables.items() if not name.startswith("__")})


def _leaves(variables: Mapping[str, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    if depth > MAX_NESTING:
        raise CoAgentError(f"Its values are nested more than {MAX_NESTING} deep.")
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{name}_", depth + 1)
        else:
            yield prefix + name, value


def _as_frame(name: str, value: Any, notes: list[str]) -> pd.DataFrame | None:
    if isinstance(value, list):
        return _from_records(value) if len(value) > 1 else None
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
    frame = pd.DataFrame(array.astype(array.dtype.newbyteorder("=")))
    return frame if array.dtype.names else _numbered(frame)


def from_variables(variables: Mapping[str, Any]) -> Table:
    """The longest vectors and matrices side by side. A number called `fs` or the like is the rate."""
    notes: list[str] = []
    frames, aliases, rate_hz = {}, {}, None
    for name, value in _leaves(variables):
        if (frame := _as_frame(name, value, notes)) is not None:
            frames[name] = frame
        elif not RATE_NAMES.isdisjoint("".join(words(name)[-count:]) for count in (1, 2)):
            number = np.asarray(value)
            rate_hz = float(number.item()) if number.size == 1 and number.dtype.kind in "iuf" else rate_hz
    if not frames:
        raise CoAgentError(" ".join(["It holds no vector or matrix of samples.", *notes]))
    rows = max(map(len, frames.values()))
    if shorter := [name for name, frame in frames.items() if len(frame) < rows]:
        notes.append(f"These were skipped, because they do not have {rows:,} rows: {', '.join(shorter)}.")
    parts = []
    for name, frame in frames.items():
        if name in shorter:
            continue
        if list(frame.columns) == ["c1"] and name != "array":
            frame = frame.set_axis([name], axis=1)
            aliases[name] = [name.partition("_")[2]]  # a field of a struct
        elif len(frames) - len(shorter) > 1:
            frame = frame.add_prefix(f"{name}_")
        parts.append(frame)
    return Table(pd.concat(parts, axis=1), notes, rate_hz, aliases=aliases)
