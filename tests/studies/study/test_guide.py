"""The examples in docs/studies.md and docs/study-data.md."""

import re
from pathlib import Path

import pandas as pd
import pytest

from coagent.cli import main

DOCS = Path(__file__).parents[3] / "docs"

pytestmark = pytest.mark.slow


def examples(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def test_a_fresh_folder_becomes_a_balanced_study_and_its_report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for line in examples("studies.md", "sh")[0].splitlines():
        assert main(line.split()[1:]) == 0
    assert "No people were tested" in Path("my-study/report.html").read_text(encoding="utf-8")
    assert list(pd.read_csv("my-study/simulated/tables/participants.csv")["order"].value_counts()) == [4] * 6
    capsys.readouterr()
    exec(examples("study-data.md", "python")[0], {})
    assert "co-agent" in capsys.readouterr().out


def test_the_example_design_and_scale_run(tmp_path):
    for name, text in zip(("study.toml", "trust.toml"), examples("studies.md", "toml"), strict=True):
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert main(["study", "simulate", str(tmp_path), "--participants", "4"]) == 0
    assert main(["study", "report", str(tmp_path)]) == 0
    contrasts = pd.read_csv(tmp_path / "simulated" / "tables" / "contrasts.csv")
    assert list(contrasts["measure"]) == ["points"] * 3 + ["decision_s"] * 3 + ["trust"] * 3
