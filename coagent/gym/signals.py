"""From an observation space to named signals, and from a co-agent's output to the numbers that a learner sees."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from coagent.errors import CoAgentError
from coagent.gym.library import gymnasium
from coagent.outputs import Output
from coagent.settings.agent import Settings
from coagent.settings.limits import MAX_SIGNALS

spaces = gymnasium.spaces
ARRAYS = (spaces.Box, spaces.Discrete, spaces.MultiBinary, spaces.MultiDiscrete)
LARGEST = float(np.finfo(np.float32).max)


def signal_names(space: gymnasium.Space[Any], stem: str = "") -> list[str]:
    """A lone number is "obs", and those of an array are "obs0", "obs1" and so on. A Dict's keys stand for "obs"."""
    if isinstance(space, spaces.Dict):
        stems = {f"{stem}_{key}" if stem else str(key): part for key, part in space.items()}
        return [name for inner, part in stems.items() for name in signal_names(part, inner)]
    stem = stem or "obs"
    if isinstance(space, spaces.Tuple):
        return [n for i, part in enumerate(space) for n in signal_names(part, f"{stem}{'_' * stem[-1].isdigit()}{i}")]
    size = math.prod(space.shape or ())
    if not isinstance(space, ARRAYS) or size > MAX_SIGNALS:
        raise CoAgentError(
            f"A co-agent takes up to {MAX_SIGNALS} numbers, which {space!s:.80} is not. "
            "Give `signals`, and a function `sense(observation, info)` that returns their values."
        )
    return [stem] if size == 1 else [f"{stem}{'_' * stem[-1].isdigit()}{i}" for i in range(size)]


def signal_reader(space: gymnasium.Space[Any]) -> Callable[[Any], list[float]]:
    """A function from an observation to its numbers, in the order of `signal_names`. A Discrete is one number."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        readers = [(key, signal_reader(part)) for key, part in parts]
        return lambda observation: [value for key, read in readers for value in read(observation[key])]
    return lambda observation: np.asarray(observation, np.float64).ravel().tolist()


def aid_columns(settings: Settings) -> Iterator[tuple[str, float, float]]:
    """The name and bounds of each number that `aid_values` gives."""
    for name in settings.cues:
        yield from ((f"{name}.on", 0, 1), (f"{name}.probability", 0, 1))
    yield from ((name, -LARGEST, LARGEST) for name in settings.predictions)
    for name, ranking in settings.rankings.items():
        yield from ((f"{name}.{option}", 0, 1) for option in ranking.options)
    if settings.advice:
        yield from ((f"advice.{action}", 0, 1) for action in range(settings.advice.actions))
        yield "advice.confidence", 0, 1


def aid_values(settings: Settings, output: Output) -> list[float]:
    """A prediction that is not known yet counts as 0, since one NaN would ruin most learners."""
    values: list[float] = []
    for name in settings.cues:
        values += output.cues[name].on, output.cues[name].probability
    for name in settings.predictions:
        value = output.predictions[name]
        values.append(value if abs(value) <= LARGEST else 0.0)
    for name, ranking in settings.rankings.items():
        values += (output.rankings[name].probabilities[option] for option in ranking.options)
    if settings.advice and output.advice:
        values += (action == output.advice.action for action in range(settings.advice.actions))
        values.append(output.advice.confidence)
    return values
