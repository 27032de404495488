"""The standard plot of an experiment, and its two kinds of panel for use in custom ones."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coagent.reports.plots import colour, line_style, new_figure
from studies.experiments.results import Results


def draw_means(axes: Axes, results: Results, measure: str, conditions: Sequence[str] | None = None) -> None:
    """One row a condition: its seeds as dots, and their mean with its 95% interval."""
    names = conditions or results.having(measure)
    for row, name in enumerate(names):
        values = results.values(name, measure)
        mean, low, high = results.interval(name, measure)
        shade = colour(results.conditions.index(name))
        axes.plot(values, row + np.linspace(-0.2, 0.2, len(values)), ".", color=shade, alpha=0.35)
        axes.plot([low, high], [row, row], color=shade, linewidth=2.5)
        axes.plot(mean, row, "o", color=shade, markeredgecolor="white", markersize=8)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xlabel(results.experiment.measures.get(measure, measure))
    axes.grid(False, axis="y")


def draw_curves(
    axes: Axes, results: Results, measure: str, conditions: Sequence[str] | None = None, spacing: float = 1
) -> None:
    """Each condition's mean curve in its 95% band, with points `spacing` apart."""
    for name in conditions or results.having(measure):
        mean, low, high = results.interval(name, measure)
        index = results.conditions.index(name)
        points = spacing * np.arange(1, len(mean) + 1)
        axes.plot(points, mean, color=colour(index), linestyle=line_style(index), label=name)
        axes.fill_between(points, low, high, color=colour(index), alpha=0.18, linewidth=0)
    axes.set_xlabel(results.experiment.curve_axis)
    axes.set_ylabel(results.experiment.measures.get(measure, measure))
    crowded = len(axes.lines) > 4  # a long legend would hide the curves
    axes.legend(loc="upper left" if crowded else "best", bbox_to_anchor=(1, 1) if crowded else None)


def plot_results(results: Results) -> Figure:
    """The experiment's own plot, or else a panel for each of its measures."""
    experiment = results.experiment
    if experiment.plot:
        return experiment.plot(results)
    measures = [measure for measure in experiment.measures if results.having(measure)]
    columns = min(2, len(measures))
    rows = -(-len(measures) // columns)
    height = max(3.2, 1 + 0.25 * max(len(results.having(measure)) for measure in measures))
    figure, panels = new_figure(rows, columns, size=(2 + 4.5 * columns, rows * height))
    for axes, measure in zip(panels, measures, strict=False):
        (draw_curves if results.is_curve(measure) else draw_means)(axes, results, measure)
    for axes in panels[len(measures) :]:
        axes.remove()
    figure.suptitle(f"{experiment.title}\nMeans and 95% intervals over {len(results.seeds)} seeds", wrap=True)
    return figure
