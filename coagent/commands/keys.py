"""Make the keys that a service needs on a network.

They encrypt all traffic (CurveZMQ), and let in only the clients that hold them.
"""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to put them")


def run(args: argparse.Namespace) -> int:
    from coagent.service.keys import CLIENT_FILES, make_keys

    make_keys(args.folder)
    print(f"Made keys in {args.folder}.")
    print(f"On this machine: coagent serve --bind tcp://ITS-ADDRESS:5577 --keys {args.folder}")
    print(f"On each other one: copy {' and '.join(CLIENT_FILES)} into a folder, and give it as --keys or keys=.")
    return 0
