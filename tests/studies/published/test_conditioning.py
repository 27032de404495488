import numpy as np
import pytest

from studies.conditioning.problems import PROBLEMS, floor_predictions, make_stream
from studies.published.conditioning import trial


@pytest.mark.parametrize(
    ("name", "silent", "floor"), [("conditioning 10", 0.182, 0.0125), ("trace patterning 20", 0.167, 0.0464)]
)
def test_the_problems_have_their_known_errors(name, silent, floor):
    stream = make_stream(PROBLEMS[name], 400_000, np.random.default_rng(0))
    assert np.mean(stream.returns**2) == pytest.approx(silent, rel=0.05)
    assert np.mean((floor_predictions(stream) - stream.returns) ** 2) == pytest.approx(floor, rel=0.1)


def test_the_co_agent_halves_the_baselines_error_on_trace_conditioning():
    ours, baseline = (trial(0, 20_000, "conditioning 10", learner) for learner in ("co-agent", "microstimulus"))
    assert 0 < ours["excess"] < baseline["excess"] / 2
