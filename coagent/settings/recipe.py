"""The published way to cue: one question, one representation and a fixed threshold."""

from typing import Literal

from msgspec import Struct


class Recipe(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Pavlovian signalling as published. A setting left as None follows from the cue's lead."""

    question: Literal["accumulation", "countdown"] = "accumulation"
    representation: Literal["bias", "oscillator", "bit-cascade", "trace", "tiles"] = "bit-cascade"
    threshold: float | None = None
    step_size: float = 0.1
    trace_decay: float = 0.9
