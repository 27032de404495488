"""Listening to a program that streams over UDP."""

import socket
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from threading import Event
from typing import Annotated

from msgspec import Meta

from coagent.errors import CoAgentError
from hardware.source import Sample, patience_s
from hardware.threads import repeating

LOOPBACK = "127.0.0.1"
MAX_DATAGRAM_BYTES = 65_535
MAX_WAITING_SAMPLES = 10_000
WAIT_S = 0.05

Port = Annotated[int, Meta(ge=0, le=65535)]


class Receiver:
    """Takes each datagram as it comes, on its own thread, so that its time does not depend on the reader's pace.

    `decode(datagram, arrival_s, sender_host)` gives a sample, or raises `CoAgentError` to say what is wrong with it.
    """

    def __init__(self, host: str, port: int, decode: Callable[[bytes, float, str], Sample], stack: ExitStack) -> None:
        self.socket = stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        try:
            self.socket.bind((host, port))
        except (OSError, OverflowError, TypeError) as error:
            raise CoAgentError(
                f"Cannot listen on UDP {host}:{port} ({error}). A port takes one listener: "
                "close the other, or give --port and have the sender use that too."
            ) from error
        self.socket.settimeout(WAIT_S)
        self.address: tuple[str, int] = self.socket.getsockname()
        self.where = "UDP {}:{}".format(*self.address)
        self.latest: Sample | None = None
        self.heard_s = -float("inf")
        self._decode = decode
        self._refusal: str | None = None
        self._samples: deque[Sample] = deque(maxlen=MAX_WAITING_SAMPLES)
        self._arrived = Event()

    def start(self, stack: ExitStack) -> None:
        stack.enter_context(repeating(self._receive))

    def await_first(self, wait_s: float, advice: str) -> None:
        deadline_s = time.perf_counter() + wait_s
        while not self._arrived.wait(WAIT_S):  # in short turns, since Ctrl-C does not end a wait on Windows
            if time.perf_counter() > deadline_s:
                raise CoAgentError(f"{self._refusal or f'Nothing came to {self.where} in {wait_s:g} s.'} {advice}")

    def read(self, timeout_s: float) -> list[Sample]:
        self._arrived.wait(timeout_s)
        self._arrived.clear()
        return [self._samples.popleft() for _ in range(len(self._samples))]

    def problem(self, rate_hz: float) -> str | None:
        if time.perf_counter() - self.heard_s < patience_s(rate_hz):
            return None
        return self._refusal or f"Nothing is coming to {self.where}."

    def _receive(self) -> None:
        try:
            datagram, (host, _) = self.socket.recvfrom(MAX_DATAGRAM_BYTES)
            now_s = time.perf_counter()
            sample = self._decode(datagram, now_s, host)
        except CoAgentError as error:
            self._refusal = str(error)
        except OSError:  # a timeout, or Windows reporting that an earlier reply found nobody
            pass
        else:
            self.latest, self.heard_s, self._refusal = sample, now_s, None
            self._samples.append(sample)
            self._arrived.set()
