import numpy as np
import pytest

from hardware.lsl.timing import Smoother


def smooth(stamps, rate_hz):
    return np.array(list(map(Smoother(rate_hz), stamps)))


def test_bunched_stamps_are_spread_out():
    stamps = (np.arange(2400) // 12 * 12 + 11) / 256
    assert np.diff(smooth(stamps, 256)) == pytest.approx(1 / 256, rel=0.1)


def test_the_real_rate_wins_over_the_nominal():
    assert np.diff(smooth(np.arange(1000) / 90, 100))[-1] == pytest.approx(1 / 90)


@pytest.mark.parametrize("jump_s", [3.0, -100.0])
def test_a_gap_or_a_reset_clock_stays_visible(jump_s):
    stamps = np.arange(200) / 100 + jump_s * (np.arange(200) >= 100)
    assert smooth(stamps, 100) == pytest.approx(stamps)
