import io
import json

import pandas as pd

from coagent.reports.pages import write_page
from coagent.reports.plots import new_figure, render
from coagent.reports.tables import write_csv
from coagent.reports.terminal import print_json, print_table, print_wide_table


def test_text_that_is_bad_mathtext_is_drawn_as_written():
    figure, (axes,) = new_figure(size=(3, 2))
    axes.bar([r"$\nonsense$", "b"], [1, 1000], label="$x^$")
    axes.set(title="$a_$", ylabel="$^$", yscale="log")
    axes.legend()
    assert render(figure).startswith(b"\x89PNG")
    assert all(label.get_parse_math() for label in axes.get_yticklabels())


def test_pages_escape_values(tmp_path):
    template = tmp_path / "template.html"
    template.write_text(
        '{% extends "page.html" %}{% from "parts.html" import table %}'
        '{% block body %}{{ table(["a"], rows) }}{% endblock %}'
    )
    write_page(tmp_path / "page.html", template, title="<b>é", rows=[["<script>{{ 1 }}"]])
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;{{ 1 }}" in page
    assert "&lt;b&gt;é" in page


def test_formulas_become_text_and_numbers_stay_numbers(tmp_path):
    write_csv(pd.DataFrame({"=a": ["=1+1", "@x", "fine"], "n": [-1.5, 2, None]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "'=a,n\n'=1+1,-1.5\n'@x,2.0\nfine,\n"


def test_the_terminal_shows_markup_and_control_codes_as_text(capsys):
    print_table(["[/bold]"], [["a[red]\x1b[2J"]])
    out = capsys.readouterr().out
    assert "[/bold]" in out
    assert "a[red]?[2J" in out


def test_a_terminal_that_is_not_utf_8_loses_nothing(monkeypatch):
    out = io.TextIOWrapper(io.BytesIO(), "cp1252", "backslashreplace", write_through=True)
    monkeypatch.setattr("sys.stdout", out)
    print_json({"力": float("nan")})
    print_table(["力"], [["é"]])
    first, rest = out.buffer.getvalue().decode("cp1252").split("\n", 1)
    assert json.loads(first) == {"力": None}
    assert r"\u529b" in rest
    assert "é" in rest


def test_a_wide_table_is_split_and_keeps_its_labels(capsys):
    print_wide_table(["name", *"abcdef"], [["row", *(letter * 40 for letter in "abcdef")]], labels=1)
    out = capsys.readouterr().out
    assert out.count("row") == 2
    assert all(letter * 40 in out for letter in "abcdef")
