"""The service's two sockets: one answers requests, and one publishes."""

from pathlib import Path

import zmq
from msgspec import Struct
from zmq.utils.monitor import recv_monitor_message

from coagent.errors import CoAgentError
from coagent.service.addresses import ANY_PORT, Address
from coagent.service.connection import NO_WAIT, has_mail, keep_alive
from coagent.service.encoding import ENCODE, Encoding, decode_request, encode_published, encoding_of
from coagent.service.keys import Doorman
from coagent.service.messages import Error, Published, Reply, Request, ServiceError, Step

HANG_UP_BYTES = 8 << 20  # ZeroMQ reads a frame whole before we can refuse it, so past this it drops the connection
MAX_SUBSCRIPTION_BYTES = 4096  # a partner's topic fits, and ZeroMQ spends a tree node on each byte
MAX_UNREAD_REPLIES = 100_000
_MORE = int(zmq.SNDMORE)


class Letter(Struct, gc=False):
    """A request, and how to answer it."""

    request: Request
    envelope: list[bytes]  # its first frame names the connection
    encoding: Encoding
    frame: zmq.Frame

    @property
    def descriptor(self) -> int | None:
        """The operating system's number for the connection, by which ZeroMQ reports its closing."""
        try:
            return int(self.frame.get(zmq.SRCFD))
        except zmq.ZMQError:  # the sender's library is older than ZMTP 3
            return None


class Sockets:
    def __init__(self, address: Address, keys: Path | None) -> None:
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._router, self._publisher = self._context.socket(zmq.ROUTER), self._context.socket(zmq.XPUB)
        self._timeout_ms = -1
        self.subscriptions: set[bytes] = set()
        try:
            self._open(address, keys)
        except BaseException:
            self.close()
            raise

    def _open(self, address: Address, keys: Path | None) -> None:
        self._doorman = None if keys is None else Doorman(keys, self._router, self._publisher)
        for socket in (self._router, self._publisher):
            socket.ipv6 = address.is_ipv6
            keep_alive(socket)
        self._router.maxmsgsize, self._publisher.maxmsgsize = HANG_UP_BYTES, MAX_SUBSCRIPTION_BYTES
        self._router.sndhwm = MAX_UNREAD_REPLIES
        self._router.router_handover = True  # a restarted partner may have set its own routing id
        self._router.monitor("inproc://connections", zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        self._monitor = self._context.socket(zmq.PAIR)
        self._monitor.rcvhwm = 0  # ZeroMQ's own thread would block on a full queue, and all traffic with it
        self._monitor.connect("inproc://connections")
        self.address = _bind(self._router, address)
        next_port = address.port and (address.port + 1) % 65536
        try:
            self.publish_address = _bind(self._publisher, address._replace(port=next_port))
        except CoAgentError:
            self.publish_address = _bind(self._publisher, address._replace(port=ANY_PORT))

    def has_mail(self) -> bool:
        return has_mail(self._router)

    def receive(self, timeout_ms: int) -> Letter | None:
        """The next request, if one comes in time. A message that is no request gets its error here."""
        router = self._router
        if timeout_ms and timeout_ms != self._timeout_ms:
            router.rcvtimeo = self._timeout_ms = timeout_ms
        try:
            envelope = [router.recv(0 if timeout_ms else NO_WAIT)]
        except zmq.Again:
            return None
        while (frame := router.recv(0, False)).more:
            envelope.append(frame.bytes)
        encoding = encoding_of(body := frame.bytes)
        try:
            if len(envelope) > 1 and envelope[-1]:  # what REQ or a proxy adds ends with an empty frame
                del envelope[envelope.index(b"") + 1 if b"" in envelope else 1 :]
                raise ServiceError("bad_message", "A message is one frame, and this had several.")
            return Letter(decode_request(body, encoding), envelope, encoding, frame)
        except ServiceError as error:
            self._send(envelope, ENCODE[encoding](Error(error.code, error.message)))
            return None

    def reply(self, letter: Letter, reply: Reply) -> None:
        self._send(letter.envelope, ENCODE[letter.encoding](reply))

    def refuse(self, letter: Letter, error: ServiceError) -> None:
        seq = letter.request.seq if isinstance(letter.request, Step) else None
        self.reply(letter, Error(error.code, error.message, seq))

    def is_heard(self, topic: bytes) -> bool:
        """Whether a listener may want frames that begin so. If none does, a step skips the work of publishing."""
        return any(topic.startswith(wanted) or wanted.startswith(topic) for wanted in self.subscriptions)

    def publish(self, output: Published) -> None:
        self._publisher.send(encode_published(output))

    def attend(self) -> None:
        """Note who listens, and let in those who wait with keys."""
        while has_mail(self._publisher):
            change = self._publisher.recv()
            (self.subscriptions.add if change.startswith(b"\x01") else self.subscriptions.discard)(change[1:])
        if self._doorman is not None:
            self._doorman.answer()

    def comings_and_goings(self) -> list[tuple[int, bool]]:
        """Each connection that has opened (True) or closed since the last call, by its descriptor."""
        changes = []
        while has_mail(self._monitor):
            event = recv_monitor_message(self._monitor)
            changes.append((int(event["value"]), event["event"] == zmq.EVENT_ACCEPTED))
        return changes

    def close(self) -> None:
        self._router.disable_monitor()
        self._context.destroy(linger=200)

    def _send(self, envelope: list[bytes], body: bytes) -> None:
        send = self._router.send
        for part in envelope:
            send(part, _MORE)
        send(body)


def _bind(socket: zmq.Socket[bytes], address: Address) -> Address:
    try:
        socket.bind(str(address))
    except zmq.ZMQError as error:
        raise CoAgentError(f"Cannot listen on {address}: {error.strerror}. Try another --bind.") from error
    return address._replace(port=int(socket.getsockopt_string(zmq.LAST_ENDPOINT).rpartition(":")[2]))
