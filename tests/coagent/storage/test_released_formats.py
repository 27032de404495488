"""Every later release must open the agents that earlier ones saved. Add a file for each new format; change none."""

from pathlib import Path

import pytest

from coagent import CoAgent
from tests.coagent.learning.streams import lamp_then_knock, warned


@pytest.mark.parametrize("name", ["format-1.agent", "format-2.agent"])
def test_a_released_agent_opens_and_still_knows_its_cue(name):
    agent, rows = CoAgent.load(Path(__file__).with_name(name)), lamp_then_knock(1, steps=1000)
    assert agent.steps == 1500
    outputs = agent.run(rows, restart=[True] + [False] * 999, learn=False)
    assert warned(outputs.cues["knock"].on, rows[:, 3], 10).all()
    assert outputs[-1].rankings.keys() == {"next"}
