"""The source `libemg[:KIND]`. It listens to the library's output, and does not import it."""

from contextlib import ExitStack
from typing import Annotated

from msgspec import Meta, Struct

from coagent.errors import CoAgentError, unknown_name
from hardware.emulators.emg import CLASSES, EVENTS, send_decisions
from hardware.emulators.world import demonstration
from hardware.libemg.messages import KINDS, MAX_OUTPUTS, Message, parse, signal_names, values_of
from hardware.source import USUAL_WAIT_S, Request, Sample, Source, Wait
from hardware.udp import LOOPBACK, Port, Receiver

USUAL_RATE_HZ = 20.0
ADVICE = "Start an online classifier or regressor that sends there over UDP."


class LibEmgSettings(Struct, frozen=True, forbid_unknown_fields=True):
    host: str = LOOPBACK
    port: Port = 12346
    classes: Annotated[int, Meta(ge=2, le=MAX_OUTPUTS)] | None = None
    wait_s: Wait = USUAL_WAIT_S


class LibEmgSource(Source):
    """The first message fixes the signals. Later ones of another shape are missing data."""

    def _open(self, request: Request, stack: ExitStack) -> None:
        settings = request.settings_as(LibEmgSettings)
        if request.argument not in (None, *KINDS):
            raise unknown_name("kind of LibEMG output", str(request.argument), KINDS)
        self._kind, self._classes = request.argument, CLASSES if request.emulate else settings.classes
        self._first: Message | None = None
        host, port = (LOOPBACK, 0) if request.emulate else (settings.host, settings.port)
        self._receiver = Receiver(host, port, self._decode, stack)
        self._receiver.start(stack)
        self.rate_hz = request.rate_hz or USUAL_RATE_HZ
        if request.emulate:
            send_decisions(demonstration(), self._kind or KINDS[0], self._receiver.address[1], self.rate_hz, stack)
        self._receiver.await_first(settings.wait_s, ADVICE)
        assert self._first is not None
        self.signals = tuple(signal_names(self._first, self._classes))
        self.emulated_event = EVENTS[self._first.kind]
        self.description = f"LibEMG {self._first.kind} on {self._receiver.where}"

    def read(self, timeout_s: float = 0.0) -> list[Sample]:
        return self._receiver.read(timeout_s)

    @property
    def problem(self) -> str | None:
        return self._receiver.problem(self.rate_hz)

    def _decode(self, datagram: bytes, arrival_s: float, host: str) -> Sample:
        message = parse(datagram)
        if self._kind not in (None, message.kind):
            raise CoAgentError(f"LibEMG is sending the output of a {message.kind}, not of a {self._kind}.")
        self._first = first = self._first or message
        if (message.kind, len(message.numbers)) != (first.kind, len(first.numbers)):
            raise CoAgentError("LibEMG's messages have changed their shape. Attach again.")
        return Sample(message.time_s or arrival_s, values_of(message, self._classes))


SOURCE = LibEmgSource
