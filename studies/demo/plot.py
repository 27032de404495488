"""The demonstration's picture: every retreat under each condition, and what each player made of it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coagent.reports.plots import BLACK, colour, new_figure
from studies.experiments.plots import draw_means
from studies.experiments.results import Results
from studies.tasks.frost_hollow.task import TASK

SHOWN = {"hits": "Hits by the wind", "wasted_s": "Seconds wasted in shelter", "points": "Points"}


def plot_demo(results: Results) -> Figure:
    figure, panels = new_figure(2, 3, size=(10, 5.2), sharey="row", height_ratios=(2.3, 1))
    for axes, condition in zip(panels[:3], results.conditions, strict=True):
        _draw_retreats(axes, results, condition)
    panels[0].set_ylabel("Leaves the fire, in seconds\nfrom the wind's onset")
    for axes, (measure, label) in zip(panels[3:], SHOWN.items(), strict=True):
        draw_means(axes, results, measure)
        axes.set_xlabel(label)
        axes.set_xlim(left=0)
    figure.suptitle(
        f"{results.experiment.title}: {len(results.seeds)} players, five minutes each, co-agents start blank"
    )
    return figure


def _draw_retreats(axes: Axes, results: Results, condition: str) -> None:
    speeds_s, hit = results.values(condition, "trial_decision_s"), results.values(condition, "trial_hit") == 1
    players, trials = speeds_s.shape
    winds = np.arange(1, trials + 1) + 0.5 * ((np.arange(players)[:, None] + 0.5) / players - 0.5)
    shade = colour(results.conditions.index(condition))
    axes.axhspan(-TASK.travel_s, 2, color="#F1E3E0", linewidth=0, zorder=0)
    axes.text(0.98, 0.98, "too late to reach shelter", ha="right", va="top", transform=axes.transAxes, color="#7A3B2E")
    axes.text(0.98, 0.02, "earlier wastes heat", ha="right", va="bottom", transform=axes.transAxes, color="#555555")
    axes.plot(winds[~hit], speeds_s[~hit], "o", color=shade, markersize=4.5, alpha=0.8)
    axes.plot(winds[hit], speeds_s[hit], "x", color=BLACK, markersize=5)
    everyone_s = [results.values(name, "trial_decision_s") for name in results.conditions]
    axes.set_ylim(np.nanmin(everyone_s) - 1.5, 2)
    axes.set_xticks([1, 5, 10, 15])
    axes.set_xlabel("Wind")
    axes.set_title(condition, color=shade, fontweight="bold")
