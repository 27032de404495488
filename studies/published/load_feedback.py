"""Predictive load feedback: how hard simulated users who cannot see an arm press it into walls."""

from collections.abc import Callable
from typing import Any

import numpy as np

from coagent.agent import CoAgent
from studies.blocks.aids import Aid, Learner, Oracle, Reactive
from studies.blocks.loop import run_block
from studies.blocks.players import SimulatedPlayer
from studies.experiments.experiment import Experiment, Length, Target
from studies.tasks.blind_sweep.task import BlindSweep
from studies.tasks.traits import Traits

PARTS = 10


def trial(seed: int, minutes: float, aid: str, report_responses: bool = False) -> dict[str, Any]:
    task = BlindSweep(duration_s=60 * minutes, report_responses=report_responses)
    aids: dict[str, Callable[[], Aid]] = {
        "none": Aid,
        "reactive": Reactive,
        "co-agent": lambda: Learner(CoAgent.from_settings(task.settings())),
        "oracle": Oracle,
    }
    result = run_block(task, seed, SimulatedPlayer(Traits.draw(np.random.default_rng(seed)), seed), aids[aid]())
    times_s, impacts = ([row[name] for row in result.trials] for name in ("response_s", "impact"))
    curve = np.histogram(times_s, PARTS, (0, task.duration_s), weights=impacts)[0]
    return {name: result.measures[name] for name in task.measures} | {"curve": curve}


def length(users: int, minutes: int) -> Length:
    run = f"{minutes} minutes of blind sweeping by a simulated user, with the walls closing in at half time"
    return Length(users, run, "all of it, learning included", {"minutes": minutes})


def targets(condition: str) -> list[Target]:
    return [
        Target(
            f"Summed impact load, {condition} over reactive",
            lambda m: m[condition, "impact"] / m["reactive", "impact"],
            at_most=0.2,
            reference="significantly lower, with five people",
            judged_at=("default", "full"),
        ),
        Target(
            f"Sweep range, {condition} over reactive",
            lambda m: m[condition, "range"] / m["reactive", "range"],
            at_least=0.8,
        ),
    ]


EXPERIMENT = Experiment(
    name="load-feedback",
    title="A warning before contact spares the arm, and lasts although simulated users heed it",
    source="Parker, Edwards and Pilarski (2019); Parker, Dawson and Pilarski (2023)",
    trial=trial,
    conditions={
        "no feedback": {"aid": "none"},
        "reactive": {"aid": "reactive"},
        "co-agent": {"aid": "co-agent"},
        "co-agent told of responses": {"aid": "co-agent", "report_responses": True},
        "oracle": {"aid": "oracle"},
    },
    measures={
        "impact": "Summed impact load (s at full torque)",
        "curve": "Impact load in each tenth",
        "range": "Share of the width covered by a sweep",
        "contacts": "Sweeps that touched a wall",
    },
    curve_axis="Tenths of the run; the walls move after the fifth",
    quick=length(2, 3),
    default=length(20, 10),
    full=length(40, 30),
    targets=[*targets("co-agent"), *targets("co-agent told of responses")],
)
