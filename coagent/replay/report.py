"""A replay as one self-contained HTML page."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from coagent.learning.explanation import Explanation
from coagent.replay import plots, summary
from coagent.replay.playback import Playback
from coagent.replay.scores import Score
from coagent.reports.pages import write_page

LISTED = 8


def _section(playback: Playback, name: str, score: Score, explanation: Explanation) -> dict[str, Any]:
    cue = playback.asked[name]
    traces = plots.watched(playback, cue.when)
    happened = len(score.event_rows) > 0
    shares = sorted(explanation.signals.items(), key=lambda pair: -pair[1])
    return {
        "name": name,
        "heading": summary.heading(cue),
        "lead_s": cue.lead_s,
        "figures": summary.figures(score),
        "notes": summary.advice(cue, score, playback.recording),
        "whole": plots.timeline(playback, name, score, traces, close_up=False),
        "close_up": plots.timeline(playback, name, score, traces, close_up=True) if happened else None,
        "curve": plots.learning_curve(score, cue.lead_s) if happened else None,
        "explanation": explanation.text,
        "signals": [(signal, f"{share:.0%}") for signal, share in shares[:LISTED] if share >= 0.01],
        "features": [(words, f"{share:.0%}") for words, share in explanation.features[:LISTED] if share >= 0.01],
    }


def write_report(path: Path, source: Path, playback: Playback, scores: Mapping[str, Score]) -> None:
    explanations, recording = playback.agent.explain(), playback.recording
    write_page(
        path,
        Path(__file__).parent / "report.html",
        title=f"Replay of {source.resolve().name}",
        description=summary.describe(recording),
        left_out=summary.left_out(recording),
        notes=recording.notes,
        cues=[_section(playback, name, score, explanations[name]) for name, score in scores.items()],
        predictions=(summary.PREDICTION_HEADER, summary.prediction_rows(playback)),
        prediction_plot=plots.prediction_plot(playback) if playback.predictions else None,
        signals=(summary.SIGNAL_HEADER, summary.signal_rows(recording)),
    )
