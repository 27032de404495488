"""Gymnasium itself, or one line that says how to install it."""

from typing import TYPE_CHECKING

from coagent.errors import import_extra

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = import_extra("gymnasium", "gymnasium")

__all__ = ["gymnasium"]
