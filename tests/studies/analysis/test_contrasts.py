"""Whole studies, from the runner through the journals to the contrasts, with known true effects."""

import os

import pytest
from scipy import stats

from studies.analysis.contrasts import planned_contrasts
from studies.analysis.tables import read_tables
from studies.study.simulation import simulate
from tests.studies.study.bell import write_design


def contrasts(study, delays_s, **changes):
    conditions = [
        {"name": f"c{index}", "aid": "none", "options": {"delay_s": delay_s}} for index, delay_s in enumerate(delays_s)
    ]
    design = {"participants": 24, "options": {"duration_s": 20}, "analysis": {"measures": ["decision_s"]}} | changes
    return planned_contrasts(read_tables(simulate(write_design(study, conditions=conditions, **design))))


@pytest.mark.parametrize(("assignment", "margin_s"), [("within", 0.03), ("between", 0.08)])
def test_a_planted_effect_is_recovered_where_it_was_planted(study, assignment, margin_s):
    found = contrasts(study, [0, 0, 0.15], assignment=assignment)
    assert list(zip(found["condition"], found["baseline"], strict=True)) == [("c1", "c0"), ("c2", "c0"), ("c2", "c1")]
    assert list(found["significant"]) == [False, True, True]
    assert list(found["difference"]) == pytest.approx([0, 0.15, 0.15], abs=margin_s)
    assert (found["p_holm"] >= found["p"]).all()


@pytest.mark.slow
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("assignment", ["within", "between"])
def test_with_no_effect_about_one_study_in_twenty_finds_one(study, assignment):
    """COAGENT_FUZZ=400 runs it in full; add -s to see the rates."""
    studies = int(os.environ.get("COAGENT_FUZZ", 40))
    found = [
        contrasts(study, [0, 0, 0], assignment=assignment, seed=seed, options={"duration_s": 8})
        for seed in range(studies)
    ]
    family = sum(one["significant"].any() for one in found)
    single = sum(one["p"][0] < 0.05 for one in found)
    covered = sum(one["low"][0] <= 0 <= one["high"][0] for one in found)
    print(
        f"\n{assignment}: of {studies} studies, {single} had p < 0.05 in one contrast, and {family} in any after Holm"
    )
    low, high = stats.binom.interval(0.99, studies, 0.05)
    assert low <= single <= high
    assert family <= high
    assert covered == studies - single
