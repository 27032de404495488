"""The speaker's choices, against stand-ins for what PortAudio reports on Windows."""

from types import SimpleNamespace

import numpy as np
import pytest

from coagent.senses import speaker_messages as messages
from coagent.senses import tones
from coagent.senses.device import Start
from coagent.senses.speaker import Speaker, find_device

HOSTS = [{"name": "MME", "default_output_device": 0}, {"name": "Windows WASAPI", "default_output_device": 2}]
DEVICES = ["Speakers, MME", "USB Audio, MME", "Speakers, Windows WASAPI", "USB Audio, Windows WASAPI"]


def query_devices(query, kind):
    if not isinstance(query, str):
        return query or 0
    (index,) = (index for index, name in enumerate(DEVICES) if all(word in name for word in query.split()))
    return index


@pytest.mark.parametrize(("choice", "index"), [("", 2), ("USB", 3), ("1", 1), ("USB MME", 1)])
def test_windows_uses_wasapi_unless_told_otherwise(choice, index):
    library = SimpleNamespace(query_hostapis=lambda: HOSTS, query_devices=query_devices, PortAudioError=OSError)
    assert find_device(library, choice, "output") == index


@pytest.mark.parametrize(("now_s", "played_s", "delay_s"), [(50, 50.02, 0.02), (50, 50, 0), (0, 0, 0.1)])
def test_an_onset_is_timed_by_the_driver_where_it_gives_times(now_s, played_s, delay_s, monkeypatch):
    monkeypatch.setattr("coagent.senses.speaker.perf_counter", lambda: 7.0)
    speaker = Speaker(48_000, 0.2)
    speaker.latency_s, speaker.closing = 0.1, True
    speaker.commands.append(messages.Begin("a", tones.cue(0, 1), Start("cue", "a", 7.0)))
    clock = SimpleNamespace(currentTime=now_s, outputBufferDacTime=played_s)
    speaker.fill(np.empty((128, 2), np.float32), 128, clock, SimpleNamespace(output_underflow=False))
    assert speaker.reports.get_nowait().estimated_s == pytest.approx(7 + delay_s)
