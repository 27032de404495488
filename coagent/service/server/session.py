"""One partner's agent, and its place in that partner's stream."""

import math
import time

from msgspec.structs import astuple, replace

from coagent.agent import CoAgent
from coagent.errors import CoAgentError
from coagent.outputs import Output
from coagent.service.encoding import topic
from coagent.service.messages import (
    Answer,
    PartnerStatus,
    Published,
    Reading,
    Sample,
    ServiceError,
    Step,
    extend,
    gone_stale,
)
from coagent.service.server.recorder import Recorder

MAX_FILLED_GAP = 100
MIN_STALE_AFTER_S = 0.5
SAMPLE_FIELDS = len(Sample.__struct_fields__)


class Session:
    def __init__(self, name: str, agent: CoAgent, resumed: bool) -> None:
        self.name = name
        self.agent = agent
        self.resumed = resumed
        self.next_seq: int = agent.steps + 1
        self.recorder: Recorder | None = None
        self.changes = 0  # counts up whenever the agent changes, so that a save knows what it covered
        self.saved_changes = 0
        self.save_error: str | None = None
        self.save_due_at = time.monotonic()
        self.period_s = 1 / agent.settings.rate_hz
        self.answer: Answer | None = None  # the last one, for a step that comes again
        self.topic = topic(name)
        self.stale_at = math.inf
        self._published: Published | None = None  # until listeners are told that it is stale

    def status(self, connected: bool) -> PartnerStatus:
        error = self.save_error or (self.recorder.error if self.recorder else None)
        return PartnerStatus(self.name, connected, self.agent.steps, self.agent.settings.rate_hz, error)

    def flush(self) -> None:
        if self.recorder is not None:
            self.recorder.flush()

    def step(self, step: Step, superseded: bool) -> Answer:
        if step.seq != self.next_seq and self.agent.steps:
            step = self._bridge_gap(step)
        try:
            output = self._feed(step)
        except CoAgentError as error:
            raise ServiceError("bad_step", str(error)) from error
        self.next_seq = step.seq + 1
        self.answer = Answer(*astuple(replace(output, stale=True) if superseded else output), seq=step.seq)
        return self.answer

    def publication(self, step: Step, answer: Answer) -> Published:
        settings, stale_after_s = self.agent.settings, max(MIN_STALE_AFTER_S, 3 * self.period_s)
        self.stale_at = time.monotonic() + stale_after_s
        self._published = extend(
            answer,
            Published,
            partner=self.name,
            time_s=(step.seq - 1) / settings.rate_hz if step.time_s is None else step.time_s,
            values={
                signal: math.nan if value is None else float(value)
                for signal, value in zip(settings.signals, self._in_order(step), strict=True)
            },
            published_at=time.time(),
            stale_after_s=stale_after_s,
        )
        return self._published

    def stale_notice(self) -> Published | None:
        """The last publication again, marked stale. Given once."""
        last, self._published, self.stale_at = self._published, None, math.inf
        return last and replace(gone_stale(last), published_at=time.time())

    def _bridge_gap(self, step: Step) -> Step:
        """Let the agent know that time passed while samples were lost."""
        lost = step.seq - self.next_seq
        if lost < 0:
            raise ServiceError("out_of_order", f"Step {step.seq} is in the past: the next seq is {self.next_seq}.")
        if step.time_s is not None or step.restart:
            return step
        if lost > MAX_FILLED_GAP:
            return replace(step, restart=True)
        if isinstance(step.values, dict) or len(step.values) == len(self.agent.settings.signals):
            for _ in range(lost):
                self._feed(Sample([None] * len(self.agent.settings.signals), learn=step.learn))
            self.next_seq = step.seq
        return step

    def _feed(self, sample: Sample) -> Output:
        output = sample.feed(self.agent)
        self.changes += 1
        if self.recorder is not None:
            self.recorder.add(Sample(self._in_order(sample), *astuple(sample)[1:SAMPLE_FIELDS]))
        return output

    def _in_order(self, sample: Sample) -> list[Reading]:
        values = sample.values
        return [values.get(signal) for signal in self.agent.settings.signals] if isinstance(values, dict) else values
