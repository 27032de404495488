"""Time cues from an agent's decision to recorded sound, beside a bare low-latency stream in the same run.

    python benchmarks/audio_timing.py [--cues 200] [--json]

An agent learns flat out in a process of its own. Each of its timed cues crosses a pipe to this process, which shows
it on `Sound`. After each one a bare sounddevice stream plays a tone on a direct call. Both are recorded from a
PulseAudio null sink, so the figures cover software only. The exit status is 1 if a target is missed.
"""

import argparse
import json
import multiprocessing
import sys
from itertools import count
from pathlib import Path
from time import perf_counter, sleep

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from coagent.senses import tones
from coagent.senses.device import Presentation
from coagent.senses.sound import Sound
from coagent.senses.speaker import BLOCK_FRAMES
from tests.rigs import null_sink

TONE_S = 0.12
BARE_HZ = 1500
CUE_HZ = tones.cue(0, 1)[0].hz
WHOLE_TOLERANCE_S = 0.002
SIGNALS = 16
RATE_HZ = 50


def learn(pipe):
    """Learn without a pause, and answer each request with the next cue that comes on."""
    from coagent import CoAgent, Cue

    agent = CoAgent([f"s{i}" for i in range(SIGNALS)], RATE_HZ, cues={"peak": Cue("s0 > 0.9", lead_s=0.3)})
    phases, was_on = np.arange(SIGNALS), False
    for step in count():
        output = agent.step(np.sin(np.pi * step / RATE_HZ + phases))
        if output.cues["peak"].on and not was_on and pipe.poll():
            pipe.send((output, perf_counter(), step))
            pipe.recv()
        was_on = output.cues["peak"].on


class BareStream:
    """The least that can be done: copy a ready-made tone into an open low-latency stream."""

    def __init__(self):
        import sounddevice

        self.stream = sounddevice.OutputStream(blocksize=BLOCK_FRAMES, channels=2, latency="low", callback=self._fill)
        times_s = np.arange(TONE_S * self.stream.samplerate) / self.stream.samplerate
        self._tone = 0.15 * np.sin(2 * np.pi * BARE_HZ * times_s, dtype=np.float32)[:, None]
        self._position = len(self._tone)
        self.underflows = 0

    def play(self):
        requested_s = perf_counter()
        self._position = 0
        return requested_s

    def _fill(self, block, frames, clock, status):
        part = self._tone[self._position : self._position + frames]
        block.fill(0)
        block[: len(part)] = part
        self._position += len(part)
        self.underflows += status.output_underflow


def play(cues, pipe, sound, bare):
    """Alternate a cue and a bare tone, at uneven times. Returns the bare request times and the agent's steps."""
    pauses = np.random.default_rng(0)
    bare_requests_s, steps = [], []
    for _ in range(cues):
        pipe.send(None)
        output, decided_s, step = pipe.recv()
        sound.show(output, decided_s)
        sleep(TONE_S)
        sound.clear()
        sleep(pauses.uniform(0.05, 0.07))
        bare_requests_s.append(bare.play())
        sleep(TONE_S + pauses.uniform(0.05, 0.07))
        steps.append(step)
    return bare_requests_s, steps


def heard(requests_s, bursts, hz):
    """For each request, when its sound was heard (NaN if never), and whether it came whole and unbroken."""
    onsets_s, whole = [], []
    for requested_s in requests_s:
        pieces = [burst for burst in bursts if 0 < burst.onset_s - requested_s < 0.25 and abs(burst.hz - hz) < 100]
        onsets_s.append(pieces[0].onset_s if pieces else np.nan)
        whole.append(len(pieces) == 1 and pieces[0].duration_s > TONE_S - WHOLE_TOLERANCE_S)
    return np.array(onsets_s), sum(whole)


def summary(differences_s):
    ms = 1000 * differences_s
    return {"median_ms": np.nanmedian(ms), "sd_ms": np.nanstd(ms), "worst_ms": np.nanmax(np.abs(ms))}


def measure(cues):
    context = multiprocessing.get_context("spawn")
    pipe, far_end = context.Pipe()
    learner = context.Process(target=learn, args=(far_end,), daemon=True)
    learner.start()
    far_end.close()
    pipe.send(None)
    pipe.recv()
    with null_sink() as sink, sink.record() as tape, Sound(Presentation(("peak",))) as sound:
        bare = BareStream()
        with bare.stream:
            sleep(1)
            before, bare.underflows = sound.underflows, 0
            bare_requests_s, steps = play(cues, pipe, sound, bare)
            onsets, underflows = sound.poll(), (sound.underflows - before, bare.underflows)
    learner.terminate()
    bursts = tape.bursts(gap_s=0.0005)
    requests_s = [onset.requested_s for onset in onsets]
    ours_s, ours_whole = heard(requests_s, bursts, CUE_HZ)
    bare_s, bare_whole = heard(bare_requests_s, bursts, BARE_HZ)
    errors_s = np.array([onset.estimated_s for onset in onsets]) - ours_s
    return {
        "cues": cues,
        "agent_steps": steps[-1] - steps[0],
        "coagent": {"whole": ours_whole, "underflows": underflows[0], **summary(ours_s - requests_s)},
        "bare": {"whole": bare_whole, "underflows": underflows[1], **summary(bare_s - bare_requests_s)},
        "logged_minus_recorded": {"within_2_ms": int(np.sum(np.abs(errors_s) <= 0.002)), **summary(errors_s)},
    }


def targets(figures):
    ours, bare = figures["coagent"], figures["bare"]
    return {
        "every cue whole": ours["whole"] == figures["cues"],
        "at most 2 ms later than bare": bool(ours["median_ms"] <= bare["median_ms"] + 2),
        "SD at most 0.5 ms above bare": bool(ours["sd_ms"] <= bare["sd_ms"] + 0.5),
        "every logged onset within 2 ms": figures["logged_minus_recorded"]["within_2_ms"] == figures["cues"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cues", type=int, default=200)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    figures = measure(args.cues)
    met = targets(figures)
    if args.json:
        print(json.dumps({**figures, "targets": met}))
    else:
        print(f"{figures['cues']} cues, during {figures['agent_steps']} learning steps")
        for name in ("coagent", "bare", "logged_minus_recorded"):
            print(f"{name:22}", "  ".join(f"{key} {value:.4g}" for key, value in figures[name].items()))
        for target, holds in met.items():
            print("met   " if holds else "MISSED", target)
    return 0 if all(met.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
