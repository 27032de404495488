import dataclasses
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from coagent import CoAgentError
from coagent.cli import main
from studies.experiments.experiment import Target
from studies.experiments.runner import run_experiment
from tests.studies.experiments.coin import EXPERIMENT, register, toss


def test_results_do_not_depend_on_the_workers():
    alone, together = (run_experiment(EXPERIMENT, "quick", first_seed=50, workers=count) for count in (1, 2))
    pd.testing.assert_frame_equal(alone.table(), together.table())
    assert alone.values("fair", "heads").tolist() == [toss(seed, 40)["heads"] for seed in (50, 51, 52)]


def test_an_error_in_a_worker_reaches_the_caller():
    broken = dataclasses.replace(EXPERIMENT, conditions={"impossible": {"bias": 2}})
    with pytest.raises(ValueError, match="bias is a probability"):
        run_experiment(broken, workers=2)


def test_a_dead_worker_is_a_clear_error():
    fatal = dataclasses.replace(EXPERIMENT, conditions={"fatal": {"bias": -1}})
    with pytest.raises(CoAgentError, match="worker process died"):
        run_experiment(fatal, workers=2)


def test_what_some_seeds_do_not_measure_is_missing():
    def trial(seed, **_):
        return {"curve": [1.0] * (1 + seed)} | ({"heads": 0.5} if seed else {})

    results = run_experiment(dataclasses.replace(EXPERIMENT, trial=trial), seeds=2, workers=1)
    np.testing.assert_equal(results.values("fair", "heads"), [np.nan, 0.5])
    np.testing.assert_equal(results.values("fair", "curve"), [[1, np.nan], [1, 1]])


@pytest.mark.parametrize(("returned", "message"), [(0.5, "by name"), ({"grid": np.eye(2)}, "one curve")])
def test_a_trial_that_returns_something_else_is_told_so(returned, message):
    with pytest.raises(CoAgentError, match=message):
        run_experiment(dataclasses.replace(EXPERIMENT, trial=lambda **_: returned), workers=1)


def test_intervals_are_students_and_ratios_are_paired():
    same = Target("same", lambda m: m["fair", "heads"] / m["fair", "curve"], at_least=0.999)
    undefined = Target("undefined", lambda m: 1 / (m["stuck", "heads"] - 1), at_most=5)
    results = run_experiment(
        dataclasses.replace(EXPERIMENT, targets=[EXPERIMENT.targets[0], same, undefined]), workers=1
    )
    expected = stats.ttest_1samp(results.values("fair", "heads"), 0).confidence_interval()
    np.testing.assert_allclose(results.interval("fair", "heads")[1:], expected)
    ratio, paired, missing = results.verdicts()
    assert 1.47 < ratio.low < ratio.value < ratio.high < 1.53
    assert (paired.low, paired.high) == pytest.approx((1, 1))
    assert [ratio.holds, paired.holds, missing.holds] == [True, True, False]


def test_reproduce_reports_and_exits_1_on_a_missed_target(tmp_path, monkeypatch, capsys):
    register(tmp_path, monkeypatch)
    assert main(["reproduce", "coin", "--quick", "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert record["holds"] is True
    assert {name: figure["holds"] for name, figure in record["figures"].items()} == {
        "bent over fair": True,
        "impossible": None,
    }
    assert Path(record["plot"]).read_bytes().startswith(b"\x89PNG")
    assert len(pd.read_csv(record["table"])) == 2 * 3 * 5

    assert main(["reproduce", "coin", "--full", "--seeds", "1"]) == 1
    out = capsys.readouterr().out
    assert "MISSED" in out
    assert "40,000 tosses" in out
    assert Path(record["table"]).exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [("coyn", "Did you mean 'coin'"), ("coin --seeds 0", "number of seeds"), ("coin --workers 0", "--workers")],
)
def test_reproduce_refuses_bad_flags(tmp_path, monkeypatch, capsys, words, message):
    register(tmp_path, monkeypatch)
    assert main(["reproduce", *words.split()]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.slow
def test_the_list_survives_an_experiment_that_cannot_load(tmp_path, monkeypatch, capsys):
    register(tmp_path, monkeypatch, "uninstalled:EXPERIMENT")
    assert main(["reproduce", "--json"]) == 0
    titles = json.loads(capsys.readouterr().out)
    assert titles["coin"] == "Not available: No module named 'uninstalled'"
    assert len(titles) > 12
