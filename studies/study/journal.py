"""An append-only file of JSON records, one a line.

Each record reaches the operating system as it is written, so a killed process loses none. A thread syncs the file
twice a second, so a power cut loses under a second and the game loop never waits for the disk.
"""

import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from coagent.errors import CoAgentError

SYNC_PERIOD_S = 0.5

Record = dict[str, Any]

# NumPy scalars and arrays become plain numbers and lists; NaN becomes null.
_encoder = msgspec.json.Encoder(enc_hook=lambda value: value.tolist())
_decoder = msgspec.json.Decoder(Record)


class Journal:
    """Opens `path` for appending. Nothing already in the file is ever changed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.open("a+b", buffering=0)
        self._failure: OSError | None = None
        self._closing = threading.Event()
        self._syncer = threading.Thread(target=self._keep_synced, daemon=True)
        self._syncer.start()
        self._torn = False
        if self._file.seek(0, os.SEEK_END):
            self._file.seek(-1, os.SEEK_END)
            self._torn = self._file.read(1) != b"\n"

    def write(self, record: Mapping[str, Any]) -> None:
        line = _encoder.encode(record) + b"\n"
        if self._torn:
            line = b'\n{"type":"mended"}\n' + line
        self._torn = True
        try:
            if self._failure:
                raise self._failure
            while line:
                line = line[self._file.write(line) :]
        except OSError as error:
            raise CoAgentError(
                f"Cannot write to {self.path}: {error.strerror}. What came before is safe. "
                "Make room on the disk, then run the same command to carry on."
            ) from error
        self._torn = False

    def _keep_synced(self) -> None:
        last = False
        while not last:
            last = self._closing.wait(SYNC_PERIOD_S)
            try:
                os.fsync(self._file.fileno())
            except OSError as error:
                self._failure = error

    def __enter__(self) -> "Journal":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._closing.set()
        self._syncer.join()
        self._file.close()
        if self._failure and kind is None:
            raise CoAgentError(f"Could not sync {self.path}: {self._failure.strerror}. Check the disk.")


class Contents(NamedTuple):
    records: list[Record]
    damaged_lines: list[int]  # unreadable lines that no crash explains, counted from 1


def read_journal(path: Path) -> Contents:
    """Every whole record. A line cut short by a crash is the last one, or is followed by a `mended` record."""
    records: list[Record] = []
    damaged: list[int] = []
    unexplained: list[int] = []
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            record = _decode(line)
            if record is None:
                if line.strip() and line.endswith(b"\n"):
                    unexplained.append(number)
                continue
            if record["type"] != "mended":
                records.append(record)
                damaged += unexplained
            unexplained = []
    return Contents(records, damaged + unexplained)


def _decode(line: bytes) -> Record | None:
    try:
        record = _decoder.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    return record if "type" in record else None
