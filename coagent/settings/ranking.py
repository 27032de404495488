"""The question "which of these comes next?"."""

from msgspec import Struct


class Ranking(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Named options, each with the condition that holds while it is in use."""

    options: dict[str, str]


class RankingOutput(Struct, frozen=True):
    """The options from likeliest to least likely, and the chance that each comes next."""

    order: tuple[str, ...]
    probabilities: dict[str, float]
