"""Writing a file whole or not at all, and reading a settings file."""

import errno
import os
import re
import secrets
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from coagent.errors import CoAgentError

MAX_TOML_BYTES = 1 << 20

_REMEDIES = {
    errno.ENOSPC: "Free some space and try again.",
    errno.EISDIR: "Give the name of a file.",
    errno.EACCES: "Close it in any program that has it open, or choose a place where you may write.",
}
_SLIPS = {
    r"[=,\[]\s*[\u2018-\u201e]": "Use straight quotes, not curly ones.",
    "\u00a0": "Replace its no-break space with a plain one.",
    r"\\": "Put text that has a backslash in 'single quotes'.",
    r"=\s*-?(\d+,|\.)\d": "Write decimals like 0.5.",
    r"=\s*(True|False|TRUE|FALSE)": "Write true and false in lower case.",
    r"=\s*[^\W\d]": 'Put text in "quotes".',
}

Record = TypeVar("Record")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete and on disk."""
    if not path.parent.is_dir():
        raise CoAgentError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if error.errno not in _REMEDIES:
            raise
        raise type(error)(error.errno, f"Cannot write {path}: {error.strerror}. {_REMEDIES[error.errno]}") from error
    finally:
        draft.unlink(missing_ok=True)


def read_toml(path: Path, kind: type[Record]) -> Record:
    """A TOML file as a checked record; errors name the file and the key."""
    if path.stat().st_size > MAX_TOML_BYTES:
        raise CoAgentError(f"{path} is larger than a settings file may be (1 MiB).")
    try:
        text = path.read_text(encoding="utf-8-sig")
        return msgspec.convert(tomllib.loads(text), kind)
    except UnicodeDecodeError as error:
        raise CoAgentError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise CoAgentError(f"{path}: {error}{_culprit(text, error)}") from error
    except (ValueError, RecursionError) as error:
        raise CoAgentError(f"{path}: {error}") from error


def _culprit(text: str, error: tomllib.TOMLDecodeError) -> str:
    """The line that could not be read, and the usual slip that it shows."""
    if not (place := re.search(r"line (\d+)", str(error))):
        return ""
    line = text.split("\n")[int(place[1]) - 1].strip(" \t")
    return f", in: {line:.120}" + next((f"\n{hint}" for slip, hint in _SLIPS.items() if re.search(slip, line)), "")
