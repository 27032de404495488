import subprocess
import sys

import pytest

from coagent.cli import main
from coagent.plugins import plugin_names

HELP = """
import contextlib, sys
from coagent.cli import main
for words in [[], *([name] for name in sys.argv[1:])]:
    with contextlib.suppress(SystemExit):
        main([*words, "--help"])
sys.exit(", ".join({"numpy", "numba", "zmq", "pygame", "sounddevice"} & sys.modules.keys()) or None)
"""


def test_no_help_loads_a_heavy_library():
    commands = plugin_names("command")
    result = subprocess.run([sys.executable, "-c", HELP, *commands], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert all(f"usage: coagent {name}" in result.stdout for name in commands)


def test_a_failure_is_one_line(capsys, tmp_path):
    assert main(["replay", str(tmp_path / "absent.csv"), "--when", "a > 1", "--lead", "1"]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_an_unknown_command_lists_the_real_ones(capsys):
    with pytest.raises(SystemExit):
        main(["replya"])
    assert "replay" in capsys.readouterr().err
