"""What an experiment declares: its trial, conditions, lengths, measures and targets."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from studies.experiments.results import Means, Results

LengthName = Literal["quick", "default", "full"]

# Called as trial(seed=..., **settings). It returns measures by name: numbers, or one-dimensional learning curves.
Trial = Callable[..., Mapping[str, Any]]


@dataclass(frozen=True)
class Length:
    """How much to run. `run` and `window` say in words how long a trial is and which part of it is scored."""

    seeds: int
    run: str
    window: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    conditions: Sequence[str] | None = None  # a subset; all by default


@dataclass(frozen=True)
class Target:
    """A figure computed from the means over seeds, and the bounds that it must meet.

    With no bound, or at a length outside `judged_at`, the figure is reported and not judged. It is left out if it
    needs a condition that the length skips.
    """

    name: str
    figure: Callable[[Means], float]
    at_least: float | None = None
    at_most: float | None = None
    reference: str = ""  # the published or exact figure, in words
    judged_at: Sequence[LengthName] = ("quick", "default", "full")


@dataclass(frozen=True)
class Experiment:
    """`trial` must be a module-level function whose result depends on its arguments alone.

    A trial's settings are the length's, overridden by the condition's. `measures` gives axis labels for the measures
    to show; the others are still in the table and open to targets. `plot` replaces the standard plot.
    """

    name: str
    title: str
    trial: Trial
    conditions: Mapping[str, Mapping[str, Any]]
    measures: Mapping[str, str]
    quick: Length
    default: Length
    full: Length
    targets: Sequence[Target] = ()
    source: str = ""  # the paper
    curve_axis: str = "Part of the run"  # what a learning curve's points are, such as "Thousands of steps"
    plot: Callable[[Results], Figure] | None = None
    max_workers: int | None = None  # 1 for trials that time themselves or fill the memory

    def length(self, name: LengthName) -> Length:
        return {"quick": self.quick, "default": self.default, "full": self.full}[name]

    def settings(self, length: LengthName) -> dict[str, dict[str, Any]]:
        """The trial's settings under each condition that this length runs."""
        chosen = self.length(length)
        return {name: {**chosen.settings, **self.conditions[name]} for name in chosen.conditions or self.conditions}
