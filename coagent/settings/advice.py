"""The request that a co-agent plan for its partner, and the advice that results."""

from msgspec import Struct


class Advice(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Plan for a partner whose actions are numbered from 0 to `actions` - 1."""

    actions: int


class AdviceOutput(Struct, frozen=True):
    """A suggested action, or None while the co-agent is unsure."""

    action: int | None
    confidence: float
