"""A study's data as a BIDS behavioural data set."""

import gzip
import re
import secrets
import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from coagent.errors import CoAgentError
from coagent.reports.tables import write_csv
from studies.analysis.methods import methods
from studies.analysis.tables import WHERE, Tables, read_tables
from studies.study.archive import Archive, Participant, write_stored
from studies.study.history import Attempt, read_history
from studies.study.plan import Plan
from studies.study.schedule import PRACTICE

BIDS_VERSION = "1.10.0"

EVENT_COLUMNS = {
    "onset": "When the event began or, if it was averted, would have begun. Times run from the start of the block.",
    "duration": "Not recorded.",
    "trial_type": "The condition.",
    "response_time": "From the event's onset to the response. Negative ahead of the event; n/a for a miss.",
    "trial": "The trial's number within its block.",
    "start_s": "When the trial began.",
    "cue_s": "When the cue was requested.",
    "cue_onset_s": "When the cue is estimated to have reached the participant.",
    "response_s": "When the response was made.",
    "from_cue_s": "From the cue's request to the response.",
    "from_cue_onset_s": "From the cue's estimated onset to the response.",
    "miss": "Whether there was no response.",
    "outcome": "How the trial ended.",
}
PARTICIPANT_COLUMNS = {
    "simulated": "Whether this is a simulated participant, and not a person.",
    "slot": "The place in the counterbalanced schedule.",
    "order": "The conditions, in the order played.",
    "included": "Whether the participant is in the planned analysis.",
    "exclusion": "Why not.",
    "blocks_played": "Blocks completed.",
    "sittings": "Times that the run was started or resumed.",
    "damaged_lines": "Lines of the journal that could not be read.",
}


def export_bids(archive: Archive, out: Path) -> None:
    """Write the data set whole or not at all, and note where, so that a withdrawal can reach it."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise CoAgentError(f"{out} is not empty. Export to a new folder, or delete the old export first.")
    out, study = out.resolve(), archive.study.resolve()
    draft = out.with_name(f".{out.name}.{secrets.token_hex(4)}.part")
    with archive.locked():
        participants = archive.participants()
        place = out.relative_to(study) if out.is_relative_to(study) else out
        archive.note(
            {"type": "export", "path": place.as_posix(), "tokens": [one.enrolment.token for one in participants]}
        )
        try:
            (draft / "sourcedata").mkdir(parents=True)
            _write_data_set(archive, participants, draft)
            if out.exists():
                out.rmdir()
            draft.rename(out)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _write_data_set(archive: Archive, participants: list[Participant], out: Path) -> None:
    tables = read_tables(archive)
    design = tables.plan.design
    name = f"{design.title} (simulated participants)" if archive.simulated else design.title
    description = {
        "Name": name,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "coagent", "Version": version("gvf-coagent")}],
    }
    write_stored(
        out / "dataset_description.json", description | ({"Authors": design.authors} if design.authors else {})
    )
    layout = (
        "Each run is one block; run 0 is practice. Its sidecar gives the condition, the status and the block's "
        "measures. A block played more than once has an acq label for each attempt. The journals are in sourcedata."
    )
    paragraphs = [name, *methods(tables, len(archive.notes("withdrawn"))), layout]
    (out / "README").write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")
    shutil.copyfile(archive.folder / "plan.json", out / "sourcedata" / "plan.json")
    _write_table(tables.participants, out / "participants", PARTICIPANT_COLUMNS, "A questionnaire score.")
    _write_phenotype(tables, out / "phenotype")
    write_stored(out / f"task-{_label(design.task)}_events.json", _events_sidecar(tables))
    for participant in participants:
        _write_participant(tables, participant, out)


def _events_sidecar(tables: Tables) -> dict[str, Any]:
    sidecar: dict[str, Any] = {"TaskName": tables.plan.task_title, "Instructions": tables.plan.instructions}
    for column in _events(tables.trials).columns:
        sidecar[column] = {"Description": EVENT_COLUMNS.get(column, "One of the task's own columns.")}
        if column in ("onset", "duration", "response_time") or column.endswith("_s"):
            sidecar[column]["Units"] = "s"
    return sidecar


def _write_participant(tables: Tables, participant: Participant, out: Path) -> None:
    source, folder = out / "sourcedata" / participant.name, out / participant.name / "beh"
    source.mkdir()
    for path in (participant.folder / "participant.json", participant.journal):
        if path.exists():
            shutil.copyfile(path, source / path.name)
    attempts = read_history(participant.journal, ("step",)).attempts
    trials = tables.trials[tables.trials["participant"] == participant.name]
    blocks = tables.blocks[tables.blocks["participant"] == participant.name].to_dict("records")
    for attempt, block in zip(attempts, blocks, strict=False):  # a run in progress may have added an attempt
        folder.mkdir(parents=True, exist_ok=True)
        repeated = sum(other.block == attempt.block for other in attempts) > 1 or not attempt.complete
        acquisition = f"_acq-attempt{block['attempt']}" if repeated else ""
        stem = f"{participant.name}_task-{_label(tables.plan.design.task)}{acquisition}_run-{attempt.block}"
        own = trials[(trials["block"] == attempt.block) & (trials["attempt"] == block["attempt"])]
        write_csv(_events(own), folder / f"{stem}_events.tsv", "\t", "n/a")
        sidecar = {
            "Condition": attempt.start["condition"] or "practice",
            "Status": block["status"],
            "Included": block["included"],
            "Simulated": block["simulated"],
            "Measures": (attempt.end or {}).get("measures", {}),
        }
        write_stored(folder / f"{stem}_events.json", sidecar)
        if attempt.block != PRACTICE and attempt.records:
            _write_signals(tables.plan, attempt, folder / f"{stem}_stim")


def _events(trials: pd.DataFrame) -> pd.DataFrame:
    """BIDS wants its own four columns first."""
    leading = pd.DataFrame(
        {
            "onset": trials["onset_s"],
            "duration": None,
            "trial_type": trials["condition"].fillna("practice"),
            "response_time": trials["decision_s"],
        }
    )
    rest = trials.drop(columns=[*WHERE, "onset_s", "decision_s"])
    rest = rest.rename(columns={name: f"task_{name}" for name in leading}).replace("", None)
    return pd.concat([leading, rest], axis=1).sort_values("onset", kind="stable")


def _write_signals(plan: Plan, attempt: Attempt, stem: Path) -> None:
    settings = plan.setups[attempt.start["condition"]].settings
    lines = ("\t".join("n/a" if value is None else str(value) for value in step["values"]) for step in attempt.records)
    stem.with_suffix(".tsv.gz").write_bytes(gzip.compress("\n".join([*lines, ""]).encode(), mtime=0))
    sidecar = {"SamplingFrequency": settings["rate_hz"], "StartTime": attempt.records[0]["time_s"]}
    described = {signal: {"Description": "A signal of the task."} for signal in settings["signals"]}
    write_stored(stem.with_suffix(".json"), described | sidecar | {"Columns": settings["signals"]})


def _write_phenotype(tables: Tables, folder: Path) -> None:
    """One row for each participant: a table for each questionnaire, whose columns say which item and when."""
    for name, questionnaire in tables.plan.questionnaires.items():
        texts = {item.name: item.text for item in questionnaire.questions}
        people: dict[str, dict[str, Any]] = {}
        columns: dict[str, str] = {}
        for answer in tables.answers[tables.answers["questionnaire"] == name].to_dict("records"):
            when = answer["moment"] + ("" if pd.isna(answer["block"]) else f"_run{answer['block']}")
            value = answer["text"] if isinstance(answer["text"], str) else answer["rating"]
            people.setdefault(answer["participant"], {})[f"{answer['item']}_{when}"] = value
            columns[f"{answer['item']}_{when}"] = f"{texts[answer['item']]} ({when})"
        if people:
            folder.mkdir(exist_ok=True)
            table = pd.DataFrame([{"participant": person, **cells} for person, cells in people.items()], dtype=object)
            tool = {
                "MeasurementToolMetadata": {"Description": f"{questionnaire.title}. {questionnaire.citation}".strip()}
            }
            _write_table(table, folder / re.sub(r"[^A-Za-z0-9_]", "_", name), columns, "", tool)


def _write_table(
    table: pd.DataFrame, stem: Path, columns: dict[str, str], otherwise: str, extra: dict[str, Any] | None = None
) -> None:
    table = table.rename(columns={"participant": "participant_id"}).replace(r"\s+", " ", regex=True)
    write_csv(table, stem.with_suffix(".tsv"), "\t", "n/a")
    described = {name: {"Description": columns.get(name, otherwise)} for name in table.columns[1:]}
    write_stored(stem.with_suffix(".json"), (extra or {}) | described)


def _label(name: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", name)
