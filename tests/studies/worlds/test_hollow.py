import numpy as np
import pytest

from studies.worlds.hollow import CELLS, FIRE, WARM_STEPS, draw_wind, walk


def calms(wind):
    starts = np.flatnonzero(np.diff(wind.astype(int)) > 0) + 1
    return np.diff(starts, prepend=-1) - 2


def test_each_timing_has_its_calms_between_two_steps_of_wind():
    rng = np.random.default_rng(0)
    fixed, drift, random = (draw_wind(timing, 1, rng, 20_000)[0] for timing in ("fixed", "drift", "random"))
    assert fixed[:13].tolist() == [False] * 9 + [True] * 2 + [False] * 2
    assert set(calms(fixed)) == {8}
    assert set(calms(drift)) == set(calms(random)) == set(range(6, 12))
    assert (calms(drift)[0], set(np.diff(calms(drift)))) == (8, {-1, 0, 1})
    assert np.abs(np.diff(calms(random))).max() == 5


def best_points(timing):
    """Exact dynamic programming for a player who knows the last calm's length and the time since."""
    places = [(cell, heat) for cell in range(CELLS) for heat in range(WARM_STEPS)]
    moves = np.array([[[walk(*place, a, wind) for place in places] for a in range(3)] for wind in (False, True)])
    to, reward = (moves[..., 0] * WARM_STEPS + moves[..., 1]).astype(int), moves[..., 2]

    def coming(last):
        if timing == "random":
            return np.arange(6, 12)
        return np.array([8]) if timing == "fixed" or last is None else np.clip(last + np.arange(-1, 2), 6, 11)

    def outcomes(last, calm):
        """(chance, wind, last, calm) after `calm` quiet steps; -1 stands for the wind's first step."""
        if calm < 0:
            return [(1.0, 1, last, 0)]
        chance = (coming(last) == calm).sum() / (coming(last) >= calm).sum()
        return [each for each in [(chance, 1, calm, -1), (1 - chance, 0, last, calm + 1)] if each[0]]

    clocks = [(last, calm) for last in (None, *range(6, 12)) for calm in range(-1, coming(last).max() + 1)]
    table = {clock: outcomes(*clock) for clock in clocks}
    values = {clock: np.zeros(len(places)) for clock in clocks}
    for _ in range(1000):
        values = {
            clock: sum(p * (reward[w] + values[last, calm][to[w]]) for p, w, last, calm in table[clock]).max(axis=0)
            for clock in clocks
        }
    return values[None, 0][FIRE * WARM_STEPS]


@pytest.mark.parametrize(("timing", "ceiling"), [("fixed", 50.0), ("drift", 36.0), ("random", 27.4)])
def test_the_stated_ceilings_are_those_of_these_dynamics(timing, ceiling):
    assert best_points(timing) == pytest.approx(ceiling, abs=0.05)
