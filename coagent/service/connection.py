"""A client's line to the service: one socket on which every wait has an end."""

import math
import time
from pathlib import Path
from typing import TypeVar

import zmq

from coagent.errors import unknown_name
from coagent.service.addresses import Address, parse_address
from coagent.service.encoding import ENCODE, Encoding, decode_reply
from coagent.service.messages import Error, Reply, Request, ServiceError

NO_WAIT = int(zmq.DONTWAIT)  # pyzmq's enums cost microseconds

Expected = TypeVar("Expected", bound=Reply)


class Connection:
    def __init__(self, address: str, keys: str | Path | None, encoding: Encoding = "msgpack") -> None:
        if encoding not in ENCODE:
            raise unknown_name("encoding", encoding, ENCODE)
        self.address = parse_address(address, keys is not None)
        self._keys = keys
        self._encode = ENCODE[encoding]
        self._open()

    def _open(self) -> None:
        self.socket = self.connect(zmq.DEALER, self.address)
        self._timeout_s = math.nan

    def connect(self, kind: int, address: Address) -> zmq.Socket[bytes]:
        """A new socket with this connection's keys."""
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
        try:
            socket.linger = 0
            socket.immediate = kind == zmq.DEALER  # so that a send fails, and is not queued, while nobody is there
            socket.ipv6 = address.is_ipv6
            socket.reconnect_ivl = 50
            keep_alive(socket)
            if self._keys is not None:
                from coagent.service.keys import secure_client  # loads asyncio, which most clients can do without

                secure_client(socket, Path(self._keys))
            socket.connect(str(address))
        except BaseException:
            socket.close()
            raise
        return socket

    def offer(self, request: Request) -> bool:
        """Send without waiting; False if the service is absent or far behind."""
        try:
            self.socket.send(self._encode(request), NO_WAIT)
        except zmq.Again:
            return False
        return True

    def poll(self, timeout_s: float = 0.0) -> Reply | None:
        if timeout_s > 0:
            self.socket.poll(math.ceil(timeout_s * 1000))
        try:
            return decode_reply(self.socket.recv(NO_WAIT))
        except zmq.Again:
            return None

    def ask(self, request: Request, expected: type[Expected], timeout_s: float) -> Expected:
        """Send, and wait for the reply. Replies to earlier offers are passed over."""
        frame = self._encode(request)
        if timeout_s != self._timeout_s:
            self.socket.sndtimeo = self.socket.rcvtimeo = math.ceil(timeout_s * 1000)
            self._timeout_s = timeout_s
        try:
            self.socket.send(frame)
            reply = decode_reply(self.socket.recv())
            while not isinstance(reply, expected) and not _refuses(reply, request):
                reply = decode_reply(self.socket.recv())
        except BaseException as error:  # Ctrl-C too: a late reply must never pass for the next one
            self.close()
            self._open()
            if isinstance(error, zmq.Again):
                raise self.silence(timeout_s) from None
            raise
        if isinstance(reply, Error):
            raise ServiceError(reply.code, reply.message)
        assert isinstance(reply, expected)
        return reply

    def silence(self, waited_s: float) -> ServiceError:
        return ServiceError(
            "timeout",
            f"No co-agent answered at {self.address} within {waited_s:g} s. "
            "Start one with `coagent serve`; if it uses --keys, this end needs the same keys.",
        )

    @property
    def is_up(self) -> bool:
        return bool(self.socket.poll(0, zmq.POLLOUT))

    def close(self) -> None:
        self.socket.close()


def _refuses(reply: Reply, request: Request) -> bool:
    return isinstance(reply, Error) and reply.seq in (None, getattr(request, "seq", None))


def keep_alive(socket: zmq.Socket[bytes]) -> None:
    """Notice a pulled cable within seconds. ZeroMQ's own heartbeats would burden partners on plain sockets."""
    socket.tcp_keepalive = 1
    socket.tcp_keepalive_idle = 2
    socket.tcp_keepalive_intvl = 1
    socket.tcp_keepalive_cnt = 3


def seconds_until(deadline: float) -> float:
    return max(0.0, deadline - time.monotonic())
