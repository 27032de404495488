"""A stream that the service recorded, as a recording."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from coagent.errors import CoAgentError
from coagent.recordings.recording import Chunk, Fields, Recording, part_rows
from coagent.recordings.spool import Spool
from coagent.service.streams import Stream

FIELDS = ("time_s", "reward", "action_probability", "action", "restart", "responded", "learn")


def stream_recording(stream: Stream) -> Recording:
    signals, spool, rows = stream.settings.signals, Spool(), _rows(stream)
    width = len(FIELDS) + len(signals)
    while part := list(islice(rows, part_rows(width))):
        spool.append(np.array(part, np.float64).T)
    if not len(spool):
        raise CoAgentError(f"{stream.path} holds no samples.")

    def chunks() -> Iterator[Chunk]:
        for columns in spool.parts(range(width)):
            fields: Fields = dict(zip(FIELDS, columns, strict=False))
            yield Chunk(columns[len(FIELDS) :].T, fields)

    restarts = sum(np.count_nonzero(part) for part in spool.parts([FIELDS.index("restart")]))
    episodes = int(restarts) + (not spool.read(slice(1), [FIELDS.index("restart")]).any())
    source = f"the stream of {stream.partner!r}"
    return Recording(signals, stream.settings.rate_hz, len(spool), chunks, source, episodes=episodes)


def _rows(stream: Stream) -> Iterator[list[float | None]]:
    count = len(stream.settings.signals)
    for line, sample in enumerate(stream.samples(), 2):
        if len(sample.values) != count:
            raise CoAgentError(f"{stream.path}, line {line}, has {len(sample.values)} values, not {count}.")
        yield [*(getattr(sample, name) for name in FIELDS), *sample.values]
