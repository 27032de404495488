"""A sweep's finished trials as one tidy table, and as means for each cell."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from coagent.files import replacing
from coagent.reports.tables import as_text
from studies.experiments.results import VALUE_COLUMNS, interval, points
from studies.sweeps.journal import Journal
from studies.sweeps.plan import Cell, Plan


def write_table(plan: Plan, journal: Journal, path: Path) -> list[dict[str, Any]]:
    """Write one trial at a time, since all may not fit in memory. Returns the means of each cell that has a trial."""
    if not any(cell.key(seed) in journal for cell in plan.cells for seed in plan.seeds):
        return []
    summaries = []
    with replacing(path) as file:
        file.write(_lines([[*map(as_text, plan.cells[0].labels), *VALUE_COLUMNS]]))
        for cell in plan.cells:
            labels, numbers = [*map(as_text, cell.labels.values())], []
            for seed in (seed for seed in plan.seeds if cell.key(seed) in journal):
                outcome = journal[cell.key(seed)]
                for measure, value in outcome.items():
                    start = [*labels, seed, as_text(measure)]
                    file.write(_lines([*start, at, "" if math.isnan(x) else x] for at, x in points(value)))
                numbers.append({name: value for name, value in outcome.items() if isinstance(value, float)})
            if numbers:
                summaries.append(_summary(cell, numbers, plan.experiment.measures))
    return summaries


def _lines(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _summary(cell: Cell, numbers: list[dict[str, float]], measures: Iterable[str]) -> dict[str, Any]:
    """Each measure's mean and interval over the seeds."""
    names = [name for name in measures if any(name in trial for trial in numbers)]
    bounds = np.transpose(interval(np.array([[trial.get(name, np.nan) for name in names] for trial in numbers])))
    return {"labels": cell.labels, "seeds": len(numbers), "measures": dict(zip(names, bounds.tolist(), strict=True))}
