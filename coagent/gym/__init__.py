"""Gymnasium wrappers: pair any environment with a co-agent, or make it continuing."""

from coagent.gym.continuing import Continuing
from coagent.gym.paired import Paired

__all__ = ["Continuing", "Paired"]
