"""The service as a plain socket sees it."""

import json
import subprocess
import sys
import threading
from contextlib import ExitStack, closing

import msgspec
import pytest
import zmq

from coagent import CoAgent
from coagent.service.addresses import parse_address
from coagent.service.server import service as service_module
from coagent.service.server.sockets import Sockets
from coagent.service.server.store import Store
from tests.coagent.service.partners import PATIENCE_S, SETTINGS, ask, hello, plain_socket, sample, step
from tests.rigs import wait_for


def local_prediction(samples):
    agent = CoAgent.from_settings(SETTINGS)
    return [agent.step(values) for values in samples][-1].predictions


def test_bad_messages_get_named_errors_and_harm_nobody(address, name):
    cases = [
        (b"", "bad_message"),
        (b"\xff\xfe{", "bad_message"),
        (b"[" * 100_000, "bad_message"),
        (b" " * 2_000_000, "too_large"),
        ([], "bad_message"),
        ({"type": "dance"}, "bad_message"),
        (hello("new", protocol=2, novelty=1), "unsupported_protocol"),
        (hello("new", protocol=2), "unsupported_protocol"),
        (hello("new", rate_hz=0), "bad_settings"),
        (hello("new", signals=[f"s{index}" for index in range(2000)]), "bad_settings"),
        (hello("new", cues={"c": {"when": "lode > 1", "lead_s": 1}}), "bad_settings"),
        (hello(""), "bad_settings"),
        (step("nobody", 1), "unknown_partner"),
        (step(name, -1), "bad_message"),
        (step(name, 2, rewrad=1), "bad_message"),
        (step(name, 2, values=[1]), "bad_step"),
        (step(name, 0), "out_of_order"),
    ]
    with plain_socket(address) as plain:
        ask(plain, hello(name))
        ask(plain, step(name, 1))
        for message, code in cases:
            reply = ask(plain, message)
            assert (reply["type"], reply["code"]) == ("error", code), reply
        plain.send_multipart([b"{}", b"{}"])
        assert plain.recv_json()["code"] == "bad_message"
        plain.send(msgspec.msgpack.encode({"type": "step"}))
        assert msgspec.msgpack.decode(plain.recv())["code"] == "bad_message"
        assert ask(plain, step(name, 2))["predictions"] == local_prediction([sample(0), sample(1)])


def test_a_repeat_is_answered_again_and_a_gap_is_missing_samples(address, name):
    with plain_socket(address) as plain:
        ask(plain, hello(name))
        first = ask(plain, step(name, 1))
    with plain_socket(address) as plain:  # as a REQ client does after a timeout
        assert ask(plain, step(name, 1, values=[9, 9])) == first
        reply = ask(plain, step(name, 4))
        assert reply["predictions"] == local_prediction([sample(0), [None, None], [None, None], sample(3)])
        assert ask(plain, hello(name))["next_seq"] == 5


def test_a_backlog_is_learned_in_full_and_only_its_end_is_fresh(address, name):
    with plain_socket(address, zmq.DEALER) as plain:
        for message in [hello(name)] + [step(name, seq) for seq in range(1, 3001)]:
            plain.send_json(message)
        _, *replies = [plain.recv_json() for _ in range(3001)]
    assert [reply["seq"] for reply in replies] == list(range(1, 3001))
    assert replies[-1]["predictions"] == local_prediction(map(sample, range(3000)))
    assert any(reply["stale"] for reply in replies)
    assert not replies[-1]["stale"]


def test_a_name_is_refused_while_its_holder_lives_and_free_once_it_is_killed(address, name):
    script = "import sys, zmq; s = zmq.Context().socket(zmq.REQ); s.connect(sys.argv[1]); s.send_string(sys.argv[2])"
    command = [
        sys.executable,
        "-c",
        script + "; print(s.recv(), flush=True); input()",
        address,
        json.dumps(hello(name)),
    ]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder,
        plain_socket(address) as plain,
    ):
        assert b"welcome" in holder.stdout.readline()
        assert ask(plain, hello(name, reset=True))["code"] == "name_in_use"
        assert ask(plain, step(name, 1))["code"] == "name_in_use"
        holder.kill()
        holder.wait()
        assert ask(plain, hello(name))["resumed"]


def test_a_refused_hello_does_not_hold_the_name(address, name):
    with plain_socket(address) as wrong, plain_socket(address) as right:
        assert ask(wrong, hello(name, cues={"c": {"when": "lode > 1", "lead_s": 1}}))["type"] == "error"
        assert ask(right, hello(name))["type"] == "welcome"


@pytest.fixture
def start():
    """Starts a service on a thread of this process, where a test can reach into it."""
    with ExitStack() as stack:

        def start(state=None, max_partners=8):
            sockets = stack.enter_context(closing(Sockets(parse_address("127.0.0.1:*", False), None)))
            store = state and stack.enter_context(closing(Store(state)))
            service = service_module.Service(sockets, store, None, max_partners)
            thread = threading.Thread(target=service.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(service.stop)
            return str(sockets.address)

        yield start


def test_a_slow_hello_holds_up_nobody_else(start, monkeypatch):
    entered, released, open_session = threading.Event(), threading.Event(), service_module.open_session

    def open_slowly(hello, *others):
        if hello.partner == "big":
            entered.set()
            released.wait(2 * PATIENCE_S)
        return open_session(hello, *others)

    monkeypatch.setattr(service_module, "open_session", open_slowly)
    address = start()
    with plain_socket(address) as big, plain_socket(address) as small:
        big.send_json(hello("big"))
        assert entered.wait(PATIENCE_S)
        assert [ask(small, message)["type"] for message in (hello("small"), step("small", 1))] == ["welcome", "output"]
        released.set()
        assert big.recv_json()["type"] == "welcome"


def test_a_slow_copy_holds_up_only_its_own_partner(start, tmp_path, monkeypatch):
    entered, released, snapshot = threading.Event(), threading.Event(), CoAgent.snapshot

    def copy_slowly(agent):
        if agent.settings.seed:
            entered.set()
            released.wait(2 * PATIENCE_S)
        return snapshot(agent)

    monkeypatch.setattr(CoAgent, "snapshot", copy_slowly)
    address = start(tmp_path)
    with plain_socket(address) as big, plain_socket(address) as small:
        ask(big, hello("big", seed=1))
        assert entered.wait(PATIENCE_S)
        big.send_json(step("big", 1))
        assert [ask(small, message)["type"] for message in (hello("small"), step("small", 1))] == ["welcome", "output"]
        assert not big.poll(0)
        released.set()
        assert big.recv_json()["type"] == "output"


def test_without_a_state_folder_agents_stay_until_forgotten(start):
    with plain_socket(start(max_partners=1)) as plain:
        ask(plain, hello("a"))
        ask(plain, step("a", 1))
        assert "--state" in ask(plain, {"type": "save", "partner": "a"})["message"]
        ask(plain, {"type": "bye", "partner": "a"})
        assert ask(plain, hello("b"))["code"] == "too_many_partners"
        assert ask(plain, hello("a"))["steps"] == 1
        ask(plain, {"type": "bye", "partner": "a", "forget": True})
        assert ask(plain, hello("b"))["type"] == "welcome"


def test_at_the_limit_a_saved_partner_that_left_makes_room(start, tmp_path):
    address = start(tmp_path, max_partners=1)
    for partner, steps in [("a", 0), ("b", 0), ("a", 1)]:
        with plain_socket(address) as plain:
            wait_for(lambda: not any(status["connected"] for status in ask(plain, {"type": "list"})["partners"]))
            assert ask(plain, hello(partner))["steps"] == steps
            ask(plain, step(partner, steps + 1))
            ask(plain, {"type": "save", "partner": partner})


def test_a_full_disk_keeps_the_last_save_and_the_steps_going(start, tmp_path, monkeypatch):
    def no_space(_):
        raise OSError(28, "No space left on device")

    with plain_socket(start(tmp_path)) as plain:
        ask(plain, hello("a"))
        path = ask(plain, {"type": "save", "partner": "a"})["path"]
        with monkeypatch.context() as full:
            full.setattr("os.fsync", no_space)
            ask(plain, step("a", 1))
            assert ask(plain, {"type": "bye", "partner": "a"})["code"] == "storage"
            assert "No space" in ask(plain, {"type": "list"})["partners"][0]["storage_error"]
            assert ask(plain, step("a", 2))["type"] == "output"
        assert CoAgent.load(path).steps in (0, 2)  # 2 if it has been tried again since
        assert ask(plain, {"type": "save", "partner": "a"})["steps"] == 2
        assert ask(plain, {"type": "list"})["partners"][0]["storage_error"] is None
