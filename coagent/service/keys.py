"""CurveZMQ keys: one folder holds the service's pair and a pair for its clients."""

from pathlib import Path

import zmq
from zmq.auth.certs import create_certificates, load_certificate

from coagent.errors import CoAgentError

SERVICE_FILES = ("service.key_secret", "client.key")
CLIENT_FILES = ("client.key_secret", "service.key")


def make_keys(folder: Path) -> None:
    if any((folder / name).exists() for name in SERVICE_FILES + CLIENT_FILES):
        raise CoAgentError(f"{folder} already holds keys. Name another folder, or delete them first.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for owner in ("service", "client"):
        (folder / f"{owner}.key_secret").touch(mode=0o600)
        create_certificates(folder, owner)


def secure_service(socket: zmq.Socket[bytes], folder: Path) -> None:
    socket.curve_publickey, socket.curve_secretkey = _read(folder / "service.key_secret")
    socket.curve_server = True


def secure_client(socket: zmq.Socket[bytes], folder: Path) -> None:
    socket.curve_publickey, socket.curve_secretkey = _read(folder / "client.key_secret")
    socket.curve_serverkey, _ = _read(folder / "service.key")


def _read(path: Path) -> tuple[bytes, bytes]:
    """The public key, and the secret one if the file's name promises it."""
    try:
        public, secret = load_certificate(path)
    except (OSError, ValueError, IndexError) as error:
        raise CoAgentError(f"Cannot read the key {path}. Copy it from the folder that `coagent keys` made.") from error
    if len(public) != 40 or (path.suffix == ".key_secret" and len(secret or b"") != 40):
        raise CoAgentError(f"The key {path} is damaged. Copy it again from the folder that `coagent keys` made.")
    return public, secret or b""
