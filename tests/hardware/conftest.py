from unittest import mock

import pytest

from coagent.service.private import private_service


@pytest.fixture(scope="session")
def address():
    with private_service() as address:
        yield address


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    """pyserial sleeps for 0.3 s after it closes a socket, and silence is otherwise borne for a second."""
    monkeypatch.setattr("hardware.udp.patience_s", lambda _: 0.3)
    monkeypatch.setattr("hardware.servos.roster.RETRY_S", 0.2)
    monkeypatch.setattr("hardware.servos.arm.REOPEN_S", 0.1)
    monkeypatch.setattr("serial.urlhandler.protocol_socket.time", mock.Mock())
