import math
import threading
import time

import pytest

from hardware.servos.port import SdkPort
from hardware.servos.roster import Roster
from tests.hardware.servos.bench import LINUX, on_bench, present, whole_reading
from tests.rigs import wait_for


@pytest.mark.parametrize("fault", ["drop", "corrupt", "truncate", "late"])
def test_a_spoilt_reply_is_missing_and_the_next_reading_is_whole(bench, fault):
    source = bench.open_impatient()
    before = whole_reading(source.arm)
    bench.servos[3].faults.append(fault)
    spoilt = source.arm.read()
    assert not present(spoilt)[2]
    for kept, value, true in zip(present(spoilt), spoilt.position_rad, before.position_rad, strict=True):
        assert not kept or value == pytest.approx(true, abs=0.02)
    assert whole_reading(source.arm).position_rad == pytest.approx(before.position_rad, abs=0.02)
    assert source.problem is None


def test_a_bad_checksum_costs_only_that_servo(bench):
    arm = bench.open().arm
    bench.servos[2].faults.append("corrupt")
    assert present(arm.read()) == [servo != 2 for servo in bench.servos]


def test_noise_between_replies_costs_nothing(bench):
    arm = bench.open().arm
    bench.servos[2].faults.append("noise")
    assert all(present(arm.read()))


def test_a_late_reply_is_not_taken_for_the_next(bench):
    source = bench.open_impatient()
    bench.servos[1].faults.append("late")
    assert not any(present(source.arm.read()))
    bench.mechanism.goal_rad[0] = 0.5
    bench.wait(2.0)
    assert whole_reading(source.arm).position_rad[0] == pytest.approx(0.5, abs=0.02)


def test_late_replies_do_not_muddle_the_settings(bench):
    clean = bench.open(timeout_s=2.0)
    joints = clean.arm.joints
    clean.close()
    bench.servos[1].faults += [None, None, "late", None, None, None, None, "late"]
    assert bench.open(timeout_s=0.5).arm.joints[0] == joints[0]


def test_a_silent_servo_is_named_and_the_others_are_read(bench):
    source = bench.open_impatient()
    bench.servos[2].silent = True
    others = [servo != 2 for servo in bench.servos]
    named = f"Servo 2 ({source.arm.joints[1].name}): no answer."
    wait_for(lambda: present(source.arm.read()) == others and source.problem == named)
    bench.servos[2].silent = False
    whole_reading(source.arm)
    assert source.problem is None


def test_a_silent_servo_is_asked_last_and_only_now_and_then():
    roster = Roster([1, 2, 3])
    for answered in ([], [2, 3], [2, 3]):
        roster.note(roster.to_ask(0.0), answered, 0.0)
    assert roster.to_ask(0.1) == [2, 3]
    assert roster.to_ask(1.0) == [2, 3, 1]


def test_a_power_cut_is_told_and_recovered_from():
    with on_bench("x") as bench:
        source = bench.open_impatient()
        for servo in bench.servos.values():
            servo.silent = True
        wait_for(lambda: not any(present(source.arm.read())) and "power" in (source.problem or ""))
        for servo in bench.servos.values():
            servo.silent = False
        whole_reading(source.arm)
        assert source.problem is None


def test_an_alarm_is_told_and_the_data_kept(bench):
    source = bench.open()
    bench.servos[1].error = 0x20 if bench.emulator.protocol == 1 else 0x80
    assert all(present(source.arm.read()))
    assert source.problem.startswith("Servo 1")
    assert ("Overload" if bench.emulator.protocol == 1 else "Hardware error") in source.problem
    bench.servos[1].error = 0
    source.arm.read()
    assert source.problem is None


@pytest.mark.parametrize("terminal", {LINUX, False})
def test_unplugging_is_missing_data_and_replugging_recovers(terminal):
    with on_bench("mx", terminal) as bench:
        source = bench.open()
        bench.wire.unplug()
        for _ in range(3):
            assert all(map(math.isnan, source.read(1.0)[0].values))
            assert source.problem
        bench.wire.plug_in()
        whole_reading(source.arm)
        assert source.problem is None


def test_a_device_that_stalls_is_missing_data_until_it_wakes():
    with on_bench("x") as bench:
        source, awake, receive = bench.open_impatient(), threading.Event(), bench.wire.device
        bench.wire.device = lambda data: awake.wait(60) and receive(data)
        try:
            assert not any(any(present(source.arm.read())) for _ in range(3))
        finally:
            bench.mechanism.goal_rad[0], bench.now_s = 0.5, 2.0
            awake.set()
        assert whole_reading(source.arm).position_rad[0] == pytest.approx(0.5, abs=0.02)


def test_endless_noise_still_times_out():
    class Babbler:
        baudrate = 1_000_000

        def read(self, length):
            return b"x" * length

        def reset_input_buffer(self):
            pass

        def write(self, data):
            return len(data)

    with on_bench("x") as bench:
        bus = type(bench.open().arm._bus)(SdkPort(Babbler(), 0.02))
        assert bus.read_states([1, 2]) == {}


def test_reading_is_paced_and_need_not_wait(bench):
    source = bench.open()
    source.rate_hz = 0.01
    assert len(source.read()) == 1
    assert source.read() == source.read(0.001) == []


def test_waiting_for_a_silent_servo_does_not_spin():
    with on_bench("mx") as bench:
        arm = bench.open().arm
        arm._bus.port._timeout_s, bench.servos[1].silent = 0.5, True
        started_s = time.thread_time()
        arm.read()
        assert time.thread_time() - started_s < 0.25  # processor time, which a busy machine does not stretch
