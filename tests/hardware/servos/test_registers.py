"""Literal bytes at the manuals' addresses, since driver and emulator share their tables."""

import math
import struct

import pytest

from hardware.emulators.frames import Instruction, status, take_instruction
from tests.hardware.servos.bench import on_bench, present, whole_reading

RPM = math.tau / 60


def read_with(kind, blocks):
    with on_bench(kind) as bench:
        bench.servos[1].frozen = True
        for address, data in blocks.items():
            bench.servos[1].memory[address : address + len(data)] = data
        return [quantity[0] for quantity in bench.open().arm.read()[1:]]


def test_mx_values_have_their_direction_in_bit_10():
    values = read_with("mx", {36: struct.pack("<HHHBB", 1024, 100, 1224, 120, 41)})
    assert values == pytest.approx([-math.pi / 2, 11.4 * RPM, -0.2, 41])


def test_x_series_current_is_signed_and_a_share_of_its_limit():
    values = read_with("x", {38: struct.pack("<H", 800), 126: struct.pack("<Hii", 65336, -10, -2048), 146: b"\x29"})
    assert values == pytest.approx([-math.tau, -2.29 * RPM, -0.25, 41])


def test_data_that_looks_like_a_header_is_unstuffed():
    values = read_with("x", {38: struct.pack("<H", 1000), 126: struct.pack("<hii", -1, -3, 2048), 146: b"\x29"})
    assert values == pytest.approx([0, -3 * 0.229 * RPM, -0.001, 41])


def test_sts_values_are_sign_and_magnitude():
    values = read_with("sts", {56: struct.pack("<HHHBB", 0x8400, 0x8000 | 512, 1224, 120, 41)})
    assert values == pytest.approx([-1.5 * math.pi, -math.pi / 4, 0.2, 41])


def test_an_sts_servo_set_to_the_coarse_speed_unit_is_read_and_limited_in_it():
    assert read_with("sts", {18: b"\x08", 58: struct.pack("<H", 10)})[1] == pytest.approx(7.32 * RPM, rel=1e-3)
    with on_bench("sts") as bench:
        memory = bench.servos[1].memory
        memory[18] = 0x08
        arm = bench.open(allow_motion=True).arm
        whole_reading(arm)
        arm.move([9, 0, 0, 0, 0, 0])
        bench.wait(0)
        assert int.from_bytes(memory[46:48], "little") * 0.732 * RPM == pytest.approx(0.7, abs=0.04)


@pytest.mark.parametrize(("address", "data"), [(40, b"\x00\x10"), (43, b"\xf0")])
def test_impossible_values_under_a_good_checksum_are_missing(address, data):
    with on_bench("mx") as bench:
        arm = bench.open().arm
        bench.servos[1].frozen = True
        bench.servos[1].memory[address : address + len(data)] = data
        assert present(arm.read()) == [False, True, True, True, True]


@pytest.mark.parametrize(
    ("kind", "goal", "speed", "size", "counts"),
    [("mx", 30, 32, 2, 42), ("x", 116, 112, 4, 21), ("sts", 42, 46, 2, 326)],
)
def test_a_command_lands_at_the_manuals_addresses(kind, goal, speed, size, counts):
    with on_bench(kind) as bench:
        arm = bench.open(allow_motion=True).arm
        whole_reading(arm)
        arm.move([0.5] + [0] * (len(arm.joints) - 1))
        bench.wait(0)
        memory = bench.servos[1].memory
        assert int.from_bytes(memory[goal : goal + size], "little") == pytest.approx(2048 + 81, abs=4)
        assert int.from_bytes(memory[speed : speed + size], "little") == counts


def test_the_emulators_frames_are_those_of_the_protocols():
    assert status(1, 1, 0, b"\x20") == bytes.fromhex("ff ff 01 03 00 20 db")
    assert status(2, 1, 0, b"\x06\x04\x26") == bytes.fromhex("ff ff fd 00 01 07 00 55 00 06 04 26 65 5d")
    heard = bytearray.fromhex("13 ff  ff ff fd 00 01 03 00 01 19")
    assert take_instruction(2, heard) is None
    heard.append(0x4E)
    assert take_instruction(2, heard) == Instruction(1, 1, b"")
