"""What the co-agent is asked about a source: the user's questions, or an arm's standard warnings."""

import argparse
from typing import Any

from coagent.conditions.parser import parse
from coagent.errors import CoAgentError, unknown_name
from coagent.replay.prepare import Changes, merge
from coagent.replay.request import changes_from
from coagent.settings.agent import Settings
from coagent.settings.limits import check_number
from coagent.settings.questions import Cue
from hardware.source import Source
from prosthesis.arm.cues import standard_cues


def own_questions(args: argparse.Namespace) -> Changes:
    """As for `coagent replay`, except that a lead with no condition belongs to the standard warnings."""
    if not args.when and len(args.lead) > 1:
        raise CoAgentError("Without --when, give --lead once: it is the lead of the standard warnings.")
    return changes_from(argparse.Namespace(**vars(args) | {"lead": args.lead if args.when else []}))


def settings_for(source: Source, own: Changes, args: argparse.Namespace) -> Settings:
    standard = {"cues": _standard_cues(source, own, args), "rankings": source.rankings}
    settings = Settings(**{"signals": source.signals, **merge(standard, own), "rate_hz": source.rate_hz})
    for name in settings.signals:
        if name not in source.signals:
            raise unknown_name("signal", name, source.signals)
    for cue in settings.cues.values():  # the service would refuse it too, but only once it had started
        parse(cue.when, settings.signals)
    return settings


def _standard_cues(source: Source, own: Changes, args: argparse.Namespace) -> dict[str, Cue]:
    options: dict[str, Any] = {"contact_load": args.contact_load, "grip_load": args.grip_load}
    options = {name: value for name, value in options.items() if value is not None}
    for name, value in options.items():
        check_number(f"--{name.replace('_', '-')}, a share of full torque,", value, 0.01, 0.99)
    if args.lead and not args.when:
        options["lead_s"] = args.lead[0]
    if source.arm is None and (options or args.standard):
        raise CoAgentError("Only an arm has standard warnings. Name an event with --when EXPR --lead S.")
    if source.arm and (options or args.standard or not own["cues"]):
        return standard_cues(source.arm.joints, **options)
    return {}
