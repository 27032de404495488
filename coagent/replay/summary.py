"""A replay's outcome in words and as JSON."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from coagent.conditions.parser import parse, quote
from coagent.recordings.recording import Recording, counted
from coagent.replay.playback import Playback
from coagent.replay.scores import Score
from coagent.reports.terminal import print_table, print_text
from coagent.settings.questions import Cue

PREDICTION_HEADER = ("Prediction", "Of", "Horizon (s)", "Recent error (RMS)")
SIGNAL_HEADER = ("Signal", "Lowest", "Median", "Highest", "Missing")


def describe(recording: Recording) -> str:
    rows, signals = recording.values.shape
    episodes = int(recording.fields.get("restart", np.zeros(1))[1:].sum()) + 1
    return (
        f"{counted(rows, 'row')} of {counted(signals, 'signal')}, {recording.duration_s:,.1f} s"
        + (f" in {episodes:,} episodes" if episodes > 1 else "")
        + f" at {recording.rate_hz:g} Hz (from {recording.clock})."
    )


def left_out(recording: Recording) -> str:
    reasons = defaultdict(list)
    for name, why in recording.left_out.items():
        reasons[why].append(name)
    listed = "; ".join(f"{', '.join(names)} ({why})" for why, names in reasons.items())
    return f"Not learned from: {listed}." if listed else ""


def signal_rows(recording: Recording) -> list[list[str]]:
    rows = []
    for name, values in zip(recording.signals, recording.values.T, strict=True):
        known = values[np.isfinite(values)]
        spread = [f"{value:.6g}" for value in np.quantile(known, [0, 0.5, 1])] if len(known) else [""] * 3
        rows.append([quote(name), *spread, f"{len(values) - len(known):,}"])
    return rows


def prediction_rows(playback: Playback) -> list[list[str]]:
    return [
        [name, prediction.signal, f"{prediction.horizon_s:g}", f"{playback.errors[name]:.3g}"]
        for name, prediction in playback.agent.settings.predictions.items()
    ]


def heading(cue: Cue) -> str:
    recipe = f", by the published recipe ({cue.recipe.question}, {cue.recipe.representation})" if cue.recipe else ""
    return f"{cue.lead_s:g} s before {cue.when}{recipe}"


def figures(score: Score) -> list[tuple[str, str]]:
    counts = score.counts
    share = f" ({counts['timely'] / counts['events']:.0%})" if counts["events"] else ""
    return [
        ("events", f"{counts['events']:,}"),
        ("timely cues", f"{counts['timely']:,}{share}"),
        ("cues in all", f"{counts['cues']:,}"),
        ("false alarms", f"{counts['false_alarms']:,}"),
        *([("averted", f"{counts['averted']:,}")] if counts["averted"] else []),
        ("median lead", "none" if score.median_lead_s is None else f"{score.median_lead_s:.3g} s"),
        ("events to learn", "not learned" if score.events_to_learn is None else f"{score.events_to_learn:,}"),
    ]


def advice(cue: Cue, score: Score, recording: Recording) -> list[str]:
    """Why the counts may not be what the user expects."""
    used = parse(cue.when, recording.signals).signals
    counts, notes = score.counts, []
    if counts["merged"]:
        rearm_s = cue.lead_s if cue.rearm_s is None else cue.rearm_s
        window_s = max(rearm_s / 3, 3 / recording.rate_hz)
        smooth = "widen the median" if "median" in cue.when else f"use median({quote(used[0])}, {window_s:.1g})"
        remedy = f" If noise caused them, {smooth} in the condition. If they are separate events, shorten --rearm."
        notes.append(
            f"{counted(counts['merged'], 'crossing')} {'was' if counts['merged'] == 1 else 'were'} merged, because an "
            f"event needs the condition to have been false for {rearm_s:g} s."
            + (remedy if counts["merged"] > counts["events"] / 5 else "")
        )
    elif not counts["events"]:
        spans = [row for row in signal_rows(recording) if row[0] in map(quote, used)]
        ranges = "; ".join(f"{name} runs from {low} to {high}" for name, low, _, high, _ in spans)
        notes.append(f"The condition never started to hold, so there was nothing to learn. Here {ranges}.")
    if cue.lead_s * recording.rate_hz < 0.5:
        notes.append(f"Rows are {1 / recording.rate_hz:.3g} s apart, so no cue can be timely with so short a lead.")
    if score.state == "lost":
        notes.append("At the end, the signal of this cue was missing.")
    return notes


def recording_record(recording: Recording) -> dict[str, Any]:
    return {
        "rows": len(recording.values),
        "rate_hz": recording.rate_hz,
        "duration_s": recording.duration_s,
        "clock": recording.clock,
        "signals": recording.signals,
        "left_out": recording.left_out,
        "notes": recording.notes,
    }


def as_record(playback: Playback, scores: Mapping[str, Score]) -> dict[str, Any]:
    settings, explanations = playback.agent.settings, playback.agent.explain()
    cues = {
        name: {
            "when": cue.when,
            "lead_s": cue.lead_s,
            **scores[name].counts,
            "median_lead_s": scores[name].median_lead_s,
            "events_to_learn": scores[name].events_to_learn,
            "state": scores[name].state,
            "explanation": explanations[name].text,
            "notes": advice(cue, scores[name], playback.recording),
        }
        for name, cue in playback.asked.items()
    }
    predictions = {
        name: {"signal": prediction.signal, "horizon_s": prediction.horizon_s, "error": playback.errors[name]}
        for name, prediction in settings.predictions.items()
    }
    return {**recording_record(playback.recording), "cues": cues, "predictions": predictions}


def print_recording(recording: Recording) -> None:
    print_text("\n".join(filter(None, [describe(recording), left_out(recording)])))
    for note in recording.notes:
        print_text(f"Note: {note}", "yellow")
    print()


def print_outcome(playback: Playback, scores: Mapping[str, Score]) -> None:
    explanations = playback.agent.explain()
    for name, cue in playback.asked.items():
        print_text(f"{name}: {heading(cue)}", "bold")
        print_text("\n".join(f"  {label.capitalize():<17}{value}" for label, value in figures(scores[name])))
        print_text(explanations[name].text)
        for note in advice(cue, scores[name], playback.recording):
            print_text(f"Note: {note}", "yellow")
        print()
    if playback.errors:
        print_table(PREDICTION_HEADER, prediction_rows(playback))
