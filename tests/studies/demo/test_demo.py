import json

import pytest

from coagent.cli import main


def test_both_co_agents_help_over_the_wire_and_a_plot_is_saved(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["demo", "--players", "2", "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    points, speed = (
        {name: of["mean"] for name, of in record["measures"][key].items()} for key in ("points", "decision_s")
    )
    assert record["simulated"]
    assert min(points["Our defaults"], points["Published recipe"]) > points["Alone"]
    assert -3 < speed["Our defaults"] < -1
    assert (tmp_path / "coagent-demo.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_the_table_fits_a_narrow_terminal(tmp_path, capsys):
    assert main(["demo", "--players", "1", "--timing", "random", "--plot", str(tmp_path / "plot.svg")]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert "Simulated" in lines[0]
    assert max(len(line) for line in lines if not line.startswith("Plot")) <= 80


@pytest.mark.parametrize("words", [["--plot", "plot.txt"], ["--plot", "absent/plot.png"], ["--players", "0"]])
def test_a_bad_argument_is_refused_before_the_service_starts(words, capsys):
    assert main(["demo", *words]) == 2
    assert capsys.readouterr().err.startswith(f"coagent: {words[0]}")
