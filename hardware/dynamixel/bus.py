"""Protocols 1.0 and 2.0, through the packet handlers of the Dynamixel SDK."""

from collections.abc import Sequence

from coagent.errors import import_extra
from hardware.dynamixel.tables import PROTOCOL_1, PROTOCOL_2
from hardware.servos.bus import Bus, Status
from hardware.servos.port import SdkPort

ALERT = 0x80  # the servo has a fault, but its data is good; the other bits mean that the request failed


class _Dynamixel(Bus):
    def __init__(self, port: SdkPort) -> None:
        super().__init__(port)
        self.handler = import_extra("dynamixel_sdk", "dynamixel").PacketHandler(float(self.protocol))


class Protocol1(_Dynamixel):
    table, protocol = PROTOCOL_1, 1

    def _ask_all(self, ids: Sequence[int], address: int, length: int) -> None:
        parameters = [byte for servo in ids for byte in (length, servo, address)]
        self._call("bulkReadTx", parameters, len(parameters))


class Protocol2(_Dynamixel):
    table, protocol = PROTOCOL_2, 2

    def _ask_all(self, ids: Sequence[int], address: int, length: int) -> None:
        self._call("syncReadTx", address, length, list(ids), len(ids), False)

    def _receive(self) -> Status | None:
        packet, failure = self._call("rxPacket", False)
        if failure or len(packet) < 11 or packet[8] & ~ALERT:
            return None
        return Status(packet[4], packet[8], bytes(packet[9 : packet[5] + (packet[6] << 8) + 5]))
