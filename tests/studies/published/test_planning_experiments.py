"""Each experiment on control and planning, on a seed or two."""

import numpy as np
import pytest

from coagent import Advice
from studies.experiments.plots import plot_results
from studies.experiments.runner import run_experiment
from studies.partners.advised import Manner, greedy_policy, live, make_pair
from studies.partners.tuned import TUNED
from studies.published import actor_critic, average_reward, exo_cortex, oak, stomp
from studies.worlds.catalogue import load_world


def test_planning_finds_the_best_rate_of_a_garnet_sooner_with_priorities():
    measures = average_reward.trial(0, 10_000, "garnet", backups=4)
    assert measures["share"] > 0.98
    assert measures["prioritised"] < measures["uniform"]


def test_a_hallway_option_saves_look_aheads():
    actions, options = (stomp.trial(0, 50_000, "two-rooms", options) for options in (False, True))
    assert actions["look_aheads"] > 2 * options["look_aheads"]
    assert options["planned"] == pytest.approx(1, abs=1e-3) == options["return"]


def test_a_chord_beats_its_keys():
    measures = oak.trial(0, 0, chords=True, options=2)
    assert measures["chord"] > 0.95
    assert measures["single"] < 0.5


def test_advice_helps_and_shuffled_advice_does_not():
    steps = {
        hint: exo_cortex.trial(0, 10_000, "foraging", hint=hint)["steps"] for hint in ("none", "advice", "shuffled")
    }
    assert 2 * steps["advice"] < min(steps["none"], steps["shuffled"])


def test_the_partner_learns_to_ignore_bad_advice():
    world = load_world("foraging")
    pair = make_pair(world, 0, Manner("shuffled"), Advice(4, options=0), TUNED["foraging"])
    live(pair, world, 15_000, np.random.default_rng(0))
    (_, ignoring), (_, heeding) = pair.spells
    assert ignoring > 2 * heeding
    assert greedy_policy(pair, world).sum(axis=1) == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize("module", [actor_critic, average_reward, exo_cortex, oak, stomp])
def test_the_quick_run_holds_and_plots(module):
    results = run_experiment(module.EXPERIMENT, "quick", workers=1)
    assert all(verdict.holds is not False for verdict in results.verdicts())
    assert plot_results(results).axes
