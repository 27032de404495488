import os
import subprocess
import sys
import time

import pytest

from coagent.errors import CoAgentError
from coagent.outputs import Output
from coagent.senses import tones
from coagent.senses.device import Presentation, open_device, plain_output
from coagent.senses.sound import Sound
from tests.rigs import null_sink, running, wait_for


def test_without_portaudio_one_line_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')", encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), *sys.path]))
    with pytest.raises(CoAgentError, match=r"\A[^\n]*libportaudio2[^\n]*\Z"):
        Sound()


@pytest.mark.slow
def test_cues_are_heard_at_their_own_pitch_and_side_when_they_were_logged():
    with null_sink() as sink, sink.record() as tape, open_device("sound", Presentation(("left", "right"))) as sound:
        onsets = []
        for name in ("left", "right"):
            sound.show(plain_output({name: True}))
            onsets.extend(wait_for(sound.poll))
            sound.clear()
            wait_for(lambda: len(tape.bursts(gap_s=0.3)) == len(onsets) and not tape.samples[-24_000:].any())
    left, right = tape.bursts(gap_s=0.3)
    assert (left.hz, right.hz) == pytest.approx((880, 523), abs=10)
    assert (left.pan, right.pan) == pytest.approx((-0.8, 0.8), abs=0.01)
    assert 0.1 < left.peak <= 0.201
    assert [onset.name for onset in onsets] == ["left", "right"]
    assert onsets[0].requested_s < onsets[0].estimated_s < right.onset_s


@pytest.mark.slow
def test_a_lost_signal_buzzes_and_the_volume_can_be_changed():
    with null_sink() as sink, sink.record() as tape, Sound() as sound:
        sound.set_volume(0.05)
        sound.show(Output(stale=True))
        assert [onset.kind for onset in wait_for(sound.poll)] == ["lost"]
        wait_for(lambda: len(tape.bursts()) >= 2)
        with pytest.raises(CoAgentError, match="must end"):
            sound.play(tones.LOST)
    assert tape.bursts()[0].hz < 300
    assert 0.01 < abs(tape.samples).max() <= 0.05


@pytest.mark.slow
def test_an_unknown_device_is_answered_with_the_choices():
    with null_sink(), pytest.raises(CoAgentError, match=r"Choose one of sound:\d+ "):
        open_device("sound:no such thing")


@pytest.mark.slow
def test_a_device_that_goes_away_is_reported():
    with null_sink():
        sound = Sound()
    with sound, pytest.raises(CoAgentError, match="stopped"):
        wait_for(sound.poll)


@pytest.mark.slow
def test_the_tone_stops_when_its_program_is_killed():
    program = (
        "from coagent.senses.device import *\n"
        "sound = open_device('sound'); sound.show(plain_output({'a': True})); input()"
    )
    with (
        null_sink() as sink,
        sink.record() as tape,
        running([sys.executable, "-c", program], stdin=subprocess.PIPE) as process,
    ):
        wait_for(tape.bursts)
        process.kill()
        wait_for(lambda: not tape.samples[-48_000:].any())
        time.sleep(0.2)
    assert not tape.samples[-48_000:].any()
