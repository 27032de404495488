"""The text that LibEMG's online models send. A message does not say which of the three kinds it is."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from coagent.errors import CoAgentError

KINDS = ("classifier", "probabilities", "regressor")
MAX_OUTPUTS = 64
REJECTED = -1
EARLIEST_TIME_S = 1e9  # its timestamps are Unix time


class Message(NamedTuple):
    kind: str
    numbers: Sequence[float]
    time_s: float | None


def parse(datagram: bytes) -> Message:
    """A class and perhaps a velocity; or numbers and a time, which are a regressor's if they are in brackets."""
    text = datagram.decode("ascii", errors="replace")
    try:
        numbers = [float(word) for word in text.replace("[", " ").replace("]", " ").split()]
    except ValueError:
        numbers = []
    if 2 <= len(numbers) <= MAX_OUTPUTS + 1 and EARLIEST_TIME_S < numbers[-1] < math.inf:
        kind = "regressor" if "[" in text or len(numbers) == 2 else "probabilities"  # one output has no brackets
        return Message(kind, numbers[:-1], numbers[-1])
    if len(numbers) in (1, 2) and "[" not in text and numbers[0].is_integer() and numbers[0] >= REJECTED:
        return Message("classifier", numbers, None)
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
