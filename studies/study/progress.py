"""A participant's history, checked against the plan, and whether the analysis takes it."""

from collections.abc import Collection

from coagent.errors import CoAgentError
from studies.study.history import History, read_history
from studies.study.participant import Participant
from studies.study.plan import Plan
from studies.study.schedule import PRACTICE, blocks_of, order_of


def history_of(plan: Plan, participant: Participant, kept: Collection[str] = ()) -> History:
    """Refuses a folder that was made under another plan, such as one copied from another study."""
    history, order = read_history(participant.journal, kept), participant.enrolment.order
    blocks = {(PRACTICE, ""), *((block.number, block.condition) for block in blocks_of(order, plan.design.blocks))}
    items = {(name, item.name) for name, scale in plan.questionnaires.items() for item in scale.questions}
    if (
        order != order_of(plan.design, participant.enrolment.slot)
        or any((attempt.block, attempt.start["condition"]) not in blocks for attempt in history.attempts)
        or any((answer["questionnaire"], answer["item"]) not in items for answer in history.answers)
    ):
        raise CoAgentError(
            f"{participant.folder} does not fit this study's plan. "
            "Move it out if it is from another study, or else restore it from a backup."
        )
    return history


def exclusion_of(plan: Plan, participant: Participant, history: History) -> str | None:
    """Why the participant is left out of the analysis, if they are. `history` must have kept its trials."""
    design = plan.design
    if participant.enrolment.excluded is not None:
        return f"by the researcher: {participant.enrolment.excluded}"
    if history.blocks_played < len(participant.enrolment.order) * design.blocks:
        return "did not finish every block"
    practices = [attempt.end for attempt in history.completed(PRACTICE) if attempt.end]
    if practices and not any(end["passed"] for end in practices):
        return "did not meet the practice criterion"
    counted = [attempt for attempt in history.attempts if attempt.complete and attempt.block != PRACTICE]
    misses = [trial["miss"] for attempt in counted for trial in attempt.of_type("trial")]
    if sum(misses) > design.analysis.most_misses * len(misses):
        return f"gave no response in more than {design.analysis.most_misses:.0%} of trials"
    return None
