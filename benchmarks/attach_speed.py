"""Each kind of source through the loop of `coagent attach` and the service: is its rate held, and how late are cues?

Devices are emulated in this process, behind their real SDKs. An emulated wire carries bytes at once, so this measures
the software and not a bus. Arms have the standard warnings, and streams one cue. LSL streams come in chunks of 10 ms,
and are resolved on this machine only.

"learned" counts the samples that were not thinned out, and "fresh" the outputs that a listener received. "delay" runs
from a sample's time to the publication of its output. CPU and growth are those of this process: emulator, driver,
client and listener. It exits with 1 if a servo bus is answered at under 99% of its rate, which needs a quiet machine.
"""

import argparse
import secrets
import sys
import time
from contextlib import ExitStack

import numpy as np
import psutil
import pylsl

from coagent import Cue
from coagent.reports.terminal import print_table
from coagent.service.listener import Listener
from coagent.service.live import LiveClient
from coagent.service.private import private_service
from hardware.attaching.loop import Feed
from hardware.source import open_source
from hardware.threads import repeating
from prosthesis.arm.cues import standard_cues

BUSES = {
    "5 Dynamixel 1.0": ("dynamixel", 200, {"protocol": 1}),
    "5 Dynamixel 2.0": ("dynamixel", 200, {"protocol": 2}),
    "6 Feetech": ("feetech", 200, {}),
}
EMULATED = BUSES | {"Bento, IRLL": ("bento:irll", 200, {}), "LibEMG": ("libemg", 200, {})}
STREAMS = {f"LSL {n} at {hz} Hz": (n, hz) for n, hz in [(1, 2000), (16, 2000), (64, 2000), (256, 250), (256, 2000)]}
HEADER = ["source", "read, Hz", "learned", "fresh", "delay p50, ms", "p99", "CPU a sample, ms", "growth, MB"]
LSL_CONFIGURATION = f"""
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
MachineAddresses = {{127.0.0.1}}
[lab]
KnownPeers = {{127.0.0.1}}
SessionID = {secrets.token_hex(8)}
[log]
level = -3
"""
SETTLE_S = 2.0


def stream(name, channels, rate_hz, stack):
    """Noise on a slow wave, whose crests are the events."""
    outlet = pylsl.StreamOutlet(pylsl.StreamInfo(name, "EMG", channels, rate_hz, "float32", name))
    noise, start_s, sent = np.random.default_rng(0).normal(0, 0.05, (4099, channels)), time.perf_counter(), 0

    def push():
        nonlocal sent
        time.sleep(0.01)
        rows = np.arange(sent, sent := int((time.perf_counter() - start_s) * rate_hz))
        chunk = noise[rows % len(noise)] + np.sin(4 * rows / rate_hz)[:, None]
        outlet.push_chunk(chunk.astype(np.float32), start_s + sent / rate_hz)

    stack.enter_context(repeating(push))


def opened(name, stack):
    if name in STREAMS:
        stream(name, *STREAMS[name], stack)
        return stack.enter_context(open_source(f"lsl:{name}")), {"crest": Cue("mean(c1, 0.02) > 0.9", 0.3)}
    device, rate_hz, settings = EMULATED[name]
    source = stack.enter_context(open_source(device, emulate=True, rate_hz=rate_hz, settings=settings))
    return source, standard_cues(source.arm.joints) if source.arm else {"turn": Cue(source.emulated_event, 0.5)}


def run(feed, listener, seconds):
    """Samples read and skipped so far, and each fresh output's sample time and publication."""
    until_s, published = feed.meter.seconds + seconds, []
    while feed.meter.seconds < until_s:
        feed.turn()
        published += [(out.time_s, out.published_at) for out in listener.receive() if not out.stale]
    return np.array([feed.meter.seconds, feed.meter.samples, feed.thinner.skipped, time.process_time()]), published


def measure(name, address, seconds):
    with ExitStack() as stack:
        source, cues = opened(name, stack)
        client = LiveClient(source.signals, source.rate_hz, cues=cues, partner=name, address=address)
        stack.callback(client.close, forget=True)
        client.wait_ready()
        listener, feed = stack.enter_context(Listener(address, name)), Feed(source, client, lambda _: None)
        before, held = run(feed, listener, SETTLE_S)[0], psutil.Process().memory_info().rss
        after, published = run(feed, listener, seconds)
        growth_mb = (psutil.Process().memory_info().rss - held) / 1e6
    seconds, samples, skipped, cpu_s = after - before
    delays_ms = [1e3 * (at - time.time() + time.perf_counter() - time_s) for time_s, at in published] or [np.nan]
    rates_hz = samples / seconds, (samples - skipped) / seconds, len(published) / seconds
    return [*rates_hz, *np.percentile(delays_ms, [50, 99]), 1e3 * cpu_s / samples, growth_mb]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD", help="the sources with one of these words")
    args = parser.parse_args()
    pylsl.set_config_content(LSL_CONFIGURATION)
    names = [name for name in EMULATED | STREAMS if any(word in name for word in args.only)]
    with private_service() as address:
        results = {name: measure(name, address, args.seconds) for name in names}
    print_table(HEADER, [[name, *(f"{figure:.4g}" for figure in row)] for name, row in results.items()])
    return int(any(row[2] < 0.99 * BUSES[name][1] for name, row in results.items() if name in BUSES))


if __name__ == "__main__":
    sys.exit(main())
