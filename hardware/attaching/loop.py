"""The loop of `coagent attach`: read, send, answer the device, and report."""

from collections.abc import Callable
from time import perf_counter

from coagent.outputs import Output
from coagent.service.live import LiveClient
from hardware.attaching.meter import LATE_S, Meter
from hardware.source import Source

READ_WAIT_S = 0.05
LASTING_S = 0.5  # a trouble that passes sooner is only counted
REPORT_EVERY_S = 30.0


class Feed:
    """Carries a source's samples to a co-agent."""

    def __init__(self, source: Source, client: LiveClient, say: Callable[[str], None]) -> None:
        self._source, self._client, self._say = source, client, say
        self._columns = [source.signals.index(name) for name in client.settings.signals]
        source.read()  # what came while the service was starting
        self.meter = Meter(source.rate_hz, perf_counter())
        self._trouble: str | None = None
        self._trouble_since_s = 0.0
        self._said: str | None = None
        self._report_at_s = 0.0

    def run(self, seconds: float) -> None:
        while self.meter.seconds < seconds:
            self.turn()

    def turn(self) -> Output:
        samples = self._source.read(READ_WAIT_S)
        output = None
        for time_s, values in self.meter.fresh(samples, perf_counter()):
            output = self._client.step([values[column] for column in self._columns], time_s=time_s)
        output = output or self._client.latest()
        self._source.answer(output)
        self._report(output)
        return output

    def _report(self, output: Output) -> None:
        now_s, trouble = self.meter.seconds, self._find_trouble()
        if trouble != self._trouble:
            self._trouble, self._trouble_since_s = trouble, now_s
        if trouble != self._said and now_s - self._trouble_since_s >= LASTING_S:
            self._said = trouble
            self._say(trouble or "All is well again.")
        if self.meter.recent_hz is not None and now_s >= self._report_at_s:
            self._report_at_s = now_s + REPORT_EVERY_S
            cues = [f"{name} {cue.state} ({cue.timely} of {cue.events} in time)" for name, cue in output.cues.items()]
            self._say("; ".join([f"{self.meter.recent_hz:.1f} Hz", *cues]))

    def _find_trouble(self) -> str | None:
        source = self._source
        if problem := source.problem:
            self.meter.restart_window()  # an outage is not a slow rate
            return problem
        if self.meter.lagging:
            return f"Samples are coming more than {LATE_S:g} s late, so they give no cues."
        if self.meter.slow:
            return f"The real rate is well under {source.rate_hz:g} Hz. {source.slow_hint}"
        return self._client.problem
