"""Where a study stands."""

from pathlib import Path

from coagent.reports.terminal import print_table, print_text
from studies.study.archive import Archive, Participant
from studies.study.counterbalance import orders
from studies.study.history import read_history
from studies.study.plan import Plan, changes, read_plan
from studies.study.schedule import order_of


def print_design(plan: Plan) -> None:
    design = plan.design
    lengths_s = [plan.setups[name].options["duration_s"] * design.blocks for name in order_of(design, 1)]
    minutes = (sum(lengths_s) + design.practice.duration_s) / 60
    print_text(design.title, "bold")
    print_text(
        f"Conditions, {design.assignment} participants: {', '.join(design.names)}. "
        f"{design.participants} places, with about {minutes:.0f} min of play each."
    )
    size = len(orders(len(design.conditions), design.assignment))
    if design.participants % size:
        print_text(
            f"{design.participants} participants do not balance this design; a multiple of {size} does.", "yellow"
        )


def print_status(study: Path) -> None:
    archive, plan = Archive(study, simulated=False), read_plan(study)
    participants = archive.participants()
    edits = changes(archive.sealed().plan, plan) if participants else []
    if participants:
        plan = archive.sealed().plan
    print_design(plan)
    rows = []
    for slot in range(1, max([plan.design.participants, *(one.enrolment.slot for one in participants)]) + 1):
        order = ", ".join(order_of(plan.design, slot))
        here = [one for one in participants if one.enrolment.slot == slot]
        rows += [(slot, order, one.enrolment.id, _progress(plan, one)) for one in here]
        if all(one.enrolment.excluded is not None for one in here):
            rows.append((slot, order, "", "open"))
    print_table(["Slot", "Order", "Participant", "Progress"], rows)
    print_text(
        f"Enrolled: {len(participants)}. Withdrawn: {len(archive.notes('withdrawn'))}. "
        f"Declined: {len(archive.notes('declined'))}. "
        f"Simulated, and kept apart: {len(Archive(study, simulated=True).participants())}."
    )
    if edits:
        print_text("The design files have been edited since data were first collected. Undo that, or amend.", "yellow")


def _progress(plan: Plan, participant: Participant) -> str:
    history = read_history(participant.journal)
    blocks = len(participant.enrolment.order) * plan.design.blocks
    parts = ["finished" if history.finished else f"{history.blocks_played} of {blocks} blocks"]
    if broken := sum(not attempt.complete for attempt in history.attempts):
        parts.append(f"{broken} broken off")
    if poor := sum(attempt.poorly_timed for attempt in history.attempts):
        parts.append(f"poor timing in {poor}")
    if participant.enrolment.excluded is not None:
        parts.append(f"excluded: {participant.enrolment.excluded}")
    return "; ".join(parts)
