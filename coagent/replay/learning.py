"""Playing a recording through, and writing all that was asked for."""

import argparse
from collections.abc import Callable
from contextlib import ExitStack

from coagent.agent import CoAgent
from coagent.recordings.recording import Recording
from coagent.replay import contents, summary
from coagent.replay.playback import Played, play
from coagent.replay.scores import Outcome
from coagent.replay.steps import step_writer
from coagent.replay.tape import Tape
from coagent.reports.terminal import print_json, print_text, progress_bar


def learn(recording: Recording, agent: CoAgent, args: argparse.Namespace) -> None:
    if not args.json:
        contents.print_recording(recording)
    outcome, tape = Outcome(recording, agent), Tape(agent.settings) if args.report else None
    with ExitStack() as stack:
        takers: list[Callable[[Played], None]] = [outcome.add, *([tape.add] if tape else [])]
        if args.outputs:
            takers.append(stack.enter_context(step_writer(args.outputs, recording.rate_hz)))
        advance = stack.enter_context(progress_bar("Learning", recording.rows))
        for played in play(recording, agent, learn=not args.frozen):
            for take in takers:
                take(played)
            advance(len(played.outputs))
    if args.save:
        agent.save(args.save)
    if tape:
        from coagent.replay.report import write_report  # matplotlib takes half a second to load

        write_report(args.report, args.file, outcome, tape)
    if args.json:
        print_json(summary.as_record(outcome))
        return
    summary.print_outcome(outcome)
    for label, path in {"Report": args.report, "Outputs": args.outputs, "Co-agent": args.save}.items():
        if path:
            print_text(f"{label}: {path}")
