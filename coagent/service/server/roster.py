"""The agents in memory, and the limits on their number and their total size."""

from collections.abc import Callable
from typing import NamedTuple

from coagent.service.messages import ServiceError
from coagent.service.server.session import Session


class Limits(NamedTuple):
    partners: int
    nbytes: float


class Roster:
    def __init__(self, limits: Limits) -> None:
        self.sessions: dict[str, Session] = {}
        self._limits = limits
        self._sizes: dict[str, int] = {}  # also what is promised to hellos in progress

    def __getitem__(self, name: str) -> Session:
        if name not in self.sessions:
            raise ServiceError("unknown_partner", f"No partner is attached as {name!r}. It must send a hello first.")
        return self.sessions[name]

    def reserve(self, name: str, nbytes: int, is_idle: Callable[[Session], bool]) -> list[Session]:
        """Promise room to a hello, and return the idle sessions that must go to make it."""
        others = {other: size for other, size in self._sizes.items() if other != name}
        idle = (session for session in self.sessions.values() if session.name != name and is_idle(session))
        leaving = []
        while refusal := self._refusal(others, nbytes):
            if (session := next(idle, None)) is None:
                raise ServiceError(*refusal)
            leaving.append(session)
            del others[session.name]
        self._sizes[name] = max(nbytes, self._sizes.get(name, 0))
        return leaving

    def settle(self, name: str) -> None:
        """Count what this name really holds, now that its hello has ended or it has left."""
        if name in self.sessions:
            self._sizes[name] = self.sessions[name].agent.nbytes
        else:
            self._sizes.pop(name, None)

    def _refusal(self, others: dict[str, int], nbytes: int) -> tuple[str, str] | None:
        partners, most = self._limits
        if len(others) >= partners:
            return "too_many_partners", f"The service takes {partners} partners. Forget one, or raise --max-partners."
        if nbytes > (free := most - sum(others.values())):
            return "out_of_memory", (
                f"This agent needs {nbytes / 1e6:,.1f} MB, and {free / 1e6:,.1f} of the service's {most / 1e6:,.1f} "
                "are free. Ask for fewer signals or cues, forget another partner, or raise --max-memory."
            )
        return None
