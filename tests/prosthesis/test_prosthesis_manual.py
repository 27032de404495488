import re
import shlex
from pathlib import Path

import pytest

from coagent.cli import build_parser

PAGE = (Path(__file__).parents[2] / "docs" / "prosthesis.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("line", re.findall(r"^    coagent (.+)$", PAGE, re.MULTILINE))
def test_each_command_line_is_accepted(line):
    words = shlex.split(line)
    assert build_parser(words[0]).parse_args(words).run_command.__module__.endswith(words[0])


@pytest.mark.parametrize("example", re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL), ids=["ranking", "arm"])
def test_each_example_prints_what_it_says(example, capsys):
    exec(example, {})
    assert capsys.readouterr().out.strip() == example.rpartition("# ")[2].strip()
