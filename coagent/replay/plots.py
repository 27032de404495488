"""The plots of a replay report."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from coagent.conditions.evaluator import Evaluator
from coagent.conditions.parser import parse, quote
from coagent.recordings.recording import Floats
from coagent.replay.playback import Playback
from coagent.replay.scores import Score
from coagent.reports.plots import BLACK, BLUE, GREEN, GREY, ORANGE, VERMILION, new_figure

WIDTH = 9.0
MOST_POINTS = 4000
CLOSE_UP_EVENTS = 6
CLOSE_UP_HORIZONS = 40
LABEL_LENGTH = 40
COMPARISON = re.compile(r"((?:(?!\b(?:and|or|not)\b)[^<>=])+)[<>]=?\s*([+-]?\d*\.?\d+(?:e[+-]?\d+)?)\s*")


class Trace(NamedTuple):
    label: str
    values: Floats
    threshold: float | None = None


def evaluate(playback: Playback, text: str) -> Floats:
    recording = playback.recording
    evaluator = Evaluator([text], recording.signals, recording.rate_hz)
    return evaluator.run(recording.values, playback.steps_s, playback.breaks)[:, 0]


def watched(playback: Playback, when: str) -> list[Trace]:
    """What a plain comparison tests, with its threshold; or else the first signals that the condition names."""
    signals = playback.recording.signals
    if when not in signals and (found := COMPARISON.fullmatch(when)):
        return [Trace(found[1].strip(), evaluate(playback, found[1]), float(found[2]))]
    used = parse(when, signals).signals[:3]
    return [Trace(quote(name), playback.recording.values[:, signals.index(name)]) for name in used]


def draw_line(axes: Axes, times_s: Floats, values: Floats, shade: str, label: str = "") -> None:
    """A long line is drawn by the extremes of each stretch, so that no spike is lost."""
    values = np.where(np.isfinite(values), values, np.nan)
    if len(values) > MOST_POINTS:
        starts = np.linspace(0, len(values), MOST_POINTS // 2, endpoint=False).astype(int)
        values = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)]).ravel()
        times_s = np.repeat(times_s[starts], 2)
    axes.plot(times_s, values, color=shade, linewidth=1, label=label)


def _short(label: str) -> str:
    return label if len(label) <= LABEL_LENGTH else label[: LABEL_LENGTH - 3] + "..."


def _draw_marks(axes: Axes, times_s: Floats, score: Score) -> None:
    marks = {
        "Warned in time": (score.event_rows[score.warned], GREEN),
        "Missed": (score.event_rows[~score.warned], VERMILION),
        "False alarm": (score.false_alarm_rows, ORANGE),
    }
    for height, (rows, shade) in enumerate(marks.values()):
        axes.plot(times_s[rows], np.full(len(rows), height), "|", color=shade, markersize=11, markeredgewidth=1.5)
    axes.set_yticks(range(len(marks)), list(marks))
    axes.set_ylim(len(marks) - 0.4, -0.6)
    axes.grid(False, axis="y")


def _draw_cue(axes: Axes, playback: Playback, name: str, score: Score, rows: slice) -> None:
    times_s, outputs = playback.elapsed_s[rows], playback.cues[name][rows]
    edges = np.minimum(np.flatnonzero(np.diff(outputs["on"].astype(int), prepend=0, append=0)), len(times_s) - 1)
    spans = [(start, end - start) for start, end in times_s[edges].reshape(-1, 2)]
    axes.broken_barh(spans, (0, 1), color=BLUE, alpha=0.2, linewidth=0, label="Cue on")
    axes.vlines(playback.elapsed_s[score.event_rows], 0, 1, color=BLACK, linewidth=1, label="Event")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=2, frameon=False, borderpad=0)


def timeline(playback: Playback, name: str, score: Score, traces: list[Trace], close_up: bool) -> Figure:
    """The watched signals over the cue's probability: all of the recording, or its last few events."""
    rows = _last_events(playback, name, score) if close_up else slice(None)
    times_s = playback.elapsed_s[rows]
    heights = [1.5] * len(traces) + ([1.3] if close_up else [1.0, 0.9])
    figure, panels = new_figure(len(heights), size=(WIDTH, sum(heights) + 0.7), sharex=True, height_ratios=heights)
    for axes, trace in zip(panels, traces, strict=False):
        draw_line(axes, times_s, trace.values[rows], GREY)
        axes.set_title(_short(trace.label), fontsize=10)
        if trace.threshold is not None:
            axes.axhline(trace.threshold, color=VERMILION, linewidth=1, linestyle="--")
    chance = panels[len(traces)]
    draw_line(chance, times_s, playback.cues[name]["probability"][rows], BLUE)
    chance.set_title("Probability of the event", fontsize=10)
    chance.set_ylim(-0.04, 1.04)
    if close_up:
        _draw_cue(chance, playback, name, score, rows)
    else:
        _draw_marks(panels[-1], times_s, score)
    panels[-1].set_xlim(times_s[0], max(times_s[-1], times_s[0] + 1e-6))
    panels[-1].set_xlabel("Seconds from the start")
    return figure


def _last_events(playback: Playback, name: str, score: Score) -> slice:
    lead_s = playback.asked[name].lead_s
    events_s = playback.elapsed_s[score.event_rows[-CLOSE_UP_EVENTS:]]
    start_s = max(events_s[0] - 4 * lead_s, events_s[-1] - 80 * lead_s)
    start, stop = np.searchsorted(playback.elapsed_s, [start_s, events_s[-1] + 3 * lead_s])
    return slice(start, stop + 1)


def learning_curve(score: Score, lead_s: float) -> Figure:
    figure, (curve, leads) = new_figure(1, 2, size=(WIDTH, 2.9), width_ratios=[2, 1])
    numbers = np.arange(1, len(score.event_rows) + 1)
    window = max(5, len(numbers) // 15)
    false_alarms = np.diff(np.searchsorted(score.false_alarm_rows, score.event_rows, side="right"), prepend=0)
    for label, values, shade in (("Timely cues", score.warned, GREEN), ("False alarms", false_alarms, ORANGE)):
        mean = pd.Series(values, dtype=float).rolling(window, min_periods=1).mean()
        curve.plot(numbers, mean, color=shade, label=label, marker="." if len(numbers) < 40 else "")
    curve.set(xlabel="Event", ylabel=f"Per event, over the last {window}")
    curve.set_ylim(-0.04, max(1.04, curve.get_ylim()[1]))
    curve.legend(loc="lower left", bbox_to_anchor=(0, 0.98), ncols=2, frameon=False, borderpad=0)
    leads.hist(np.clip(score.leads_s, lead_s / 2, 2 * lead_s), 16, range=(0.45 * lead_s, 2.05 * lead_s), color=BLUE)
    leads.axvline(lead_s, color=BLACK, linewidth=1, linestyle="--")
    leads.set(xlabel="Lead achieved (s)", ylabel="Timely cues")
    for axis in (curve.xaxis, leads.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return figure


def prediction_plot(playback: Playback) -> Figure:
    """Each prediction beside its signal, at the end of the recording."""
    count = len(playback.predictions)
    figure, panels = new_figure(count, size=(WIDTH, 0.5 + 1.9 * count))
    for axes, (name, predicted) in zip(panels, playback.predictions.items(), strict=True):
        question = playback.agent.settings.predictions[name]
        start = np.searchsorted(playback.elapsed_s, playback.elapsed_s[-1] - CLOSE_UP_HORIZONS * question.horizon_s)
        draw_line(axes, playback.elapsed_s[start:], evaluate(playback, question.signal)[start:], GREY, "Signal")
        draw_line(axes, playback.elapsed_s[start:], predicted[start:], BLUE, "Prediction")
        axes.set_title(_short(name), fontsize=10)
    panels[0].legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=2, frameon=False, borderpad=0)
    panels[-1].set_xlabel("Seconds from the start")
    return figure
