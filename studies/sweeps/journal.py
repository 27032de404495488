"""Finished trials, so that a sweep can stop at any moment and go on later.

After a header, each line is a CRC-32 in eight hexadecimal digits, a space, and the JSON that it covers. Lines are
only ever added. One that a crash cut short, or that was damaged since, is passed over, and its trial runs again.
"""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal

import msgspec
from filelock import FileLock, Timeout

from coagent.errors import CoAgentError
from coagent.files import replacing
from studies.experiments.jobs import Outcome

HEADER = b'{"format": "coagent sweep journal", "version": 1}'

Stale = Literal["refuse", "discard", "keep"]


class Entry(msgspec.Struct):
    key: str
    code: str
    outcome: Outcome


def _checked(text: bytes) -> bytes:
    return b"%08x %b" % (zlib.crc32(text), text)


def _entry(line: bytes) -> Entry | None:
    line = line.rstrip(b"\r\n")
    with suppress(ValueError, RecursionError):
        if line == _checked(line[9:]):
            return msgspec.convert(json.loads(line[9:]), Entry)
    return None


class Journal:
    """Only each trial's place in the file is held in memory. `codes` are the fingerprints found there."""

    def __init__(self, file: BinaryIO, code: str) -> None:
        self._file, self._code = file, code
        self._places: dict[str, int] = {}
        self.codes: set[str] = set()
        place = file.tell()
        for line in file:
            if entry := _entry(line):
                self._places[entry.key] = place
                self.codes.add(entry.code)
            place += len(line)

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def __getitem__(self, key: str) -> Outcome:
        self._file.seek(self._places[key])
        if (entry := _entry(self._file.readline())) is None or entry.key != key:
            raise CoAgentError(f"{self._file.name} was changed during the sweep. Run the sweep again.")
        return entry.outcome

    def add(self, key: str, outcome: Outcome) -> None:
        """The line break comes first, so that a line that was cut short never spoils the next."""
        text = json.dumps({"key": key, "code": self._code, "outcome": outcome})  # unlike msgspec, json keeps NaN
        place = self._file.seek(0, os.SEEK_END) + 1
        self._file.write(b"\n" + _checked(text.encode()))
        self._file.flush()
        self._places[key] = place


@contextmanager
def open_journal(path: Path, code: str, stale: Stale) -> Iterator[Journal]:
    """Hold the journal against other sweeps. `stale` says what to do with trials that other code finished."""
    try:
        lock = FileLock(path.with_name(f".{path.name}.lock")).acquire(blocking=False)
    except Timeout as error:
        raise CoAgentError(f"Another sweep is writing to {path}. Wait for it, or choose another --out.") from error
    with lock:
        if not path.exists():
            with replacing(path) as draft:
                draft.write(HEADER)
        with path.open("r+b") as file:
            if file.readline(len(HEADER) + 2).rstrip(b"\r\n") != HEADER:
                raise CoAgentError(f"{path} is not a sweep journal of version 1. Move it, or choose another --out.")
            if stale == "discard":
                file.truncate(file.seek(len(HEADER)))
            journal = Journal(file, code)
            if stale == "refuse" and journal.codes - {code}:
                raise CoAgentError(
                    f"The code has changed since trials were saved in {path}. "
                    "Pass --fresh to run them all again, or --keep-old to use them anyway."
                )
            yield journal
            os.fsync(file.fileno())
