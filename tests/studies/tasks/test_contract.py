"""What every registered task must do. Registering a task enrols it."""

import subprocess
import sys

import msgspec
import numpy as np
import pytest

from coagent import CoAgentError
from coagent.plugins import plugin_names
from coagent.senses.window import Window
from studies.blocks.aids import Aid, Oracle, Reactive
from studies.blocks.controls import Controls
from studies.blocks.loop import run_block
from studies.blocks.players import SimulatedPlayer
from studies.blocks.scoring import SPEED_MEASURES
from studies.tasks.task import CANVAS, Command, load_task
from studies.tasks.traits import Traits


@pytest.fixture(params=plugin_names("task"))
def task(request):
    return load_task(request.param, {"duration_s": 60})


def play(task, seed, aid):
    return run_block(task, seed, SimulatedPlayer(Traits(), seed), aid, log_steps=True)


def test_a_seed_fixes_the_run(task):
    first, again, other = (msgspec.json.encode(play(task, seed, Oracle()).records) for seed in (1, 1, 2))
    assert first == again
    assert first != other


@pytest.mark.parametrize("aid", [Aid, Reactive, Oracle])
def test_a_block_gives_trials_and_the_declared_measures(task, aid):
    result = play(task, 0, aid())
    assert set(result.measures) == {*task.measures, *SPEED_MEASURES}
    assert result.trials
    widths = {len(record["values"]) for record in result.records if record["type"] == "step"}
    assert widths == {len(task.settings().signals)}


def test_the_recipe_gets_the_same_signals_at_the_rate_of_the_world(task):
    ours, recipe = task.settings(), task.recipe_settings()
    assert recipe.signals == ours.signals
    assert recipe.rate_hz == ours.rate_hz == task.world(np.random.default_rng(0)).rate_hz


def test_any_mashing_of_the_controls_can_be_played_and_drawn(task, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    rng = np.random.default_rng(0)
    world, twin = (task.world(np.random.default_rng(1)) for _ in range(2))
    with Window(task.title, CANVAS) as window:
        Controls(task.controls)
        view = task.view(world)
        for _ in range(80):
            held = {name: float(rng.choice([0.6, 1])) for name in task.controls if rng.random() < 0.4}
            for step in range(10):
                command = Command(held, {} if step else dict.fromkeys(held, world.time_s))
                world.step(command)
                twin.step(command)
            view.draw(window.surface, world.oracle(), world.time_s + 0.01)
            view.sounds()
    assert msgspec.json.encode([world.trials, world.measures()]) == msgspec.json.encode([twin.trials, twin.measures()])


def test_every_option_is_described(task):
    assert all(task.option_help().values())


@pytest.mark.parametrize(
    ("options", "words"),
    [({"duration": 5}, "Did you mean 'duration_s'"), ({"duration_s": "nan"}, "Length"), ({"duration_s": 0}, ">= 1")],
)
def test_a_bad_option_is_named(task, options, words):
    with pytest.raises(CoAgentError, match=words):
        task.with_options(options)


def test_simulation_does_not_load_pygame():
    code = (
        "import sys, studies.blocks.loop; from coagent.plugins import *;"
        "[load_plugin('task', name) for name in plugin_names('task')]; sys.exit('pygame' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
