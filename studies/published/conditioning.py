"""Trace conditioning and patterning from raw stimuli: the co-agent beside a tuned microstimulus learner."""

from collections.abc import Callable
from typing import Any

import numpy as np

from coagent import CoAgent, Cue, Prediction
from coagent.kernels.jit import F64
from studies.conditioning.microstimulus import microstimulus_predictions
from studies.conditioning.problems import PROBLEMS, Problem, floor_predictions, make_stream
from studies.experiments.experiment import Experiment, Length, Target

# Each problem's best step size and number of microstimuli, from benchmarks/tune_microstimulus.py.
TUNED = {name: (1e-3, 8) if not p.patterned else (3e-4, 6 if p.jitter else 4) for name, p in PROBLEMS.items()}
LEARNERS = ("microstimulus", "co-agent", "no construction")


def our_predictions(problem: Problem, stimuli: F64, seed: int, construction: bool) -> F64:
    """The agent is told what the baseline is told: which stimulus matters, and the discount."""
    horizon = -1 / np.log(problem.gamma)
    agent = CoAgent(
        ["us", *(f"s{i}" for i in range(1, stimuli.shape[1]))],
        1,
        cues={"us": Cue("us > 0", lead_s=problem.interval / 2)},
        predictions={"us": Prediction("us", horizon_s=horizon)},
        seed=seed,
        construction=construction,
    )
    return agent.run(stimuli).predictions["us"] / (1 - problem.gamma)


def trial(seed: int, steps: int, problem: str, learner: str) -> dict[str, Any]:
    task = PROBLEMS[problem]
    stream = make_stream(task, steps, np.random.default_rng(seed))
    if learner == "microstimulus":
        predictions = microstimulus_predictions(stream.stimuli, task.gamma, *TUNED[problem])
    else:
        predictions = our_predictions(task, stream.stimuli, seed, learner == "co-agent")
    error = float(np.mean((predictions - stream.returns) ** 2))
    floor = float(np.mean((floor_predictions(stream) - stream.returns) ** 2))
    return {"error": error, "floor": floor, "excess": error - floor}


def excess_ratio(problem: str, learner: str, against: str) -> Callable[[Any], float]:
    return lambda m: float(m[f"{problem}, {learner}", "excess"] / m[f"{problem}, {against}", "excess"])


def length(seeds: int, steps: int, problems: tuple[str, ...] = tuple(PROBLEMS)) -> Length:
    conditions = tuple(f"{problem}, {learner}" for problem in problems for learner in LEARNERS)
    return Length(seeds, f"{steps:,} steps", "every step, learning included", {"steps": steps}, conditions)


EXPERIMENT = Experiment(
    name="conditioning",
    title="Constructed features bridge the gap after a stimulus",
    source="Rafiee et al. (2023), From eye-blinks to state construction",
    trial=trial,
    conditions={f"{p}, {learner}": {"problem": p, "learner": learner} for p in PROBLEMS for learner in LEARNERS},
    measures={"excess": "Squared return error above the floor"},
    quick=length(2, 20_000, ("conditioning 10",)),
    default=length(5, 200_000),
    full=length(30, 2_000_000),
    targets=[
        *(
            Target(f"{p}: over microstimulus", excess_ratio(p, "co-agent", "microstimulus"), at_most=0.5)
            for p in PROBLEMS
        ),
        *(
            Target(f"{p}: without construction", excess_ratio(p, "no construction", "co-agent"), at_least=1.2)
            for p in PROBLEMS
        ),
    ],
)
