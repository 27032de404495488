from itertools import pairwise

import numpy as np
import pytest

from studies.blocks.aids import Aid, Oracle
from studies.blocks.loop import run_block
from studies.blocks.players import SimulatedPlayer
from studies.published.switching import best_fixed_toggles, trial
from studies.tasks.box_and_blocks.routine import TOLERANCE_RAD
from studies.tasks.box_and_blocks.task import BoxAndBlocks
from studies.tasks.task import Command
from studies.tasks.traits import Traits


def play(seed, aid, **options):
    return run_block(BoxAndBlocks(**options), seed, SimulatedPlayer(Traits(), seed), aid)


def test_simulated_users_move_blocks_under_both_routines_and_stray_from_them():
    results = [play(seed, Oracle(), duration_s=240) for seed in range(4)]
    for result in results:
        assert result.measures["blocks"] >= 5
        assert result.measures["dropped"] == 0
        assert {row["routine"] for row in result.trials} == {1, 2}
    assert 0.13 < np.mean([row["toggles"] > 1 for result in results for row in result.trials]) < 0.25


def test_with_no_aid_toggles_follow_the_order_given():
    order = ["hand", "elbow", "shoulder", "wrist_flexion", "wrist_rotation"]
    rows = play(0, Aid(), duration_s=60, order=", ".join(order)).trials
    assert [row["toggles"] for row in rows] == [(order.index(row["to"]) - order.index(row["from"])) % 5 for row in rows]


@pytest.mark.parametrize("seed", range(3))
def test_following_the_gauges_with_keys_alone_moves_blocks(seed):
    world = BoxAndBlocks().world(np.random.default_rng(seed))
    while world.time_s < 60:
        joint, goal = world.stages()[0][0]
        while world.controller.selected != joint:
            world.step(Command({}, {"switch": world.time_s}))
        sign = np.sign(goal - world.mechanism.position_rad[joint])
        for _ in range(80):
            if sign * (goal - world.mechanism.position_rad[joint]) > TOLERANCE_RAD[joint] / 2:
                world.step(Command({"up" if sign > 0 else "down": 1.0}))
        for _ in range(5):
            world.step(Command())
    assert world.moved >= 2
    assert world.dropped == 0


def test_the_best_fixed_order_may_go_round_or_start_from_the_top():
    cycle = [("hand", "shoulder"), ("shoulder", "wrist_flexion"), ("wrist_flexion", "hand")]
    assert sorted(best_fixed_toggles(cycle)) == [1, 1, 2]
    star = [(name, "elbow") for name in ("hand", "shoulder", "wrist_flexion")]
    assert best_fixed_toggles(star) == [1, 1, 1]
    names = ["hand", "shoulder", "wrist_flexion", "elbow", "wrist_rotation", "hand"]
    assert best_fixed_toggles(list(pairwise(names))) == [1] * 5


@pytest.mark.slow
def test_the_co_agent_beats_the_best_fixed_order_and_autonomy_lasts():
    fixed, adaptive, autonomous = (trial(0, 8, *how) for how in (["fixed"], ["co-agent"], ["co-agent", True]))
    assert autonomous["toggles"] < adaptive["toggles"] < fixed["toggles"] - 0.3
    assert autonomous["curve"][-2:].mean() < 1
