import numpy as np
import pytest

from coagent import Client, CoAgent
from coagent.service.live import LiveClient
from coagent.service.private import private_service
from studies.blocks.aids import SETTLE_S, Learner, Live
from studies.blocks.clocks import RealClock
from studies.blocks.loop import run_block
from studies.blocks.players import SimulatedPlayer
from studies.tasks.frost_hollow.task import FrostHollow
from studies.tasks.task import Command
from studies.tasks.traits import Traits
from tests.rigs import wait_for

TASK = FrostHollow(duration_s=100)


@pytest.fixture(scope="module")
def address():
    with private_service() as address:
        yield address


def play(aid, task=TASK, **options):
    return run_block(task, 0, SimulatedPlayer(Traits(), 0), aid, **options)


def cued(result):
    return [row["cue_s"] is not None for row in result.trials]


def test_the_wire_changes_nothing(address):
    near = play(Learner(CoAgent.from_settings(TASK.settings())))
    with Client(TASK.settings(), partner="far", address=address) as client:
        assert play(Learner(client)).trials == near.trials
    assert cued(near)[-1]


def test_a_frozen_agent_keeps_what_it_knew_and_learns_nothing():
    agent = CoAgent.from_settings(TASK.settings())
    assert not any(cued(play(Learner(agent, learn=False))))
    play(Learner(agent))
    assert cued(play(Learner(agent, learn=False)))[-1]


def test_a_live_answer_arrives_between_steps(address):
    world = TASK.world(np.random.default_rng(0))
    with LiveClient(TASK.settings(), partner="live", address=address, late_s=600) as client:
        client.wait_ready(120)
        aid = Live(client)
        assert (aid.step(world), aid.poll()) == (None, None)
        while not world.wind:
            world.step(Command())
        aid.step(world)
        assert wait_for(lambda: aid.poll().cues["wind"].happening)


def test_a_block_goes_on_with_its_cue_marked_lost_once_the_service_has_gone():
    with private_service() as gone:
        client = LiveClient(TASK.settings(), partner="left", address=gone)
        client.wait_ready(120)
    with client:
        result = play(Live(client), FrostHollow(duration_s=1), clock=RealClock())
    (change,) = [record for record in result.records if record["type"] == "aid"]
    assert change["output"]["stale"]
    assert change["time_s"] >= SETTLE_S
    assert result.duration_s == 1
