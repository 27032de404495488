"""Check the install, play each cue, and measure this machine's timing.

The exit status is 1 if a check fails. A warning means that everything works, but too unevenly for fine timing.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from coagent.errors import CoAgentError

if TYPE_CHECKING:
    from coagent.senses.checkup.findings import Finding

PARTS = ("install", "agent", "sound", "window")
SAMPLE_CUES = ("first", "second", "third")
STYLES = {"ok": "green", "note": "dim", "warning": "yellow", "failed": "bold red"}

Check = Callable[[], Iterator["Finding"]]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--skip", action="append", default=[], choices=PARTS, help="leave out a part (repeatable)")
    parser.add_argument("--cue", action="append", metavar="NAME", help="the cues to play, in order (repeatable)")
    parser.add_argument(
        "--output",
        action="append",
        default=[],
        metavar="NAME[:ARGUMENT]",
        help="another output to try, such as vibration:COM3, or a sound device, such as sound:2 (repeatable)",
    )
    parser.add_argument(
        "--loopback",
        nargs="?",
        const="",
        metavar="INPUT",
        help="also measure real sound onsets, through the default microphone or this input",
    )
    parser.add_argument("--volume", type=float, default=0.2, metavar="SHARE", help="from 0 to 1 (default: %(default)s)")
    parser.add_argument("--fullscreen", action="store_true", help="measure in full screen")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    from coagent.reports.terminal import print_json, print_text

    findings = []
    for finding in _findings(_checks(args)):
        findings.append(finding)
        if not args.json:
            print_text(f"{finding.status:8} {finding.check:14} {finding.message}", STYLES[finding.status])
    passed = all(finding.status != "failed" for finding in findings)
    if args.json:
        print_json({"passed": passed, "findings": findings})
    return 0 if passed else 1


def _checks(args: argparse.Namespace) -> dict[str, Check]:
    from coagent.senses.checkup.install import check_agent, check_install
    from coagent.senses.device import Presentation, open_device

    presentation = Presentation(tuple(args.cue or SAMPLE_CUES), volume=args.volume, fullscreen=args.fullscreen)

    def output(choice: str) -> Iterator["Finding"]:
        from coagent.senses.checkup.outputs import check_output

        with open_device(choice, presentation) as device:
            yield from check_output(device, args.loopback)

    def window() -> Iterator["Finding"]:
        from coagent.senses.checkup.display import check_display

        yield from output("light")
        yield from check_display(args.fullscreen)

    checks: dict[str, Check] = {"install": check_install, "agent": check_agent}
    checks |= {"sound": partial(output, "sound"), "window": window}
    if any(choice.partition(":")[0] == "sound" for choice in args.output):
        del checks["sound"]
    checks |= {choice: partial(output, choice) for choice in args.output}
    return {part: check for part, check in checks.items() if part not in args.skip}


def _findings(checks: dict[str, Check]) -> Iterator["Finding"]:
    from coagent.senses.checkup.findings import Finding

    for part, check in checks.items():
        try:
            yield from check()
        except (CoAgentError, ImportError, OSError) as error:
            yield Finding(part, "failed", str(error))
