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
from coagent.service.messages import PROTOCOL, Reply, ServiceError, Step
from coagent.service.server.claims import Claims
from coagent.service.server.greeting import blank_agent, open_session
from coagent.service.server.inbox import Inbox
from coagent.service.server.jobs import Jobs
from coagent.service.server.keeper import Keeper
from coagent.service.server.roster import Limits, Roster
from coagent.service.server.session import Session
from coagent.service.server.sockets import Letter, Sockets
from coagent.service.server.store import Store

TICK_MS = 20

log = logging.getLogger(__name__)


class Service:
    def __init__(self, sockets: Sockets, store: Store | None, record: Path | None, limits: Limits) -> None:
        self._sockets = sockets
        self._roster = Roster(limits)
        self._inbox = Inbox()
        self._claims = Claims(sockets, self._enqueue)
        self._builders = ThreadPoolExecutor(4, "builder")  # few, since each competes with the steps for the GIL
        self._jobs = Jobs(self._inbox)
        self._keeper = Keeper(store, record, self._jobs)
        self._stopping = False

    def stop(self) -> None:
        """Safe to call from a signal handler or another thread."""
        self._stopping = True

    def run(self) -> None:
        """Serve until stopped, then save every agent."""
        sockets, inbox, jobs, next_tick = self._sockets, self._inbox, self._jobs, 0.0
        try:
            while not self._stopping:
                if not inbox.waiting:
                    self._read(1 if jobs.running else TICK_MS)
                for _ in range(inbox.appetite()):
                    if not sockets.has_mail():
                        break
                    self._read(0)
                if inbox.waiting:
                    self._serve(*inbox.take())
                if jobs.running:
                    jobs.finish_done()
                if (now := time.monotonic()) >= next_tick:
                    next_tick = now + TICK_MS / 1000
                    self._tick(now)
        finally:
            jobs.finish_all()
            self._builders.shutdown()
            for session in self._roster.sessions.values():
                self._announce_stale(session)
            self._keeper.close(self._roster.sessions.values())

    def _read(self, timeout_ms: int) -> None:
        if (letter := self._sockets.receive(timeout_ms)) is None:
            return
        request = letter.request
        if isinstance(request, (Step, messages.Hello, messages.Bye)):
            self._claims.submit(request.partner, letter)
        elif isinstance(request, messages.List):
            self._sockets.reply(letter, self._list())
        else:
            self._enqueue(request.partner, letter)

    def _enqueue(self, name: str, letter: Letter) -> None:
        try:
            self._inbox.put(name, letter)
        except ServiceError as error:
            self._sockets.refuse(letter, error)

    def _serve(self, name: str, letter: Letter) -> None:
        request = letter.request
        try:
            if isinstance(request, Step):
                self._step(letter, request)
            elif isinstance(request, messages.Hello):
                building = self._builders.submit(blank_agent, request)
                self._later(name, letter, building, lambda blank: self._hello(letter, request, blank))
            elif isinstance(request, messages.Bye):
                self._bye(letter, request)
            elif isinstance(request, messages.Save):
                saving = self._keeper.save(self._roster[name], request.label)
                self._later(name, letter, saving, lambda saved: saved, pauses=False)
            elif isinstance(request, messages.Explain):
                explaining = self._jobs.readers.submit(_explain, self._roster[name].agent)
                self._later(name, letter, explaining, messages.Explanations)
            else:
                self._sockets.reply(letter, messages.Description(self._roster[name].agent.settings))
        except Exception as error:
            self._refuse(name, letter, error)

    def _step(self, letter: Letter, step: Step) -> None:
        session = self._roster[step.partner]
        if session.answer is not None and session.answer.seq == step.seq:
            self._sockets.reply(letter, session.answer)
            return
        answer = session.step(step, self._inbox.has_step(step.partner))
        self._sockets.reply(letter, answer)
        try:
            if self._sockets.subscriptions and not answer.stale and self._sockets.is_heard(session.topic):
                self._sockets.publish(session.publication(step, answer))
            self._claims.confirm(step.partner, session.period_s)
            session.agent.think()
        except Exception:  # a second reply would put the partner out of step
            log.exception("A fault after answering %r", step.partner)

    def _hello(self, letter: Letter, hello: messages.Hello, blank: CoAgent) -> None:
        """A blank agent takes next to no memory until it is used, so it shows the size before room is made."""
        name = hello.partner
        current = self._roster.sessions.get(name)
        before = current and current.agent.settings

        def finish(session: Session) -> messages.Welcome:
            if current is not None and session is not current:
                self._drop(current)
            self._roster.sessions[name] = session
            self._roster.settle(name)
            if session is not current or session.agent.settings != before:
                self._keeper.start_recording(session)
            self._claims.confirm(name, session.period_s)
            resumed, steps = session.resumed or session is current, session.agent.steps
            log.info("%r %s.", name, f"resumed at step {steps}" if resumed else "has a new agent")
            publish = str(self._sockets.publish_address)
            return messages.Welcome(PROTOCOL, name, session.next_seq, publish, resumed, steps)

        for idle in self._roster.reserve(name, blank.nbytes, self._is_idle):
            self._drop(idle)
        opening = self._builders.submit(open_session, hello, blank, current, self._keeper.store)
        self._later(name, letter, opening, finish)

    def _bye(self, letter: Letter, bye: messages.Bye) -> None:
        name = bye.partner
        session = self._roster.sessions.get(name)

        def finish(_: object) -> messages.Goodbye:
            if session is not None:
                self._announce_stale(session)
                if bye.forget or self._keeper.is_safe(session):
                    self._drop(session)
            self._claims.release(name, letter, even_if_confirmed=True)
            log.info("%r %s.", name, "is forgotten" if bye.forget else "left")
            return messages.Goodbye()

        self._later(name, letter, self._keeper.put_away(name, session, bye.forget), finish)

    def _list(self) -> messages.Partners:
        statuses = [session.status(name in self._claims) for name, session in self._roster.sessions.items()]
        return messages.Partners(PROTOCOL, str(self._sockets.publish_address), statuses)

    def _is_idle(self, session: Session) -> bool:
        """Whether the partner has gone, and its agent is safely on disk."""
        name = session.name
        return name not in self._claims and not self._inbox.is_paused(name) and self._keeper.is_safe(session)

    def _drop(self, session: Session) -> None:
        session.flush()
        self._announce_stale(session)
        del self._roster.sessions[session.name]
        self._roster.settle(session.name)

    def _later(
        self, name: str, letter: Letter, future: Future[Any], then: Callable[[Any], Reply | None], pauses: bool = True
    ) -> None:
        """Carry on with a request once another thread has done its part, and send the reply if there is one yet."""

        def carry_on() -> None:
            # Raising the future's error here would make a cycle that keeps an agent in memory until a collection.
            if (failure := future.exception()) is not None:
                self._refuse(name, letter, failure)
                return
            try:
                if (reply := then(future.result())) is not None:
                    self._sockets.reply(letter, reply)
            except Exception as error:
                self._refuse(name, letter, error)

        self._jobs.watch(future, name if pauses else None, carry_on)

    def _refuse(self, name: str, letter: Letter, error: BaseException) -> None:
        """Whatever went wrong is this partner's trouble alone."""
        if isinstance(error, OSError):
            error = ServiceError("storage", str(error))
        elif isinstance(error, MemoryError):
            error = ServiceError("out_of_memory", "The service's machine has no memory left for this.")
        elif not isinstance(error, ServiceError):
            log.error("A fault in serving %r", name, exc_info=error)
            error = ServiceError("internal", f"The service met a fault of its own: {error!r:.300}")
        if isinstance(letter.request, messages.Hello):
            self._roster.settle(name)
        self._claims.release(name, letter, even_if_confirmed=False)
        self._sockets.refuse(letter, error)

    def _tick(self, now: float) -> None:
        self._claims.settle()
        self._sockets.attend()
        for session in self._roster.sessions.values():
            if now > session.stale_at:
                self._announce_stale(session)
        self._keeper.tick(self._roster.sessions.values(), now)

    def _announce_stale(self, session: Session) -> None:
        if notice := session.stale_notice():
            self._sockets.publish(notice)


def _explain(agent: CoAgent) -> dict[str, messages.Explained]:
    return {name: messages.Explained(why.text, why.signals, why.features) for name, why in agent.explain().items()}
