"""Finished trials, one JSON line each, so that a sweep can stop at any moment and go on later."""

import hashlib
import inspect
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import msgspec
from filelock import FileLock, Timeout

from coagent.errors import CoAgentError
from coagent.files import replacing
from studies.experiments.experiment import Trial
from studies.experiments.jobs import Outcome

FORMAT = "coagent sweep journal"
VERSION = 1

Stale = Literal["refuse", "discard", "keep"]


class Entry(msgspec.Struct):
    key: str
    code: str
    outcome: Outcome


@cache
def fingerprint(trial: Trial) -> str:
    """Names the source of the trial's own module and of our packages, which its outcomes depend on."""
    specs = filter(None, map(find_spec, ("coagent", "prosthesis", "studies")))
    sources = [source for spec in specs for source in Path(spec.origin or "").parent.rglob("*.py")]
    own = inspect.getsourcefile(inspect.unwrap(getattr(trial, "func", trial)))
    texts = sorted(source.read_bytes().replace(b"\r\n", b"\n") for source in [*sources, *([Path(own)] if own else [])])
    return hashlib.sha256(b"".join(texts)).hexdigest()[:16]


def _line(record: object) -> bytes:
    return json.dumps(msgspec.to_builtins(record)).encode() + b"\n"  # unlike msgspec, json keeps NaN and infinity


def _read(path: Path) -> list[Entry]:
    """Every whole entry. One that a crash cut short or damaged is simply run again."""
    header, *lines = path.read_bytes().split(b"\n")
    if header + b"\n" != _line({"format": FORMAT, "version": VERSION}):
        raise CoAgentError(f"{path} is not a sweep journal of version {VERSION}. Move it, or choose another --out.")
    entries = []
    for line in lines:
        try:
            entries.append(msgspec.convert(json.loads(line), Entry))
        except (ValueError, RecursionError):
            continue
    return entries


@contextmanager
def open_journal(
    path: Path, code: str, stale: Stale
) -> Iterator[tuple[dict[str, Outcome], Callable[[str, Outcome], None]]]:
    """Yield the outcomes so far, by key, and a function that adds one. `stale` is for those of other code."""
    try:
        lock = FileLock(path.with_name(f".{path.name}.lock")).acquire(blocking=False)
    except Timeout as error:
        raise CoAgentError(f"Another sweep is writing to {path}. Wait for it, or choose another --out.") from error
    with lock:
        entries = _read(path) if path.exists() else []
        if stale == "discard":
            entries = []
        if stale == "refuse" and any(entry.code != code for entry in entries):
            raise CoAgentError(
                f"The code has changed since trials were saved in {path}. "
                "Pass --fresh to run them all again, or --keep-old to use them anyway."
            )
        with replacing(path) as draft:
            draft.writelines(map(_line, [{"format": FORMAT, "version": VERSION}, *entries]))
        done = {entry.key: entry.outcome for entry in entries}
        with path.open("ab") as file:

            def add(key: str, outcome: Outcome) -> None:
                done[key] = outcome
                file.write(_line(Entry(key, code, outcome)))
                file.flush()

            yield done, add
            os.fsync(file.fileno())
