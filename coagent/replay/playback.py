"""Feeding a recording to a co-agent, and keeping what it answered."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from coagent.agent import CoAgent
from coagent.cues.automatic import ordinary
from coagent.kernels.agent.sensing import TIMEKEEPER, keep_time
from coagent.learning.plan import Plan
from coagent.recordings.recording import Floats, Recording
from coagent.reports.terminal import progress_bar
from coagent.series import Outputs
from coagent.settings.agent import Settings
from coagent.settings.questions import Cue

CHUNK_ROWS = 4096
PLOTTED_PREDICTIONS = 8


@dataclass(frozen=True)
class Playback:
    recording: Recording
    agent: CoAgent
    steps_s: Floats
    breaks: NDArray[np.bool_]
    elapsed_s: Floats  # each row's time from the start, with breaks closed up
    counts_before: dict[str, dict[str, int]]  # each cue's, from a saved agent
    cues: dict[str, NDArray[Any]]  # each cue's output on each row
    predictions: dict[str, Floats]  # the first few, on each row
    errors: dict[str, float]  # each prediction's recent error at the end

    @property
    def asked(self) -> dict[str, Cue]:
        """The agent's cues, with an automatic lead as the number that it has come to."""
        cues = self.agent.settings.cues
        return {name: replace(cues[name], lead_s=lead_s, leads_s=None) for name, lead_s in self.agent.leads_s().items()}


def keep_times(recording: Recording, settings: Settings) -> tuple[Floats, NDArray[np.bool_]]:
    """Each row's step and whether it follows a break, by the co-agent's own rule."""
    count = len(recording.values)
    keeper, steps_s = np.zeros(1, TIMEKEEPER), np.empty(count)
    keeper["usual"], keeper["shortest"] = 1 / settings.rate_hz, Plan(ordinary(settings)).shortest_s
    breaks = np.full(count, recording.fields.get("restart", False), np.bool_)
    keep_time(keeper, np.full(count, recording.fields.get("time_s", np.nan), np.float64), breaks, steps_s)
    return steps_s, breaks


def play(
    recording: Recording,
    agent: CoAgent,
    learn: bool = True,
    each_chunk: Callable[[slice, Outputs], None] | None = None,
) -> Playback:
    """`each_chunk` gets each slice of rows with its outputs."""
    count, before = len(recording.values), agent.counts()
    cues: dict[str, list[NDArray[Any]]] = {name: [] for name in agent.settings.cues}
    predictions = {name: np.empty(count) for name in list(agent.settings.predictions)[:PLOTTED_PREDICTIONS]}
    with progress_bar("Learning", count) as advance:
        for start in range(0, count, CHUNK_ROWS):
            rows = slice(start, min(start + CHUNK_ROWS, count))
            fields: dict[str, Any] = {name: values[rows] for name, values in recording.fields.items()}
            outputs = agent.run(recording.values[rows], **(fields if learn else fields | {"learn": False}))
            for name, chunks in cues.items():
                chunks.append(outputs.cues[name])
            for name, values in predictions.items():
                values[rows] = outputs.predictions[name]
            if each_chunk:
                each_chunk(rows, outputs)
            advance(len(outputs))
    steps_s, breaks = keep_times(recording, agent.settings)
    return Playback(
        recording,
        agent,
        steps_s,
        breaks,
        np.cumsum(steps_s) - steps_s[0],
        before,
        {name: np.concatenate(chunks) for name, chunks in cues.items()},
        predictions,
        {name: float(errors[-1]) for name, errors in outputs.errors.items()},
    )
