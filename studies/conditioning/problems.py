"""Streams of stimuli in which an unconditioned stimulus (US) follows a conditioned one (CS), or a pattern of them."""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from coagent.kernels.jit import F64, I64

CS_STEPS, US_STEPS, DISTRACTORS = 4, 2, 10
PATTERN_BITS, PATTERNS, NOISE = 8, 8, 0.1  # the paper's medium difficulty
REST = (80, 120)  # steps from the time of a US to the next trial


class Problem(NamedTuple):
    interval: int  # mean steps from CS to US
    jitter: int
    patterned: bool

    @property
    def gamma(self) -> float:
        return 1 - 1 / self.interval


PROBLEMS = {
    **{f"conditioning {m}": Problem(m, m // 3, False) for m in (10, 20, 30)},
    "noisy patterning": Problem(4, 0, True),
    **{f"trace patterning {m}": Problem(m, m // 3, True) for m in (10, 20, 30)},
}


class Stream(NamedTuple):
    stimuli: F64  # (steps, stimuli), with the US first
    returns: F64
    situation: I64  # a code for the time in the trial, whether its pattern activates, and the time since its US


def make_stream(problem: Problem, steps: int, rng: np.random.Generator) -> Stream:
    width = PATTERN_BITS if problem.patterned else 1
    stimuli, situation = np.zeros((steps + 400, 1 + width + DISTRACTORS)), np.zeros(steps + 400, np.int64)
    balanced = [code for code in range(2**PATTERN_BITS) if code.bit_count() == PATTERN_BITS // 2]
    patterns, start = rng.choice(balanced, PATTERNS, replace=False), 0
    while start < steps:
        wait = problem.interval + int(rng.integers(-problem.jitter, problem.jitter + 1))
        end, shown, activates, follows = start + wait + int(rng.integers(REST[0], REST[1] + 1)), np.ones(1), True, True
        if problem.patterned:
            forced = rng.random() < (2**PATTERN_BITS / 2 - PATTERNS) / (2**PATTERN_BITS - PATTERNS)
            code = int(rng.choice(patterns) if forced else rng.integers(2**PATTERN_BITS))
            activates = code in patterns
            follows = activates != (rng.random() < NOISE)
            shown = np.r_[code >> np.arange(PATTERN_BITS) & 1, rng.random(DISTRACTORS) < 0.5]
        stimuli[start : start + CS_STEPS, 1 : 1 + len(shown)] = shown
        situation[start:end] = 1000 * activates + np.arange(end - start)
        if follows:
            stimuli[start + wait : start + wait + US_STEPS, 0] = 1
            situation[start + wait : end] = 2000 + np.arange(end - start - wait)
        start = end
    if not problem.patterned:
        for k in range(1, DISTRACTORS + 1):
            onsets = np.cumsum(CS_STEPS + rng.geometric(1 / (10 * k), steps // (5 * k) + 10))
            stimuli[onsets[onsets < steps, None] + np.arange(CS_STEPS), 1 + k] = 1
    returns = lfilter([1], [1, -problem.gamma], stimuli[:0:-1, 0])[::-1]
    return Stream(stimuli[:steps], returns[:steps], situation[:steps])


def floor_predictions(stream: Stream) -> F64:
    """The mean return in each situation, in hindsight."""
    totals, counts = np.bincount(stream.situation, stream.returns), np.bincount(stream.situation)
    return np.asarray(totals[stream.situation] / counts[stream.situation], np.float64)
