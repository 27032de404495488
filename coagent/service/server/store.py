"""The state folder: one subfolder for each partner, holding its agent and its checkpoints."""

import hashlib
import re
import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from coagent.errors import CoAgentError
from coagent.service.messages import ServiceError


def file_stem(name: str) -> str:
    """A name as one harmless part of a path. The digest keeps apart names that look alike to a file system."""
    readable = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]
    return f"{readable or 'x'}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def agent_path(state: Path, partner: str, label: str | None = None) -> Path:
    """The file that a hello resumes from, or a checkpoint's. Replace it only while the partner is not in memory."""
    return state / file_stem(partner) / f"{'latest' if label is None else file_stem(label)}.agent"


def in_words(error: Exception) -> str:
    """Why a write failed, without an error number."""
    return (getattr(error, "strerror", None) or str(error) or "Out of memory").rstrip(".")


class Store:
    """Holds the folder's lock until closed; the operating system frees it if the process dies."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._folder.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(self._folder / "service.lock")
        try:
            self._lock.acquire(timeout=2)
        except Timeout as error:
            raise CoAgentError(f"Another service is using {folder}. Stop it, or choose another --state.") from error
        for draft in self._folder.glob(f"*-{'[0-9a-f]' * 12}/.*.agent.*.part"):  # left by a kill during a save
            draft.unlink()

    def path(self, partner: str, label: str | None = None) -> Path:
        return agent_path(self._folder, partner, label)

    def forget(self, partner: str) -> None:
        if (folder := self.path(partner).parent).exists():
            shutil.rmtree(folder)

    def close(self) -> None:
        self._lock.release()


def need_store(store: Store | None) -> Store:
    if store is None:
        raise ServiceError("storage", "This service keeps nothing on disk. Start it with --state DIR.")
    return store
