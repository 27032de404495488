"""What `coagent replay` does, from its flags to its output."""

import argparse
from contextlib import nullcontext

from coagent.errors import CoAgentError
from coagent.recordings.read import read_recording
from coagent.recordings.recording import Recording
from coagent.replay import summary
from coagent.replay.playback import play
from coagent.replay.prepare import QUESTIONS, is_recorded_stream, prepare
from coagent.replay.request import changes_from, check_destinations, hints_from
from coagent.replay.scores import score
from coagent.replay.steps import step_writer
from coagent.reports.terminal import print_json, print_table, print_text


def show(recording: Recording, as_json: bool) -> None:
    if as_json:
        print_json(summary.recording_record(recording) | {"cues": {}, "predictions": {}})
        return
    summary.print_recording(recording)
    print_table(summary.SIGNAL_HEADER, summary.signal_rows(recording))
    print_text("To learn a cue, add --when CONDITION --lead SECONDS.")


def replay(args: argparse.Namespace) -> None:
    hints, changes = hints_from(args), changes_from(args)
    check_destinations(args)
    written = {"Report": args.report, "Outputs": args.outputs, "Co-agent": args.save}
    has_agent = args.agent or is_recorded_stream(args.file)
    if args.frozen and not has_agent:
        raise CoAgentError("--frozen tests a co-agent that has already learned, so add --agent FILE.")
    if not has_agent and not any(changes.get(kind) for kind in (*QUESTIONS, "advice")):
        if any(written.values()):
            raise CoAgentError("There is nothing to learn yet. Add --when and --lead, --predict, or --settings.")
        show(read_recording(args.file, hints), args.json)
        return

    recording, agent = prepare(args.file, hints, changes, args.agent)
    if not args.json:
        summary.print_recording(recording)
    with step_writer(args.outputs, recording) if args.outputs else nullcontext() as write:
        playback = play(recording, agent, not args.frozen, write)
    scores = {name: score(playback, name) for name in agent.settings.cues}
    if args.save:
        agent.save(args.save)
    if args.report:
        from coagent.replay.report import write_report  # matplotlib takes half a second to load

        write_report(args.report, args.file, playback, scores)
    if args.json:
        print_json(summary.as_record(playback, scores))
        return
    summary.print_outcome(playback, scores)
    for label, path in written.items():
        if path:
            print_text(f"{label}: {path}")
