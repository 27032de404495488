"""One partner's agent, and its place in that partner's stream."""

import math
import time

from msgspec.structs import replace

from coagent.agent import CoAgent
from coagent.errors import CoAgentError
from coagent.outputs import Output
from coagent.service.messages import Answer, Published, Reading, Sample, ServiceError, Step, extend, gone_stale, narrow
from coagent.service.server.recorder import Recorder

MAX_FILLED_GAP = 100
MIN_STALE_AFTER_S = 0.5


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
        self.published: Published | None = None  # until listeners are told that it is stale
        self._stale_after_s = max(MIN_STALE_AFTER_S, 3 / agent.settings.rate_hz)
        self._published_at = -math.inf
        self._answer: Answer | None = None

    def repeat(self, step: Step) -> Answer | None:
        """The answer already given, if this is the last step again."""
        return self._answer if self._answer is not None and self._answer.seq == step.seq else None

    def step(self, step: Step, superseded: bool) -> Answer:
        if self.agent.steps and step.seq != self.next_seq:
            step = self._bridge_gap(step)
        try:
            output = self._feed(step)
        except CoAgentError as error:
            raise ServiceError("bad_step", str(error)) from error
        self.next_seq = step.seq + 1
        self._answer = extend(replace(output, stale=True) if superseded else output, Answer, seq=step.seq)
        return self._answer

    def publication(self, step: Step, answer: Answer) -> Published:
        settings = self.agent.settings
        self._published_at = time.monotonic()
        self.published = extend(
            answer,
            Published,
            partner=self.name,
            time_s=(step.seq - 1) / settings.rate_hz if step.time_s is None else step.time_s,
            values={
                signal: math.nan if value is None else float(value)
                for signal, value in zip(settings.signals, self._in_order(step), strict=True)
            },
            published_at=time.time(),
            stale_after_s=self._stale_after_s,
        )
        return self.published

    def stale_notice(self, now: float = math.inf) -> Published | None:
        """The last publication again, marked stale, once the stream has been quiet for too long. Given once."""
        if self.published is None or now - self._published_at <= self._stale_after_s:
            return None
        last, self.published = self.published, None
        return replace(gone_stale(last), published_at=time.time())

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
            self.recorder.add(replace(narrow(sample, Sample), values=self._in_order(sample)))
        return output

    def _in_order(self, sample: Sample) -> list[Reading]:
        values = sample.values
        return [values.get(signal) for signal in self.agent.settings.signals] if isinstance(values, dict) else values
