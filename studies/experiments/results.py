"""Trials' outcomes as a tidy table, with means, intervals and verdicts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from studies.experiments.experiment import Experiment, LengthName, Target
from studies.experiments.jobs import Outcome

RESAMPLES = 2000
VALUE_COLUMNS = ("seed", "measure", "point", "value")

Floats = NDArray[np.float64]


class Interval(NamedTuple):
    """A mean and its 95% confidence interval: arrays shaped like one seed's measure."""

    mean: Floats
    low: Floats
    high: Floats


def interval(values: Floats) -> Interval:
    """Student's interval over the first axis. One seed gives NaN bounds."""
    count = len(values)
    with np.errstate(invalid="ignore", over="ignore"):
        mean = values.mean(axis=0)
        half = stdtrit(count - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(count) if count > 1 else mean * np.nan
        return Interval(mean, mean - half, mean + half)


class SkippedConditionError(KeyError):
    """A target asked for a condition that this length does not run."""


class Means:
    """What a target sees: `means["ours", "error"]` is that measure's mean over one sample of the seeds."""

    def __init__(self, results: "Results", picks: NDArray[np.intp]) -> None:
        self.conditions = results.conditions
        self._results = results
        self._picks = picks

    def __getitem__(self, key: tuple[str, str]) -> float:
        return float(self.values(*key).mean())

    def values(self, condition: str, measure: str) -> Floats:
        """One row for each seed, for medians, worst cases and curves."""
        return self._results.values(condition, measure)[self._picks]


@dataclass(frozen=True)
class Verdict:
    target: Target
    value: float
    low: float
    high: float
    holds: bool | None  # None where the figure is only reported


class Results:
    """Every condition's outcome on every seed. Conditions share seeds, so comparisons are paired."""

    def __init__(
        self,
        experiment: Experiment,
        length: LengthName,
        seeds: Sequence[int],
        outcomes: Mapping[str, Sequence[Outcome]],
    ) -> None:
        self.experiment = experiment
        self.length = length
        self.seeds = list(seeds)
        self.conditions = list(outcomes)
        self._values = {
            (condition, measure): _stacked(trials, measure)
            for condition, trials in outcomes.items()
            for measure in dict.fromkeys(name for trial in trials for name in trial)
        }

    def values(self, condition: str, measure: str) -> Floats:
        """Shaped (seeds,) for a number and (seeds, points) for a curve."""
        if condition in self.experiment.conditions and condition not in self.conditions:
            raise SkippedConditionError(condition)
        return self._values[condition, measure]

    def interval(self, condition: str, measure: str) -> Interval:
        return interval(self.values(condition, measure))

    def having(self, measure: str) -> list[str]:
        """The conditions whose trials returned this measure."""
        return [condition for condition in self.conditions if (condition, measure) in self._values]

    def is_curve(self, measure: str) -> bool:
        return any(self.values(condition, measure).ndim > 1 for condition in self.having(measure))

    def table(self) -> pd.DataFrame:
        """Columns: condition, seed, measure, point (along a curve) and value."""
        rows = [
            (condition, seed, measure, point, number)
            for (condition, measure), values in self._values.items()
            for seed, value in zip(self.seeds, values.tolist(), strict=True)
            for point, number in points(value)
        ]
        return pd.DataFrame(rows, columns=["condition", *VALUE_COLUMNS]).astype({"point": "Int64"})

    def verdicts(self) -> list[Verdict]:
        """Each target's figure, with a 95% percentile bootstrap interval over whole seeds."""
        count = len(self.seeds)
        samples = np.random.default_rng(0).integers(count, size=(RESAMPLES if count > 1 else 0, count))
        verdicts = []
        for target in self.experiment.targets:
            try:
                value = self._figure(target, np.arange(count))
            except SkippedConditionError:
                continue
            spread = [self._figure(target, picks) for picks in samples] or [np.nan]
            low, high = np.quantile(spread, [0.025, 0.975], method="nearest")
            verdicts.append(Verdict(target, value, float(low), float(high), self._judge(target, value)))
        return verdicts

    def _figure(self, target: Target, picks: NDArray[np.intp]) -> float:
        try:
            with np.errstate(all="ignore"):
                return float(target.figure(Means(self, picks)))
        except ZeroDivisionError:
            return np.nan

    def _judge(self, target: Target, value: float) -> bool | None:
        if self.length not in target.judged_at or (target.at_least is None and target.at_most is None):
            return None
        return (target.at_least is None or value >= target.at_least) and (
            target.at_most is None or value <= target.at_most
        )


def all_hold(verdicts: Sequence[Verdict]) -> bool:
    return all(verdict.holds is not False for verdict in verdicts)


def points(value: float | list[float]) -> Iterable[tuple[int | None, float]]:
    """A curve's points, numbered from 1. A lone number has no place."""
    return enumerate(value, 1) if isinstance(value, list) else [(None, value)]


def _stacked(trials: Sequence[Outcome], measure: str) -> Floats:
    """One row a seed. What a seed lacks, be it the measure or the end of its curve, is NaN."""
    values = [trial.get(measure, np.nan) for trial in trials]
    if not any(isinstance(value, list) for value in values):
        return np.array(values)
    stacked = np.full((len(values), max(map(np.size, values))), np.nan)
    for row, value in zip(stacked, values, strict=True):
        row[: np.size(value)] = value
    return stacked
