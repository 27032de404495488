"""Writing a file whole or not at all, and reading a settings file."""

import os
import secrets
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from coagent.errors import CoAgentError

MAX_TOML_BYTES = 1 << 20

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
    finally:
        draft.unlink(missing_ok=True)


def read_toml(path: Path, kind: type[Record]) -> Record:
    """A TOML file as a checked record; errors name the file and the key."""
    if path.stat().st_size > MAX_TOML_BYTES:
        raise CoAgentError(f"{path} is larger than a settings file may be (1 MiB).")
    try:
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), kind)
    except UnicodeDecodeError as error:
        raise CoAgentError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise CoAgentError(f"{path}: {error}") from error
