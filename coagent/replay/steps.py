"""The co-agent's outputs on every row, written as they come."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from coagent.errors import CoAgentError, import_extra
from coagent.files import replacing
from coagent.outputs import CUE_STATES
from coagent.recordings.names import unique
from coagent.recordings.recording import Recording
from coagent.reports.tables import spreadsheet_safe
from coagent.series import Outputs

SEPARATORS = {".csv": ",", ".tsv": "\t"}


def step_table(recording: Recording, rows: slice, outputs: Outputs) -> pd.DataFrame:
    numbers = np.arange(rows.start, rows.stop)
    times_s = recording.fields["time_s"][rows] if "time_s" in recording.fields else numbers / recording.rate_hz
    columns: list[tuple[str, Any]] = [("row", numbers + 1), ("time_s", times_s)]
    for name, cue in outputs.cues.items():
        columns += [(f"{name}_{field}", cue[field].astype(np.int8)) for field in ("on", "happening")]
        columns.append((f"{name}_state", pd.Categorical.from_codes(cue["state"], pd.Index(CUE_STATES))))
        columns += [(f"{name}_{field}", cue[field]) for field in ("probability", "events", "timely", "false_alarms")]
    for name, values in outputs.predictions.items():
        columns += [
            (name, values),
            (f"{name}_error", outputs.errors[name]),
            (f"{name}_surprise", outputs.surprise[name]),
        ]
    for name, first in outputs[0].rankings.items():
        columns += zip((f"{name}_{option}" for option in first.probabilities), outputs.rankings[name].T, strict=True)
    for field in ("action", "confidence") if outputs.advice else ():
        columns.append((f"advice_{field}", np.array([getattr(advice, field) for advice in outputs.advice], float)))
    return pd.DataFrame(dict(zip(unique(name for name, _ in columns), (values for _, values in columns), strict=True)))


@contextmanager
def step_writer(path: Path, recording: Recording) -> Iterator[Callable[[slice, Outputs], None]]:
    """Yield a function that appends a chunk. The file appears only once it is complete."""
    suffix = path.suffix.lower()
    if suffix not in (*SEPARATORS, ".parquet"):
        raise CoAgentError(f"Name the outputs file .csv, .tsv or .parquet, not {path.name}.")
    with replacing(path) as file, ExitStack() as stack:
        writer = None

        def write(rows: slice, outputs: Outputs) -> None:
            nonlocal writer
            table = step_table(recording, rows, outputs)
            if suffix in SEPARATORS:
                options: dict[str, Any] = {"index": False, "header": rows.start == 0, "lineterminator": "\n"}
                spreadsheet_safe(table).to_csv(file, sep=SEPARATORS[suffix], encoding="utf-8", **options)
                return
            chunk = import_extra("pyarrow", "parquet").table(table)
            writer = writer or stack.enter_context(
                import_extra("pyarrow.parquet", "parquet").ParquetWriter(file, chunk.schema)
            )
            writer.write_table(chunk)

        yield write
