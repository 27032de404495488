import numpy as np

from studies.blocks.aids import Aid, Oracle, Reactive, Yoked
from studies.blocks.loop import run_block
from studies.blocks.players import SimulatedPlayer
from studies.tasks.frost_hollow.task import FrostHollow
from studies.tasks.traits import Traits

TASK = FrostHollow(timing="random")


def mean(make_aid, measure, traits=None):
    blocks = [run_block(TASK, seed, SimulatedPlayer(traits or Traits(), seed), make_aid()) for seed in range(8)]
    return np.mean([block.measures[measure] for block in blocks])


def test_an_oracle_helps_and_a_reactive_cue_does_not():
    alone = mean(Aid, "points")
    assert alone > 2
    assert mean(Oracle, "points") > alone + 1.5
    assert mean(Reactive, "points") == alone


def test_it_answers_a_cue_after_its_reaction_time():
    quick, slow = (mean(Oracle, "from_cue_s", Traits(reaction_s, lapse_rate=0, trust=1)) for reaction_s in (0.25, 0.6))
    assert 0.22 < quick < 0.32
    assert 0.55 < slow < 0.7


def test_a_noisier_sense_of_time_wastes_more():
    assert mean(Aid, "wasted_s", Traits(timing_noise=0.3)) > 1.3 * mean(Aid, "wasted_s", Traits(timing_noise=0.05))


def test_it_stops_heeding_a_cue_that_belongs_to_another_schedule():
    other = run_block(TASK, 99, SimulatedPlayer(Traits(), 0), Oracle()).records
    faithful = mean(lambda: Yoked(other), "needless_retreats", Traits(trust=1, trust_rate=0))
    assert mean(lambda: Yoked(other), "needless_retreats", Traits(trust=1)) < 0.7 * faithful
