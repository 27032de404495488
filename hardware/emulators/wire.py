"""The cable between a driver and an emulated device: a loopback socket, which pyserial opens on any system."""

import select
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Self

from hardware.threads import repeating
from hardware.udp import LOOPBACK

WAIT_S = 0.02
CHUNK_BYTES = 4096

Device = Callable[[bytes], bytes]  # from the bytes that it is sent to those that it sends back


class Wire:
    """Plugged in for a `with` block. `port` is the name to give a driver, and outlasts unplugging."""

    port: str

    def __init__(self, device: Device) -> None:
        self.device = device
        self.bytes_carried = 0  # to the device, which has dealt with them
        self._plugged = ExitStack()
        self._number = 0
        self._peer: socket.socket | None = None

    def plug_in(self) -> None:
        self._connect(self._plugged)
        self._plugged.enter_context(repeating(self._carry))

    def unplug(self) -> None:
        self._plugged.close()

    def __enter__(self) -> Self:
        self.plug_in()
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()

    def _connect(self, stack: ExitStack) -> None:
        self._server = stack.enter_context(socket.create_server((LOOPBACK, self._number)))
        self._number = self._server.getsockname()[1]
        self.port = f"socket://{LOOPBACK}:{self._number}"
        stack.callback(self._hang_up)

    def _carry(self) -> None:
        if not select.select([self._peer or self._server], [], [], WAIT_S)[0]:
            return
        if self._peer is None:
            self._peer = self._server.accept()[0]
            self._peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return
        try:
            data = self._peer.recv(CHUNK_BYTES)
        except OSError:
            data = b""
        if data:
            self._pass_on(data, self._peer.sendall)
        else:
            self._hang_up()

    def _pass_on(self, data: bytes, send: Callable[[bytes], object]) -> None:
        reply = self.device(data)
        self.bytes_carried += len(data)
        with suppress(OSError):  # nobody is listening
            send(reply)

    def _hang_up(self) -> None:
        if self._peer is not None:
            self._peer.close()
            self._peer = None
