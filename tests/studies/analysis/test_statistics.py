import math

import numpy as np
import pytest
from scipy import stats

from studies.analysis import statistics

# Student (1908): extra hours of sleep of ten patients under two drugs.
FIRST = np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])
SECOND = np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0])


def test_the_paired_test_gives_the_textbook_figures():
    found = statistics.paired(FIRST, SECOND, 0.05)
    assert (found.n, found.df) == (10, 9)
    assert (found.difference, found.low, found.high) == pytest.approx((1.58, 0.7001, 2.4599), abs=1e-4)
    assert (found.t, found.p, found.effect) == pytest.approx((4.0621, 0.002833, 1.2846), rel=1e-3)
    assert stats.nct.cdf(found.t, 9, np.array([found.effect_low, found.effect_high]) * 10**0.5) == pytest.approx(
        [0.975, 0.025], abs=1e-5
    )


def test_welchs_test_agrees_with_scipy_on_unequal_groups():
    found = statistics.independent(FIRST, np.append(SECOND[:6], np.nan), 0.1)
    reference = stats.ttest_ind(FIRST, SECOND[:6], equal_var=False)
    assert (found.t, found.df, found.p) == pytest.approx((reference.statistic, reference.df, reference.pvalue))
    assert (found.low, found.high) == pytest.approx(tuple(reference.confidence_interval(0.9)))
    assert statistics.independent(FIRST, SECOND, 0.05).effect == pytest.approx(0.8322, abs=1e-4)


def test_a_missing_value_drops_its_pair():
    assert statistics.paired(np.append(FIRST, 9), np.append(SECOND, np.nan), 0.05) == statistics.paired(
        FIRST, SECOND, 0.05
    )


@pytest.mark.parametrize("test", [statistics.paired, statistics.independent])
@pytest.mark.parametrize("count", [0, 1, 5])
def test_no_test_is_claimed_without_variation(test, count):
    assert math.isnan(test(np.full(count, 0.3), np.full(count, 0.1), 0.05).p)


def test_a_huge_effect_has_a_finite_interval():
    found = statistics.paired(FIRST + 1000, SECOND, 0.05)
    assert 0 < found.effect_low < found.effect < found.effect_high < 2 * found.effect


def test_permutation_p_is_near_the_exact_one():
    # Nine differences are positive and one is zero, so 4 of the 1,024 sign patterns are as extreme.
    assert statistics.permutation_p(FIRST, SECOND, within=True) == pytest.approx(4 / 1024, abs=0.002)
    # Two of the 20 ways to split six people are as extreme.
    assert statistics.permutation_p(np.arange(3.0), np.arange(3.0) + 5, within=False) == pytest.approx(0.1, abs=0.01)


def test_holm_by_hand():
    assert statistics.holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert statistics.holm(np.array([np.nan, 0.01, 0.9])) == pytest.approx([np.nan, 0.03, 1], nan_ok=True)


def test_power_matches_the_standard_tables():
    assert statistics.sample_needed(0.5, 0.05, within=True) == 34
    assert statistics.sample_needed(0.5, 0.05, within=False) == 64
    assert statistics.sample_needed(0.001, 0.05, within=True) is None
    assert statistics.detectable_effect(24, 0.05, within=True) == pytest.approx(0.597, abs=1e-3)
    assert statistics.power(0, 24, 0.05, within=True) == pytest.approx(0.05)
