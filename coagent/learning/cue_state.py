"""Builds, carries over and checks the arrays of a co-agent's cues."""

import zlib

import numpy as np

from coagent.kernels.agent import state as s
from coagent.kernels.layout import random_state
from coagent.learning.plan import Plan, common_places

# How likely each clock is thought to be before any event: the timers, the margin's approach, then all others together.
TIMER_PRIORS = (0.12, 0.18, 0.04, 0.06, 0.01, 0.01)
OUTLOOK_PRIOR, HERALD_PRIOR, MARGIN_PRIOR, OTHERS_PRIOR = 0.05, 0.15, 0.15, 0.28
FIRST_WAIT = (0.05, 0.075, 0.075, 2.0)  # the base rate before any event, as leads spent in each span


def blank_cues(plan: Plan) -> s.Cues:
    settings = plan.settings
    count, channels = len(settings.cues), len(settings.signals) + 1
    clocks = np.zeros((count, s.OWN_CLOCKS + channels * s.CHANNEL_CLOCKS), s.CLOCK)
    columns = s.FIRST_CLOCK + clocks.shape[1] + channels * s.VIEW_COLUMNS
    priors = np.full(clocks.shape[1], OTHERS_PRIOR / (channels * s.CHANNEL_CLOCKS - 1))
    priors[: s.TIMERS], priors[s.APPROACH - s.CHANNEL_CLOCKS] = TIMER_PRIORS, MARGIN_PRIOR
    priors[s.TIMERS : s.HERALD_CLOCK], priors[s.HERALD_CLOCK] = OUTLOOK_PRIOR, HERALD_PRIOR
    clocks["prior"], clocks["aim"] = np.log(priors), s.AIM
    views = np.zeros((count, channels), s.VIEW)
    views["keeps_on"] = 0.5
    heralds = np.zeros((count, s.HERALDS + 1), s.HERALD)
    heralds["fired"] = -s.NEVER
    cues = np.zeros(count, s.CUE)
    cues["usual"], cues["turned_at"], cues["heeding"], cues["threshold"] = FIRST_WAIT, s.NEVER, 0.5, 1.0
    for record, (name, cue) in zip(cues, settings.cues.items(), strict=True):
        record.lead_s, record.miss_cost, record.recipe = cue.lead_s, cue.miss_cost, cue.recipe is not None
        record.rearm = 1.0 if cue.rearm_s is None else cue.rearm_s / cue.lead_s
        record.random = random_state(settings.seed, zlib.crc32(name.encode()))
    return s.Cues(
        cues,
        views,
        clocks,
        heralds,
        np.zeros((count, s.PENDING, columns), np.float32),
        np.zeros((count, s.PENDING, clocks.shape[1], s.SPANS), np.float32),
        np.zeros((count, s.MEMORY, columns), np.float32),
        np.zeros((count, columns), np.float32),
        np.zeros(count, s.SAPLING),
        np.zeros((count, columns), np.float32),
    )


def inherit_cues(new: s.Cues, plan: Plan, old: s.Cues, old_plan: Plan) -> None:
    here, there = common_places(plan.cues, old_plan.cues)
    miss_costs = new.cues["miss_cost"].copy()
    for array, old_array in zip(new, old, strict=True):
        array[here] = old_array[there]
    new.cues["miss_cost"] = miss_costs


def sound_cues(every: s.Cues) -> bool:
    """Whether every stored index is in range, and every tree leads downwards."""
    cues, child = every.cues, every.cues["child"]
    ranges = (
        (cues["column"], every.worth.shape[1]),
        (child, s.NODES - 1),
        (cues["waiting"], s.PENDING + 1),
        (cues["ledger"]["open"], s.OPEN_CUES + 1),
        (cues["grown"], 2**62),
        (every.saplings["order"], s.MEMORY),
        (every.saplings["extent"], s.MEMORY + 1),
        (every.saplings["node"], s.NODES + 1),
        (every.saplings["nodes"], s.NODES + 1),
    )
    downwards = ((child == 0) | (child > np.arange(s.NODES))).all()
    return bool(downwards) and all(((values >= 0) & (values < high)).all() for values, high in ranges)
