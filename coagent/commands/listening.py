"""The arguments shared by commands that watch a partner on the service."""

import argparse
from pathlib import Path

from coagent.service.addresses import DEFAULT_ADDRESS


def add_listening_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--partner", metavar="NAME", help="needed only when the service has several")
    parser.add_argument("--address", default=DEFAULT_ADDRESS, help="the service's address (default: %(default)s)")
    parser.add_argument("--keys", type=Path, metavar="DIR", help="the client's keys, for an encrypted service")
    parser.add_argument("--fullscreen", action="store_true", help="fill the screen; F11 also does")
