"""Requests that wait their turn: in order for each partner, and in rotation among partners."""

from collections import Counter, deque

from coagent.service.messages import ServiceError, Step
from coagent.service.server.sockets import Letter

READ_AHEAD = 64  # enough to see a backlog; the rest stays with ZeroMQ, which slows its sender and loses nothing
MAX_PAUSED_BYTES = 8 << 20
BYTES_PER_LETTER = 500


class Inbox:
    def __init__(self) -> None:
        self._ready: dict[str, deque[Letter]] = {}
        self._paused: dict[str, deque[Letter]] = {}
        self._paused_bytes: dict[str, int] = {}
        self._pauses: Counter[str] = Counter()
        self.waiting = 0  # not counting the letters of paused partners

    def put(self, name: str, letter: Letter) -> None:
        if name not in self._paused:
            self._ready.setdefault(name, deque()).append(letter)
            self.waiting += 1
        elif self._paused_bytes[name] < MAX_PAUSED_BYTES:
            self._paused[name].append(letter)
            self._paused_bytes[name] += len(letter.frame) + BYTES_PER_LETTER
        else:
            raise ServiceError("busy", f"The service is still working on an earlier request for {name!r}.")

    def take(self) -> tuple[str, Letter]:
        name = next(iter(self._ready))
        queue = self._ready.pop(name)
        letter = queue.popleft()
        if queue:
            self._ready[name] = queue
        self.waiting -= 1
        return name, letter

    def has_step(self, name: str) -> bool:
        return name in self._ready and any(type(letter.request) is Step for letter in self._ready[name])

    def pause(self, name: str) -> None:
        """Hold this partner's letters while another thread has its agent."""
        self._pauses[name] += 1
        if name not in self._paused:
            self._paused[name] = self._ready.pop(name, deque())
            self._paused_bytes[name] = 0
            self.waiting -= len(self._paused[name])

    def resume(self, name: str) -> None:
        self._pauses[name] -= 1
        if self._pauses[name]:
            return
        del self._pauses[name], self._paused_bytes[name]
        if queue := self._paused.pop(name):
            self._ready[name] = queue
            self.waiting += len(queue)

    def is_paused(self, name: str) -> bool:
        return name in self._paused
