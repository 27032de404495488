"""The text that LibEMG's online models send. A message does not say which of the three kinds it is."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from coagent.errors import CoAgentError

KINDS = ("classifier", "probabilities", "regressor")
MAX_OUTPUTS = 64
CLASS = re.compile(r"(-1|\d{1,9})(\s|$)")  # -1 is a rejected decision
EARLIEST_TIME_S = 1e9  # its timestamps are Unix time


class Message(NamedTuple):
    kind: str
    numbers: Sequence[float]
    time_s: float | None


def parse(datagram: bytes) -> Message:
    """A class and perhaps a velocity; or numbers and a time, which are a regressor's if they are in brackets.

    Early releases put a time after a class too. Only a class is written without a decimal point.
    """
    text = datagram.decode("ascii", errors="replace")
    try:
        numbers = [float(word) for word in text.replace("[", " ").replace("]", " ").split()]
    except ValueError:
        numbers = []
    time_s = numbers.pop() if numbers and EARLIEST_TIME_S < numbers[-1] < math.inf else None
    if CLASS.match(text) and len(numbers) in (1, 2):
        return Message("classifier", numbers, time_s)
    if time_s and 1 <= len(numbers) <= MAX_OUTPUTS + 1:
        kind = "regressor" if "[" in text or len(numbers) == 1 else "probabilities"  # one output has no brackets
        return Message(kind, numbers, time_s)
    raise CoAgentError(f"This is not a message of LibEMG: {text[:40]!r}.")


def signal_names(first: Message, classes: int | None) -> list[str]:
    """With the number of `classes`, a classifier also gets a signal of 0 or 1 for each."""
    count = len(first.numbers)
    if first.kind == "regressor":
        return [f"output{i}" for i in range(count)]
    if first.kind == "classifier":
        return ["motion", "velocity"][:count] + [f"class{i}" for i in range(classes or 0)]
    if classes is None:
        raise CoAgentError("The last of these probabilities may be a velocity. Say how many there are with --classes.")
    if count - classes not in (0, 1):
        raise CoAgentError(f"LibEMG sends {count} numbers, which cannot be the probabilities of {classes} classes.")
    return [f"class{i}" for i in range(classes)] + ["velocity"] * (count - classes)


def values_of(message: Message, classes: int | None) -> list[float]:
    one_hot = [float(message.numbers[0] == i) for i in range(classes or 0)] if message.kind == "classifier" else []
    return [*message.numbers, *one_hot]
