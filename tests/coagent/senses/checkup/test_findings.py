import numpy as np
import pytest

from coagent.senses.checkup.findings import timing
from coagent.senses.checkup.outputs import heard_lags
from coagent.senses.device import Onset


def test_times_past_the_limit_give_a_warning_with_advice():
    assert timing("frames", "Gap", [0.016] * 50, 25, "Act.").status == "ok"
    late = timing("frames", "Gap", [0.016] * 45 + [0.05] * 5, 25, "Act.")
    assert (late.status, late.figures["median_ms"], late.message[-4:]) == ("warning", 16, "Act.")
    assert timing("frames", "Gap", [], 25, "Act.").status == "failed"


def test_a_loopback_finds_a_planted_delay_in_noise_and_no_pip_where_there_was_none():
    levels = np.abs(np.random.default_rng(0).normal(0, 0.001, 20_000))
    levels[5400:5700] = 0.1
    onsets = [Onset("sound", "sound", "", time_s, time_s + 0.01) for time_s in (100.5, 101.2)]
    starts_s = [100 + block / 10 for block in range(20)]
    assert heard_lags(starts_s, np.split(levels, 20), 10_000, onsets) == pytest.approx([0.03])
