"""A study task as an experiment: one simulated participant a seed, under each kind of aid."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import msgspec
import numpy as np

from coagent.errors import CoAgentError
from studies.blocks.aids import RULES, Learner
from studies.blocks.loop import run_block
from studies.blocks.players import SimulatedPlayer
from studies.blocks.scoring import SPEED_MEASURES
from studies.experiments.experiment import Experiment, Length
from studies.tasks.task import Task, load_task
from studies.tasks.traits import Traits

AIDS = (*RULES, "recipe", "co-agent")
SEEDS = {"quick": 3, "default": 20, "full": 100}

_task_named = cache(load_task)  # finding a plug-in reads every installed package's metadata


def split_options(name: str, options: Mapping[str, Any]) -> tuple[Task[Any], dict[str, float]]:
    """The task with its own options set, and the participant's traits among the rest."""
    traits = {key: value for key, value in options.items() if key in Traits.__struct_fields__}
    for key, value in traits.items():
        most = 1 if key in ("lapse_rate", "trust", "trust_rate") else 60
        if not isinstance(value, int | float) or not 0 <= value <= most:
            raise CoAgentError(f"{key} must be a number from 0 to {most}, not {value!r}.")
    return _task_named(name).with_options({key: value for key, value in options.items() if key not in traits}), traits


def play_block(seed: int, task: str, aid: str, **options: Any) -> dict[str, float]:
    game, fixed = split_options(task, options)
    traits = msgspec.structs.replace(Traits.draw(np.random.default_rng([seed, 2])), **fixed)
    if aid in RULES:
        helper = RULES[aid]()
    else:
        from coagent.agent import CoAgent

        helper = Learner(CoAgent.from_settings(game.recipe_settings() if aid == "recipe" else game.settings()))
    return run_block(game, seed, SimulatedPlayer(traits, seed), helper).measures


def task_experiment(name: str) -> Experiment:
    task = _task_named(name)
    quick, default, full = (Length(seeds, "one block", "all of it", {"task": name}) for seeds in SEEDS.values())
    return Experiment(
        name=f"task {name}",
        title=f"{task.title}, with simulated participants",
        trial=play_block,
        conditions={aid: {"aid": aid} for aid in AIDS},
        measures={
            key: m.label + (f" ({m.unit})" if m.unit else "") for key, m in (task.measures | SPEED_MEASURES).items()
        },
        quick=quick,
        default=default,
        full=full,
    )
