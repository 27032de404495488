"""The agents that conditions start from, and the runs that yoked conditions replay."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from coagent.errors import CoAgentError
from studies.blocks.aids import RULES, Aid, Learner
from studies.blocks.loop import run_block
from studies.blocks.players import Record, SimulatedPlayer
from studies.study.archive import Archive
from studies.study.counterbalance import derive_seed
from studies.study.design import LEARNING_AIDS, Condition
from studies.study.history import read_history
from studies.study.participant import Participant
from studies.study.plan import Plan
from studies.study.schedule import Block
from studies.tasks.traits import Traits

if TYPE_CHECKING:
    from coagent.agent import CoAgent


def starting_agent(archive: Archive, plan: Plan, condition: Condition) -> "CoAgent":
    """A new agent, the saved one that the design names, or one trained once for the whole study."""
    from coagent.agent import CoAgent

    if condition.agent:
        agent, wanted = CoAgent.load(archive.home / condition.agent), plan.settings(condition.name)
        if _role(agent.settings) != _role(wanted):
            raise CoAgentError(
                f"{condition.agent} was not made for {plan.task_title} with aid = {condition.aid!r}: "
                "its signals or questions differ."
            )
        return agent
    if condition.train_s and (path := _trained_path(archive, plan, condition)).exists():
        return CoAgent.load(path)
    agent = CoAgent.from_settings(plan.settings(condition.name))
    if condition.train_s:
        task = plan.task(condition.name).with_options({"duration_s": condition.train_s})
        seed = derive_seed(plan.design.seed, "training")
        run_block(task, seed, SimulatedPlayer(Traits(), seed), Learner(agent))
        path.parent.mkdir(parents=True, exist_ok=True)
        agent.save(path)
    return agent


def prepare_agents(archive: Archive, plan: Plan) -> None:
    """Train, check and rehearse the starting agents now, so that nothing is compiled while a participant plays."""
    for condition in plan.design.conditions:
        if condition.aid in LEARNING_AIDS:
            agent, task = starting_agent(archive, plan, condition), plan.task(condition.name)
            run_block(task.with_options({"duration_s": 1}), 0, SimulatedPlayer(Traits(), 0), Learner(agent))
            agent.think()


def _role(settings: object) -> object:
    full = msgspec.to_builtins(settings)
    recipes = {name: "recipe" in cue for name, cue in full.get("cues", {}).items()}
    return list(full["signals"]), recipes, list(full.get("rankings", {})), "advice" in full


def _trained_path(archive: Archive, plan: Plan, condition: Condition) -> Path:
    """Named for all that decides the training, so that an edited design never finds a stale agent."""
    training = msgspec.json.encode([plan.design.task, plan.design.seed, condition.train_s, plan.setups[condition.name]])
    return archive.folder / "agents" / f"{hashlib.sha256(training).hexdigest()[:12]}.agent"


class Donor(NamedTuple):
    """The run that a yoked block replays."""

    slot: int | None  # None for a run simulated for the purpose
    seed: int
    records: list[Record]


def find_donor(archive: Archive, plan: Plan, participant: Participant, block: Block) -> Donor:
    """The same block of the nearest earlier slot that has it, or else a simulated participant's."""
    condition = plan.design.condition(block.condition)
    source = plan.design.condition(str(condition.yoked_to))
    slot = participant.enrolment.slot
    for other in reversed(archive.participants() if condition.yoked_run == "earlier" else []):
        if other.enrolment.slot < slot and other.enrolment.excluded is None and source.name in other.enrolment.order:
            for attempt in read_history(other.journal, ("aid",)).attempts:
                start = attempt.start
                if attempt.complete and (start["condition"], start["repeat"]) == (source.name, block.repeat):
                    return Donor(other.enrolment.slot, start["seed"], attempt.records)
    aid = Aid()
    for repeat in range(1, block.repeat + 1):
        if repeat == 1 or plan.design.reset_agent:
            learns = source.aid in LEARNING_AIDS
            aid = Learner(starting_agent(archive, plan, source), not source.frozen) if learns else RULES[source.aid]()
        seed = derive_seed(plan.design.seed, "donor", slot, repeat)
        result = run_block(plan.task(source.name), seed, SimulatedPlayer(Traits(), seed), aid)
    return Donor(None, seed, result.records)
