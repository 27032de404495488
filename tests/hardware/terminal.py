"""A wire that the driver sees as a real serial device."""

import os
import select
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from hardware.emulators.wire import CHUNK_BYTES, WAIT_S, Wire

LINUX = sys.platform == "linux"


class TerminalWire(Wire):
    """A pseudo-terminal, with a link that stands in for an adapter's fixed name."""

    def __init__(self, device, folder):
        super().__init__(device)
        self._link = Path(folder, "port")
        self.port = str(self._link)

    def _connect(self, stack):
        self._near, far = os.openpty()
        stack.callback(os.close, self._near)
        os.set_blocking(self._near, False)
        self._link.symlink_to(os.ttyname(far))
        stack.callback(self._link.unlink)
        os.close(far)

    def _carry(self):
        if not select.select([self._near], [], [], WAIT_S)[0]:
            return
        try:
            data = os.read(self._near, CHUNK_BYTES)
        except OSError:  # no driver has the port open
            time.sleep(WAIT_S / 10)
        else:
            self._pass_on(data, lambda reply: os.write(self._near, reply))


@contextmanager
def plugged_in(device, terminal=LINUX):
    with tempfile.TemporaryDirectory() as folder, TerminalWire(device, folder) if terminal else Wire(device) as wire:
        yield wire
