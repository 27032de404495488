"""Which servos to ask, so that a silent one does not hold up the rest."""

from collections.abc import Collection, Sequence

STRIKES = 3
RETRY_S = 1.0


class Roster:
    """In a group read each servo waits for the one before it, so the first to fail silences those after it.

    That one is moved to the end. If it keeps failing it is left out, and tried again once a second.
    """

    def __init__(self, ids: Sequence[int]) -> None:
        self._strikes = dict.fromkeys(ids, 0)  # in the order of asking
        self._retry_at_s = 0.0

    @property
    def silent(self) -> list[int]:
        return [servo for servo, strikes in self._strikes.items() if strikes >= STRIKES]

    def to_ask(self, now_s: float) -> list[int]:
        live = [servo for servo, strikes in self._strikes.items() if strikes < STRIKES]
        return live + self.silent[:1] if now_s >= self._retry_at_s or not live else live

    def note(self, asked: Sequence[int], answered: Collection[int], now_s: float) -> None:
        for servo in answered:
            self._strikes[servo] = 0
        for servo in [servo for servo in asked if servo not in answered][:1]:
            self._strikes[servo] = strikes = self._strikes.pop(servo) + 1
            if strikes >= STRIKES:
                self._retry_at_s = now_s + RETRY_S
