"""A study's journals as tidy tables, with the planned exclusions applied."""

from collections import defaultdict
from dataclasses import dataclass

import pandas as pd

from coagent.errors import CoAgentError
from studies.study.archive import Archive
from studies.study.history import Attempt, History
from studies.study.journal import Record
from studies.study.participant import Participant
from studies.study.plan import ROW_KEYS, Plan
from studies.study.progress import exclusion_of, history_of
from studies.study.questionnaire import Answer, score_name
from studies.study.schedule import PRACTICE, blocks_of
from studies.study.stored import Sealed

WHO = ["participant", "simulated"]
WHERE = [*WHO, "block", "attempt", "condition", "position", "repeat", "status", "included"]

# Each table's leading columns, which it has even with no rows.
COLUMNS = {
    "participants": [*WHO, "slot", "order", "included", "exclusion", "blocks_played", "sittings", "damaged_lines"],
    "blocks": [*WHERE, "sitting", "seed", "played_s", "agent_steps", "yoked_slot"],
    "trials": [
        *WHERE,
        *("trial", "start_s", "onset_s", "cue_s", "cue_onset_s", "response_s"),
        *("decision_s", "from_cue_s", "from_cue_onset_s", "miss", "outcome"),
    ],
    "onsets": [*WHERE, "device", "kind", "name", "requested_s", "estimated_s", "underflow"],
    "timing": [
        *WHERE,
        *("poor", "frames", "dropped_frames", "poll_median_ms", "poll_p99_ms", "poll_max_ms"),
        *("underflows", "signal_losses"),
    ],
    "answers": [*WHO, "included", "questionnaire", "moment", "block", "condition", "item", "rating", "text"],
    "scores": [*WHO, "included", "condition", "score", "value"],
}
KINDS = {"included": "bool"} | dict.fromkeys(("block", "rating", "agent_steps", "yoked_slot"), "Int64")


@dataclass(frozen=True)
class Tables:
    sealed: Sealed
    sittings: list[Record]
    participants: pd.DataFrame
    blocks: pd.DataFrame
    trials: pd.DataFrame
    onsets: pd.DataFrame
    timing: pd.DataFrame
    answers: pd.DataFrame
    summary: pd.DataFrame  # the mean of each outcome, for each included participant and condition

    @property
    def plan(self) -> Plan:
        return self.sealed.plan

    def by_condition(self, outcome: str) -> pd.DataFrame:
        """One row for each participant and one column for each condition, NaN where there is no value."""
        wide = self.summary.pivot(index="participant", columns="condition", values=outcome)
        return wide.reindex(columns=self.plan.design.names).astype(float)

    @property
    def summary_wide(self) -> pd.DataFrame:
        """One row for each participant, as a repeated-measures ANOVA in JASP or SPSS needs."""
        parts = [self.by_condition(name).add_prefix(f"{name}.") for name in self.plan.outcomes]
        wide = pd.concat(parts, axis=1).reset_index()
        wide.insert(1, "simulated", self.sealed.simulated)
        return wide


def read_tables(archive: Archive) -> Tables:
    sealed = archive.sealed()
    rows: dict[str, list[Record]] = defaultdict(list)
    for participant in archive.participants():
        history = history_of(sealed.plan, participant, ("trial", "onset"))
        if any(sitting["simulated"] != sealed.simulated for sitting in history.sittings):
            raise CoAgentError(f"{participant.folder} would mix people with simulated participants. Move it out.")
        _add_participant(rows, sealed, participant, history)
    columns = COLUMNS | {"blocks": [*COLUMNS["blocks"], *sealed.plan.measures]}
    frames = {name: _frame(rows[name], leading) for name, leading in columns.items()}
    summary = _summarise(sealed, frames["blocks"], frames.pop("scores"))
    return Tables(sealed, rows["sittings"], summary=summary, **frames)


def _frame(rows: list[Record], leading: list[str]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    frame = frame.reindex(columns=list(dict.fromkeys([*leading, *frame.columns])))
    return frame.astype({name: KINDS[name] for name in leading if name in KINDS})


def _add_participant(rows: dict[str, list[Record]], sealed: Sealed, participant: Participant, history: History) -> None:
    plan, enrolment = sealed.plan, participant.enrolment
    who: Record = {"participant": participant.name, "simulated": sealed.simulated}
    exclusion = exclusion_of(plan, participant, history)
    person = who | {
        "slot": enrolment.slot,
        "order": " > ".join(enrolment.order),
        "included": exclusion is None,
        "exclusion": exclusion,
        "blocks_played": history.blocks_played,
        "sittings": len(history.sittings),
        "damaged_lines": len(history.damaged_lines),
    }
    rows["sittings"] += history.sittings
    dropped = set()
    for attempt in history.attempts:
        status = _status(plan, attempt)
        if status == "dropped frames":
            dropped.add(attempt.block)
        where = who | {key: attempt.start[key] for key in ("block", "attempt", "position", "repeat")}
        where |= {"condition": attempt.start["condition"] or None, "status": status}
        _add_attempt(rows, plan, where | {"included": exclusion is None and status == "complete"}, attempt)
    rows["participants"].append(person | _add_answers(rows, plan, person, enrolment.order, history, dropped))


def _status(plan: Plan, attempt: Attempt) -> str:
    if not attempt.complete or attempt.end is None:
        return attempt.status
    if attempt.block == PRACTICE:
        return "practice"
    dropped, shown = (attempt.end["timing"].get(name, 0) for name in ("dropped_frames", "frames"))
    return "dropped frames" if dropped > plan.design.analysis.most_dropped_frames * (dropped + shown) else "complete"


def _add_attempt(rows: dict[str, list[Record]], plan: Plan, where: Record, attempt: Attempt) -> None:
    end = attempt.end or {}
    facts: Record = {key: attempt.start[key] for key in ("seed", "agent_steps", "yoked_slot") if key in attempt.start}
    facts |= {"sitting": attempt.sitting, "played_s": end.get("duration_s", attempt.reached_s)}
    rows["blocks"].append((end.get("measures") or {}) | where | facts)
    onsets = attempt.of_type("onset")
    rows["onsets"] += [where | _fields(onset) for onset in onsets]
    if end.get("timing"):
        faults = {"signal_losses": attempt.signal_losses, "poor": attempt.poorly_timed}
        rows["timing"].append(end["timing"] | where | faults)
    modality = plan.design.modality(plan.design.condition(where["condition"])) if where["condition"] else ()
    began_s = {
        round(onset["requested_s"], 4): onset["estimated_s"]
        for onset in onsets
        if onset["kind"] in ("cue", "advice") and modality and onset["device"] == modality[0].partition(":")[0]
    }
    for trial in attempt.of_type("trial"):
        onset_s = None if trial["cue_s"] is None else began_s.get(round(trial["cue_s"], 4))
        from_onset_s = None if onset_s is None or trial["response_s"] is None else trial["response_s"] - onset_s
        rows["trials"].append(where | _fields(trial) | {"cue_onset_s": onset_s, "from_cue_onset_s": from_onset_s})


def _fields(record: Record) -> Record:
    """A record's columns. A task's own column gives way if it has the name of one of ours."""
    return {f"task_{key}" if key in ROW_KEYS else key: value for key, value in record.items() if key != "type"}


def _add_answers(
    rows: dict[str, list[Record]], plan: Plan, person: Record, order: list[str], history: History, dropped: set[int]
) -> Record:
    """Add the answers and the scores that belong to a condition. Return the scores that belong to none."""
    conditions = {block.number: block.condition for block in blocks_of(order, plan.design.blocks)}
    sheets: dict[tuple[str, str, int | None], dict[str, Answer]] = defaultdict(dict)
    for answer in history.answers:
        sheets[answer["questionnaire"], answer["moment"], answer["block"]][answer["item"]] = answer["value"]
    personal: Record = {}
    for (name, moment, block), answers in sheets.items():
        whole_study = moment == "after" and plan.design.assignment == "between"
        condition = order[0] if whole_study else conditions.get(block or 0)
        included = person["included"] and not (moment == "after_block" and block in dropped)
        where = {key: person[key] for key in WHO} | {"included": included, "condition": condition}
        for item, value in answers.items():
            cell = {"text" if isinstance(value, str) else "rating": value}
            rows["answers"].append(
                where | {"questionnaire": name, "moment": moment, "block": block, "item": item} | cell
            )
        for subscale, score in plan.questionnaires[name].scores(answers).items():
            if condition:
                rows["scores"].append(where | {"score": score_name(name, subscale), "value": score})
            else:
                personal[f"{score_name(name, subscale)}.{moment}"] = score
    return personal


def _summarise(sealed: Sealed, blocks: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    keys, measures = ["participant", "condition"], list(sealed.plan.measures)
    counted = blocks[blocks["included"]].astype(dict.fromkeys(measures, float))
    summary = counted.groupby([*keys, "position"], sort=False)[measures].mean().reset_index()
    for name in sealed.plan.scores:
        given = scores[scores["included"] & (scores["score"] == name)].astype({"value": float})
        means = given.groupby(keys)["value"].mean().to_dict()
        summary[name] = [means.get(key, float("nan")) for key in zip(*(summary[key] for key in keys), strict=True)]
    summary.insert(1, "simulated", sealed.simulated)
    return summary
