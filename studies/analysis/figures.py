"""The report's plots. Each one drawn from simulated participants says so on its face."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from coagent.reports.plots import BLACK, GREY, colour, line_style, new_figure
from studies.analysis.statistics import mean_interval
from studies.analysis.tables import Tables
from studies.tasks.task import Measure

WIDTH = 9
MOST_CURVE_POINTS = 25
FEWEST_FOR_A_BAND = 5  # with fewer participants, an interval is so wide that it flattens the curves
MOST_PARTICIPANT_PANELS = 60


def titled(measure: Measure) -> str:
    return f"{measure.label} ({measure.unit})" if measure.unit else measure.label


def outcomes_figure(tables: Tables, names: list[str]) -> Figure:
    """Every participant's value in every condition, with the mean and its interval."""
    design = tables.plan.design
    figure, panels = _grid(tables, len(names), 2 if len(names) in (2, 4) or len(design.names) > 4 else 3, 2.9)
    places = np.arange(len(design.names))
    for axes, name in zip(panels, names, strict=True):
        values = tables.by_condition(name).to_numpy()
        spread = places + np.linspace(-0.22, 0.06, len(values))[:, None]
        axes.plot(spread.T, values.T, color=GREY, linewidth=0.5, alpha=0.4)
        for place in range(len(places)):
            axes.plot(spread[:, place], values[:, place], "o", color=colour(place), markersize=3.5, alpha=0.7)
            mean, low, high = mean_interval(values[:, place], design.analysis.alpha)
            axes.errorbar(place + 0.22, mean, (high - low) / 2, fmt="D", color=BLACK, markersize=4, capsize=3)
        slanted = sum(map(len, design.names)) > 28
        axes.set_xticks(places, design.names, rotation=25 * slanted, ha="right" if slanted else "center")
        axes.set_xlim(-0.5, len(places) - 0.5)
        axes.grid(False, axis="x")
        axes.set_title(titled(tables.plan.outcomes[name]), fontsize=10, loc="left")
    return figure


def effects_figure(tables: Tables, contrasts: pd.DataFrame) -> Figure:
    figure, (axes,) = _grid(tables, 1, 1, 1 + 0.3 * len(contrasts))
    rows = contrasts.to_dict("records")
    for place, row in enumerate(rows):
        axes.plot([row["effect_low"], row["effect_high"]], [place, place], color=colour(0))
        axes.plot(row["effect"], place, "o", color=colour(0), markerfacecolor=None if row["significant"] else "white")
    labels = [f"{tables.plan.outcomes[row['measure']].label}: {row['condition']} - {row['baseline']}" for row in rows]
    axes.set_yticks(range(len(rows)), labels, fontsize=9)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.axvline(0, color=BLACK, linewidth=0.8)
    axes.set_xlabel("Cohen's dz" if tables.plan.design.assignment == "within" else "Cohen's d")
    return figure


def learning_figure(tables: Tables) -> Figure:
    """Speed and the commonest outcome trial by trial, then the headline measure block by block."""
    design, trials = tables.plan.design, _numbered_trials(tables)
    usual = trials["outcome"].mode()[0]
    headline = next(iter(tables.plan.measures))
    trials["usual"] = trials["outcome"] == usual
    width = math.ceil(trials["nth"].max() / MOST_CURVE_POINTS)
    trials["nth"] = (trials["nth"] - 1) // width * width + (width + 1) / 2
    blocks = tables.blocks[tables.blocks["included"]]
    by_trial = "Trial within the condition"
    curves = [
        (trials, "nth", "decision_s", titled(tables.plan.measures["decision_s"]), by_trial),
        (trials, "nth", "usual", f"Share of trials that ended '{usual}'", by_trial),
    ]
    for column, label in (
        ("repeat", "Block within the condition"),
        ("position", "Place of the condition in the order"),
    ):
        if blocks[column].nunique() > 1:
            curves.append((blocks, column, headline, titled(tables.plan.measures[headline]), label))
    figure, panels = _grid(tables, len(curves), 3 if len(curves) == 3 else 2, 3.2)
    for axes, (frame, along, value, title, label) in zip(panels, curves, strict=True):
        for index, name in enumerate(design.names):
            _draw_curve(axes, frame[frame["condition"] == name], along, value, index, design.analysis.alpha)
        axes.set_title(title, fontsize=9, loc="left")
        axes.set_xlabel(label, fontsize=9)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    panels[1].set_ylim(-0.03, 1.03)
    _legend(figure, panels[0], design.names)
    return figure


def participants_figure(tables: Tables) -> Figure:
    """Each participant's decision speed through their whole visit."""
    trials, names = _numbered_trials(tables), tables.plan.design.names
    people = list(trials.groupby("participant", sort=False))[:MOST_PARTICIPANT_PANELS]
    figure, panels = _grid(tables, len(people), 4, 1.35)
    speeds = trials["decision_s"].astype(float)
    low, high = (min(speeds.min(), 0), max(speeds.max(), 0)) if speeds.abs().max() > 0 else (-1, 1)
    for axes, (person, own) in zip(panels, people, strict=True):
        places = np.arange(1, len(own) + 1)
        for index, name in enumerate(names):
            here = (own["condition"] == name).to_numpy()
            axes.plot(places[here], own["decision_s"][here].astype(float), "o", color=colour(index), markersize=2.5)
        missed = places[own["miss"].to_numpy(bool)]
        axes.plot(missed, np.full(len(missed), high), "x", color=BLACK, markersize=3.5)
        axes.axhline(0, color=BLACK, linewidth=0.5)
        axes.set_ylim(low - 0.08 * (high - low), high + 0.08 * (high - low))
        axes.set_title(str(person), fontsize=8, loc="left", pad=2)
        axes.locator_params(nbins=3)
        axes.tick_params(labelsize=7)
    _legend(figure, panels[0], names)
    return figure


def _draw_curve(axes: Axes, frame: pd.DataFrame, along: str, value: str, index: int, alpha: float) -> None:
    """The mean over participants, wherever there are at least half as many as at the best-attended point."""
    each = frame.astype({value: float}).groupby([along, "participant"])[value].mean().unstack()
    attended = frame.groupby(along)["participant"].nunique()
    each = each[attended >= attended.max() / 2]
    mean, low, high = np.array([mean_interval(row, alpha) for row in each.to_numpy(float)]).reshape(-1, 3).T
    places = each.index.to_numpy(float)
    axes.plot(places, mean, marker="o", markersize=3, color=colour(index), linestyle=line_style(index))
    banded = each.count(axis=1).to_numpy() >= FEWEST_FOR_A_BAND
    axes.fill_between(places, low, high, banded.tolist(), color=colour(index), alpha=0.15, linewidth=0)


def _numbered_trials(tables: Tables) -> pd.DataFrame:
    trials = tables.trials[tables.trials["included"]].copy()
    trials["nth"] = trials.groupby(["participant", "condition"]).cumcount() + 1
    return trials


def _grid(tables: Tables, count: int, columns: int, height: float) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure, panels = new_figure(rows, columns, (WIDTH, rows * height + 0.5))
    for spare in panels[count:]:
        spare.remove()
    if tables.sealed.simulated:
        figure.suptitle("Simulated participants", x=0.995, ha="right", fontsize=9, color=GREY)
    return figure, panels[:count]


def _legend(figure: Figure, axes: Axes, names: list[str]) -> None:
    lines = axes.get_lines()[: len(names)]
    figure.legend(lines, names, loc="outside lower center", ncols=min(len(names), 6), frameon=False, markerscale=1.8)
