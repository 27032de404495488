"""Watch a co-agent help a simulated player, over ZeroMQ.

A simulated Frost Hollow player with a human-like reaction time plays alone, with the published recipe, and with our
defaults. The co-agents start blank in a service process. No display, sound card or data is needed.
"""

import argparse
import sys
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--timing", choices=("fixed", "drift", "random"), default="fixed", help="default: fixed")
    parser.add_argument("--players", type=int, metavar="N", help="how many simulated players; more take longer")
    parser.add_argument("--first-seed", type=int, default=0, metavar="N", help="start here, for other players")
    parser.add_argument(
        "--plot", type=Path, default=Path("coagent-demo.png"), metavar="FILE", help="default: coagent-demo.png"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    from coagent.errors import CoAgentError

    if args.plot.suffix.lower() not in (".png", ".svg", ".pdf") or not args.plot.parent.is_dir():
        raise CoAgentError(f"--plot needs a .png, .svg or .pdf file in a folder that exists, not {args.plot}.")
    if args.first_seed < 0 or (args.players is not None and args.players < 1):
        raise CoAgentError("--players must be 1 or more, and --first-seed 0 or more.")
    print("Starting the co-agent service, for simulated players of Frost Hollow.", file=sys.stderr)

    from studies.demo.show import show_demo

    show_demo(args.timing, args.players, args.first_seed, args.plot, args.json)
    return 0
