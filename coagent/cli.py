"""The command line.

A command is a module named by a `coagent.commands` entry point. The first line of its docstring is its summary,
`configure(parser)` adds its arguments, and `run(args)` returns the exit status. It imports its implementation
inside `run`, so that `--help` stays quick.
"""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib.metadata import entry_points, version

from coagent.errors import CoAgentError


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    """A parser for the chosen command alone, or for all of them when the choice names none."""
    parser = argparse.ArgumentParser(prog="coagent", description="Learn what is about to happen, and cue in time.")
    parser.add_argument("--version", action="version", version=version("gvf-coagent"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    points = sorted(entry_points(group="coagent.commands"), key=lambda point: point.name)
    for point in [point for point in points if point.name == chosen] or points:
        module = point.load()
        command = commands.add_parser(point.name, help=module.__doc__.splitlines()[0], description=module.__doc__)
        module.configure(command)
        command.set_defaults(run_command=module.run)
    return parser


def _in_words(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the console cannot show must not end a command
    args = build_parser(words[0]).parse_args(words)
    try:
        return int(args.run_command(args))
    except (CoAgentError, OSError) as error:
        print(f"coagent: {_in_words(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
