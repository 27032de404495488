"""LeRobot data sets, versions 2 and 3: `meta/info.json` and Parquet files under `data/`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from coagent.errors import CoAgentError, import_extra
from coagent.recordings.names import unique, words
from coagent.recordings.recording import Hints, Table, check_size

COUNTERS = ("index", "frame_index", "task_index")
NUMERIC = ("float", "int", "uint", "bool")


class Feature(msgspec.Struct):
    dtype: str
    names: Any = None


class Info(msgspec.Struct):
    fps: float
    features: dict[str, Feature]
    total_frames: int | None = None


def is_lerobot(path: Path) -> bool:
    return (path / "meta" / "info.json").is_file()


def _labels(names: Any) -> Iterator[str]:
    """Names come as a list, a list of lists, or {"motors": [...]}."""
    if isinstance(names, str):
        yield names
    elif isinstance(names, dict | list):
        for member in names.values() if isinstance(names, dict) else names:
            yield from _labels(member)


def _columns(key: str, feature: Feature, column: Any) -> pd.DataFrame:
    """`observation.state` with the name `gripper.pos` becomes `state_gripper_pos`."""
    array = column.combine_chunks()
    rows = len(array)
    while hasattr(array, "flatten"):
        array = array.flatten()
    if len(array) % rows:
        raise CoAgentError(f"The feature {key!r} does not have the same length in every frame.")
    values = array.to_numpy(zero_copy_only=False).reshape(rows, -1)
    check_size(*values.shape)
    stem = "_".join(words(key.removeprefix("observation.")))
    labels = ["_".join(words(label)) for label in _labels(feature.names)]
    if len(labels) != values.shape[1]:
        labels = [str(place) for place in range(values.shape[1])]
    return pd.DataFrame(values, columns=[f"{stem}_{label}" for label in labels] if len(labels) > 1 else [stem])


def read_lerobot(path: Path, hints: Hints) -> Table:
    parquet = import_extra("pyarrow.parquet", "parquet")
    info = msgspec.json.decode((path / "meta" / "info.json").read_bytes(), type=Info)
    numeric = [key for key, feature in info.features.items() if feature.dtype.startswith(NUMERIC)]
    future = [key for key in numeric if key.startswith("next.")]
    keys = [key for key in numeric if key not in (*future, *COUNTERS)]
    frames: list[pd.DataFrame] = []
    for source in sorted((path / "data").rglob("*.parquet")):
        with parquet.ParquetFile(source) as file:
            check_size(file.metadata.num_rows + sum(map(len, frames)), frames[0].shape[1] if frames else 1)
            data = file.read(columns=keys)
        if len(data):
            parts = [_columns(key, info.features[key], data[key]) for key in keys if key in data.column_names]
            frame = pd.concat(parts, axis=1)
            frames.append(frame.set_axis(unique(frame.columns), axis=1))
    if not frames:
        raise CoAgentError("This LeRobot data set has no Parquet files with frames under data/.")
    frame = pd.concat(frames, ignore_index=True)
    notes = [f"These describe the next frame, so they were skipped: {', '.join(future)}."] if future else []
    if info.total_frames not in (None, len(frame)):
        notes.append(f"meta/info.json counts {info.total_frames:,} frames, but data/ holds {len(frame):,}.")
    if "episode_index" in frame:
        frame = frame.iloc[np.argsort(frame["episode_index"].to_numpy(), kind="stable")]
    return Table(frame.rename(columns={"timestamp": "time_s"}), notes, info.fps)
