"""Requests that wait their turn: in order for each partner, and in rotation among partners."""

from collections import Counter, deque

from coagent.service.messages import ServiceError, Step
from coagent.service.server.sockets import Letter

READ_AHEAD = 64  # enough to see a backlog; the rest stays with ZeroMQ, which slows its sender and loses nothing
MAX_PAUSED_BYTES = 32 << 20
BYTES_PER_LETTER = 500


class Inbox:
    def __init__(self) -> None:
        self._ready: dict[str, deque[Letter]] = {}
        self._paused: dict[str, deque[Letter]] = {}
        self._paused_bytes: dict[str, int] = {}
        self._pauses: Counter[str] = Counter()
        self._overfed = False
        self.waiting = 0  # not counting the letters of paused partners

    def appetite(self) -> int:
        """How many letters to read before serving the next.

        A pause can leave one partner a long queue. Reading goes on, or the others would wait for all of it, but
        slowly enough for that queue to shrink.
        """
        overfed, self._overfed = self._overfed, False
        return max(READ_AHEAD - self.waiting, 0 if overfed else 1)

    def put(self, name: str, letter: Letter) -> None:
        if name not in self._paused:
            queue = self._ready.setdefault(name, deque())
            queue.append(letter)
            self._overfed = len(queue) > READ_AHEAD
            self.waiting += 1
        elif self._paused_bytes[name] < MAX_PAUSED_BYTES:
            self._paused[name].append(letter)
            self._paused_bytes[name] += _size(letter)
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
            self._paused_bytes[name] = sum(map(_size, self._paused[name]))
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


def _size(letter: Letter) -> int:
    return len(letter.frame) + BYTES_PER_LETTER
