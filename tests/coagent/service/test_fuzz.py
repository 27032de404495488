"""Seeded damage to messages and recorded streams. COAGENT_FUZZ sets the number of cases in each test."""

import copy
import json
import math
import os
import random
import tracemalloc

import msgspec
import pytest

from coagent import Client, CoAgent, CoAgentError
from coagent.service.encoding import ENCODE, decode_request, encoding_of
from coagent.service.messages import Error, ServiceError
from coagent.service.streams import header_line, read_stream
from tests.coagent.service.partners import SETTINGS, hello, plain_socket, same, sample, step

CASES = int(os.environ.get("COAGENT_FUZZ", 300))
MOST_BYTES = 50e6
SPLINTERS = [b"\\ud800", b"NaN", b"1e999", b"9" * 30, b"\n", b"\0", b"[" * 3000, b"\x91" * 3000]
SPLINTERS += [kind + b"\xff" * 4 for kind in (b"\xdd", b"\xdf", b"\xdb", b"\xc6", b"\xc9", b"\xd6\xff")]  # huge claims
ODD = [None, True, -1, 0, 1, 3, 2**31, 2**53, 2**63, 1e-300, 1e300, math.nan, -math.inf, "", " ", "auto", "same"]
ODD += ["load", "../x", "\0", "é" * 300, "mean(load, 1e9) > 0", [], [None], [[1]], ["a", "a"], {}, {"load": 1e308}]


def damaged(rng, whole):
    data = bytearray(whole)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data))
        data[at : at + rng.randint(0, 2)] = rng.choice(SPLINTERS) if rng.random() < 0.5 else rng.randbytes(1)
    return bytes(data)


def twisted(rng, value):
    """The same well-formed message with one part replaced by something odd."""
    if not value or not isinstance(value, dict | list | tuple) or rng.random() < 0.1:
        return copy.deepcopy(rng.choice(ODD))
    value = dict(value) if isinstance(value, dict) else list(value)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = twisted(rng, value[key])
    return value


def requests(name, seq):
    extras = {"time_s": seq / 30, "action": 1, "action_probability": 0.5, "reward": 0, "restart": False, "learn": True}
    choices = {"seed": 0, "reconfigure": True, "reset": False, "restore": None}
    others = [{"type": kind, "partner": name} for kind in ("describe", "explain", "bye")]
    return [*[step(name, seq, **extras), step(name, seq), hello(name, **choices)] * 3, *others]


@pytest.fixture
def within_memory():
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < MOST_BYTES


@pytest.mark.parametrize("encoding", ENCODE)
def test_damaged_messages_get_errors_that_can_be_sent(encoding, within_memory):
    rng, refused, frames = random.Random(0), 0, [ENCODE[encoding](request) for request in requests("arm", 1)]
    for _ in range(CASES):
        frame = damaged(rng, rng.choice(frames))
        try:
            decode_request(frame, encoding_of(frame))
        except ServiceError as error:
            refused += len(ENCODE[encoding](Error(error.code, error.message))) > 0
    assert refused > CASES / 2


@pytest.mark.parametrize("encode", [lambda message: json.dumps(message).encode(), msgspec.msgpack.encode])
def test_odd_requests_are_answered_and_leave_a_neighbour_unharmed(address, name, encode):
    rng, seq, kinds, local = random.Random(1), 1, set(), CoAgent.from_settings(SETTINGS)
    with plain_socket(address) as plain, Client(SETTINGS, partner=f"beside {name}", address=address) as neighbour:
        for index in range(CASES):
            request = rng.choice(requests(name, seq))
            odd = twisted(rng, request) if rng.random() < 0.8 else request
            if isinstance(odd, dict) and isinstance(odd.get("partner"), str):
                odd["partner"] = name  # other tests share this service
            plain.send(encode(odd))
            frame = plain.recv()
            reply = getattr(msgspec, encoding_of(frame)).decode(frame)
            assert reply.get("code") != "internal", (odd, reply)
            kinds.add(reply.get("code", reply["type"]))
            seq = reply["seq"] + 1 if reply["type"] == "output" else reply.get("next_seq", seq)
            if seq > 2**52:
                plain.send_json(hello(name, reset=True))
                seq = plain.recv_json()["next_seq"]
            assert same(neighbour.step(sample(index)), local.step(sample(index)))
    assert kinds >= {"output", "welcome", "bad_message", "bad_settings", "bad_step"}


def test_a_damaged_stream_is_read_or_its_fault_is_named(tmp_path, within_memory):
    rng, path, refused = random.Random(2), tmp_path / "arm.stream", 0
    path.with_suffix(".agent").touch()
    whole = header_line("arm", SETTINGS) + b'{"values":[1,null],"time_s":0.5,"action":1}\n' * 5
    for _ in range(CASES):
        path.write_bytes(damaged(rng, whole))
        try:
            assert len(list(read_stream(path).samples())) <= 5
        except CoAgentError as error:
            refused += "arm.stream" in str(error)
    assert refused > 0.8 * CASES
