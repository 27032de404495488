"""Baird's counterexample: seven states and no reward, on which off-policy TD diverges and gradient TD does not."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from coagent import Horde
from coagent.kernels.jit import F64
from coagent.reports.plots import new_figure
from studies.experiments.experiment import Experiment, Length, Target
from studies.experiments.plots import draw_curves
from studies.experiments.results import Results

DISCOUNT, SOLID, LOWER_STATE, CHECK_EVERY = 0.99, 1, 6, 20
BEHAVIOUR = np.array([6 / 7, 1 / 7])
FEATURES = np.column_stack([np.diag([2.0] * 6 + [1.0]), [1.0] * 6 + [2.0]])
FIRST_WEIGHTS = np.array([1.0] * 6 + [10.0, 1.0])
TD, GQ = "Off-policy TD", "GQ"


def errors(weights: F64) -> tuple[float, float]:
    """The root-mean-square value error and Bellman error. These features span all values, so projecting is idle."""
    values = FEATURES @ weights
    return float(np.sqrt(np.mean(values**2))), float(np.sqrt(np.mean((DISCOUNT * values[LOWER_STATE] - values) ** 2)))


def trial(seed: int, steps: int, rule: str, step_size: float, correction_ratio: float | None = None) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    actions = rng.choice(2, steps, p=BEHAVIOUR)
    states = np.where(actions == SOLID, LOWER_STATE, rng.integers(6, size=steps))
    horde = Horde(8, [DISCOUNT], 0, rule, step_size, policies=[0, 1], correction_ratio=correction_ratio)
    horde.set_weights(FIRST_WEIGHTS)
    history = []
    for part in np.array_split(np.arange(steps), max(1, steps // CHECK_EVERY)):
        horde.run(FEATURES[states[part]], 0, action=actions[part], action_probability=BEHAVIOUR[actions[part]])
        history.append(errors(horde.weights[0]))
    value_errors, bellman_errors = np.transpose(history)
    growth = np.array(history[-1]) / errors(FIRST_WEIGHTS)
    return {"values": value_errors, "bellman": bellman_errors, "value_growth": growth[0], "bellman_growth": growth[1]}


def plot(results: Results) -> Figure:
    figure, panels = new_figure(1, 2, size=(10, 3.6))
    for axes, measure in zip(panels, ("values", "bellman"), strict=True):
        draw_curves(axes, results, measure, spacing=CHECK_EVERY)
        axes.set_yscale("log")
    return figure


def _length(seeds: int) -> Length:
    return Length(seeds, "1,000 steps", "the last step, against the first", {"steps": 1000})


EXPERIMENT = Experiment(
    name="baird",
    title="Off-policy TD diverges on Baird's counterexample, and GQ does not",
    source="Baird (1995), with the settings of Sutton and Barto (2018), sections 11.2 and 11.7",
    trial=trial,
    conditions={
        TD: {"rule": "td", "step_size": 0.01},
        GQ: {"rule": "gq", "step_size": 0.005, "correction_ratio": 10},
    },
    measures={
        "values": "Value error (RMS)",
        "bellman": "Projected Bellman error (RMS)",
        "value_growth": "Value error over its start",
        "bellman_growth": "Bellman error over its start",
    },
    curve_axis="Steps",
    quick=_length(5),
    default=_length(30),
    full=_length(100),
    plot=plot,
    targets=[
        Target("TD's value error over its start", lambda m: m[TD, "value_growth"], at_least=20, reference="diverges"),
        Target("GQ's value error over its start", lambda m: m[GQ, "value_growth"], at_most=1, reference="bounded"),
        Target(
            "GQ's Bellman error over its start", lambda m: m[GQ, "bellman_growth"], at_most=0.05, reference="near 0"
        ),
    ],
)
