"""Computational curiosity: the demons' summed learning progress as the only reward.

The world has twelve rooms, and each step is a visit to any one. A room shows one of its patterns at random, and then
its eight sensors give a reading. In three rooms the reading follows from the pattern, of which there are 16, 32 or 64.
In three it is pure noise, and in six it never changes. One demon predicts each sensor.
"""

from typing import Any

import numpy as np

from coagent import Horde
from coagent.kernels.jit import F64
from studies.experiments.experiment import Experiment, Length, Target

SENSORS, PATTERNS = 8, 64
KINDS = np.array(["learnable"] * 3 + ["noise"] * 3 + ["constant"] * 6)
COUNTS = np.array([16, 32, 64] * 2 + [1] * 6)
ROOMS = len(KINDS)
STEP_SIZE, GOAL, CHECK_EVERY = 0.1, 0.05, 100
PROGRESS, RANDOM, ERROR = "Learning progress", "Random", "Prediction error"


class World:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.means = rng.normal(size=(ROOMS, PATTERNS, SENSORS)) * (KINDS != "noise")[:, None, None]

    def visit(self, room: int) -> tuple[int, F64]:
        """The pattern shown, and every sensor's reading; those of other rooms are missing."""
        pattern, readings = int(self.rng.integers(COUNTS[room])), np.full((ROOMS, SENSORS), np.nan)
        readings[room] = self.rng.normal(size=SENSORS) if KINDS[room] == "noise" else self.means[room, pattern]
        return pattern, readings.ravel()

    def unexplained(self, horde: Horde) -> float:
        """The share of the squared readings that is still not predicted, in the worst room without noise."""
        answers = horde.weights.reshape(ROOMS, SENSORS, PATTERNS).transpose(0, 2, 1)
        shown = [(room, slice(COUNTS[room])) for room in np.flatnonzero(KINDS != "noise")]
        return float(max(((answers[at] - self.means[at]) ** 2).sum() / (self.means[at] ** 2).sum() for at in shown))


def choose(rng: np.random.Generator, values: F64, exploration: float) -> int:
    """Any room with probability `exploration`, and otherwise each in proportion to its value, if that is positive."""
    bounds = np.maximum(values, 0).cumsum()
    if rng.random() < exploration or bounds[-1] == 0:
        return int(rng.integers(ROOMS))
    return int(bounds.searchsorted(rng.random() * bounds[-1], "right"))


def trial(
    seed: int, steps: int, drive: str, exploration: float = 0.1, progress_steps: float = 15, choice_step: float = 0.03
) -> dict[str, Any]:
    """`drive` is "progress", "error" or "none". One more demon values each room by that reward."""
    rng = np.random.default_rng(seed)
    world, nowhere, here = World(rng), np.array([], np.int64), np.array([0])
    horde = Horde(PATTERNS, np.zeros(ROOMS * SENSORS), step_size=STEP_SIZE, progress_steps=progress_steps)
    uniform = np.full(ROOMS, 1 / ROOMS)
    chooser = Horde(1, [0.0], rule="gq", step_size=choice_step, policies=uniform, action_values=True)
    chooser.set_weights(1.0)  # optimistic, so that every room is tried
    chooser.step(here, 0.0)
    curve, visits = [], np.zeros(steps, np.int64)
    for t in range(steps):
        visits[t] = room = choose(rng, chooser.predict(here)[0], 1 if drive == "none" else exploration)
        pattern, readings = world.visit(room)
        predicted = horde.step(np.array([pattern]), readings, restart=True)
        horde.step(nowhere, readings)
        if drive != "none":
            reward = horde.intrinsic_reward if drive == "progress" else np.nansum((predicted - readings) ** 2)
            chooser.step(here, reward, action=room)  # with no discount there is no trace for a ratio to weigh
        if (t + 1) % CHECK_EVERY == 0:
            curve.append(world.unexplained(horde))
    reached = np.flatnonzero(np.array(curve) <= GOAL)
    needed = int(CHECK_EVERY * (reached[0] + 1)) if len(reached) else steps
    in_noise = (KINDS[visits[:needed]] == "noise").mean()
    return {"steps": needed, "reached": float(len(reached) > 0), "noise": in_noise, "curve": np.array(curve)}


def _length(seeds: int, steps: int) -> Length:
    window = f"until {GOAL:.0%} is unexplained in the worst room; a run that never gets there counts its length"
    return Length(seeds, f"{steps:,} visits", window, {"steps": steps})


EXPERIMENT = Experiment(
    name="curiosity",
    title="Following learning progress learns a world sooner than chance, and is not trapped by noise",
    source="After Sutton's talk, Toward learning human-level predictive knowledge; the world is ours",
    trial=trial,
    conditions={PROGRESS: {"drive": "progress"}, RANDOM: {"drive": "none"}, ERROR: {"drive": "error"}},
    measures={"steps": "Visits to reach the goal", "noise": "Share of those to noise", "curve": "Share unexplained"},
    curve_axis="Hundreds of visits",
    quick=_length(3, 15_000),
    default=_length(20, 20_000),
    full=_length(50, 30_000),
    targets=[
        Target("Visits needed, over random's", lambda m: m[PROGRESS, "steps"] / m[RANDOM, "steps"], at_most=0.5),
        Target("Share of runs that reach the goal", lambda m: m[PROGRESS, "reached"], at_least=1),
        Target("Share of visits to noise", lambda m: m[PROGRESS, "noise"], at_most=0.25, reference="0.25 by chance"),
        Target("The same when following error", lambda m: m[ERROR, "noise"], at_least=0.5, reference="trapped"),
    ],
)
