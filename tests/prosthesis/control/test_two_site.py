import math

import pytest

from prosthesis.control.two_site import Intent, TwoSite


def intents(*efforts):
    """Each pair of efforts lasts a twentieth of a second."""
    control = TwoSite()
    return [control.step(down, up, step / 20) for step, (down, up) in enumerate(efforts)]


def test_speed_is_proportional_to_effort_and_signed():
    assert intents(*[(0, 1)] * 3)[-1] == Intent(1.0)
    assert intents(*[(0.55, 0)] * 3)[-1].drive == pytest.approx(-0.5)
    assert intents(*[(0.12, 0.05)] * 3)[-1] == Intent()


def test_a_ragged_co_contraction_toggles_once_and_moves_nothing():
    made = intents((0.5, 0), (0.8, 0.6), (0.8, 0.8), (0.05, 0.7), (0, 0.5), (0, 0.4), (0, 0.3), (0, 0))
    assert [intent.toggle for intent in made].count(True) == 1
    assert not any(intent.drive for intent in made)


def test_cross_talk_and_overlap_do_not_toggle():
    made = intents(*[(0.3, 0.9)] * 3, (0.8, 0.8), (0.9, 0.1))
    assert not any(intent.toggle for intent in made)
    assert made[2].drive > 0 > made[4].drive


def test_a_lost_muscle_stops_the_arm_until_both_relax():
    made = intents(*[(0, 1)] * 3, (math.nan, 1), *[(0, 1)] * 3, (0, 0), *[(0, 1)] * 3)
    assert [intent.drive for intent in made[2:]] == [1, 0, 0, 0, 0, 0, 0, 0, 1]
