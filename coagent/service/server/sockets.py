"""The service's two sockets: one answers requests, and one publishes."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import zmq
from zmq.auth.thread import ThreadAuthenticator
from zmq.utils.monitor import recv_monitor_message

from coagent.errors import CoAgentError
from coagent.service.addresses import ANY_PORT, Address
from coagent.service.connection import NO_WAIT, keep_alive
from coagent.service.encoding import ENCODE, Encoding, decode_request, encode_published, encoding_of
from coagent.service.keys import secure_service
from coagent.service.messages import Error, Published, Reply, Request, ServiceError, Step

HANG_UP_BYTES = 64 << 20  # ZeroMQ reads a frame whole before we can refuse it, so past this it drops the connection
MAX_UNREAD_REPLIES = 100_000
_MORE = int(zmq.SNDMORE)


class Letter(NamedTuple):
    """A request, and how to answer it."""

    request: Request
    envelope: list[bytes]  # its first frame names the connection
    encoding: Encoding
    size: int
    frame: zmq.Frame

    @property
    def descriptor(self) -> int:
        """The operating system's number for the connection, by which ZeroMQ reports its closing."""
        return int(self.frame.get(zmq.SRCFD))


class Sockets:
    def __init__(self, address: Address, keys: Path | None) -> None:
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._doorman: ThreadAuthenticator | None = None
        self._timeout_ms = -1
        self.subscriptions: set[bytes] = set()
        try:
            self._open(address, keys)
        except BaseException:
            self.close()
            raise

    def _open(self, address: Address, keys: Path | None) -> None:
        self._router, self._publisher = self._context.socket(zmq.ROUTER), self._context.socket(zmq.XPUB)
        for socket in (self._router, self._publisher):
            socket.ipv6 = address.is_ipv6
            socket.maxmsgsize = HANG_UP_BYTES
            keep_alive(socket)
            if keys is not None:
                secure_service(socket, keys)
        if keys is not None:
            self._doorman = ThreadAuthenticator(self._context)
            self._doorman.start()
            self._doorman.configure_curve(location=keys)
        self._router.sndhwm = MAX_UNREAD_REPLIES
        self._router.router_handover = True  # a restarted partner may have set its own routing id
        self._monitor = self._router.get_monitor_socket(zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        self.address = _bind(self._router, address)
        next_port = address.port and (address.port + 1) % 65536
        try:
            self.publish_address = _bind(self._publisher, address._replace(port=next_port))
        except CoAgentError:
            self.publish_address = _bind(self._publisher, address._replace(port=ANY_PORT))

    def receive(self, timeout_ms: int) -> Letter | None:
        """The next request, if one comes in time. A message that is no request gets its error here."""
        if timeout_ms and timeout_ms != self._timeout_ms:
            self._router.rcvtimeo = self._timeout_ms = timeout_ms
        try:
            frame = self._router.recv(0 if timeout_ms else NO_WAIT, copy=False)
        except zmq.Again:
            return None
        parts = [frame.bytes]
        while frame.more:
            frame = self._router.recv(copy=False)
            parts.append(frame.bytes)
        body = parts.pop()
        envelope = parts[: parts.index(b"") + 1] if b"" in parts else parts[:1]  # REQ adds an empty frame
        encoding = encoding_of(body)
        try:
            if len(envelope) != len(parts):
                raise ServiceError("bad_message", "A message is one frame, and this had several.")
            return Letter(decode_request(body, encoding), envelope, encoding, len(body), frame)
        except ServiceError as error:
            self._send(envelope, ENCODE[encoding](Error(error.code, error.message)))
            return None

    def reply(self, letter: Letter, reply: Reply) -> None:
        self._send(letter.envelope, ENCODE[letter.encoding](reply))

    def refuse(self, letter: Letter, error: ServiceError) -> None:
        seq = letter.request.seq if isinstance(letter.request, Step) else None
        self.reply(letter, Error(error.code, error.message, seq))

    def publish(self, output: Published) -> None:
        self._publisher.send(encode_published(output))

    def update_subscriptions(self) -> None:
        """With none, a step can skip the work of publishing."""
        while self._publisher.poll(0):
            change = self._publisher.recv()
            (self.subscriptions.add if change.startswith(b"\x01") else self.subscriptions.discard)(change[1:])

    def comings_and_goings(self) -> list[tuple[int, bool]]:
        """Each connection that has opened (True) or closed since the last call, by its descriptor."""
        changes = []
        with suppress(zmq.Again):
            while True:
                event = recv_monitor_message(self._monitor, NO_WAIT)
                changes.append((int(event["value"]), event["event"] == zmq.EVENT_ACCEPTED))
        return changes

    def close(self) -> None:
        if self._doorman is not None:
            self._doorman.stop()
        self._router.disable_monitor()
        self._context.destroy(linger=200)

    def _send(self, envelope: list[bytes], body: bytes) -> None:
        for part in envelope:
            self._router.send(part, _MORE)
        self._router.send(body)


def _bind(socket: zmq.Socket[bytes], address: Address) -> Address:
    try:
        socket.bind(str(address))
    except zmq.ZMQError as error:
        raise CoAgentError(f"Cannot listen on {address}: {error.strerror}. Try another --bind.") from error
    return address._replace(port=int(socket.getsockopt_string(zmq.LAST_ENDPOINT).rpartition(":")[2]))
