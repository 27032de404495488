"""The slow work between cues: growing trees, replacing features, and posing new questions."""

import math
from typing import Any

from coagent.kernels.agent import state as s
from coagent.kernels.agent.answers import BLEND, HEADS, forget_feature
from coagent.kernels.agent.forest import FAVOUR, grow_tree
from coagent.kernels.agent.pool import FEATURES, YOUTH, generate, least_useful, pick_source
from coagent.kernels.jit import F32, F64, Records, kernel
from coagent.kernels.layout import uniform

POOL_FAVOUR = 0.8  # trees prefer a signal's own columns to a constructed feature that does no better
UTILITY_AGE = 200.0  # in timescales: about how long a weight remembers
QUESTION_LIFE = 100  # births of features between changes to a cue's auxiliary questions


@kernel(_nrt=False)
def tend_forest(pool: Any, features: Records, cue: Any, shop: Any, memory: F32, worth: F32, bench: F32) -> None:
    """Grow a tree, once there is an event to learn from, and charge the cue for the work."""
    if cue.mass[s.SEGMENTS[s.NEAR]] + cue.mass[s.SEGMENTS[s.EARLY]] == 0:
        return
    for j in range(len(worth)):
        favour = 1 - uniform(cue) / 2
        if s.FIRST_FEATURE <= j < s.FIRST_CLOCK:
            favour *= POOL_FAVOUR * (pool.births - features[j - s.FIRST_FEATURE].born >= YOUTH)
        bench[FAVOUR, j] = favour
    cue.credit -= grow_tree(cue, shop, memory, worth, bench, pool.construction)


@kernel(inner=True, _nrt=False)
def rank_features(pool: Any, shared: Any, features: Records, demons: Records, cues: Records, worth: F32) -> None:
    """Set each feature's utility to all its users, and pin those that a tree or a question reads.

    To a demon, that is the share by which its error would grow without the feature, per unit of the feature's age.
    To a cue, it is the feature's share of the trees' gain.
    """
    for i in range(FEATURES):
        features[i].utility = 0.0
    pool.pace = 0.02
    for d in range(len(demons)):
        demon = demons[d]
        if demon.channel >= 0:
            pool.pace = max(pool.pace, min(1.0, math.pi / 2 * demon.magnitude**2 / (demon.spread + 1e-300)))
        head = 0 if demon.squared[0, 0] < demon.squared[1, 1] else HEADS - 1
        if demon.squared[BLEND, BLEND] > 0:
            voice = (
                (1.0 if d < len(demons) - len(cues) * s.QUESTIONS else 1 / s.QUESTIONS)
                * demon.checked
                / demon.squared[BLEND, BLEND]
            )
            for i in range(FEATURES):
                features[i].utility += voice * demon.w[head, i] ** 2
        if demon.source < FEATURES:
            features[demon.source].pinned = 1
    for i in range(FEATURES):
        age = min(1 + features[i].age_s / pool.scale_s, UTILITY_AGE)
        features[i].utility /= max(shared.covariance[i, i], 1e-300) * age
    for c in range(len(cues)):
        total = 1e-9
        for j in range(worth.shape[1]):
            total += worth[c, j]
        for i in range(FEATURES):
            features[i].utility += worth[c, s.FIRST_FEATURE + i] / total
        for tree in range(s.TREES):
            for node in range(s.NODES):
                if s.FIRST_FEATURE <= cues[c].column[tree, node] < s.FIRST_CLOCK and cues[c].child[tree, node]:
                    features[cues[c].column[tree, node] - s.FIRST_FEATURE].pinned = 1


@kernel(inner=True, _nrt=False)
def clear_column(memory: F32, pending: F32, worth: F32, column: int) -> None:
    memory[:, column] = s.NEVER
    pending[:, column] = s.NEVER
    worth[column] = 0.0


@kernel(inner=True, _nrt=False)
def pose_question(pool: Any, features: Records, demon: Any, lead_s: float, channels: int) -> None:
    """Make `demon` a blank one that asks about a channel or a useful feature."""
    demon.channel, demon.source = -1, pick_source(pool, features, channels, FEATURES + channels, 0)
    demon.horizon_s, demon.born = lead_s * math.exp(uniform(pool) * 1.4 - 0.7), pool.births
    demon.w[:] = demon.z[:] = demon.fitted[:] = demon.easing[:] = demon.squared[:] = demon.crossed[:] = 0.0
    demon.anchor[:] = demon.guess[:] = 0.0
    demon.overlap = demon.checked = demon.lived = demon.usual_error = 0.0


@kernel(_nrt=False)
def renew(
    pool: Any,
    shared: Any,
    features: Records,
    demons: Records,
    sources: F64,
    cues: Records,
    pending: F32,
    memory: F32,
    worth: F32,
) -> None:
    """Replace the least useful feature, and now and then each cue's least useful question of its own making."""
    channels = len(sources) - FEATURES - len(demons)
    rank_features(pool, shared, features, demons, cues, worth)
    slot = least_useful(pool, features)
    if slot:
        forget_feature(demons, shared, slot)
        generate(pool, features, sources, channels, slot)
        for c in range(len(cues)):
            clear_column(memory[c], pending[c], worth[c], s.FIRST_FEATURE + slot)
    else:
        pool.births += 1
    for c in range(len(cues) if pool.births % QUESTION_LIFE == 0 else 0):
        first, worst, least, total = len(demons) - (len(cues) - c) * s.QUESTIONS, -1, math.inf, 1e-9
        for j in range(worth.shape[1]):
            total += worth[c, j]
        for q in range(s.QUESTIONS):
            demon = demons[first + q]
            demon.utility = worth[c, s.FIRST_ANSWER + q] / total
            for i in range(FEATURES):
                for j in range(features[i].parts):
                    demon.utility += features[i].utility * (features[i].source[j] == FEATURES + channels + first + q)
            if demon.channel < 0 and pool.births - demon.born > 2 * QUESTION_LIFE and demon.utility < least:
                worst, least = q, demon.utility
        if worst >= 0 and least < 0.02:
            pose_question(pool, features, demons[first + worst], cues[c].lead_s, channels)
            clear_column(memory[c], pending[c], worth[c], s.FIRST_ANSWER + worst)
