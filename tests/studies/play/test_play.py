import json
import subprocess
import sys

import pytest

from coagent.cli import main
from coagent.plugins import plugin_names
from tests.rigs import running, virtual_screen, wait_for


def test_the_list_names_every_task_and_its_options(capsys):
    assert main(["play", "--list"]) == 0
    listing = capsys.readouterr().out
    assert all(name in listing for name in [*plugin_names("task"), "travel_s"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["frost-holow"], "Did you mean 'frost-hollow'"),
        (["--set", "timing"], "OPTION=VALUE"),
        (["--set", "timing=often"], '"drift"'),
        (["--seed", "-1"], "0 or more"),
        (["--volume", "3"], "from 0 to 1"),
        (["--output", "lihgt"], "Did you mean 'light'"),
        (["--log", __file__], "already exists"),
    ],
)
def test_a_bad_argument_gets_one_line(words, message, capsys, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    assert main(["play", *words]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.slow
def test_real_keys_play_a_round_in_a_real_window_with_the_co_agent(tmp_path):
    path = tmp_path / "log.jsonl"

    def logged(kind):
        lines = path.read_text(encoding="utf-8").split("\n")[:-1] if path.exists() else []
        return [record for record in map(json.loads, lines) if record["type"] == kind]

    def pressed_until(key, condition):
        return wait_for(lambda: condition() or screen.key(key), timeout_s=300)

    command = [sys.executable, "-m", "coagent", "play", "--output", "light", "--seed", "1", "--log", path]
    with virtual_screen() as screen, running(command, stdout=subprocess.PIPE, encoding="utf-8") as game:
        screen.focus("Frost Hollow")
        pressed_until("Return", lambda: logged("step"))
        wait_for(lambda: any(not record["output"]["stale"] for record in logged("aid")))
        screen.key_down("Left")
        (trial,) = wait_for(lambda: logged("trial"))
        screen.key_up("Left")
        pressed_until("Escape", lambda: game.poll() is not None)
        assert game.returncode == 0
        assert "Time wasted in shelter" in game.stdout.read()
    assert trial["outcome"] == "safe"
    assert trial["response_s"] == logged("input")[0]["time_s"]
    assert logged("result")[0]["timing"]["frames"] > 0
