"""An emulated brachIOplexus, which streams the simulated arm."""

import socket
import time
from collections import deque
from contextlib import ExitStack, suppress

from hardware.bento.packets import RECORD, frame, unframe
from hardware.emulators.world import World
from hardware.threads import repeating
from hardware.udp import LOOPBACK
from prosthesis.arm.counts import MX_RAD_S_PER_COUNT, to_count


class BentoEmulator:
    """If it `waits`, it sends nothing more until it has a reply, as the lab build does."""

    def __init__(self, world: World, rate_hz: float, waits: bool, stack: ExitStack) -> None:
        self.world = world
        self.silent = False
        self.forged: deque[bytes] = deque()  # packets to send in place of the next true ones
        self.sent = self.replies = 0
        self.scores: dict[int, int] = {}  # the last reply, by servo ID
        self._period_s, self._waits, self._waiting = 1 / rate_hz, waits, False
        self._due_s = time.perf_counter()
        self._socket = stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        self._socket.bind((LOOPBACK, 0))
        self.port: int = self._socket.getsockname()[1]

    def start(self, to_port: int, stack: ExitStack) -> None:
        stack.enter_context(repeating(lambda: self._turn(to_port)))

    def _turn(self, to_port: int) -> None:
        now_s = time.perf_counter()
        if now_s >= self._due_s and not self._waiting and not self.silent:
            self._due_s = max(self._due_s + self._period_s, now_s)
            self._socket.sendto(self.forged.popleft() if self.forged else self._packet(), (LOOPBACK, to_port))
            self._waiting, self.sent = self._waits, self.sent + 1
        idle = self._waiting or self.silent
        self._socket.settimeout(0.02 if idle else min(max(self._due_s - time.perf_counter(), 0), 0.05))
        with suppress(OSError):
            data = unframe(self._socket.recv(256))
            self.scores = dict(zip(data[::2], data[1::2], strict=True))
            self._waiting, self.replies = False, self.replies + 1

    def _packet(self) -> bytes:
        reading, (driven, direction) = self.world.sense(), self.world.intent
        data = b""
        for i, (position, velocity, load, temperature) in enumerate(zip(*reading[1:], strict=True)):
            state = {1: 2, -1: 1, 0: 0}[direction] if i == driven else 0
            counts = _centred(velocity / MX_RAD_S_PER_COUNT), _centred(load * 1000)
            data += RECORD.pack(i + 1, to_count(position), *counts, int(temperature), state)
        return frame(data)


def _centred(count: float) -> int:
    """A servo's sign-and-magnitude register, after the program's arithmetic, faults and all."""
    raw = min(round(abs(count)), 1023) + 1024 * (count < 0)
    return (1023 + raw if raw < 1023 else 2046 - raw) & 0xFFFF
