"""How a cue did: the agent's own counts, and the leads and learning curve that follow from where they change."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coagent.outputs import CUE_STATES
from coagent.recordings.recording import Floats
from coagent.replay.playback import Playback

LEARNED_AFTER = 3  # timely cues in a row

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Score:
    counts: dict[str, int]  # within this recording
    event_rows: Rows
    cue_rows: Rows  # where the cue came on
    false_alarm_rows: Rows  # where a cue was found to be false
    warned: NDArray[np.bool_]  # for each event, whether it had a timely cue
    leads_s: Floats  # of the timely cues
    state: str

    @property
    def events_to_learn(self) -> int | None:
        """How many events came before the first three timely cues in a row."""
        streaks = np.convolve(np.append(self.warned, False), np.ones(LEARNED_AFTER))[LEARNED_AFTER - 1 :]
        return int(np.argmax(streaks)) if LEARNED_AFTER in streaks else None

    @property
    def median_lead_s(self) -> float | None:
        return float(np.median(self.leads_s)) if len(self.leads_s) else None


def score(playback: Playback, name: str) -> Score:
    outputs, elapsed_s = playback.cues[name], playback.elapsed_s
    lead_s = max(playback.agent.settings.cues[name].ladder(playback.agent.settings.rate_hz))
    gains = {count: np.diff(outputs[count], prepend=start) for count, start in playback.counts_before[name].items()}
    if "responded" not in playback.recording.fields:  # nobody heard these cues, so none was averted
        gains["false_alarms"] += gains["averted"]
        gains["averted"][:] = 0
    crossed = np.diff(outputs["happening"].astype(int), prepend=1) > 0
    gains["merged"] = crossed & (gains["events"] == 0) & ~playback.breaks  # those before the first event too
    event_rows = np.flatnonzero(gains["events"])
    cue_rows = np.flatnonzero(np.diff(outputs["on"].astype(int), prepend=0) > 0)
    warned = gains["timely"][event_rows] > 0
    onsets_s, leads_s, unused = elapsed_s[cue_rows], [], 0
    for event_s in elapsed_s[event_rows[warned]]:
        # The agent has already judged this event; the margin only absorbs rounding in the times.
        first = max(unused, int(np.searchsorted(onsets_s, event_s - 2.001 * lead_s)))
        if first < len(onsets_s) and onsets_s[first] < event_s:
            leads_s.append(event_s - onsets_s[first])
            unused = first + 1
    return Score(
        {count: int(gain.sum()) for count, gain in gains.items()},
        event_rows,
        cue_rows,
        np.flatnonzero(gains["false_alarms"]),
        warned,
        np.array(leads_s),
        CUE_STATES[outputs["state"][-1]],
    )
