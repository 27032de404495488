import socket

import pytest

from coagent import CoAgentError
from hardware.libemg.messages import parse, signal_names
from hardware.source import open_source
from hardware.udp import Receiver
from tests.rigs import wait_for

NOW = 1_760_000_000.25


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3\n", ("classifier", [3], None)),
        ("-1 0\n", ("classifier", [-1, 0], None)),
        (f"3 {NOW}", ("classifier", [3], NOW)),
        (f"-1 0 {NOW}", ("classifier", [-1, 0], NOW)),
        (f"1.00 0.00 {NOW}", ("probabilities", [1, 0], NOW)),
        (f"0.10 0.90 {NOW}", ("probabilities", [0.1, 0.9], NOW)),
        (f"[ 0.5  -1.e-03\n 2.  ] {NOW}\n", ("regressor", [0.5, -0.001, 2], NOW)),
        (f"0.25 {NOW}\n", ("regressor", [0.25], NOW)),
    ],
)
def test_each_kind_of_message_is_told_apart(text, expected):
    assert parse(text.encode()) == expected


@pytest.mark.parametrize("datagram", [b"", b"\xff\xfe", b"hello", b"0.5", b"1 2 3", b"[1 2]", b"nan", b"1 " * 999])
def test_other_text_is_refused(datagram):
    with pytest.raises(CoAgentError, match="not a message of LibEMG"):
        parse(datagram)


def test_whether_probabilities_end_in_a_velocity_is_not_guessed():
    message = parse(f"0.1 0.2 0.7 {NOW}".encode())
    assert signal_names(message, 2) == ["class0", "class1", "velocity"]
    assert signal_names(message, 3) == ["class0", "class1", "class2"]
    for classes in (None, 5):
        with pytest.raises(CoAgentError, match="classes"):
            signal_names(message, classes)


def test_bad_messages_are_skipped_and_silence_is_a_problem(monkeypatch):
    def send(*texts):
        for text in texts:
            sender.sendto(text.encode(), addresses[0])

    def start_and_send(receiver, stack):
        addresses.append(receiver.address)
        send("2 0.5\n")
        start(receiver, stack)

    addresses, start, samples = [], Receiver.start, []
    monkeypatch.setattr(Receiver, "start", start_and_send)
    with (
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender,
        open_source("libemg", settings={"port": 0, "classes": 3}) as source,
    ):
        assert addresses[0][0] == "127.0.0.1"
        assert source.signals == ("motion", "velocity", "class0", "class1", "class2")
        send("junk", "1\n", f"[1. 2.] {NOW}", "-1 0\n")
        wait_for(lambda: samples.extend(source.read(0.1)) or len(samples) == 2)
        assert [sample.values for sample in samples] == [[2, 0.5, 0, 0, 1], [-1, 0, 0, 0, 0]]
        assert "Nothing is coming" in wait_for(lambda: source.problem)
        wait_for(lambda: send("0 0\n") or source.problem is None)


def test_a_flood_that_nobody_reads_keeps_only_its_newest_samples(monkeypatch):
    monkeypatch.setattr("hardware.udp.MAX_WAITING_SAMPLES", 20)
    with open_source("libemg", emulate=True, rate_hz=5000) as source:
        wait_for(lambda: len(source._receiver._samples) == 20)
        full_s = source._receiver.heard_s
        wait_for(lambda: source._receiver._samples[0].time_s > full_s)
        samples = source.read()
    assert (len(samples), samples[0].time_s > full_s) == (20, True)


@pytest.mark.parametrize(("kind", "first"), [("", "motion"), ("probabilities", "class0"), ("regressor", "output0")])
def test_each_kind_can_be_emulated(kind, first):
    with open_source(f"libemg:{kind}", emulate=True) as source:
        assert source.signals[0] == first
        assert len(wait_for(lambda: source.read(0.1))[0].values) == len(source.signals)
