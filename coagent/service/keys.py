"""CurveZMQ keys: one folder holds the service's pair and a pair for its clients."""

import asyncio
import re
from pathlib import Path

import zmq
from zmq.auth.base import Authenticator
from zmq.auth.certs import create_certificates, load_certificate

from coagent.errors import CoAgentError

SERVICE_FILES = ("service.key_secret", "client.key")
CLIENT_FILES = ("client.key_secret", "service.key")
DOMAIN = "coagent"
_KEY = re.compile(rb"[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}")  # Z85


def make_keys(folder: Path) -> None:
    if any((folder / name).exists() for name in SERVICE_FILES + CLIENT_FILES):
        raise CoAgentError(f"{folder} already holds keys. Name another folder, or delete them first.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for owner in ("service", "client"):
        (folder / f"{owner}.key_secret").touch(mode=0o600)
        create_certificates(folder, owner)


class Doorman:
    """Encrypts the service's sockets, and lets in only clients whose public keys are in the folder.

    The service's loop calls `answer`. pyzmq's own thread for this needs tornado on Windows.
    """

    def __init__(self, folder: Path, *sockets: zmq.Socket[bytes]) -> None:
        for socket in sockets:
            socket.curve_publickey, socket.curve_secretkey = _read(folder / "service.key_secret")
            socket.curve_server = True
            socket.zap_domain = DOMAIN.encode()  # without one, ZeroMQ is free to let anyone in unasked
        for path in {folder / "client.key", *folder.glob("*.key")}:  # pyzmq would only log a fault, and let nobody in
            _read(path)
        self._authenticator = Authenticator(sockets[0].context)
        self._authenticator.start()
        self._authenticator.configure_curve(DOMAIN, folder)

    def answer(self) -> None:
        requests = self._authenticator.zap_socket
        while requests.poll(0):
            asyncio.run(self._authenticator.handle_zap_message(requests.recv_multipart()))


def secure_client(socket: zmq.Socket[bytes], folder: Path) -> None:
    socket.curve_publickey, socket.curve_secretkey = _read(folder / "client.key_secret")
    socket.curve_serverkey, _ = _read(folder / "service.key")


def _read(path: Path) -> tuple[bytes, bytes]:
    """The public key, and the secret one if the file's name promises it."""
    try:
        public, secret = load_certificate(path)
    except (OSError, ValueError, IndexError) as error:
        raise CoAgentError(f"Cannot read the key {path}. Copy it from the folder that `coagent keys` made.") from error
    if not all(_KEY.fullmatch(key or b"") for key in ([public, secret] if path.suffix == ".key_secret" else [public])):
        raise CoAgentError(f"The key {path} is damaged. Copy it again from the folder that `coagent keys` made.")
    return public, secret or b""
