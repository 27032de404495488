import math
from itertools import groupby

import numpy as np
import pytest

from coagent import CoAgentError
from coagent.recordings.read import read_recording
from prosthesis.control.emg import Emg, Playback, calibrate, envelope_filter
from prosthesis.control.two_site import TwoSite
from tests.prosthesis.control.muscle_signals import write_emg

SITES = ("biceps", "triceps")


@pytest.fixture
def recording(tmp_path):
    return read_recording(write_emg(tmp_path / "emg.csv"))


def efforts(recording, seconds):
    now = [0.0]
    stream = Playback(recording, lambda: now[0])
    emg = Emg(stream, SITES, calibrate(envelope_filter(stream, SITES).run(recording.values)), lambda: now[0])
    for now[0] in np.arange(0, seconds, 0.02):
        yield *emg.efforts(), now[0]


def test_raw_emg_drives_up_switches_once_and_drives_down(recording):
    control = TwoSite()
    intents = [control.step(*step) for step in efforts(recording, 6.4)]
    words = ["toggle" if i.toggle else "up" if i.drive > 0 else "down" for i in intents if i.toggle or i.drive]
    assert [word for word, _ in groupby(words)] == ["up", "toggle", "down"]
    assert words.count("toggle") == 1
    assert max(intent.drive for intent in intents) > 0.7


@pytest.mark.parametrize(("rows", "size"), [(slice(100, 101), 1e9), (slice(100, 125), 1e4), (slice(100, None), 1e3)])
def test_a_knock_on_an_electrode_is_soon_forgotten(recording, rows, size):
    steps = efforts(recording, 1.0)
    next(steps)  # calibrated before it
    recording.values[rows, 0] += size
    assert max(down for down, _, time_s in steps if time_s > 0.55) < 0.1


def test_a_site_that_goes_quiet_is_unknown_and_not_relaxed(recording):
    recording.values[750:1000, 1] = math.nan
    steps = list(efforts(recording, 7))
    assert [math.isnan(effort) for effort in steps[95][:2]] == [False, True]
    assert not math.isnan(steps[105][1])
    assert all(map(math.isnan, steps[-1][:2]))


@pytest.mark.parametrize(
    ("sites", "words"),
    [(("bicep", "triceps"), "Did you mean 'biceps'"), (("biceps", "biceps"), "two different"), ((), "--sites")],
)
def test_bad_sites_are_named(recording, sites, words):
    with pytest.raises(CoAgentError, match=words):
        Emg(Playback(recording), sites)


@pytest.mark.parametrize(
    ("rows", "words"), [([[1, 1]] * 5 + [[9, 1.2]] * 5, "second EMG site"), ([[math.nan] * 2], "No EMG")]
)
def test_a_useless_calibration_is_refused(rows, words):
    with pytest.raises(CoAgentError, match=words):
        calibrate(rows)
