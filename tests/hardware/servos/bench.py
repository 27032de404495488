"""Emulated servos on a wire, with a made-up clock, behind the real drivers and SDKs."""

import math
from contextlib import ExitStack, contextmanager
from functools import partial
from unittest import mock

import pytest

from hardware.dynamixel.source import DynamixelSource
from hardware.emulators.servos import dynamixel_arm, feetech_arm
from hardware.emulators.world import World
from hardware.feetech.source import FeetechSource
from hardware.servos.port import SdkPort
from prosthesis.simulation.mechanism import Mechanism
from tests.hardware.terminal import LINUX, plugged_in
from tests.rigs import wait_for

KINDS = {
    "mx": (DynamixelSource, partial(dynamixel_arm, protocol=1)),
    "x": (DynamixelSource, partial(dynamixel_arm, protocol=2, models=(1020, 1120, 1060, 1200, 1190))),
    "sts": (FeetechSource, feetech_arm),
}
on_linux = pytest.mark.skipif(not LINUX, reason="needs a pseudo-terminal")


class Bench:
    def __init__(self, kind, terminal, stack):
        self.now_s, self.bytes_sent, self._stack = 0.0, 0, stack
        self.mechanism = Mechanism()
        self.world = World(self.mechanism, lambda: self.now_s)
        source, emulator = KINDS[kind]
        self._source = type("Clocked", (source,), {"clock": staticmethod(lambda: self.now_s)})
        self.emulator = emulator(self.world)
        self.servos = self.emulator.servos
        self.wire = stack.enter_context(plugged_in(self.emulator.receive, terminal=terminal))
        write = SdkPort.writePort

        def counted(port, packet):
            written = write(port, packet)
            self.bytes_sent += written
            return written

        stack.enter_context(mock.patch.object(SdkPort, "writePort", counted))

    def open(self, allow_motion=False, **settings):
        known = {"ids": list(self.servos), "protocol": self.emulator.protocol, "baud": 1_000_000, "timeout_s": 2.0}
        source = self._source(self.wire.port, allow_motion=allow_motion, settings=known | settings)
        return self._stack.enter_context(source)

    def open_impatient(self, allow_motion=False):
        """For faults, which cost a timeout each. A busy machine may then make a sound reply late too."""
        source = self.open(allow_motion)
        source.arm._bus.port._timeout_s = 0.1
        return source

    def wait(self, seconds):
        wait_for(lambda: self.wire.bytes_carried >= self.bytes_sent)
        self.now_s += seconds
        self.world.catch_up()


@contextmanager
def on_bench(kind, terminal=LINUX):
    with ExitStack() as stack:
        yield Bench(kind, terminal, stack)


def present(reading):
    """Which joints have values. A joint has all of them or none."""
    flags = [[not math.isnan(value) for value in quantity] for quantity in reading[1:]]
    assert all(other == flags[0] for other in flags)
    return flags[0]


def whole_reading(arm):
    return wait_for(lambda: all(present(reading := arm.read())) and reading)
