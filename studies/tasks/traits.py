"""How simulated participants differ, and the habits that they share across tasks.

The figures are plausible for adults, but were not fitted to any person's data.
"""

from typing import Self

from msgspec import Struct
from numpy.random import Generator

FASTEST_REACTION_S = 0.12


class Traits(Struct, frozen=True, forbid_unknown_fields=True):
    reaction_s: float = 0.35  # mean simple reaction time
    timing_noise: float = 0.15  # SD of a timed interval over its length (a Weber fraction)
    lapse_rate: float = 0.04  # chance of overlooking a cue or forgetting a plan
    trust: float = 0.6  # in the cue, before any experience of it
    trust_rate: float = 0.25  # how far one cue's outcome moves trust

    @classmethod
    def draw(cls, rng: Generator) -> Self:
        """One member of a population centred on the defaults."""
        return cls(
            reaction_s=0.35 * rng.lognormal(0, 0.15),
            timing_noise=0.15 * rng.lognormal(0, 0.25),
            lapse_rate=rng.beta(2, 48),
            trust=rng.beta(6, 4),
            trust_rate=rng.uniform(0.15, 0.35),
        )

    def reaction(self, rng: Generator) -> float:
        """One reaction time: ex-Gaussian, so with the long slow tail that people have."""
        return max(FASTEST_REACTION_S, self.reaction_s * (rng.normal(0.75, 0.1) + rng.exponential(0.25)))

    def timed(self, seconds: float, rng: Generator) -> float:
        """How long an interval comes out when it is judged with no clock."""
        return seconds * max(0.1, rng.normal(1, self.timing_noise))

    def lapses(self, rng: Generator) -> bool:
        return rng.random() < self.lapse_rate


class Trust:
    """A running belief that the cue is worth heeding."""

    def __init__(self, traits: Traits) -> None:
        self.level = traits.trust
        self._rate = traits.trust_rate

    def update(self, helped: bool) -> None:
        self.level += self._rate * (helped - self.level)

    def heeds(self, rng: Generator) -> bool:
        """Whether to act on this cue: nearly always above a level of 0.7, and nearly never below 0.1."""
        return rng.random() < (self.level - 0.1) / 0.6
