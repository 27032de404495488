"""A sweep file, and the trials that it stands for."""

import hashlib
import inspect
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from itertools import product
from typing import Any

import msgspec

from coagent.errors import CoAgentError, unknown_name
from coagent.plugins import load_plugin
from studies.experiments.experiment import Experiment, LengthName
from studies.experiments.results import VALUE_COLUMNS
from studies.experiments.runner import seed_range
from studies.sweeps.tasks import split_options, task_experiment

MAX_TRIALS = 1_000_000
OUR_PACKAGES = ("coagent", "prosthesis", "studies")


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
class Cell:
    """One condition at one point of the grid."""

    labels: dict[str, Any]
    settings: dict[str, Any]
    stem: str

    def key(self, seed: int) -> str:
        """Names a trial in the journal: equal keys give equal outcomes."""
        return f"{self.stem}-{seed}"


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    cells: list[Cell]
    seeds: Sequence[int]
    modules: tuple[str, ...]  # whose packages' source the outcomes depend on


def make_plan(sweep: Sweep) -> Plan:
    """The grid overrides [settings], which override the condition's, which override the length's."""
    experiment = task_experiment(sweep.task) if sweep.task else load_plugin("experiment", sweep.experiment or "")
    length = experiment.length(sweep.length)
    conditions = sweep.conditions or list(experiment.settings(sweep.length))
    for name in conditions:
        if name not in experiment.conditions:
            raise unknown_name("condition", name, experiment.conditions)
    if isinstance(sweep.seeds, list):
        seeds: Sequence[int] = [seed_range(seed, 1)[0] for seed in sweep.seeds]
    else:
        seeds = seed_range(sweep.first_seed, length.seeds if sweep.seeds is None else sweep.seeds)
    if len(conditions) * len(seeds) * math.prod(map(len, sweep.grid.values())) > MAX_TRIALS:
        raise CoAgentError(f"This sweep has more than {MAX_TRIALS:,} trials, which is the limit. Split it.")
    _check_settings(sweep, experiment)
    cells = []
    for condition, point in product(conditions, _points(sweep)):
        settings = {**length.settings, **experiment.conditions[condition], **sweep.settings, **point}
        # A condition's own settings may be any object, so its name stands for them.
        identity = repr([experiment.name, sweep.length, condition, sorted((sweep.settings | point).items())])
        stem = hashlib.sha256(identity.encode()).hexdigest()[:24]
        cells.append(Cell({"condition": condition, **_label(point)}, settings, stem))
    return Plan(experiment, cells, seeds, _modules(sweep, experiment))


def _modules(sweep: Sweep, experiment: Experiment) -> tuple[str, ...]:
    points = entry_points(group="coagent.tasks" if sweep.task else "coagent.experiments")
    trial = getattr(experiment.trial, "func", experiment.trial)
    return (*OUR_PACKAGES, points[sweep.task or sweep.experiment or ""].module, trial.__module__)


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
    taken = ("condition", *VALUE_COLUMNS)
    return {
        f"setting_{name}" if name in taken else name: value if isinstance(value, int | float) else str(value)
        for name, value in point.items()
    }
