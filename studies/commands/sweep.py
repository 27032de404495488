"""Run a grid of settings and seeds from a TOML file, here or on a Dask cluster.

Run it again to go on after a stop, or after adding to the grid. The exit status is 1 if a trial failed.
"""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

SHOWN_CELLS = 60
SHOWN_FAILURES = 5


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the sweep, in TOML")
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="the table (default: NAME-results.csv, beside it)")
    places = parser.add_mutually_exclusive_group()
    places.add_argument("--workers", type=int, metavar="N", help="processes (default: COAGENT_WORKERS, or every core)")
    places.add_argument("--scheduler", metavar="ADDRESS", help="a running Dask scheduler, such as tcp://host:8786")
    old = parser.add_mutually_exclusive_group().add_argument
    old("--fresh", dest="stale", action="store_const", const="discard", help="run finished trials again too")
    old("--keep-old", dest="stale", action="store_const", const="keep", help="use trials that older code finished")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    from coagent.errors import CoAgentError
    from coagent.files import read_toml
    from coagent.reports.terminal import print_aside, print_json, print_text
    from studies.sweeps.plan import Sweep, make_plan
    from studies.sweeps.run import run_sweep

    sweep = read_toml(args.file, Sweep)
    table = args.out or args.file.with_name(f"{args.file.stem}-results.csv")
    if table.suffix.lower() != ".csv" or not table.parent.is_dir():
        raise CoAgentError(f"--out needs a .csv name in a folder that exists, not {table}.")
    if table.exists() and not table.with_suffix(".journal").exists():
        raise CoAgentError(f"{table} exists, and has no sweep's journal beside it. Move it, or choose another --out.")
    plan = make_plan(sweep)
    swept = run_sweep(plan, table, workers=args.workers, scheduler=args.scheduler, stale=args.stale or "refuse")
    for labels, error in swept.failed[:SHOWN_FAILURES]:
        print_aside(f"Failed: {', '.join(f'{name} = {value}' for name, value in labels.items())}: {error}")
    trials, cells = len(plan.cells) * len(plan.seeds), swept.cells
    counts = {"trials": trials, "finished": trials - len(swept.failed), "reused": swept.reused}
    if args.json:
        print_json({**counts, "failed": len(swept.failed), "table": str(table) if cells else None, "cells": cells})
    else:
        if cells:
            print_text(f"{plan.experiment.title}\nMeans over seeds, with 95% intervals.\n")
            _print_cells(cells, plan.experiment.measures)
            print_text(f"Table: {table}")
        print_text("{finished:,} of {trials:,} trials finished, {reused:,} of them earlier.".format(**counts))
    return 1 if swept.failed else 0


def _print_cells(cells: list[dict[str, Any]], titles: Mapping[str, str]) -> None:
    from coagent.reports.terminal import print_text, print_wide_table
    from studies.experiments.summary import estimate

    names = [name for name in titles if any(name in cell["measures"] for cell in cells)]
    rows = [
        [*cell["labels"].values(), cell["seeds"]]
        + [estimate(*cell["measures"][name]) if name in cell["measures"] else "" for name in names]
        for cell in cells[:SHOWN_CELLS]
    ]
    labels = [*cells[0]["labels"], "seeds"]
    print_wide_table([*labels, *(titles[name] for name in names)], rows, len(labels))
    if len(cells) > SHOWN_CELLS:
        print_text(f"The table has {len(cells) - SHOWN_CELLS:,} more.")
