"""Builds, carries over and checks the features and demons that a co-agent's questions share."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from coagent.kernels.agent.answers import ANY_ACTION, BLEND, DEMON, GAIN, PRIOR, forget_feature
from coagent.kernels.agent.pool import BIAS, FEATURE, FEATURES, PARTS, POOL, RIDGE, TRACE, YOUTH
from coagent.kernels.agent.state import QUESTIONS, VOICES
from coagent.kernels.agent.stepping import Knowledge
from coagent.kernels.jit import Records
from coagent.kernels.layout import random_state
from coagent.learning.plan import Plan, common_places, places

KEPT_VOICES = 3 * VOICES  # predictions always hear the first three cues
MARGIN_HORIZONS = (0.4, 0.9, 2.0)  # in leads: every cue asks what its own margin will do


def blank_knowledge(plan: Plan) -> Knowledge:
    settings = plan.settings
    pool, shared = np.zeros(1, POOL), np.zeros(1, GAIN)
    pool["random"], pool["scale_s"] = random_state(settings.seed), plan.scale_s
    pool["shortest"], pool["longest"] = plan.shortest_s, plan.longest_s
    pool["construction"], pool["answer_features"] = settings.construction, settings.answer_features
    pool["pace"] = 1
    shared["covariance"] = PRIOR * np.eye(FEATURES)
    demons = _blank_demons(plan)
    return Knowledge(pool, shared, _first_features(plan, demons), demons, np.zeros(len(plan.sources)))


def _blank_demons(plan: Plan) -> Records:
    demons, signals = np.zeros(len(plan.demons), DEMON), len(plan.settings.signals)
    demons["action"], demons["mix"] = ANY_ACTION, 1 / BLEND
    asked, channel = demons[: len(plan.questions)], places(plan.channels)
    asked["channel"] = [channel[target] for target, _, _ in plan.questions]
    asked["horizon_s"] = [horizon_s for _, horizon_s, _ in plan.questions]
    asked["action"] = [ANY_ACTION if action is None else action for _, _, action in plan.questions]
    for c, cue in enumerate(plan.settings.cues.values()):
        for q, demon in enumerate(demons[len(plan.questions) + c * QUESTIONS :][:QUESTIONS]):
            if q < len(MARGIN_HORIZONS):
                demon.channel, demon.horizon_s = signals + c, MARGIN_HORIZONS[q] * cue.lead_s
            else:
                demon.channel, demon.source, demon.horizon_s = -1, FEATURES + q % signals, cue.lead_s
    demons["awake"] = demons["action"] == ANY_ACTION
    return demons


def _first_features(plan: Plan, demons: Records) -> Records:
    """The pool starts with the channels and their traces, those asked about first. Other slots start empty."""
    features = np.zeros(FEATURES, FEATURE)
    features["kind"], features["born"] = RIDGE, -YOUTH
    features[0].kind = BIAS
    asked = list(dict.fromkeys(int(channel) for channel in demons["channel"] if channel >= 0))
    others = sorted(set(range(len(plan.settings.signals))).difference(asked))
    voices = range(len(plan.channels), len(plan.channels) + min(len(plan.voices), KEPT_VOICES) * bool(plan.questions))
    features["born"][1 : 1 + len(voices)] = 2**62  # they say nothing until the first events, so they stay young
    starts = chain(((voice, 0.0) for voice in voices), _traces(plan, asked, others))
    channels, seconds = zip(*islice(starts, FEATURES - 1), strict=True)
    traces = features[1 : 1 + len(channels)]
    traces["kind"], traces["parts"], traces["seconds"] = TRACE, 1, seconds
    traces["source"][:, 0] = FEATURES + np.array(channels)
    return features


def _traces(plan: Plan, asked: list[int], others: list[int]) -> Iterator[tuple[int, float]]:
    ladder = (plan.scale_s / 2, plan.shortest_s / 5, 2 * plan.longest_s, plan.scale_s)
    for channels, rungs in ((asked, (0.0, *ladder[:2])), (others, (0.0,)), (asked, ladder[2:]), (others, ladder)):
        yield from ((channel, seconds) for seconds in rungs for channel in channels)


def inherit_knowledge(new: Knowledge, plan: Plan, old: Knowledge, old_plan: Plan) -> None:
    """Copy into `new` all that still applies. A feature that read something now gone is eased out."""
    here, there = common_places(plan.sources, old_plan.sources)
    moved = np.full(len(old.sources), -1)
    moved[there] = here
    new.sources[here] = old.sources[there]
    new.shared[:], new.features[:] = old.shared, old.features
    for field in ("random", "births", "waited"):
        new.pool[field] = old.pool[field]
    here, there = common_places(plan.demons, old_plan.demons)
    kept = old.demons[there]
    asked = kept["channel"] >= 0
    kept["channel"][asked] = moved[FEATURES + kept["channel"][asked]] - FEATURES
    kept["source"] = np.maximum(moved[kept["source"]], 0)
    new.demons[here] = kept
    new.features["source"] = moved[old.features["source"]]
    for slot in np.flatnonzero((new.features["source"] < 0).any(axis=1)):
        forget_feature(new.demons, new.shared[0], int(slot))
        feature = new.features[slot]
        feature.kind, feature.parts, feature.source, feature.form, feature.born = RIDGE, 0, 0, 0.0, -YOUTH


def sound_knowledge(knowledge: Knowledge, plan: Plan) -> bool:
    """Whether every stored index is in range."""
    features, demons, sources = knowledge.features, knowledge.demons, len(plan.sources)
    ranges = (
        (features["kind"], 0, 6),
        (features["parts"], 0, PARTS + 1),
        (features["source"], 0, sources),
        (demons["source"], 0, sources),
        (demons["channel"], -1, len(plan.channels)),
    )
    return all(((low <= values) & (values < high)).all() for values, low, high in ranges)
