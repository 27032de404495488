"""The two questions that a user can ask: when to be cued, and what a signal will do."""

from typing import Literal

from msgspec import Struct

from coagent.settings.limits import MAX_EXPRESSION_LENGTH, SECONDS_RANGE, check_number, check_text
from coagent.settings.recipe import Recipe


class Cue(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A warning `lead_s` seconds before the condition `when` starts to hold.

    A new event needs the condition to have been false for `rearm_s`, one lead by default. `miss_cost` weighs a
    missed event against a false alarm. With a `recipe`, the published method gives the cue instead of ours.
    """

    when: str
    lead_s: float
    rearm_s: float | None = None
    miss_cost: float = 1.0
    recipe: Recipe | None = None

    def __post_init__(self) -> None:
        check_text("when", self.when, MAX_EXPRESSION_LENGTH)
        check_number("lead_s", self.lead_s, *SECONDS_RANGE)
        check_number("miss_cost", self.miss_cost, 0.01, 100)
        if self.rearm_s is not None:
            check_number("rearm_s", self.rearm_s, 0, SECONDS_RANGE[1])


class Prediction(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The discounted mean of the coming values of `signal`, which is a signal's name or an expression.

    With an `action`, the question is "what if the partner took this action from now on?"; `"same"` stands for
    whichever action the partner has just reported.
    """

    signal: str
    horizon_s: float
    action: int | Literal["same"] | None = None

    def __post_init__(self) -> None:
        check_text("signal", self.signal, MAX_EXPRESSION_LENGTH)
        check_number("horizon_s", self.horizon_s, *SECONDS_RANGE)
        if self.action not in (None, "same"):
            check_number('action, unless it is "same",', self.action, 0, 2**31 - 1)
