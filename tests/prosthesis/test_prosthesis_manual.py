import re
import shlex
from pathlib import Path

import pytest

from coagent.cli import build_parser, main
from coagent.service.private import private_service
from tests.prosthesis.control.muscle_signals import write_emg

PAGE = (Path(__file__).parents[2] / "docs" / "prosthesis.md").read_text(encoding="utf-8")


COMMANDS = re.findall(r"^    coagent (.+)$", PAGE, re.MULTILINE)
NEED_A_DEVICE = [line for line in COMMANDS if re.search("COM3|lsl:", line)]


@pytest.mark.parametrize("line", NEED_A_DEVICE)
def test_a_command_for_a_real_device_is_accepted(line):
    words = shlex.split(line)
    assert build_parser(words[0]).parse_args(words).run_command.__module__.endswith(words[0])


@pytest.fixture(scope="module")
def address():
    with private_service() as address:
        yield address


@pytest.mark.slow
@pytest.mark.parametrize("line", [line for line in COMMANDS if line not in NEED_A_DEVICE])
def test_each_command_runs(line, address, tmp_path, monkeypatch):
    monkeypatch.setattr("studies.play.screens.Screens.introduce", lambda *_: True)  # one round, with no key pressed
    monkeypatch.setattr("studies.play.screens.Screens.conclude", lambda *_: False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    write_emg(tmp_path / "forearm.csv")
    Path("muscles.toml").write_text('source = "forearm.csv"\nsites = ["biceps", "triceps"]', encoding="utf-8")
    words = shlex.split(line)
    brief = {
        "arm": ["--seconds=0.3", "--output=light", f"--address={address}"],
        "play": ["--set=duration_s=1", "--output=light"],
        "reproduce": ["--quick", "--seeds=1", "--workers=1"],
    }
    assert main([*words, *brief[words[0]]]) == 0


@pytest.mark.parametrize("example", re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL), ids=["ranking", "arm"])
def test_each_example_prints_what_it_says(example, capsys):
    exec(example, {})
    assert capsys.readouterr().out.strip() == example.rpartition("# ")[2].strip()
