"""The service's loop.

One thread reads requests and steps every agent, so no step waits on a lock. Whatever is slow (building, loading,
explaining, writing) goes to another thread, and only the partner concerned waits for it.
"""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from coagent.agent import CoAgent
from coagent.service import messages
from coagent.service.messages import PROTOCOL, Reply, ServiceError
from coagent.service.server.claims import Claims
from coagent.service.server.greeting import open_session
from coagent.service.server.inbox import READ_AHEAD, Inbox
from coagent.service.server.keeper import Keeper
from coagent.service.server.session import Session
from coagent.service.server.sockets import Letter, Sockets

TICK_MS = 20

log = logging.getLogger(__name__)


class Job(NamedTuple):
    """Work on another thread, and how the main thread turns its result into a reply."""

    name: str
    letter: Letter
    future: Future[Any]
    finish: Callable[[Any], Reply]
    pauses: bool


class Service:
    def __init__(self, sockets: Sockets, keeper: Keeper, max_partners: int) -> None:
        self._sockets = sockets
        self._keeper = keeper
        self._max_partners = max_partners
        self._sessions: dict[str, Session] = {}
        self._inbox = Inbox()
        self._claims = Claims(sockets, self._enqueue)
        self._workers = ThreadPoolExecutor(4, "worker")
        self._jobs: list[Job] = []
        self._stopping = False

    def stop(self) -> None:
        """Safe to call from a signal handler or another thread."""
        self._stopping = True

    def run(self) -> None:
        """Serve until stopped, then save every agent."""
        next_tick = 0.0
        try:
            while not self._stopping:
                self._read()
                if self._inbox.waiting:
                    self._serve(*self._inbox.take())
                if self._jobs:
                    self._finish_jobs()
                if (now := time.monotonic()) >= next_tick:
                    next_tick = now + TICK_MS / 1000
                    self._tick(now)
        finally:
            self._workers.shutdown()
            self._finish_jobs()
            for session in self._sessions.values():
                self._announce_stale(session)
            self._keeper.close(self._sessions.values())

    def _read(self) -> None:
        timeout_ms = 0 if self._inbox.waiting else 1 if self._jobs else TICK_MS
        for _ in range(max(0, READ_AHEAD - self._inbox.waiting)):
            letter = self._sockets.receive(timeout_ms)
            if letter is None:
                return
            timeout_ms = 0
            request = letter.request
            if isinstance(request, messages.List):
                self._sockets.reply(letter, self._list())
            elif isinstance(request, messages.Step | messages.Hello | messages.Bye):
                self._claims.submit(request.partner, letter)
            else:
                self._enqueue(request.partner, letter)

    def _enqueue(self, name: str, letter: Letter) -> None:
        try:
            self._inbox.put(name, letter)
        except ServiceError as error:
            self._sockets.refuse(letter, error)

    def _serve(self, name: str, letter: Letter) -> None:
        try:
            match letter.request:
                case messages.Step() as step:
                    self._step(letter, step)
                case messages.Hello() as hello:
                    self._hello(letter, hello)
                case messages.Bye() as bye:
                    self._bye(letter, bye)
                case messages.Save(label=label):
                    saving = self._keeper.save(self._session(name), label)
                    self._start(Job(name, letter, saving, lambda saved: saved, pauses=False))
                case messages.Describe():
                    self._sockets.reply(letter, messages.Description(self._session(name).agent.settings))
                case messages.Explain():
                    explaining = self._workers.submit(_explain, self._session(name).agent)
                    self._start(Job(name, letter, explaining, messages.Explanations, pauses=True))
        except Exception as error:
            self._refuse(name, letter, error)

    def _step(self, letter: Letter, step: messages.Step) -> None:
        session = self._session(step.partner)
        if (earlier := session.repeat(step)) is not None:
            self._sockets.reply(letter, earlier)
            return
        answer = session.step(step, superseded=self._inbox.has_step(step.partner))
        self._sockets.reply(letter, answer)
        try:
            self._claims.confirm(step.partner, session.agent.settings.rate_hz)
            if self._sockets.subscriptions and not answer.stale:
                self._sockets.publish(session.publication(step, answer))
            session.agent.think()
        except Exception:  # a second reply would put the partner out of step
            log.exception("A fault after answering %r", step.partner)

    def _hello(self, letter: Letter, hello: messages.Hello) -> None:
        name = hello.partner
        current = self._sessions.get(name)
        if current is None:
            self._make_room()
        before = current and current.agent.settings

        def finish(session: Session) -> messages.Welcome:
            if current is not None and session is not current:
                self._drop(current)
            self._sessions[name] = session
            if session is not current or session.agent.settings != before:
                self._keeper.start_recording(session)
            self._claims.confirm(name, hello.rate_hz)
            resumed, steps = session.resumed or session is current, session.agent.steps
            log.info("%r %s.", name, f"resumed at step {steps}" if resumed else "has a new agent")
            return messages.Welcome(
                PROTOCOL, name, session.next_seq, str(self._sockets.publish_address), resumed, steps
            )

        opening = self._workers.submit(open_session, hello, current, self._keeper.store)
        self._start(Job(name, letter, opening, finish, pauses=True))

    def _bye(self, letter: Letter, bye: messages.Bye) -> None:
        name = bye.partner
        session = self._sessions.get(name)

        def finish(_: object) -> messages.Goodbye:
            if session is not None:
                self._announce_stale(session)
                if bye.forget or self._keeper.is_safe(session):
                    self._drop(session)
            self._claims.release(name, letter, even_if_confirmed=True)
            log.info("%r %s.", name, "is forgotten" if bye.forget else "left")
            return messages.Goodbye()

        self._start(Job(name, letter, self._keeper.put_away(name, session, bye.forget), finish, pauses=True))

    def _list(self) -> messages.Partners:
        statuses = [
            messages.PartnerStatus(
                name,
                name in self._claims,
                session.agent.steps,
                session.agent.settings.rate_hz,
                session.save_error or (session.recorder.error if session.recorder else None),
            )
            for name, session in self._sessions.items()
        ]
        return messages.Partners(PROTOCOL, str(self._sockets.publish_address), statuses)

    def _session(self, name: str) -> Session:
        if name not in self._sessions:
            raise ServiceError("unknown_partner", f"No partner is attached as {name!r}. It must send a hello first.")
        return self._sessions[name]

    def _make_room(self) -> None:
        """At the limit, unload a partner that has gone and whose agent is safely on disk."""
        arriving = {job.name for job in self._jobs if isinstance(job.letter.request, messages.Hello)}
        if len(self._sessions.keys() | arriving) < self._max_partners:
            return
        for name, session in self._sessions.items():
            if name not in self._claims and not self._inbox.is_paused(name) and self._keeper.is_safe(session):
                self._drop(session)
                return
        raise ServiceError(
            "too_many_partners",
            f"The service is at its limit of {self._max_partners} partners. Forget one, or raise --max-partners.",
        )

    def _drop(self, session: Session) -> None:
        self._keeper.flush(session)
        self._announce_stale(session)
        del self._sessions[session.name]

    def _start(self, job: Job) -> None:
        self._jobs.append(job)
        if job.pauses:
            self._inbox.pause(job.name)

    def _finish_jobs(self) -> None:
        for job in [job for job in self._jobs if job.future.done()]:
            self._jobs = [other for other in self._jobs if other is not job]
            if job.pauses:
                self._inbox.resume(job.name)
            try:
                self._sockets.reply(job.letter, job.finish(job.future.result()))
            except Exception as error:
                self._refuse(job.name, job.letter, error)

    def _refuse(self, name: str, letter: Letter, error: Exception) -> None:
        """Whatever went wrong is this partner's trouble alone."""
        if isinstance(error, OSError):
            error = ServiceError("storage", str(error))
        elif not isinstance(error, ServiceError):
            log.error("A fault in serving %r", name, exc_info=error)
            error = ServiceError("internal", f"The service met a fault of its own: {error!r:.300}")
        self._claims.release(name, letter, even_if_confirmed=False)
        self._sockets.refuse(letter, error)

    def _tick(self, now: float) -> None:
        self._claims.settle()
        self._sockets.update_subscriptions()
        for session in self._sessions.values():
            if notice := session.stale_notice(now):
                self._sockets.publish(notice)
        self._keeper.tick([session for name, session in self._sessions.items() if not self._inbox.is_paused(name)], now)

    def _announce_stale(self, session: Session) -> None:
        if notice := session.stale_notice():
            self._sockets.publish(notice)


def _explain(agent: CoAgent) -> dict[str, messages.Explained]:
    return {name: messages.Explained(why.text, why.signals, why.features) for name, why in agent.explain().items()}
