"""Round trips through `coagent serve`, beside a bare pyzmq echo in the same run.

The agent has 16 signals, one cue and 16 predictions, and the service saves to a state folder throughout. The echo is
a REP socket in another process that returns the same request bytes. "added" is the service's median less the median
of the same steps on a local agent, in echo round trips. The 32 partners are plain REQ sockets that take evenly
spaced turns, each without waiting for the others' replies. Echo and service alternate in blocks, so that both meet
the same machine.
"""

import argparse
import multiprocessing
import tempfile
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import zmq
from rich.console import Console
from rich.table import Table

from coagent import Client, CoAgent, Cue, Prediction, Settings
from coagent.service.encoding import ENCODE, decode_reply
from coagent.service.live import LiveClient
from coagent.service.messages import Answer, Hello, Step, extend
from coagent.service.private import private_service

SIGNALS = tuple(f"s{index}" for index in range(16))
BLOCKS = 4


def settings(rate_hz):
    predictions = {name: Prediction(name, horizon_s=15 / rate_hz) for name in SIGNALS}
    return Settings(SIGNALS, rate_hz, {"high": Cue("s0 > 0.9", lead_s=10 / rate_hz)}, predictions)


def make_rows(count=10_000):
    noise = np.random.default_rng(0).normal(0, 0.01, (count, len(SIGNALS)))
    return (np.sin(np.arange(count)[:, None] / np.linspace(10, 40, len(SIGNALS))) + noise).tolist()


def echo_forever(pipe):
    socket = zmq.Context().socket(zmq.REP)
    pipe.send(socket.bind_to_random_port("tcp://127.0.0.1"))
    while True:
        socket.send(socket.recv())


@contextmanager
def echo_service():
    spawn = multiprocessing.get_context("spawn")
    ours, theirs = spawn.Pipe()
    process = spawn.Process(target=echo_forever, args=(theirs,), daemon=True)
    process.start()
    try:
        yield f"tcp://127.0.0.1:{ours.recv()}"
    finally:
        process.terminate()


def connect(stack, address, first_frame):
    socket = stack.enter_context(zmq.Context.instance().socket(zmq.REQ))
    socket.linger = 0
    socket.connect(address)
    socket.send(first_frame)
    socket.recv()
    return socket


def time_calls(step, rows, first, seconds, rate_hz):
    """Microseconds for each call; flat out if there is no rate."""
    times, start = [], time.perf_counter()
    while (now := time.perf_counter()) < start + seconds:
        if rate_hz and (early_s := start + len(times) / rate_hz - now) > 0:
            time.sleep(early_s)
        began = time.perf_counter()
        step(rows[(first + len(times)) % len(rows)])
        times.append(1e6 * (time.perf_counter() - began))
    return times


def time_crowd(sockets, encode, rows, first, seconds, rate_hz):
    """Microseconds for each round trip, and the last reply. A partner waits only for its own reply."""
    times, sent_at, poller, sent, start = [], {}, zmq.Poller(), 0, time.perf_counter()
    while (running := (now := time.perf_counter()) < start + seconds) or sent_at:
        turn, partner = divmod(first + sent, len(sockets))
        early_s = start + sent / (rate_hz * len(sockets)) - now
        if running and early_s <= 0 and sockets[partner] not in sent_at:
            sent_at[sockets[partner]] = now
            sockets[partner].send(encode(Step(rows[turn % len(rows)], partner=f"p{partner}", seq=turn + 1)))
            poller.register(sockets[partner], zmq.POLLIN)
            sent += 1
        elif not sent_at:
            time.sleep(early_s)
        # ZeroMQ waits in whole milliseconds, so a send may be late but a reply is seen at once.
        for socket, _ in poller.poll(0 if early_s <= 0 and sockets[partner] not in sent_at else 1) if sent_at else ():
            reply = socket.recv()
            times.append(1e6 * (time.perf_counter() - sent_at.pop(socket)))
            poller.unregister(socket)
    return times, reply


def one_partner(address, echo_address, rows, seconds, kind, encoding, rate_hz):
    asked, frame = settings(rate_hz or 100), ENCODE[encoding](Step(rows[0], partner="one", seq=1))
    with ExitStack() as stack:
        client = stack.enter_context(kind(asked, partner="one", address=address, encoding=encoding, reset=True))
        if kind is LiveClient:
            client.wait_ready()
        echo = connect(stack, echo_address, frame)
        steps = {
            "local": CoAgent.from_settings(asked).step,
            "echo": lambda _: (echo.send(frame), echo.recv()),
            "service": client.step,
        }
        times = {name: [] for name in steps}
        for _ in range(BLOCKS):
            for name, step in steps.items():
                times[name] += time_calls(step, rows, len(times[name]), seconds / BLOCKS, rate_hz)
    local, echo, service = (np.median(spans) for spans in times.values())
    added = "" if kind is LiveClient else f"{(service - local) / echo:.2f}"
    return [kind.__name__, encoding, "1", str(rate_hz or "max"), *summary(times, seconds), f"{local:.0f}", added]


def many_partners(address, echo_address, rows, seconds, encoding, partners=32, rate_hz=100):
    encode, times = ENCODE[encoding], {"echo": [], "service": []}
    hellos = [extend(settings(rate_hz), Hello, protocol=1, partner=f"p{n}", reset=True) for n in range(partners)]
    with ExitStack() as stack:
        crowds = [[connect(stack, where, encode(hello)) for hello in hellos] for where in (echo_address, address)]
        for _ in range(BLOCKS):
            for name, sockets in zip(times, crowds, strict=True):
                spans, reply = time_crowd(sockets, encode, rows, len(times[name]), seconds / BLOCKS, rate_hz)
                times[name] += spans
            assert isinstance(decode_reply(reply), Answer), reply
    return ["REQ", encoding, str(partners), str(rate_hz), *summary(times, seconds * partners), "", ""]


def summary(times, partner_seconds):
    percentiles = [*np.percentile(times["echo"], [50, 99]), *np.percentile(times["service"], [50, 99])]
    return [f"{figure:.0f}" for figure in (len(times["service"]) / partner_seconds, *percentiles)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5.0, help="for each contender in each case")
    seconds = parser.parse_args().seconds
    cases = [(Client, encoding, rate_hz) for rate_hz in (None, 1000) for encoding in ENCODE]
    columns = "client,encoding,partners,Hz asked,Hz held,echo p50,echo p99,service p50,service p99,local p50,added"
    table, rows = Table(*columns.split(","), title="Microseconds for one step"), make_rows()
    with tempfile.TemporaryDirectory() as state, private_service(state) as address, echo_service() as echo_address:
        for case in [*cases, (LiveClient, "msgpack", 1000)]:
            table.add_row(*one_partner(address, echo_address, rows, seconds, *case))
        for encoding in ENCODE:
            table.add_row(*many_partners(address, echo_address, rows, seconds, encoding))
    Console(width=140).print(table)


if __name__ == "__main__":
    main()
