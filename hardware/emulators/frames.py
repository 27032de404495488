"""A servo's side of the two packet formats, written from the protocols' descriptions and not from the SDKs."""

from typing import NamedTuple

HEADER_1 = b"\xff\xff"
HEADER_2 = b"\xff\xff\xfd\x00"
UNSTUFFED, STUFFED = b"\xff\xff\xfd", b"\xff\xff\xfd\xfd"
STATUS = 0x55
LONGEST_FRAME = 1024


class Instruction(NamedTuple):
    id: int
    code: int
    parameters: bytes


def _crc_of_byte(byte: int) -> int:
    crc = byte << 8
    for _ in range(8):
        crc = (crc << 1 ^ (0x8005 if crc & 0x8000 else 0)) & 0xFFFF
    return crc


_CRC = [_crc_of_byte(byte) for byte in range(256)]


def crc16(data: bytes) -> bytes:
    crc = 0
    for byte in data:
        crc = (crc << 8 & 0xFFFF) ^ _CRC[crc >> 8 ^ byte]
    return crc.to_bytes(2, "little")


def status(protocol: int, servo: int, error: int, data: bytes) -> bytes:
    if protocol == 1:
        body = bytes([servo, len(data) + 2, error]) + data
        return HEADER_1 + body + bytes([~sum(body) & 0xFF])
    body = (bytes([STATUS, error]) + data).replace(UNSTUFFED, STUFFED)
    frame = HEADER_2 + bytes([servo]) + (len(body) + 2).to_bytes(2, "little") + body
    return frame + crc16(frame)


def take_instruction(protocol: int, heard: bytearray) -> Instruction | None:
    """Remove the first sound instruction from what has been heard, with any noise before it."""
    header, prefix, check = (HEADER_1, 4, 1) if protocol == 1 else (HEADER_2, 7, 2)
    while (start := heard.find(header)) >= 0 and len(heard) >= start + prefix:
        del heard[:start]
        length = int.from_bytes(heard[len(header) + 1 : prefix], "little")
        if check < length <= LONGEST_FRAME:
            if len(heard) < prefix + length:
                return None
            frame = bytes(heard[: prefix + length])
            if sum(frame[2:]) & 0xFF == 0xFF if protocol == 1 else crc16(frame[:-2]) == frame[-2:]:
                del heard[: len(frame)]
                parameters = frame[prefix + 1 : -check]
                unstuffed = parameters if protocol == 1 else parameters.replace(STUFFED, UNSTUFFED)
                return Instruction(frame[len(header)], frame[prefix], unstuffed)
        del heard[0]
    del heard[:-LONGEST_FRAME]
    return None
