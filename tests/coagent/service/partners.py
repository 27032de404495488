"""A simulated partner's stream, and a bare socket, for the service's tests."""

import json
import math
import socket
from contextlib import contextmanager

import msgspec
import zmq

from coagent import Cue, Prediction, Settings

SETTINGS = Settings(
    ("position", "load"),
    30.0,
    cues={"contact": Cue("abs(load) > 0.15", lead_s=0.3)},
    predictions={"soon": Prediction("load", horizon_s=0.5)},
)
PATIENCE_S = 120


def sample(index):
    """An arm that sweeps, and meets a wall once in each 50 samples."""
    position = math.sin(2 * math.pi * index / 50)
    return [position, 0.3 if position > 0.9 else 0.0]


def same(left, right):
    """Equal outputs, counting NaN as equal to itself."""
    return type(left) is type(right) and msgspec.json.encode(left) == msgspec.json.encode(right)


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def hello(partner, **changes):
    return {"type": "hello", "protocol": 1, "partner": partner} | msgspec.to_builtins(SETTINGS) | changes


def step(partner, seq, **changes):
    return {"type": "step", "partner": partner, "seq": seq, "values": sample(seq - 1)} | changes


@contextmanager
def plain_socket(address, kind=zmq.REQ):
    with zmq.Context.instance().socket(kind) as plain:
        plain.linger, plain.rcvtimeo = 0, PATIENCE_S * 1000
        plain.connect(address)
        yield plain


def ask(plain, message):
    plain.send(message if isinstance(message, bytes) else json.dumps(message).encode())
    return plain.recv_json()
