"""A sweep file, and the trials that it stands for."""

import hashlib
import inspect
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import msgspec

from coagent.errors import CoAgentError, unknown_name
from coagent.plugins import load_plugin
from studies.experiments.experiment import Experiment, LengthName
from studies.experiments.jobs import Job
from studies.experiments.runner import seed_range
from studies.sweeps.tasks import split_options, task_experiment

MAX_TRIALS = 1_000_000
COLUMNS = ("condition", "seed", "measure", "point", "value")


class Sweep(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    experiment: str | None = None
    task: str | None = None
    length: LengthName = "default"
    conditions: list[str] | None = None
    seeds: int | list[int] | None = None
    first_seed: int = 0
    settings: dict[str, Any] = {}
    grid: dict[str, list[Any]] = {}

    def __post_init__(self) -> None:
        if (self.experiment is None) == (self.task is None):
            raise CoAgentError('Name one thing to run: experiment = "NAME" or task = "NAME".')
        for name, values in {"conditions": self.conditions, "seeds": self.seeds, **self.grid}.items():
            if isinstance(values, list) and not 0 < len(values) == len(set(map(repr, values))):
                raise CoAgentError(f"{name} must list at least one value, and none twice.")
        if both := self.settings.keys() & self.grid.keys():
            raise CoAgentError(f"{min(both)} is under both [settings] and [grid].")
        if isinstance(self.seeds, list) and self.first_seed:
            raise CoAgentError("first_seed goes with a number of seeds, not with a list.")


@dataclass(frozen=True)
class Planned:
    labels: dict[str, Any]  # its condition, its place in the grid and its seed
    job: Job
    key: str  # names it in the journal: equal keys give equal outcomes


def load_experiment(sweep: Sweep) -> Experiment:
    experiment: Experiment = (
        task_experiment(sweep.task) if sweep.task else load_plugin("experiment", sweep.experiment or "")
    )
    return experiment


def _points(sweep: Sweep) -> Iterator[dict[str, Any]]:
    return (dict(zip(sweep.grid, values, strict=True)) for values in product(*sweep.grid.values()))


def _check_settings(sweep: Sweep, experiment: Experiment) -> None:
    """Refuse a misspelt setting before any trial runs."""
    if sweep.task:
        for point in _points(sweep):
            split_options(sweep.task, sweep.settings | point)
        return
    parameters = inspect.signature(experiment.trial).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    for name in (*sweep.settings, *sweep.grid):
        if name == "seed" or not (name in parameters or takes_any):
            raise unknown_name(f"{experiment.name} setting", name, [other for other in parameters if other != "seed"])


def _label(point: Mapping[str, Any]) -> dict[str, Any]:
    return {
        f"setting_{name}" if name in COLUMNS else name: str(value) if isinstance(value, list | dict) else value
        for name, value in point.items()
    }


def plan(sweep: Sweep, experiment: Experiment) -> list[Planned]:
    """The grid overrides [settings], which override the condition's, which override the length's."""
    length = experiment.length(sweep.length)
    conditions = sweep.conditions or list(experiment.settings(sweep.length))
    for name in conditions:
        if name not in experiment.conditions:
            raise unknown_name("condition", name, experiment.conditions)
    if isinstance(sweep.seeds, list):
        seeds = [seed_range(seed, 1)[0] for seed in sweep.seeds]
    else:
        seeds = list(seed_range(sweep.first_seed, length.seeds if sweep.seeds is None else sweep.seeds))
    if (count := len(conditions) * len(seeds) * math.prod(map(len, sweep.grid.values()))) > MAX_TRIALS:
        raise CoAgentError(f"This sweep has {count:,} trials, and the limit is {MAX_TRIALS:,}.")
    _check_settings(sweep, experiment)
    trials = []
    for condition, point in product(conditions, _points(sweep)):
        settings = {**length.settings, **experiment.conditions[condition], **sweep.settings, **point}
        # A condition's own settings may be any object, so its name stands for them.
        identity = repr([experiment.name, sweep.length, condition, sorted((sweep.settings | point).items())])
        stem = hashlib.sha256(identity.encode()).hexdigest()[:24]
        labels = {"condition": condition, **_label(point)}
        trials += [Planned({**labels, "seed": n}, Job(experiment.trial, n, settings), f"{stem}-{n}") for n in seeds]
    return trials
