"""The check on an action, which compiled dynamics would otherwise take as an index into memory."""

from operator import index
from typing import Any

from coagent.errors import CoAgentError


def checked_action(action: Any, count: int) -> int:
    try:
        if 0 <= index(action) < count:
            return index(action)
    except TypeError:
        pass
    raise CoAgentError(f"An action is a whole number from 0 to {count - 1}, not {action!r}.")
