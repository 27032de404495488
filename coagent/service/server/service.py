"""The service's loop.

One thread reads requests and steps every agent, so no step waits on a lock. Whatever is slow (building, loading,
explaining, copying, writing) goes to another thread, and only the partner concerned waits for it.
"""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from coagent.agent import CoAgent
from coagent.service import messages
from coagent.service.messages import PROTOCOL, Reply, ServiceError
from coagent.service.server.claims import Claims
from coagent.service.server.greeting import open_session
from coagent.service.server.inbox import READ_AHEAD, Inbox
from coagent.service.server.jobs import Jobs
from coagent.service.server.keeper import Keeper
from coagent.service.server.session import Session
from coagent.service.server.sockets import Letter, Sockets
from coagent.service.server.store import Store

TICK_MS = 20

log = logging.getLogger(__name__)


class Service:
    def __init__(self, sockets: Sockets, store: Store | None, record: Path | None, max_partners: int) -> None:
        self._sockets = sockets
        self._max_partners = max_partners
        self._sessions: dict[str, Session] = {}
        self._inbox = Inbox()
        self._claims = Claims(sockets, self._enqueue)
        self._workers = ThreadPoolExecutor(4, "worker")
        self._jobs = Jobs(self._inbox)
        self._keeper = Keeper(store, record, self._jobs)
        self._arriving: set[str] = set()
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
                if self._jobs.running:
                    self._jobs.finish_done()
                if (now := time.monotonic()) >= next_tick:
                    next_tick = now + TICK_MS / 1000
                    self._tick(now)
        finally:
            self._workers.shutdown()
            self._jobs.finish_all()
            for session in self._sessions.values():
                self._announce_stale(session)
            self._keeper.close(self._sessions.values())

    def _read(self) -> None:
        timeout_ms = 0 if self._inbox.waiting else 1 if self._jobs.running else TICK_MS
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
                    self._answer_later(name, letter, saving, lambda saved: saved, pauses=False)
                case messages.Describe():
                    self._sockets.reply(letter, messages.Description(self._session(name).agent.settings))
                case messages.Explain():
                    explaining = self._workers.submit(_explain, self._session(name).agent)
                    self._answer_later(name, letter, explaining, messages.Explanations, pauses=True)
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

        self._arriving.add(name)
        opening = self._workers.submit(open_session, hello, current, self._keeper.store)
        self._answer_later(name, letter, opening, finish, pauses=True)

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

        self._answer_later(name, letter, self._keeper.put_away(name, session, bye.forget), finish, pauses=True)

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
        self._arriving = {name for name in self._arriving if self._inbox.is_paused(name)}
        if len(self._sessions.keys() | self._arriving) < self._max_partners:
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

    def _answer_later(
        self, name: str, letter: Letter, future: Future[Any], finish: Callable[[Any], Reply], pauses: bool
    ) -> None:
        def answer() -> None:
            try:
                self._sockets.reply(letter, finish(future.result()))
            except Exception as error:
                self._refuse(name, letter, error)

        self._jobs.watch(future, name if pauses else None, answer)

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
