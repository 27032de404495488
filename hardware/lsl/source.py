"""The source `lsl[:NAME or TYPE]`."""

import math
import time
from contextlib import ExitStack
from typing import Any

from msgspec import Struct

from coagent.errors import CoAgentError, import_extra
from coagent.recordings.names import unique
from hardware.emulators.emg import stream_emg
from hardware.emulators.world import demonstration
from hardware.lsl.timing import Smoother
from hardware.source import USUAL_WAIT_S, Request, Sample, Source, Wait, patience_s

LOOK_S = 1.0  # long enough for a second stream that fits to show itself
CONNECT_S = 10.0
RECONNECT_S = 0.5
BUFFER_S = 10
CHUNK_SAMPLES = 1024
CHUNKS_PER_READ = 32  # bounds the time and memory of one read, however fast the sender
EMULATED_RATE_HZ = 200.0


class LslSettings(Struct, frozen=True, forbid_unknown_fields=True):
    wait_s: Wait = USUAL_WAIT_S


class LslSource(Source):
    """Samples keep the sender's clock. LSL reports no error when a stream stops, so silence is the sign of loss."""

    emulated_event = "abs(shoulder_load) > 0.5"
    slow_hint = "Look for lost samples at the sender, or on the network."

    def _open(self, request: Request, stack: ExitStack) -> None:
        settings, wanted = request.settings_as(LslSettings), request.argument
        self._lsl = import_extra("pylsl", "lsl")
        self._faults = (self._lsl.util.LostError, self._lsl.util.TimeoutError)
        if request.emulate:
            wanted = stream_emg(demonstration(), request.rate_hz or EMULATED_RATE_HZ, stack)
        self._inlet: Any = None
        self._resolver: Any = self._lsl.ContinuousResolver()
        stack.callback(self._drop)
        found = self._find(wanted, settings.wait_s)
        self._name, self._identity, self._nominal_hz = found.name(), _identity(found), found.nominal_srate()
        self.rate_hz = self._nominal_hz or request.rate_hz or 0.0
        if not self.rate_hz:
            raise CoAgentError(f"The stream {found.name()!r} has no regular rate. Give its usual one with --rate.")
        if request.rate_hz not in (None, self.rate_hz):
            raise CoAgentError(f"The stream {found.name()!r} sets its own rate, {self.rate_hz:g} Hz. Leave ours out.")
        try:
            self._inlet, self.signals = self._connect(found, CONNECT_S)
        except self._faults as error:
            raise CoAgentError(
                f"The stream {found.name()!r} was seen, but does not connect. Check firewalls."
            ) from error
        self._smooth = Smoother(self.rate_hz)
        self._heard_s = self._tried_s = time.monotonic()
        self._patience_s = patience_s(self.rate_hz)
        self.description = f"LSL stream {_label(found)}"

    def read(self, timeout_s: float = 0.0) -> list[Sample]:
        samples = self._pull(timeout_s)
        now_s = time.monotonic()
        if samples:
            self._heard_s = now_s
        elif now_s - max(self._heard_s, self._tried_s) > self._patience_s:
            self._reconnect()
            self._tried_s = time.monotonic()
        return samples

    @property
    def problem(self) -> str | None:
        silent = time.monotonic() - self._heard_s > self._patience_s
        return f"The stream {self._name!r} has stopped, or has come back with other channels." if silent else None

    def _find(self, wanted: str | None, wait_s: float) -> Any:
        deadline_s = time.monotonic() + wait_s
        while not self._fitting(wanted) and time.monotonic() < deadline_s:
            time.sleep(0.05)
        time.sleep(LOOK_S)
        fitting = self._fitting(wanted)
        if len(fitting) > 1:
            raise CoAgentError(f"Several LSL streams fit: {', '.join(map(_label, fitting))}. Choose with lsl:NAME.")
        if not fitting:
            seen = ", ".join(map(_label, self._resolver.results())) or "none"
            named = f" with the name or type {wanted!r}" if wanted else ""
            raise CoAgentError(f"There is no LSL stream of numbers{named}. Streams seen: {seen}.")
        return fitting[0]

    def _fitting(self, wanted: str | None) -> list[Any]:
        streams = [each for each in self._resolver.results() if each.channel_format() != self._lsl.cf_string]
        named = [each for each in streams if wanted in (None, each.name())]
        return named or [each for each in streams if str(wanted).casefold() == each.type().casefold()]

    def _connect(self, stream: Any, timeout_s: float) -> tuple[Any, tuple[str, ...]]:
        inlet = self._lsl.StreamInlet(stream, max_buflen=BUFFER_S, recover=False)
        labels, channel = [], inlet.info(timeout_s).desc().child("channels").child("channel")
        for _ in range(stream.channel_count()):
            labels.append(channel.child_value("label"))
            channel = channel.next_sibling()
        inlet.open_stream(timeout_s)  # now, or what is sent before the first pull is lost
        return inlet, tuple(unique(labels))

    def _reconnect(self) -> None:
        for stream in self._resolver.results():
            if _identity(stream) == self._identity:
                try:
                    inlet, signals = self._connect(stream, RECONNECT_S)
                except self._faults:
                    continue
                if signals == self.signals:
                    self._inlet = inlet
                    return

    def _pull(self, timeout_s: float) -> list[Sample]:
        """What is waiting, so that no backlog builds up unseen."""
        if self._inlet is None:
            time.sleep(timeout_s)
            return []
        pulled: list[tuple[list[float], float]] = []
        try:
            row, stamp = self._inlet.pull_sample(timeout_s)
            pulled += [] if row is None else [(row, stamp)]
            for _ in range(CHUNKS_PER_READ):
                if not self._inlet.samples_available():
                    break
                pulled += zip(*self._inlet.pull_chunk(0.0, CHUNK_SAMPLES), strict=True)
        except self._faults:
            self._inlet = None
        timed = self._smooth if self._nominal_hz else float
        return [Sample(timed(stamp), row) for row, stamp in pulled if math.isfinite(stamp)]

    def _drop(self) -> None:
        self._inlet = self._resolver = None  # pylsl closes them when they are dropped


def _identity(stream: Any) -> tuple[object, ...]:
    """What stays the same when its sender restarts. Many give a stream a new source ID each time, or none."""
    return stream.name(), stream.type(), stream.hostname(), stream.nominal_srate()


def _label(stream: Any) -> str:
    return f"{stream.name()!r} ({stream.type() or 'no type'}, from {stream.hostname()})"


SOURCE = LslSource
