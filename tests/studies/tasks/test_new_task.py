"""Runs the examples of docs/new-task.md."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

from coagent.senses.window import Window
from studies.blocks.aids import Aid, Reactive
from studies.blocks.loop import run_block
from studies.blocks.players import SimulatedPlayer
from studies.tasks.task import CANVAS, SILENT, load_task
from studies.tasks.traits import Traits

ROOT = Path(__file__).parents[3]
TASK_CODE, ENTRY_POINT, BLOCK_CODE = re.findall(
    r"```\w+\n(.*?)```", (ROOT / "docs" / "new-task.md").read_text(encoding="utf-8"), re.DOTALL
)


@pytest.fixture
def task(tmp_path, monkeypatch):
    """The example, found as it would be in a lab's installed package."""
    (target,) = tomllib.loads(ENTRY_POINT)["project"]["entry-points"]["coagent.tasks"].values()
    package = tmp_path / "lab-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: lab\n", encoding="utf-8")
    (package / "entry_points.txt").write_text(f"[coagent.tasks]\ngeyser = {target}\n", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples")
    return load_task("geyser")


def test_the_page_shows_the_whole_example_in_under_sixty_lines():
    assert (ROOT / "examples" / "geyser.py").read_text(encoding="utf-8") == TASK_CODE
    assert len(TASK_CODE.splitlines()) < 60


def test_the_co_agent_keeps_the_player_dry_where_reacting_does_not(task):
    names = {}
    exec(BLOCK_CODE, names)
    for aid in (Aid(), Reactive()):
        late = run_block(task, 0, SimulatedPlayer(Traits(), 0), aid)
        assert late.measures["soakings"] == len(late.trials) > 30
    assert names["result"].measures["soakings"] < len(late.trials) / 2


def test_it_can_be_drawn(task, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    view = task.view(task.world(np.random.default_rng(0)))
    with Window(task.title, CANVAS) as window:
        view.draw(window.surface, SILENT, 5.5)
        assert window.surface.get_at((590, 200))[:3] == (255, 255, 255)
