"""Emulated servos through the real SDK and the service, with the standard warnings: is the rate held?

The loop is that of `coagent attach`, and the emulator shares its process. "answered" counts the outputs that a
listener received fresh, "gap" is between two of those, and "delay" runs from the start of a bus read to the
publication of its output. An emulated wire carries bytes at once, so this measures the software and not a bus.

It exits with 1 if under 99% of the rate is answered. That needs a quiet machine: a sample that has a newer one queued
behind it is learned from, but is not published.
"""

import argparse
import sys
import time

import numpy as np

from coagent.reports.terminal import print_table
from coagent.service.listener import Listener
from coagent.service.live import LiveClient
from coagent.service.private import private_service
from hardware.attaching.loop import Feed
from hardware.source import open_source
from prosthesis.arm.cues import standard_cues

BUSES = {
    "5 Dynamixel, protocol 1.0": ("dynamixel", {"protocol": 1}),
    "5 Dynamixel, protocol 2.0": ("dynamixel", {"protocol": 2}),
    "6 Feetech": ("feetech", {}),
}
HEADER = ["emulated bus", "read, Hz", "answered, Hz", "missing", "gap p99, ms", "delay p50, ms", "p99", "CPU, ms"]


def measure(partner, address, rate_hz, seconds):
    device, settings = BUSES[partner]
    with open_source(device, emulate=True, rate_hz=rate_hz, settings=settings) as source:
        cues = standard_cues(source.arm.joints)
        client = LiveClient(source.signals, rate_hz, cues=cues, partner=partner, address=address)
        with client, Listener(address, partner) as listener:
            client.wait_ready()
            warm_up = Feed(source, client, lambda _: None)
            while not listener.receive():
                warm_up.turn()
            feed, cpu_s, start_s = Feed(source, client, lambda _: None), time.process_time(), time.perf_counter()
            unix_offset_s, published = time.time() - start_s, []
            while feed.meter.seconds < seconds:
                feed.turn()
                published += [(out.time_s, out.published_at) for out in listener.receive() if not out.stale]
            cpu_s = time.process_time() - cpu_s
    read_s, published_s = np.array([pair for pair in published if pair[0] >= start_s]).T
    delays_ms, meter = 1e3 * (published_s - unix_offset_s - read_s), feed.meter
    return [
        *(meter.rate_hz, len(read_s) / meter.seconds, meter.incomplete, 1e3 * np.percentile(np.diff(read_s), 99)),
        *(*np.percentile(delays_ms, [50, 99]), 1e3 * cpu_s / meter.samples),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=float, default=200)
    parser.add_argument("--seconds", type=float, default=10)
    args = parser.parse_args()
    with private_service() as address:
        results = {name: measure(name, address, args.rate, args.seconds) for name in BUSES}
    print_table(HEADER, [[name, *(f"{figure:.4g}" for figure in row)] for name, row in results.items()])
    print("CPU is a sample's share of this process: driver, SDK, emulator, client and listener.")
    return int(any(row[1] < 0.99 * args.rate for row in results.values()))


if __name__ == "__main__":
    sys.exit(main())
