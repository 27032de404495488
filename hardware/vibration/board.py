"""The serial commands of firmware/firmware.ino."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress

from coagent.errors import CoAgentError
from hardware.ports import PORT_FAULTS, open_port

BAUD = 115_200
VERSION = 1
BOOT_S = 5.0  # opening the port restarts most Arduinos, which then take about two seconds
REPLY_S = 0.25
GREETING = re.compile(rb"coagent-vibration (\d+) ([1-8])\r?\n")


class Board:
    def __init__(self, port: str | None) -> None:
        self._serial = open_port(port, BAUD, "vibration")
        try:
            self.motors = self._greet(port)
        except BaseException:
            self.close()
            raise

    def set(self, duties: Sequence[int]) -> bool:
        """Whether the board confirmed them in time. Raises one of `PORT_FAULTS` if it is unplugged."""
        return self._ask(" ".join(["V", *map(str, duties)]), re.compile(rb"ok\r?\n")) is not None

    def close(self) -> None:
        with suppress(*PORT_FAULTS):
            self._serial.close()

    def _greet(self, port: str | None) -> int:
        deadline_s = time.monotonic() + BOOT_S
        with suppress(*PORT_FAULTS):
            while time.monotonic() < deadline_s:
                if greeting := self._ask("?", GREETING):
                    if int(greeting[1]) != VERSION:
                        raise CoAgentError(f"The board on {port} has another version of the sketch. Upload this one's.")
                    return int(greeting[2])
        raise CoAgentError(
            f"No vibration board answers on {port}. Check the port, and upload hardware/vibration/firmware to it."
        )

    def _ask(self, line: str, expected: re.Pattern[bytes]) -> re.Match[bytes] | None:
        self._serial.reset_input_buffer()
        self._serial.write(f"{line}\n".encode("ascii"))
        heard, deadline_s = b"", time.monotonic() + REPLY_S
        while not (match := expected.search(heard)) and time.monotonic() < deadline_s:
            heard += self._serial.read(self._serial.in_waiting or 1)
        return match
