"""A co-agent that learns what is about to happen and cues its partner in time to act."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from coagent.agent import CoAgent
    from coagent.errors import CoAgentError
    from coagent.horde.horde import Horde
    from coagent.service.client import Client
    from coagent.settings.advice import Advice
    from coagent.settings.agent import Settings
    from coagent.settings.questions import Cue, Prediction
    from coagent.settings.ranking import Ranking, RankingRecipe
    from coagent.settings.recipe import Recipe

__all__ = [
    "Advice",
    "Client",
    "CoAgent",
    "CoAgentError",
    "Cue",
    "Horde",
    "Prediction",
    "Ranking",
    "RankingRecipe",
    "Recipe",
    "Settings",
]

# Names load on first use, so that the client and `--help` never pay for numba.
_HOMES = {
    "Advice": "settings.advice",
    "Client": "service.client",
    "CoAgent": "agent",
    "CoAgentError": "errors",
    "Cue": "settings.questions",
    "Horde": "horde.horde",
    "Prediction": "settings.questions",
    "Ranking": "settings.ranking",
    "RankingRecipe": "settings.ranking",
    "Recipe": "settings.recipe",
    "Settings": "settings.agent",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("gvf-coagent")
    if name not in _HOMES:
        raise AttributeError(f"module 'coagent' has no attribute {name!r}")
    return getattr(import_module(f"coagent.{_HOMES[name]}"), name)
