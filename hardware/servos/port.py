"""The port that the makers' packet handlers are given in place of their own."""

from collections.abc import Sequence
from time import perf_counter
from typing import Any

BITS_PER_BYTE = 10


class SdkPort:
    """The SDKs' own ports spin a core while they wait, follow the wall clock, and never time out amid noise.

    The camel-case names are the ones that the handlers call.
    """

    def __init__(self, serial: Any, timeout_s: float) -> None:
        self.serial = serial
        self.is_using = False
        self._timeout_s = timeout_s
        self._deadline_s = 0.0

    def expect(self, length: int) -> None:
        """Start the wait for this many bytes."""
        self._deadline_s = perf_counter() + self._timeout_s + length * BITS_PER_BYTE / self.serial.baudrate

    def setPacketTimeout(self, length: int) -> None:
        """Left to `expect`, which not every request of the SDKs would reach."""

    def isPacketTimeout(self) -> bool:
        return perf_counter() > self._deadline_s

    def clearPort(self) -> None:
        self.serial.reset_input_buffer()

    def readPort(self, length: int) -> bytes:
        return b"" if length <= 0 or self.isPacketTimeout() else bytes(self.serial.read(length))

    def writePort(self, packet: Sequence[int]) -> int:
        return int(self.serial.write(bytes(packet)))
