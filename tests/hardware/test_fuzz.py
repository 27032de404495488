"""Damaged and hostile bytes into every parser. COAGENT_FUZZ sets the length of a longer campaign."""

import math
import os
import random
import tracemalloc
from contextlib import suppress

import pytest

from coagent import CoAgentError
from hardware.attaching.meter import Meter
from hardware.bento.packets import RECORD, frame, joint_values, records
from hardware.dynamixel.bus import Protocol1, Protocol2
from hardware.emulators.frames import LONGEST_FRAME, crc16, status, take_instruction
from hardware.feetech.bus import Feetech
from hardware.libemg.messages import MAX_OUTPUTS, parse, signal_names, values_of
from hardware.lsl.timing import Smoother
from hardware.servos.port import SdkPort
from hardware.source import Sample

CASES = int(os.environ.get("COAGENT_FUZZ", 200))
MOST_BYTES = 4 << 20
TRAPS = [b"\xff\xff", b"\xff\xff\xfd\x00", b"\xff\xff\xfd\xfd", b"\xff" * 40, b"\0", b"\x55", b"\xfe"]
WORDS = ["nan", "inf", "-inf", "1e999", "[", "]", "-1", "-2", "0", "3", "0.5", "1_0", "9" * 5000, "1760000000.5", "\n"]

pytestmark = pytest.mark.timeout(60 + CASES // 50)


@pytest.fixture
def rng():
    return random.Random(0)


@pytest.fixture
def capped():
    tracemalloc.start()
    yield range(CASES)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < MOST_BYTES


def damage(rng, data):
    data = bytearray(data)
    for _ in range(rng.randrange(4)):
        at = rng.randint(0, len(data))
        data[at : at + rng.choice([0, 1, 1, 5, 99])] = rng.choice([b"", rng.randbytes(1), rng.randbytes(9), *TRAPS])
    return bytes(data)


class Line:
    """A serial port that holds some bytes, and whose reader's time is up when they are gone."""

    baudrate, waiting = 1_000_000, b""

    def __init__(self):
        self.port = SdkPort(self, 60)

    def read(self, length):
        taken, self.waiting = self.waiting[:length], self.waiting[length:]
        if not taken:
            self.port._deadline_s = 0
        return taken

    def reset_input_buffer(self):
        pass

    def write(self, data):
        return len(data)


def misshapen(rng, protocol):
    """A frame with a sound checksum, and too short to be a reply or of any other length."""
    body = rng.choice([b"", b"\x55", b"\x55\0", rng.randbytes(rng.randrange(40))])
    if protocol == 1:
        body = bytes([1, len(body) + 1]) + body
        return b"\xff\xff" + body + bytes([~sum(body) & 0xFF])
    start = b"\xff\xff\xfd\0\x01" + (len(body) + 2).to_bytes(2, "little") + body
    return start + crc16(start)


@pytest.fixture(params=[Protocol1, Protocol2, Feetech])
def bus(request):
    return request.param(Line().port)


def test_a_servo_bus_gives_whole_replies_or_none(rng, bus, capped):
    answered = 0
    for _ in capped:
        bus._unsettled, size = False, len(bus.table.state)
        replies = [status(bus.protocol, i, rng.choice([0, 0, rng.randrange(256)]), rng.randbytes(size)) for i in (1, 2)]
        replies.insert(rng.randrange(3), rng.choice([b"", misshapen(rng, bus.protocol)]))
        bus.port.serial.waiting = sent = damage(rng, b"".join(replies))
        for servo, reply in bus.read_states([1, 2]).items():
            assert (servo in (1, 2), len(reply.data), bool(bus.alarm(reply.error))) == (True, size, True)
            assert status(bus.protocol, servo, reply.error, reply.data) in sent or b"\xff\xff\xfd" in reply.data
            _, _, load, temperature = values = bus.table.reading(reply.data)
            assert all(map(math.isnan, values)) or (abs(load) <= 1 and 0 <= temperature <= 150)
            answered += 1
        bus.port.serial.waiting = damage(rng, rng.choice([misshapen(rng, bus.protocol), replies[0]]))
        assert 0 <= (bus.read_once(1, bus.table.model) or 0) <= 0xFFFF
    assert answered > CASES / 4


@pytest.mark.parametrize("protocol", [1, 2])
def test_an_emulated_servo_keeps_little_of_what_it_hears(rng, capped, protocol):
    heard = bytearray()
    for _ in capped:
        heard += damage(rng, status(protocol, 1, 2, rng.randbytes(4)) + misshapen(rng, protocol))
        while take_instruction(protocol, heard):
            pass
        assert len(heard) < 2 * LONGEST_FRAME


def test_a_bento_packet_is_refused_or_gives_possible_values(rng, capped):
    accepted = 0
    for _ in capped:
        count = lambda: rng.choice([rng.randrange(2048), rng.randrange(65536), 65535])  # noqa: E731
        data = b"".join(RECORD.pack(i, count(), count(), count(), *rng.randbytes(2)) for i in range(1, 6))
        with suppress(CoAgentError):
            for record in records(rng.choice([damage(rng, frame(data)), frame(damage(rng, data))])).values():
                limits = zip(joint_values(record, rng.random() < 0.5), (math.pi, 13, 1, 150, 1), strict=True)
                assert not any(abs(value) > limit for value, limit in limits)
                accepted += 1
    assert accepted > CASES


def test_a_libemg_message_is_refused_or_fits_its_signals(rng, capped):
    accepted = 0
    for _ in capped:
        text = " ".join(rng.choices(WORDS, k=rng.choice([0, 1, 1, 2, 3, 70]))) + rng.choice(["", " 1760000000.5"])
        classes = rng.choice([None, 2, MAX_OUTPUTS])
        with suppress(CoAgentError):
            message = parse(rng.choice([text.encode(), damage(rng, text.encode())]))
            assert len(values_of(message, classes)) == len(signal_names(message, classes)) <= MAX_OUTPUTS + 2
            assert message.time_s is None or math.isfinite(message.time_s)
            accepted += 1
    assert accepted > CASES / 20


def test_a_stream_is_timed_rightly_soon_after_wild_timestamps(rng, capped):
    smooth, meter, now_s = Smoother(100), Meter(100, 0.0), 0.0
    for _ in capped:
        for stamp in rng.choices([0.0, -1e300, 1e300, 1e9, now_s + 5, now_s - 5], k=rng.randrange(4)):
            meter.fresh([Sample(smooth(stamp), [0.0])], now_s)
        for _ in range(3):
            now_s += 0.01
            kept = meter.fresh([Sample(smooth(now_s), [0.0])], now_s)
        assert kept[0].time_s == pytest.approx(now_s, abs=0.5)
