import numpy as np

from coagent import CoAgent
from studies.blocks.aids import Aid, Learner, Oracle
from studies.blocks.loop import run_block
from studies.blocks.players import SimulatedPlayer
from studies.tasks.foraging.task import TASK
from studies.tasks.foraging.world import STRIDE_STEPS, WAYS, distances_to, draw_layout
from studies.tasks.task import Command
from studies.tasks.traits import Traits


def test_every_layout_is_connected_and_has_its_patches_apart():
    for seed in range(100):
        layout = draw_layout(4, np.random.default_rng(seed))
        assert set(distances_to(layout.start, layout.floor)) == layout.floor
        assert len({layout.start, *layout.patches} & layout.floor) == 5


def test_a_numbered_layout_stays_across_blocks():
    task = TASK.with_options({"layout": 7})
    assert task.world(np.random.default_rng(0)).layout == task.world(np.random.default_rng(1)).layout
    assert TASK.world(np.random.default_rng(0)).layout != TASK.world(np.random.default_rng(1)).layout


def test_the_oracle_takes_the_shortest_ways_and_its_arrows_point_along_them():
    world = TASK.world(np.random.default_rng(0))
    while world.points < 5:
        action, (row, column) = world.oracle().advice.action, world.place
        world.step(Command({list(WAYS)[action]: 1.0}))
        if world.sense().action is not None:
            assert TASK.directions[action] == (world.place[1] - column, row - world.place[0])
    assert world.measures() == {"points": 5, "detour": 1, "bumps": 0}


def test_a_tap_during_a_stride_is_kept():
    world, actions = TASK.world(np.random.default_rng(0)), []
    for command in [Command(pressed={"up": 0.0}), Command(pressed={"left": 0.05})] + [Command()] * 3 * STRIDE_STEPS:
        world.step(command)
        actions.append(world.sense().action)
    assert [action for action in actions if action is not None] == [0, 3]


def test_a_simulated_forager_gains_from_a_learning_co_agent():
    def points(make_aid):
        blocks = [run_block(TASK, seed, SimulatedPlayer(Traits(), seed), make_aid()) for seed in range(4)]
        return sum(block.measures["points"] for block in blocks)

    assert 1.1 * points(Aid) < points(lambda: Learner(CoAgent.from_settings(TASK.settings()))) < points(Oracle)


def test_what_was_learned_in_one_cellar_is_not_advised_in_another():
    task, aid = TASK.with_options({"duration_s": 120}), Learner(CoAgent.from_settings(TASK.settings()))
    run_block(task, 0, SimulatedPlayer(Traits(), 0), aid)

    def advised(seed):
        layout = task.world(np.random.default_rng(seed)).layout
        return {aid.agent.step([*place, 0, layout.number], learn=False).advice.action for place in layout.floor}

    assert advised(0) != {None} == advised(1)
