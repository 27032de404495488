"""Round trips through `coagent serve`, beside a bare pyzmq echo in the same run.

The agent has 16 signals, one cue and 16 predictions, and the service saves to a state folder throughout. The echo is
a REP socket in another process that returns the same request bytes. "added" is the service's median less the median
of the same steps on a local agent, in echo round trips. Paced partners take evenly spaced turns from one thread;
echo and service alternate in blocks, so that both meet the same machine.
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
from coagent.service.encoding import ENCODE
from coagent.service.live import LiveClient
from coagent.service.messages import Step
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


def echo_step(stack, address, frame):
    socket = stack.enter_context(zmq.Context.instance().socket(zmq.REQ))
    socket.connect(address)

    def step(_):
        socket.send(frame)
        socket.recv()

    step(None)
    return step


def time_steps(steps, rows, first, seconds, rate_hz):
    """Microseconds for each call, going round the partners; flat out if there is no rate."""
    period_s = 1 / (rate_hz * len(steps)) if rate_hz else 0.0
    times, start = [], time.perf_counter()
    while (now := time.perf_counter()) < start + seconds:
        if (early_s := start + len(times) * period_s - now) > 0:
            time.sleep(early_s)
        turn, partner = divmod(first + len(times), len(steps))
        began = time.perf_counter()
        steps[partner](rows[turn % len(rows)])
        times.append(1e6 * (time.perf_counter() - began))
    return times


def compare(address, echo_address, rows, seconds, kind, encoding, partners, rate_hz):
    agent_settings = settings(rate_hz or 100)
    with ExitStack() as stack:
        clients = [
            stack.enter_context(kind(agent_settings, partner=f"p{n}", address=address, encoding=encoding, reset=True))
            for n in range(partners)
        ]
        if kind is LiveClient:
            clients[0].wait_ready()
        frame = ENCODE[encoding](Step(rows[0], partner="p0", seq=1))
        contenders = {
            "echo": [echo_step(stack, echo_address, frame) for _ in clients],
            "local": [CoAgent.from_settings(agent_settings).step for _ in clients],
            "service": [client.step for client in clients],
        }
        times = {name: [] for name in contenders}
        for _ in range(BLOCKS):
            for name, steps in contenders.items():
                times[name] += time_steps(steps, rows, len(times[name]), seconds / BLOCKS, rate_hz)
    echo, local, service = (np.percentile(times[name], [50, 99]) for name in contenders)
    added = "" if kind is LiveClient else f"{(service[0] - local[0]) / echo[0]:.2f}"
    figures = [len(times["service"]) / seconds / partners, local[0], *echo, *service]
    return [kind.__name__, encoding, str(partners), str(rate_hz or "max"), *(f"{x:.0f}" for x in figures), added]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5.0, help="for each contender in each case")
    seconds = parser.parse_args().seconds
    loads = [(1, None), (1, 1000), (32, 100)]
    cases = [(Client, encoding, *load) for load in loads for encoding in ENCODE] + [(LiveClient, "msgpack", 1, 1000)]
    columns = "client,encoding,partners,Hz asked,Hz held,local p50,echo p50,echo p99,service p50,service p99,added"
    table, rows = Table(*columns.split(","), title="Microseconds for one step"), make_rows()
    with tempfile.TemporaryDirectory() as state, private_service(state) as address, echo_service() as echo_address:
        for case in cases:
            table.add_row(*compare(address, echo_address, rows, seconds, *case))
    Console(width=140).print(table)


if __name__ == "__main__":
    main()
