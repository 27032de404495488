import numpy as np
import pytest

from studies.published.load_feedback import trial
from studies.tasks.blind_sweep.task import BlindSweep
from studies.tasks.task import Command


def test_pressing_on_a_wall_adds_impact_and_turning_ends_the_trial():
    world = BlindSweep().world(np.random.default_rng(0))
    while not world.reactive().cues["contact"].on:
        world.step(Command({"right": 1.0}))
    assert world.mechanism.position_rad[0] == pytest.approx(world.walls_rad[1], abs=0.02)
    for _ in range(40):
        world.step(Command({"right": 1.0}))
    assert world.impact == pytest.approx(2, abs=0.2)
    world.step(Command({"left": 1.0}))
    (sweep,) = world.trials
    assert sweep.outcome == "contact"
    assert sweep.response_s - sweep.onset_s == pytest.approx(2.05, abs=0.11)


def test_a_heeded_warning_lasts():
    reactive, ours = (trial(0, 6, aid) for aid in ("reactive", "co-agent"))
    assert ours["curve"][-3:].sum() < reactive["curve"][-3:].sum() / 5
    assert ours["range"] > 0.8 * reactive["range"]
