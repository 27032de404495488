"""The data of a study: people's in `data/`, simulated participants' in `simulated/`, never together."""

import hashlib
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import FileLock, Timeout
from msgspec import Struct, structs

from coagent.errors import CoAgentError, unknown_name
from coagent.files import replacing
from studies.study.design import FORMAT
from studies.study.journal import Journal, Record, read_journal
from studies.study.plan import Change, Plan, changes
from studies.study.schedule import order_of

LOCK_WAIT_S = 60

Stored = TypeVar("Stored")


class Amendment(Struct, frozen=True):
    date: str
    reason: str
    participants: int  # enrolled by then
    changes: list[Change]


class Versioned(Struct, frozen=True):
    format: int


class Sealed(Versioned, frozen=True):
    """`plan.json`: the plan that the data beside it were collected under."""

    simulated: bool
    date: str
    plan: Plan
    amendments: tuple[Amendment, ...] = ()


class Enrolment(Versioned, frozen=True):
    """`participant.json`."""

    id: str
    slot: int
    order: list[str]
    date: str
    token: str  # tells this participant's copies from those of a namesake in another study
    excluded: str | None = None  # the researcher's reason


@dataclass(frozen=True)
class Participant:
    folder: Path
    enrolment: Enrolment

    @property
    def name(self) -> str:
        """As in every table, such as `sub-007`, which no program takes for a number."""
        return f"sub-{label_of(self.enrolment.id)}"

    @property
    def journal(self) -> Path:
        return self.folder / "journal.jsonl"

    @property
    def agents(self) -> Path:
        return self.folder / "agents"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep any other command off this participant."""
        with _holding(self.folder / ".lock", 0, f"Participant {self.enrolment.id} is being run in another window."):
            yield


class Archive:
    def __init__(self, study: Path, *, simulated: bool) -> None:
        self.study = study
        self.simulated = simulated
        self.folder = study / ("simulated" if simulated else "data")

    @property
    def report(self) -> Path:
        """A simulated report gives way as soon as a person has taken part."""
        displaced = self.simulated and Archive(self.study, simulated=False).participants()
        return (self.folder if displaced else self.study) / "report.html"

    @property
    def tables(self) -> Path:
        return (self.folder if self.simulated else self.study) / "tables"

    def sealed(self) -> Sealed:
        sealed = read_stored(self.folder / "plan.json", Sealed)
        if sealed.simulated != self.simulated:
            kind = "simulated participants" if sealed.simulated else "people"
            raise CoAgentError(f"{self.folder} holds the data of {kind}, which do not belong there. Move them out.")
        return sealed

    def check_unchanged(self, plan: Plan) -> None:
        if self.participants() and (found := changes(self.sealed().plan, plan)):
            raise CoAgentError(
                f"The design has changed since data were first collected:\n{_listed(found)}\n"
                f'Change it back, or put the change on record with: coagent study amend {self.study} --reason "..."'
            )

    def seal(self, plan: Plan) -> None:
        """Fix the plan, unless data already have. Call this under `locked`."""
        self.check_unchanged(plan)
        if not self.participants():
            write_stored(self.folder / "plan.json", Sealed(FORMAT, self.simulated, today(), plan))

    def amend(self, plan: Plan, reason: str) -> list[Change]:
        if not (enrolled := len(self.participants())):
            raise CoAgentError("Nobody has taken part yet, so the design can be edited freely.")
        with self.locked():
            sealed = self.sealed()
            if not (found := changes(sealed.plan, plan)):
                raise CoAgentError("The design has not changed. Edit it first, then amend.")
            if splitting := [change for change in found if change.splits_the_study]:
                raise CoAgentError(
                    f"Data from before and after these changes could not be analysed together:\n{_listed(splitting)}\n"
                    "Change them back, or copy study.toml into a new folder and run that as a new study."
                )
            amendments = (*sealed.amendments, Amendment(today(), reason, enrolled, found))
            write_stored(self.folder / "plan.json", structs.replace(sealed, plan=plan, amendments=amendments))
        return found

    def participants(self) -> list[Participant]:
        """Everyone enrolled and not withdrawn, by slot."""
        gone = self._withdrawn()
        folders = [folder for folder in self.folder.glob("sub-*") if folder.is_dir()]
        found = [
            read_participant(folder) for folder in folders if _digest(folder.name.removeprefix("sub-")) not in gone
        ]
        for participant in found:
            if participant.name != participant.folder.name:
                raise CoAgentError(f"{participant.folder} holds the data of {participant.name}. Move the copy out.")
        return sorted(found, key=lambda one: (one.enrolment.slot, one.enrolment.excluded is None, one.name))

    def find(self, given: str) -> Participant | None:
        """The participant with this ID, or None if the ID is free to use."""
        label = label_of(given)
        if _digest(label) in self._withdrawn():
            raise CoAgentError(f"Participant {given} was withdrawn, and an ID is never used twice.")
        for participant in self.participants():
            if given in (participant.enrolment.id, participant.name):
                return participant
            if label.casefold() == label_of(participant.enrolment.id).casefold():
                raise CoAgentError(
                    f"The ID {given} is too like {participant.enrolment.id}, which is in use. "
                    "Type that one exactly, or choose another."
                )
        return None

    def get(self, given: str) -> Participant:
        participant = self.find(given)
        if participant is None:
            raise unknown_name("participant", given, [one.enrolment.id for one in self.participants()])
        return participant

    def free_slot(self, plan: Plan) -> int:
        """The first open slot, so a replacement takes the place of whoever was withdrawn or excluded."""
        taken = {one.enrolment.slot for one in self.participants() if one.enrolment.excluded is None}
        slot = next(slot for slot in count(1) if slot not in taken)
        if slot > plan.design.participants:
            raise CoAgentError(
                f"All {plan.design.participants} places are taken. Free a dropout's with `coagent study exclude`, "
                "or raise participants in study.toml and run `coagent study amend`."
            )
        return slot

    def enrol(self, plan: Plan, given: str) -> Participant:
        with self.locked():
            self.seal(plan)
            if self.find(given):
                raise CoAgentError(f"Participant {given} has just been enrolled in another window.")
            return self.place(plan, given, self.free_slot(plan))

    def place(self, plan: Plan, given: str, slot: int) -> Participant:
        """Make the participant's folder, whole or not at all."""
        enrolment = Enrolment(FORMAT, given, slot, order_of(plan.design, slot), today(), secrets.token_hex(8))
        draft = self.folder / f".{enrolment.token}.part"
        draft.mkdir()
        try:
            write_stored(draft / "participant.json", enrolment)
            return Participant(draft.rename(self.folder / f"sub-{label_of(given)}"), enrolment)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def exclude(self, given: str, reason: str) -> None:
        participant = self.get(given)
        with self.locked(), participant.claimed():
            write_stored(
                participant.folder / "participant.json", structs.replace(participant.enrolment, excluded=reason)
            )

    def mark_withdrawn(self, participant: Participant) -> None:
        digest = _digest(label_of(participant.enrolment.id))
        if digest not in self._withdrawn():
            self.note({"type": "withdrawn", "digest": digest, "slot": participant.enrolment.slot})

    def note(self, record: Record) -> None:
        """Add to the register of refusals, withdrawals and exports. Call this under `locked`."""
        with Journal(self.folder / "register.jsonl") as register:
            register.write({**record, "date": today()})

    def notes(self, kind: str) -> list[Record]:
        path = self.folder / "register.jsonl"
        return [record for record in read_journal(path).records if record["type"] == kind] if path.exists() else []

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.folder.mkdir(exist_ok=True)
        with _holding(self.folder / ".lock", LOCK_WAIT_S, f"Another command is still using {self.folder}."):
            yield

    def _withdrawn(self) -> set[str]:
        return {record["digest"] for record in self.notes("withdrawn")}


def choose_archive(study: Path, *, simulated: bool) -> Archive:
    """People's data if there are any and simulated data were not asked for, or else the simulated data."""
    for kind in (True,) if simulated else (False, True):
        archive = Archive(study, simulated=kind)
        if archive.participants():
            return archive
    wanted = "simulated data" if simulated else "data"
    raise CoAgentError(f"{study} has no {wanted} yet. Make some with `coagent study simulate` or `coagent study run`.")


def label_of(given: str) -> str:
    """The letters and digits of an ID, which is all that BIDS allows."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}", given) or given == "sub-":
        raise CoAgentError(f"An ID is 1 to 32 letters, digits, - or _, such as 007 or P-12; {given!r:.60} is not.")
    return re.sub("[_-]", "", given.removeprefix("sub-"))


def read_participant(folder: Path) -> Participant:
    return Participant(folder, read_stored(folder / "participant.json", Enrolment))


def read_stored(path: Path, kind: type[Stored]) -> Stored:
    try:
        content = path.read_bytes()
        if (version := msgspec.json.decode(content, type=Versioned).format) > FORMAT:
            raise CoAgentError(f"{path} has format {version}, and this coagent reads up to {FORMAT}. Upgrade it.")
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, FileNotFoundError) as error:
        raise CoAgentError(f"{path} is missing or damaged ({error}). Restore it from a backup.") from error


def write_stored(path: Path, record: object) -> None:
    with replacing(path) as file:
        file.write(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def _digest(label: str) -> str:
    return hashlib.sha256(label.casefold().encode()).hexdigest()


def _listed(found: list[Change]) -> str:
    """The user's own edits if there are any, without all that follows from them."""
    edits = [change for change in found if change.key.startswith("design.")] or found
    return "\n".join(f"  {change}" for change in edits[:20])


@contextmanager
def _holding(path: Path, wait_s: float, refusal: str) -> Iterator[None]:
    lock = FileLock(path)
    try:
        lock.acquire(wait_s)
    except Timeout:
        raise CoAgentError(refusal) from None
    try:
        yield
    finally:
        lock.release()
