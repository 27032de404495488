"""Decision speed, worked out alike for every task."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from math import nan
from statistics import fmean, median

from studies.blocks.players import Record
from studies.tasks.task import Measure, Trial

SPEED_MEASURES = {
    "decision_s": Measure("Response time from the event's onset", "s"),
    "from_cue_s": Measure("Median response time from the cue", "s"),
    "misses": Measure("Trials with no response"),
}


def trial_row(number: int, trial: Trial, cue_times_s: Sequence[float]) -> Record:
    """One tidy row. The trial's cue is the last one before the response or, failing that, the first one after.

    Both speeds are signed: `decision_s` is negative ahead of the event, and `from_cue_s` ahead of the cue.
    """
    response_s = trial.response_s
    cues_s = cue_times_s[bisect_left(cue_times_s, trial.start_s) :]
    earlier = bisect_right(cues_s, trial.onset_s if response_s is None else response_s)
    cue_s = cues_s[max(0, earlier - 1)] if cues_s else None
    return {
        "trial": number,
        "start_s": trial.start_s,
        "onset_s": trial.onset_s,
        "cue_s": cue_s,
        "response_s": response_s,
        "decision_s": None if response_s is None else response_s - trial.onset_s,
        "from_cue_s": None if response_s is None or cue_s is None else response_s - cue_s,
        "miss": response_s is None,
        "outcome": trial.outcome,
        **trial.details,
    }


def speed_measures(rows: Sequence[Record]) -> dict[str, float]:
    """Averages over the trials that have a value (NaN if none has), and the count of those with no response.

    The time from the cue is a median: one false alarm, long before its trial's response, would swamp a mean.
    """
    speeds, delays = ([row[name] for row in rows if row[name] is not None] for name in ("decision_s", "from_cue_s"))
    return {
        "decision_s": fmean(speeds) if speeds else nan,
        "from_cue_s": median(delays) if delays else nan,
        "misses": sum(row["miss"] for row in rows),
    }
