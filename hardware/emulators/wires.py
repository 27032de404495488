"""The cable between a driver and an emulated device: a pseudo-terminal on Linux, and a loopback socket elsewhere."""

import os
import select
import socket
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hardware.threads import repeating

WAIT_S = 0.02
CHUNK_BYTES = 4096

Device = Callable[[bytes], bytes]  # from the bytes that it is sent to those that it sends back


class Wire(ABC):
    """`port` is the name to give a driver. It stays the same when the wire is unplugged and plugged in again."""

    port: str

    def __init__(self, device: Device) -> None:
        self.device = device
        self.bytes_carried = 0  # to the device, which has dealt with them
        self._plugged = ExitStack()

    def plug_in(self) -> None:
        self._connect(self._plugged)
        self._plugged.enter_context(repeating(self._carry))

    def unplug(self) -> None:
        self._plugged.close()

    def _pass_on(self, data: bytes, send: Callable[[bytes], object]) -> None:
        reply = self.device(data)
        self.bytes_carried += len(data)
        with suppress(OSError):  # nobody is listening
            send(reply)

    @abstractmethod
    def _connect(self, stack: ExitStack) -> None: ...

    @abstractmethod
    def _carry(self) -> None: ...


class SocketWire(Wire):
    _number = 0

    def _connect(self, stack: ExitStack) -> None:
        self._server = stack.enter_context(socket.create_server(("127.0.0.1", self._number)))
        self._number = self._server.getsockname()[1]
        self.port = f"socket://127.0.0.1:{self._number}"
        self._peer: socket.socket | None = None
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

    def _hang_up(self) -> None:
        if self._peer is not None:
            self._peer.close()
            self._peer = None


class TerminalWire(Wire):
    """A real serial device to the driver, with a link that stands in for an adapter's fixed name."""

    def __init__(self, device: Device, folder: Path) -> None:
        super().__init__(device)
        self._link = folder / "port"
        self.port = str(self._link)

    def _connect(self, stack: ExitStack) -> None:
        self._near, far = os.openpty()
        stack.callback(os.close, self._near)
        os.set_blocking(self._near, False)
        self._link.symlink_to(os.ttyname(far))
        stack.callback(self._link.unlink)
        os.close(far)

    def _carry(self) -> None:
        if not select.select([self._near], [], [], WAIT_S)[0]:
            return
        try:
            data = os.read(self._near, CHUNK_BYTES)
        except OSError:  # no driver has the port open
            time.sleep(WAIT_S / 10)
        else:
            self._pass_on(data, lambda reply: os.write(self._near, reply))


@contextmanager
def plugged_in(device: Device, *, terminal: bool = sys.platform == "linux") -> Iterator[Wire]:
    with tempfile.TemporaryDirectory(prefix="coagent-") as folder:
        wire = TerminalWire(device, Path(folder)) if terminal else SocketWire(device)
        try:
            wire.plug_in()
            yield wire
        finally:
            wire.unplug()
