"""What a worker does with one trial, here or on a cluster."""

import hashlib
from functools import cache
from importlib import import_module
from pathlib import Path

from studies.experiments.jobs import Job, Outcome, run_job

WORKER_DIED: Outcome | str = "Its worker died, perhaps for lack of memory."


@cache
def fingerprint(modules: tuple[str, ...]) -> str:
    """Names the Python source of these modules and of the packages that hold them, wherever they are installed."""
    sources: set[Path] = set()
    for module in modules:
        home = Path(import_module(module).__file__ or "")
        while (home.parent / "__init__.py").exists():
            home = home.parent
        sources.update(home.rglob("*.py") if home.is_dir() else [home])
    texts = sorted(source.read_bytes().replace(b"\r\n", b"\n") for source in sources if source.is_file())
    return hashlib.sha256(b"".join(texts)).hexdigest()[:16]


def attempt(modules: tuple[str, ...], code: str, job: Job) -> Outcome | str:
    """A trial's outcome, or why it failed: one bad corner of a grid must not stop the rest."""
    if fingerprint(modules) != code:
        return "This worker has other code than the sweep started with. Install the same, and restart it."
    try:
        return run_job(job)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
