from itertools import pairwise

import pytest

from coagent.senses.device import Scene, Start
from hardware.vibration.patterns import WEAKEST_DUTY, Patterns

SLOTS = {"a": 0, "b": 1, "c": 2}


def pulses(scene, started=(), motors=1, seconds=1.9):
    """How many times each motor starts."""
    patterns = Patterns(motors)
    patterns.update(scene, list(started), SLOTS, 0.0)
    rows = [[0] * motors] + [patterns.duties(ms / 1000) for ms in range(5, round(1000 * seconds), 10)]
    return [sum(not before and bool(now) for before, now in pairwise(motor)) for motor in zip(*rows, strict=True)]


def test_cues_have_a_motor_each_or_else_a_rhythm_each():
    assert pulses(Scene(levels={"b": 1.0}), motors=3) == [0, 1, 0]
    assert [pulses(Scene(levels={name: 1.0}))[0] for name in SLOTS] == [1, 6, 12]


def test_a_lost_signal_repeats_on_every_motor():
    assert pulses(Scene(lost=True), motors=2, seconds=3.9) == [6, 6]


def test_an_event_is_one_pulse_and_nothing_is_none():
    assert pulses(Scene(), [Start("event", "b", 0.0)], motors=2) == [0, 1]
    assert pulses(Scene(levels={"a": 0.0})) == [0]


@pytest.mark.parametrize(("direction", "count"), [((0, 1), 1), ((1, 0), 2), ((0, -1), 3), ((-1, 0), 4)])
def test_advice_is_counted_out(direction, count):
    scene, started = Scene(direction=direction), [Start("advice", "0", 0.0)]
    assert pulses(scene, started) == [count]
    assert pulses(scene, started, motors=4)[count - 1] == count


def test_a_faint_cue_still_starts_the_motor():
    patterns = Patterns(1)
    patterns.update(Scene(levels={"a": 0.25}), [], SLOTS, 0.0)
    assert WEAKEST_DUTY < patterns.duties(0.0)[0] < 255
