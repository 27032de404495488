"""One person's visit: checks, consent, enrolment, and then the study."""

import shutil
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal

from coagent.errors import CoAgentError
from studies.study.agents import prepare_agents
from studies.study.archive import Archive, Participant
from studies.study.design import LEARNING_AIDS
from studies.study.history import read_history
from studies.study.plan import Plan, read_plan
from studies.study.runner import run_participant
from studies.study.stage import Stopped

LEAST_FREE_BYTES = 100_000_000


def receive(study: Path, given: str, *, windowed: bool = False) -> Literal["finished", "declined", "stopped"]:
    """Whatever can refuse does so before the participant sees anything, and nothing is kept without consent."""
    plan, archive = read_plan(study), Archive(study, simulated=False)
    participant = _admit(archive, plan, given)
    prepare_agents(archive, plan)

    from studies.study.window_stage import WindowStage

    try:
        with ExitStack() as closing:
            if participant:
                closing.enter_context(participant.claimed())
            stage = WindowStage(plan, closing, fullscreen=plan.design.fullscreen and not windowed)
            if participant is None:
                if not stage.consents():
                    _decline(archive)
                    with suppress(Stopped):
                        stage.page(plan.design.screens.debrief_title, plan.design.screens.declined)
                    return "declined"
                participant = archive.enrol(plan, given)
                closing.enter_context(participant.claimed())
            if any(condition.aid in LEARNING_AIDS for condition in plan.design.conditions):
                stage.start_service(participant.agents)
            run_participant(archive, plan, participant, stage)
    except Stopped:
        return "stopped"
    if any(attempt.poorly_timed for attempt in read_history(participant.journal).attempts):
        print("Timing was poor in some blocks. Close other programs and run `coagent doctor`.", file=sys.stderr)
    return "finished"


def _admit(archive: Archive, plan: Plan, given: str) -> Participant | None:
    """The participant who is coming back, or None for a newcomer who has a place."""
    archive.check_unchanged(plan)
    participant = archive.find(given)
    if participant is None:
        archive.free_slot(plan)
    elif participant.enrolment.excluded is not None:
        raise CoAgentError(f"Participant {given} was excluded, and an ID is never used twice. Choose another.")
    elif read_history(participant.journal).finished:
        raise CoAgentError(f"Participant {given} has already finished, and an ID is never used twice. Choose another.")
    if shutil.disk_usage(archive.study).free < LEAST_FREE_BYTES:
        raise CoAgentError(f"The disk that holds {archive.study} has under 100 MB free. Make room first.")
    return participant


def _decline(archive: Archive) -> None:
    with archive.locked():
        archive.note({"type": "declined"})
