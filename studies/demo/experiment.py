"""The demonstration as an experiment. Each seed is a simulated player, who meets the same winds in each condition."""

from contextlib import ExitStack
from math import nan
from typing import Any

import numpy as np
from msgspec.structs import replace

from coagent.outputs import Output
from coagent.service.client import Client
from studies.blocks.aids import Aid, Learner
from studies.blocks.loop import BlockResult, run_block
from studies.blocks.players import SimulatedPlayer
from studies.experiments.experiment import Experiment, Length
from studies.tasks.frost_hollow.task import FrostHollow
from studies.tasks.frost_hollow.world import Timing
from studies.tasks.task import World
from studies.tasks.traits import Traits

PLAYERS = 5
SAMPLE_RATE_HZ = 6  # a fifth of the game's rate, which keeps the demonstration short
TIMEOUT_S = 600
MOST_TRIALS = 19  # curves must have one length, so lists of trials are padded to this
CONDITIONS = {"Alone": "none", "Published recipe": "recipe", "Our defaults": "ours"}
MEASURES = {
    "decision_s": "Speed: leaves at (s)",
    "hits": "Hits by the wind",
    "wasted_s": "Wasted in shelter (s)",
    "needless_retreats": "Needless retreats",
    "points": "Points",
}


class Sampled(Learner[Client]):
    def step(self, world: World) -> Output | None:
        return None if world.steps % round(world.rate_hz / SAMPLE_RATE_HZ) else super().step(world)


def trial(seed: int, aid: str, timing: Timing, address: str) -> dict[str, Any]:
    task = FrostHollow(timing=timing)
    player = SimulatedPlayer(Traits.draw(np.random.default_rng([seed, 2])), seed)
    with ExitStack() as stack:
        helper = Aid()
        if aid != "none":
            settings = task.settings() if aid == "ours" else task.recipe_settings()
            settings = replace(settings, rate_hz=SAMPLE_RATE_HZ)
            client = Client(settings, partner=f"{aid}-{seed}", address=address, timeout_s=TIMEOUT_S)
            stack.callback(client.close, forget=True)
            helper = Sampled(client)
        result = run_block(task, seed, player, helper)
    return result.measures | _by_trial(result)


def _by_trial(result: BlockResult) -> dict[str, list[float]]:
    columns = {
        "trial_decision_s": [row["decision_s"] for row in result.trials],
        "trial_hit": [float(row["outcome"] == "hit") for row in result.trials],
        "trial_cue_s": [None if row["cue_s"] is None else row["cue_s"] - row["onset_s"] for row in result.trials],
    }
    padding = [nan] * (MOST_TRIALS - len(result.trials))
    return {name: [nan if value is None else value for value in column] + padding for name, column in columns.items()}


def demo_experiment(timing: Timing, address: str) -> Experiment:
    length = Length(PLAYERS, "one 300 s block a player", "all of it, learning included")
    return Experiment(
        name="demo",
        title=f"Simulated players in Frost Hollow ({timing} timing)",
        trial=trial,
        conditions={name: {"aid": aid, "timing": timing, "address": address} for name, aid in CONDITIONS.items()},
        measures=MEASURES,
        quick=length,
        default=length,
        full=length,
        max_workers=2,  # one plays while the service answers the other
    )
