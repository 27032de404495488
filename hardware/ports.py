"""Opening a serial port, unless another program has it."""

import errno
import os
import platform
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from coagent.errors import CoAgentError, import_extra

if sys.platform == "win32":
    PORT_FAULTS: tuple[type[Exception], ...] = (OSError,)
else:
    import termios

    PORT_FAULTS = (OSError, termios.error)  # pyserial lets the second through when a cable is pulled

READ_WAIT_S = 0.005
WRITE_WAIT_S = 0.5
BUSY = "A port takes one program at a time: close that one, or add a client to its loop (docs/hardware.md)."


def open_port(name: str | None, baud: int, extra: str) -> Any:
    """A pyserial port, which only this program holds. `extra` is the device that it is for."""
    serial = import_extra("serial", extra)
    if not name:
        raise CoAgentError(f"Name the port, as in {extra}:COM3 or {extra}:/dev/ttyUSB0. {_choices(extra)}")
    if holder := _holder(name):  # looked for first, since even opening a port disturbs its owner
        raise CoAgentError(f"{name} is in use by {holder}. {BUSY}")
    try:
        port = serial.serial_for_url(name, baud, timeout=READ_WAIT_S, write_timeout=WRITE_WAIT_S, exclusive=True)
    except (*PORT_FAULTS, ValueError) as error:
        raise CoAgentError(_reason(name, error, extra)) from error
    with suppress(AttributeError, NotImplementedError, ValueError):
        port.set_low_latency_mode(True)  # on Linux, cuts an FTDI adapter's delay from 16 ms to 1 ms
    if link := getattr(port, "_socket", None):
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return port


def _holder(name: str) -> str | None:
    """A process that has the port open. The servo SDKs take no lock, so only Linux's /proc can tell."""
    if platform.system() != "Linux" or not os.path.exists(name):  # noqa: PTH110 (never raises)
        return None
    device = Path(name).resolve()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if any(_target(link) == device for link in (process / "fd").iterdir()):
                program = (process / "comm").read_text(encoding="utf-8", errors="replace").strip()
                return f"{program} (process {process.name})"
    return None


def _target(link: Path) -> Path | None:
    with suppress(OSError):
        return link.readlink()
    return None


def _reason(name: str, error: Exception, extra: str) -> str:
    code = getattr(error, "errno", None)
    if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):  # Windows denies access to a busy port
        return f"{name} is in use by another program. {BUSY}"
    if code == errno.EACCES:
        return f"You may not open {name}. Join the group that owns it (often dialout), and log in again."
    if code == errno.ENOENT or "FileNotFoundError" in str(error):
        return f"There is no port {name}. {_choices(extra)}"
    return f"Cannot open {name} as a serial port: {error}"


def _choices(extra: str) -> str:
    ports = import_extra("serial.tools.list_ports", extra).comports()
    found = [f"{port.device} ({port.description})" for port in ports if port.vid is not None]
    return f"USB serial ports here: {', '.join(found)}." if found else "No USB serial adapter is plugged in."
