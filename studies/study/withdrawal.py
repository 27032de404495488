"""Removing a participant, and every copy of their data that this program made."""

import shutil
from pathlib import Path
from typing import NamedTuple

from coagent.files import replacing
from studies.study.archive import Archive, Participant, read_participant

TABLES = ("participants", "summary", "summary_wide", "contrasts", "blocks", "trials", "answers", "onsets", "timing")


class Withdrawal(NamedTuple):
    cleaned: list[Path]  # exports that no longer hold the participant
    unreachable: list[Path]  # exports that held them, and have since been moved or deleted


def withdraw(archive: Archive, participant: Participant) -> Withdrawal:
    """The participant's own folder goes last, so that a withdrawal which fails midway can be run again."""
    outcome = Withdrawal([], [])
    with archive.locked(), participant.claimed():
        exports = [note for note in archive.notes("export") if participant.enrolment.token in note["tokens"]]
        for path in dict.fromkeys(archive.study / note["path"] for note in exports):
            (outcome.cleaned if _remove_from_export(path, participant) else outcome.unreachable).append(path)
        remove_reports(archive)
        for path in participant.folder.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            elif path.name not in ("participant.json", ".lock"):
                path.unlink()
        archive.mark_withdrawn(participant)
    shutil.rmtree(participant.folder)
    return outcome


def remove_reports(archive: Archive) -> None:
    """Delete what `report` wrote from these data. It can be made again from those that remain."""
    archive.report.unlink(missing_ok=True)
    for name in TABLES:
        (archive.tables / f"{name}.csv").unlink(missing_ok=True)


def _remove_from_export(export: Path, participant: Participant) -> bool:
    """Take out one participant and leave the rest, which the researcher may have edited."""
    source = export / "sourcedata" / participant.name
    if not (source / "participant.json").is_file():
        return False
    if read_participant(source).enrolment.token != participant.enrolment.token:
        return False
    for table in [*export.glob("participants.tsv"), *export.glob("phenotype/*.tsv")]:
        lines = table.read_bytes().splitlines(keepends=True)
        with replacing(table) as file:
            file.writelines(line for line in lines if participant.name.encode() not in _cells(line))
    for folder in (export / participant.name, source):
        if folder.exists():
            shutil.rmtree(folder)
    return True


def _cells(line: bytes) -> list[bytes]:
    return [cell.strip(b'"\r\n') for cell in line.split(b"\t")]
