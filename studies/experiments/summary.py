"""An experiment's results for the terminal and as JSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from coagent.reports.terminal import print_table, print_text, print_wide_table
from studies.experiments.experiment import Target
from studies.experiments.results import Results, Verdict, all_hold


def shown_numbers(results: Results) -> list[str]:
    return [name for name in results.experiment.measures if results.having(name) and not results.is_curve(name)]


def as_record(results: Results, verdicts: Sequence[Verdict]) -> dict[str, Any]:
    experiment = results.experiment
    length = experiment.length(results.length)
    return {
        "experiment": experiment.name,
        "title": experiment.title,
        "source": experiment.source,
        "length": results.length,
        "run": length.run,
        "window": length.window,
        "seeds": results.seeds,
        "holds": all_hold(verdicts),
        "figures": {
            verdict.target.name: {
                "value": verdict.value,
                "interval": [verdict.low, verdict.high],
                "at_least": verdict.target.at_least,
                "at_most": verdict.target.at_most,
                "reference": verdict.target.reference,
                "holds": verdict.holds,
            }
            for verdict in verdicts
        },
        "measures": {
            measure: {name: _mean_record(results, name, measure) for name in results.having(measure)}
            for measure in shown_numbers(results)
        },
    }


def _mean_record(results: Results, condition: str, measure: str) -> dict[str, Any]:
    mean, low, high = map(float, results.interval(condition, measure))
    return {"mean": mean, "interval": [low, high]}


def print_measures(results: Results) -> None:
    """The title, the method, and each condition's means with their intervals."""
    experiment = results.experiment
    length = experiment.length(results.length)
    print_text(experiment.title, "bold")
    if experiment.source:
        print_text(experiment.source)
    print_text(f"Run: {length.run}\nScored: {length.window}")
    print_text(f"Seeds: {results.seeds[0]} to {results.seeds[-1]}. Brackets hold 95% intervals.\n")
    if measures := shown_numbers(results):
        print_wide_table(
            ["Condition", *(experiment.measures[measure] for measure in measures)],
            [[name, *(_cell(results, name, measure) for measure in measures)] for name in results.conditions],
            labels=1,
        )


def print_verdicts(verdicts: Sequence[Verdict]) -> None:
    words = {True: "met", False: "MISSED", None: "not judged"}
    rows = [
        [v.target.name, estimate(v.value, v.low, v.high), _bounds(v.target), v.target.reference, words[v.holds]]
        for v in verdicts
    ]
    if rows:
        print_table(["Figure", "Ours", "Target", "Reference", "Verdict"], rows)


def _cell(results: Results, condition: str, measure: str) -> str:
    if condition not in results.having(measure):
        return ""
    return estimate(*map(float, results.interval(condition, measure)))


def estimate(value: float, low: float, high: float) -> str:
    return _number(value) if np.isnan(low) or low == high else f"{_number(value)} [{_number(low)}, {_number(high)}]"


def _number(value: float) -> str:
    if np.isnan(value):
        return "undefined"
    return f"{value:,.0f}" if 999 < abs(value) < 1e9 else f"{value:.3g}"


def _bounds(target: Target) -> str:
    bounds = {"at least": target.at_least, "at most": target.at_most}
    return ", ".join(f"{words} {bound:g}" for words, bound in bounds.items() if bound is not None)
