from unittest import mock

import pytest

from coagent.service.private import private_service


@pytest.fixture(scope="session")
def address():
    with private_service() as address:
        yield address


@pytest.fixture(autouse=True)
def quick_close(monkeypatch):
    """pyserial sleeps for 0.3 s after it closes a socket."""
    monkeypatch.setattr("serial.urlhandler.protocol_socket.time", mock.Mock())
