"""Gymnasium itself, or one line that says how to install it."""

from typing import TYPE_CHECKING

from coagent.errors import import_extra

if TYPE_CHECKING:
    import gymnasium
    from gymnasium import spaces
else:
    gymnasium = import_extra("gymnasium", "gymnasium")
    spaces = gymnasium.spaces

__all__ = ["gymnasium", "spaces"]
