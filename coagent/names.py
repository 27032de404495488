"""Values given by name, put in the signals' order. The agent and its clients share this, so it needs no numpy."""

from collections.abc import Mapping, Sequence
from typing import Any

from coagent.errors import unknown_name


def labelled(values: Any) -> bool:
    return hasattr(values, "keys") and (isinstance(values, Mapping) or str in map(type, values.keys()))


def by_name(values: Any, signals: Sequence[str]) -> list[Any]:
    """A mapping's, series' or table's entries. A signal that is left out is missing, and a table may have others."""
    unknown = sorted(set(values.keys()).difference(signals), key=str)
    if unknown and (isinstance(values, Mapping) or not all(name in values for name in signals)):
        raise unknown_name("signal", str(unknown[0]), signals)
    return [values.get(name) for name in signals]
