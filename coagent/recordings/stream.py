"""A stream that the service recorded, as a recording."""

import numpy as np

from coagent.errors import CoAgentError
from coagent.recordings.recording import Recording
from coagent.service.streams import Stream


def stream_recording(stream: Stream) -> Recording:
    samples = list(stream.samples())
    signals = stream.settings.signals
    if not samples:
        raise CoAgentError(f"{stream.path} holds no samples.")
    for line, sample in enumerate(samples, 2):
        if len(sample.values) != len(signals):
            raise CoAgentError(f"{stream.path}, line {line}, has {len(sample.values)} values, not {len(signals)}.")
    numbers, flags = ("time_s", "reward", "action_probability"), ("restart", "responded", "learn")
    fields = {
        name: np.array([getattr(sample, name) for sample in samples], np.bool_ if name in flags else np.float64)
        for name in (*numbers, *flags)
    }
    fields["action"] = np.array([-1 if sample.action is None else sample.action for sample in samples], np.int64)
    values = np.array([sample.values for sample in samples], np.float64)
    return Recording(signals, values, stream.settings.rate_hz, f"the stream of {stream.partner!r}", fields, {}, [])
