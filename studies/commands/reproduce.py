"""Run a published experiment, and show our figures beside the reference.

With no name, list the experiments. The exit status is 1 if a target is missed.
"""

import argparse
from pathlib import Path

from coagent.errors import CoAgentError
from coagent.plugins import load_plugin, plugin_names


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the experiment")
    lengths = parser.add_mutually_exclusive_group()
    lengths.add_argument("--quick", dest="length", action="store_const", const="quick", help="a short run, for CI")
    lengths.add_argument("--full", dest="length", action="store_const", const="full", help="the published length")
    parser.add_argument("--seeds", type=int, metavar="N", help="how many seeds (default: the experiment's own)")
    parser.add_argument("--first-seed", type=int, default=0, metavar="N", help="start here, for fresh seeds")
    parser.add_argument("--workers", type=int, metavar="N", help="processes (default: COAGENT_WORKERS, or every core)")
    parser.add_argument(
        "--out", type=Path, default=Path("results"), metavar="DIR", help="for the plot and table (default: results)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _title(name: str) -> str:
    """One experiment that cannot load must not hide the others from the list."""
    try:
        return str(load_plugin("experiment", name).title)
    except (ImportError, CoAgentError) as error:
        return f"Not available: {error}"


def run(args: argparse.Namespace) -> int:
    from coagent.reports.plots import save_figure
    from coagent.reports.tables import write_csv
    from coagent.reports.terminal import print_json, print_table, print_text
    from studies.experiments.plots import plot_results
    from studies.experiments.results import all_hold
    from studies.experiments.runner import run_experiment
    from studies.experiments.summary import as_record, print_measures, print_verdicts

    if args.name is None:
        titles = {name: _title(name) for name in plugin_names("experiment")}
        if args.json:
            print_json(titles)
        else:
            print_table(["Experiment", "Shows"], titles.items())
        return 0

    experiment = load_plugin("experiment", args.name)
    args.out.mkdir(parents=True, exist_ok=True)
    results = run_experiment(
        experiment, args.length or "default", seeds=args.seeds, first_seed=args.first_seed, workers=args.workers
    )
    # Runs of other lengths or seeds get other names, so that a quick check never replaces a long run.
    stem = f"{args.name}-{results.length}-seeds-{results.seeds[0]}-{results.seeds[-1]}"
    table, plot = args.out / f"{stem}.csv", args.out / f"{stem}.png"
    write_csv(results.table(), table)
    save_figure(plot_results(results), plot)
    verdicts = results.verdicts()
    if args.json:
        print_json({**as_record(results, verdicts), "plot": str(plot), "table": str(table)})
    else:
        print_measures(results)
        print_verdicts(verdicts)
        print_text(f"Plot: {plot}\nTable: {table}")
    return 0 if all_hold(verdicts) else 1
