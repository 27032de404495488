"""The core pages' examples run, and every link between pages leads somewhere."""

import re
from pathlib import Path

import pytest

from coagent import CoAgent
from coagent.conditions.parser import parse

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/agent.md"])
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    assert names["agent"].steps > 0


def test_the_settings_file_matches_the_python_example(tmp_path):
    (tmp_path / "arm.toml").write_text(blocks("docs/agent.md", "toml")[0], encoding="utf-8")
    names = {}
    exec(blocks("docs/agent.md", "python")[0], names)
    assert CoAgent.from_settings(tmp_path / "arm.toml").settings == names["agent"].settings


def test_example_conditions_parse():
    table = (ROOT / "docs/conditions.md").read_text(encoding="utf-8").split("| Event |")[1]
    conditions = re.findall(r"\| `(.+)` \|", table)
    assert len(conditions) == 4
    assert all(parse(text, ["load", "Fz", "flexor", "extensor", "speed", "current"]).signals for text in conditions)


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
