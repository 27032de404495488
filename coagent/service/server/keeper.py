"""Saving and recording: a partner waits only while its own agent is copied, and never for the disk."""

import logging
import time
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from weakref import WeakKeyDictionary

from coagent.errors import CoAgentError
from coagent.service.messages import Saved, ServiceError
from coagent.service.server.greeting import need_store
from coagent.service.server.jobs import Jobs
from coagent.service.server.recorder import Recorder
from coagent.service.server.session import Session
from coagent.service.server.store import Store
from coagent.storage.snapshot import Snapshot

SAVE_INTERVAL_S = 4.0  # leaves a slow disk 6 s of the 10 s that a kill may lose
FLUSH_INTERVAL_S = 0.5

log = logging.getLogger(__name__)


class Keeper:
    def __init__(self, store: Store | None, record: Path | None, jobs: Jobs) -> None:
        if record is not None:
            record.mkdir(parents=True, exist_ok=True)
        self.store = store
        self._jobs = jobs
        self._copiers = ThreadPoolExecutor(2, "copier")
        self._record = record
        self._writer = ThreadPoolExecutor(1, "writer")  # one, so that writes land in the order they were asked for
        self._autosave: Future[Saved] | None = None
        self._due_at: WeakKeyDictionary[Session, float] = WeakKeyDictionary()
        self._flush_at = 0.0

    def start_recording(self, session: Session) -> None:
        if self._record is not None:
            self.flush(session)
            start = self._copy(session)
            session.recorder = Recorder(self._record, session.name, session.agent.settings, start, self._writer)

    def flush(self, session: Session) -> None:
        if session.recorder is not None:
            session.recorder.flush()

    def save(self, session: Session, label: str | None = None) -> Future[Saved]:
        store = need_store(self.store)
        paths = [store.path(session.name)] + ([] if label is None else [store.path(session.name, label)])
        snapshot, steps, changes = self._copy(session), session.agent.steps, session.changes
        self._due_at[session] = time.monotonic() + SAVE_INTERVAL_S
        self.flush(session)

        def write() -> Saved:
            try:
                paths[0].parent.mkdir(exist_ok=True)
                for path in paths:
                    snapshot.result().save(path)
            except (OSError, CoAgentError) as error:
                message = f"Cannot save the agent of {session.name!r}: {error}"
                if session.save_error is None:
                    log.error("%s. It goes on learning in memory, and saving will be tried again.", message)
                session.save_error = message
                raise ServiceError("storage", message) from error
            if session.save_error is not None:
                log.warning("The agent of %r is being saved again.", session.name)
            session.saved_changes, session.save_error = changes, None
            return Saved(str(paths[-1]), steps)

        return self._writer.submit(write)

    def put_away(self, name: str, session: Session | None, forget: bool) -> Future[Saved] | Future[None]:
        """The end of a session; done when its agent is on disk, or gone from it."""
        if session is not None:
            self.flush(session)
            if self.store is not None and not forget:
                return self.save(session)
        return self._writer.submit(lambda: self.store.forget(name) if self.store and forget else None)

    def is_safe(self, session: Session) -> bool:
        return self.store is not None and session.saved_changes == session.changes

    def tick(self, sessions: Collection[Session], now: float) -> None:
        """Save one agent at a time, the one that has waited longest, so that copies do not pile up in memory."""
        if now >= self._flush_at:
            self._flush_at = now + FLUSH_INTERVAL_S
            for session in sessions:
                self.flush(session)
        if self.store is not None and (self._autosave is None or self._autosave.done()):
            unsaved = [session for session in sessions if not self.is_safe(session)]
            oldest = min(unsaved, key=lambda session: self._due_at.setdefault(session, now), default=None)
            if oldest is not None and self._due_at[oldest] <= now:
                self._autosave = self.save(oldest)

    def close(self, sessions: Collection[Session]) -> None:
        for session in sessions:
            self.flush(session)
        saves = [self.save(session) for session in sessions if self.store and not self.is_safe(session)]
        self._writer.shutdown()
        self._copiers.shutdown()
        for save in saves:
            save.result()

    def _copy(self, session: Session) -> Future[Snapshot]:
        copying = self._copiers.submit(session.agent.snapshot)
        self._jobs.watch(copying, pauses=session.name)
        return copying
