"""Requests to a bus of servos, through a maker's packet handler.

The SDKs' group readers are left aside: they give zeros for every servo when one fails, and hide the error byte.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from hardware.servos.port import SdkPort
from hardware.servos.registers import Register, Table

FRAME_BYTES = 16  # at least the bytes around the data of any reply
PADDINGS = (0, 2, 4, 6)
ATTEMPTS = 8


class Status(NamedTuple):
    """A servo's reply."""

    id: int
    error: int
    data: bytes


class Bus(ABC):
    """Every method may raise one of `PORT_FAULTS`."""

    table: ClassVar[Table]
    protocol: ClassVar[int]
    handler: Any

    def __init__(self, port: SdkPort) -> None:
        self.port = port
        self._padding = 0
        self._unsettled = False

    def read_states(self, ids: Sequence[int]) -> dict[int, Status]:
        """The state of each servo that answers in time.

        Replies carry no sequence number. So after any request that was not fully answered, the next asks for a
        block of another length, and a late reply can be told by its size.
        """
        self._padding = (self._padding + self._unsettled) % len(PADDINGS)
        padding, state = PADDINGS[self._padding], self.table.state
        self._unsettled, self.port.is_using = True, False  # an interrupted SDK call leaves the port marked busy
        self._ask_all(ids, state.start - padding, len(state) + padding)
        replies = self._collect(ids, len(state) + padding)
        self._unsettled = len(replies) < len(ids)
        return {i: Status(i, reply.error, reply.data[padding:]) for i, reply in replies.items()}

    def read_once(self, servo: int, register: Register) -> int | None:
        self.port.is_using = False
        self._call("readTx", servo, register.address, register.size)
        reply = self._collect([servo], register.size).get(servo)
        return None if reply is None else int(register.decode(reply.data, register.address))

    def read_setting(self, servo: int, register: Register) -> int | None:
        """A value that two reads in a row agree on, so that a late reply about another register cannot pass."""
        before = None
        for _ in range(ATTEMPTS):
            value = self.read_once(servo, register)
            if value is not None and value == before:
                return value
            before = value
        return None

    def write(self, address: int, blocks: Mapping[int, bytes]) -> bool:
        """Write a block to each of these servos in one packet, which none answers. False if it was not sent."""
        self.port.is_using = False
        parameters = [byte for servo, block in blocks.items() for byte in (servo, *block)]
        length = len(parameters) // len(blocks) - 1
        return not self._call("syncWriteTxOnly", address, length, parameters, len(parameters))

    def alarm(self, error: int) -> str:
        """The maker's words for an error byte."""
        return str(self.handler.getRxPacketError(error)).partition("] ")[2].rstrip("!") or f"error {error}"

    def _collect(self, ids: Sequence[int], length: int) -> dict[int, Status]:
        replies: dict[int, Status] = {}
        damaged = 0
        self.port.expect((length + FRAME_BYTES) * len(ids))
        while len(replies) + damaged < len(ids) and not self.port.isPacketTimeout():
            reply = self._receive()
            if reply is None:
                damaged += 1
            elif reply.id in ids and len(reply.data) == length:
                replies[reply.id] = reply
        return replies

    def _receive(self) -> Status | None:
        """The next reply, in the framing of Dynamixel's protocol 1.0, which Feetech shares."""
        packet, failure = self._call("rxPacket")
        return None if failure or len(packet) < 6 else Status(packet[2], packet[4], bytes(packet[5 : packet[3] + 3]))

    def _call(self, method: str, *arguments: object) -> Any:
        return getattr(self.handler, method)(self.port, *arguments)

    @abstractmethod
    def _ask_all(self, ids: Sequence[int], address: int, length: int) -> None: ...
