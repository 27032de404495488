from itertools import islice

import numpy as np
import pytest

from studies.tasks.frost_hollow.task import FrostHollow
from studies.tasks.frost_hollow.world import FULL_HEAT, periods
from studies.tasks.task import Command


def hollow(**options):
    return FrostHollow(**options).world(np.random.default_rng(3))


def hold(world, control, until):
    pressed = {control: world.time_s + 0.004} if control else {}
    while not until():
        world.step(Command({control: 1.0} if control else {}, pressed))
        pressed = {}


def wait_for_oracle(world):
    hold(world, None, lambda: world.oracle().cues["wind"].on)


def test_periods_have_the_published_ranges():
    fixed, drift, random = (
        np.array(list(islice(periods(timing, np.random.default_rng(0)), 2000)))
        for timing in ("fixed", "drift", "random")
    )
    assert np.ptp(fixed) == 0
    assert 16 <= fixed[0] <= 24
    assert (drift.min(), drift.max()) == (16, 26)
    assert 1.9 < np.abs(np.diff(drift)).max() <= 2
    assert (random.min(), random.max()) == pytest.approx((16, 26), abs=0.05)
    assert abs(np.corrcoef(random[1:], random[:-1])[0, 1]) < 0.1


@pytest.mark.parametrize("travel_s", [0.5, 1.0, 2.5])
def test_shelter_is_the_stated_time_away(travel_s):
    world = hollow(travel_s=travel_s)
    hold(world, "left", lambda: world.sheltered)
    assert world.time_s == pytest.approx(travel_s)


def test_standing_still_is_a_miss_that_loses_all_heat():
    world = hollow()
    hold(world, None, lambda: world.trials)
    (trial,) = world.trials
    assert (trial.response_s, trial.outcome) == (None, "hit")
    assert world.time_s - trial.onset_s == pytest.approx(4)
    assert trial.details["heat_lost"] == pytest.approx(0.1875 * trial.onset_s, abs=0.01)


def test_a_timely_retreat_keeps_the_heat_and_is_timed_from_its_press():
    world = hollow()
    wait_for_oracle(world)
    heat = world.heat
    hold(world, "right", lambda: world.trials)
    (trial,) = world.trials
    assert trial.outcome == "safe"
    assert trial.response_s - trial.onset_s == pytest.approx(-2 + 0.004)
    assert world.heat >= heat
    assert world.measures() == {"points": 0, "hits": 0, "needless_retreats": 0, "wasted_s": pytest.approx(1, abs=0.04)}


def test_coming_back_before_the_wind_makes_a_retreat_needless():
    world = hollow()
    hold(world, "right", lambda: world.sheltered)
    hold(world, "left", lambda: world.by_fire)
    hold(world, None, lambda: world.wind)
    hold(world, "left", lambda: world.trials)
    assert world.measures()["needless_retreats"] == 1
    assert world.trials[0].outcome == "hit"
    assert world.trials[0].response_s > world.trials[0].onset_s


def test_shuffling_by_the_fire_is_no_response():
    world = hollow()
    hold(world, "right", lambda: world.position_m > 0.1)
    hold(world, None, lambda: world.trials)
    assert world.trials[0].response_s is None


def test_a_retreat_that_halts_in_the_open_counts_from_when_it_resumes():
    world = hollow()
    hold(world, "right", lambda: world.position_m > 0.6)
    wait_for_oracle(world)
    hold(world, "right", lambda: world.trials)
    assert world.trials[0].response_s - world.trials[0].onset_s == pytest.approx(-2 + 0.004)


def test_only_a_full_gauge_by_the_fire_makes_a_point():
    world, bank = hollow(), Command({}, {"bank": 0.0})
    world.step(bank)
    hold(world, "right", lambda: not world.by_fire)
    world.heat = FULL_HEAT
    world.step(bank)
    assert world.points == 0
    hold(world, "left", lambda: world.by_fire)
    world.step(bank)
    assert (world.points, world.heat, world.sense().reward) == (1, 0, 1)


def test_the_wind_does_not_depend_on_the_player():
    still, hiding = hollow(timing="random"), hollow(timing="random")
    hold(still, None, lambda: len(still.trials) == 4)
    hold(hiding, "left", lambda: len(hiding.trials) == 4)
    assert [trial.onset_s for trial in still.trials] == [trial.onset_s for trial in hiding.trials]
    assert hiding.trials[-1].outcome == "stayed"
