"""Any supported file as a recording."""

from collections.abc import Callable, Collection
from pathlib import Path

from coagent.errors import CoAgentError
from coagent.recordings.arrays import read_mat, read_npy, read_npz
from coagent.recordings.columns import Columns
from coagent.recordings.delimited import read_delimited
from coagent.recordings.json_text import read_json
from coagent.recordings.lerobot import is_lerobot, read_lerobot
from coagent.recordings.parquet import read_parquet
from coagent.recordings.recording import Hints, Recording, Table
from coagent.recordings.rosbag import is_rosbag, read_rosbag
from coagent.recordings.samples import interpret

Reader = Callable[[Path, Hints], Table]

READERS: dict[str, Reader] = {
    ".json": read_json,
    ".jsonl": read_json,
    ".ndjson": read_json,
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".npy": read_npy,
    ".npz": read_npz,
    ".mat": read_mat,
}
ADVICE = {
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers"), "It is a spreadsheet. Save the sheet as CSV."),
    **dict.fromkeys((".zip", ".gz", ".bz2", ".xz", ".7z", ".zst"), "It is compressed. Unpack it first."),
    **dict.fromkeys((".xdf", ".edf", ".bdf", ".c3d", ".tdms", ".h5", ".hdf5", ".wav"), "Export it as CSV or Parquet."),
    **dict.fromkeys((".pkl", ".pickle"), "It is a pickle, which can run code when opened. Save it as CSV or Parquet."),
    ".bag": "It is a ROS 1 bag. Convert it with rosbags-convert.",
}


def choose_reader(path: Path) -> Reader:
    if not path.exists():
        raise CoAgentError("There is no such file.")
    if is_lerobot(path):
        return read_lerobot
    if is_rosbag(path):
        return read_rosbag
    if not path.is_file():
        raise CoAgentError("It is not a file, a LeRobot data set (with meta/info.json) or a bag (with metadata.yaml).")
    if not path.stat().st_size:
        raise CoAgentError("It is empty.")
    suffix = path.suffix.lower()
    if suffix in ADVICE:
        raise CoAgentError(ADVICE[suffix])
    with path.open("rb") as file:
        return READERS.get(suffix, read_json if b'{"' in file.read(5) else read_delimited)


def read_columns(path: Path, hints: Hints) -> tuple[Columns, dict[str, float]]:
    """The columns, and any rates that the file states."""
    reader = choose_reader(path)
    try:
        table = reader(path, hints)
        return Columns(table, hints), table.rates
    except (CoAgentError, PermissionError):
        raise
    except UnicodeError as error:
        raise CoAgentError(
            f"It is not {hints.encoding.removesuffix('-sig').upper()} text. Save it as UTF-8, or name its encoding, "
            "such as --encoding cp1252 or --encoding utf-16."
        ) from error
    except Exception as error:  # each library has its own errors for a damaged file
        raise CoAgentError(f"It is damaged, or not what its name says ({error!s:.300}).") from error


def read_recording(path: Path | str, hints: Hints | None = None, wanted: Collection[str] = ()) -> Recording:
    """Read a file or folder. A column that matches a name in `wanted` takes that spelling, and stays a signal."""
    hints = hints or Hints()
    try:
        return interpret(*read_columns(Path(path), hints), hints, wanted)
    except CoAgentError as error:
        raise CoAgentError(f"{path}: {error}") from error
