"""A real window server and a real sound server with no hardware behind them, for tests and benchmarks.

Each rig sets its variables in `os.environ` while it runs, so that child processes find it, and stops only the
processes that it started.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np

RATE_HZ = 48_000
FRAME_BYTES = 8
TIMEOUT_S = 60
NEARBY_CHUNKS = 50


def wait_for(condition, timeout_s=TIMEOUT_S):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {timeout_s} s.")
        time.sleep(0.01)
    return value


@contextmanager
def running(command, **options):
    """A process that is stopped at the end of the block."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()


@dataclass
class Screen:
    env: dict

    def focus(self, title):
        """Wait for a window whose title contains these words, and give it the keyboard."""
        wait_for(lambda: self._try_focus(title))

    def key(self, *keys):
        self._xdotool("key", *keys)

    def key_down(self, key):
        self._xdotool("keydown", key)

    def key_up(self, key):
        self._xdotool("keyup", key)

    def type(self, text):
        self._xdotool("type", "--", text)

    def click(self, x, y):
        self._xdotool("mousemove", x, y, "click", 1)

    def resize(self, width, height):
        """Resize the focused window, and move it to the top left corner."""
        self._xdotool("getwindowfocus", "-f", "windowsize", "%1", width, height, "windowmove", "%1", 0, 0)

    def screenshot(self, path):
        subprocess.run(["import", "-window", "root", path], env=os.environ | self.env, check=True, timeout=TIMEOUT_S)

    def _try_focus(self, title):
        # A search by name misses SDL's titles, whose encoding xdotool does not know.
        windows = self._xdotool("search", "--onlyvisible", "--class", ".", check=False).stdout.split()
        named = [window for window in windows if title in self._xdotool("getwindowname", window, check=False).stdout]
        return any(self._xdotool("windowfocus", "--sync", window, check=False).returncode == 0 for window in named)

    def _xdotool(self, *words, check=True):
        options = {"env": os.environ | self.env, "capture_output": True, "encoding": "utf-8", "timeout": TIMEOUT_S}
        return subprocess.run(["xdotool", *map(str, words)], check=check, **options)


@contextmanager
def virtual_screen(size=(1280, 720)):
    """An Xvfb server on a free display."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "{}x{}x24".format(*size), "-nolisten", "tcp", "-noreset"]
    with running(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        env = {
            "DISPLAY": f":{int(server.stdout.readline())}",
            "SDL_VIDEODRIVER": "x11",
            # With no graphics card, OpenGL is emulated, which is slower than copying the pixels.
            "SDL_RENDER_DRIVER": "software",
            "SDL_FRAMEBUFFER_ACCELERATION": "0",
        }
        with mock.patch.dict(os.environ, env):
            yield Screen(env)


@dataclass
class Burst:
    """A stretch of sound between silences."""

    onset_s: float  # on perf_counter: when the sink played its first sample
    duration_s: float
    hz: float
    pan: float
    peak: float


class Tape:
    """A recording, which can be read while it grows."""

    def __init__(self, folder):
        self._sound, self._stamps = folder / "sound.raw", folder / "stamps.raw"
        self._kept = None

    def read(self):
        """The samples, and rows of (frames received so far, when)."""
        if self._kept is not None:
            return self._kept
        stamps = np.fromfile(self._stamps)
        stamps = stamps[: len(stamps) // 2 * 2].reshape(-1, 2)
        frames = int(stamps[-1, 0]) if len(stamps) else 0
        return np.fromfile(self._sound, np.float32, 2 * frames).reshape(-1, 2), stamps

    def keep(self):
        self._kept = self.read()

    @property
    def samples(self):
        return self.read()[0]

    def bursts(self, gap_s=0.02, threshold=1e-3):
        """The sounds, taking a silence of `gap_s` to part two of them."""
        samples, stamps = self.read()
        loud = np.flatnonzero((np.abs(samples[:, 0]) > threshold) | (np.abs(samples[:, 1]) > threshold))
        runs = np.split(loud, np.flatnonzero(np.diff(loud) > gap_s * RATE_HZ) + 1) if len(loud) else []
        return [_burst(samples, stamps, run[0], run[-1] + 1) for run in runs]


def _burst(samples, stamps, first, end):
    sound = samples[first:end]
    # The sink hands over each chunk as it starts to play it. The median of nearby chunks removes the recorder's jitter.
    chunk = np.searchsorted(stamps[:, 0], first, side="right")
    nearby = stamps[max(chunk - NEARBY_CHUNKS, 0) : chunk + NEARBY_CHUNKS]
    onset_s = first / RATE_HZ + np.median(nearby[1:, 1] - nearby[:-1, 0] / RATE_HZ)
    length = max(len(sound), RATE_HZ // 4)
    hz = np.abs(np.fft.rfft(sound.sum(axis=1), length)).argmax() * RATE_HZ / length
    left, right = np.linalg.norm(sound, axis=0)
    pan = np.arctan2(right, left) * 4 / np.pi - 1
    return Burst(*map(float, (onset_s, len(sound) / RATE_HZ, hz, pan, np.abs(sound).max())))


@dataclass
class Sink:
    env: dict

    @contextmanager
    def record(self):
        """Record what is played, in processes of its own so that a busy test does not disturb the time stamps."""
        command = ["parec", "-d", "cue.monitor", "--raw", "--format=float32le", f"--rate={RATE_HZ}", "--channels=2"]
        with tempfile.TemporaryDirectory() as name:
            tape, stamps = Tape(Path(name)), Path(name, "stamps.raw")
            with (
                running([*command, "--latency-msec=2"], stdout=subprocess.PIPE, env=os.environ | self.env) as recorder,
                running([sys.executable, __file__, name], stdin=recorder.stdout),
            ):
                wait_for(lambda: stamps.exists() and stamps.stat().st_size > 1600)
                yield tape
                time.sleep(0.1)  # what has been played is still on its way
            tape.keep()


@contextmanager
def null_sink():
    """A PulseAudio server of its own, whose one output goes nowhere."""
    with tempfile.TemporaryDirectory() as name:
        socket = Path(name, "native")
        env = {"PULSE_SERVER": f"unix:{socket}", "PULSE_COOKIE": str(Path(name, "cookie"))}
        command = [
            *("pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disallow-exit"),
            *("-L", f"module-native-protocol-unix socket={socket} auth-anonymous=1"),
            *("-L", f"module-null-sink sink_name=cue rate={RATE_HZ} channels=2 format=float32le norewinds=1"),
        ]
        private = {"HOME": name, "XDG_RUNTIME_DIR": name, "XDG_CONFIG_HOME": name}
        with (
            running(command, env=os.environ | env | private, stderr=subprocess.DEVNULL),
            mock.patch.dict(os.environ, env),
        ):
            ask = ["pactl", "list", "short", "sinks"]
            wait_for(lambda: b"cue" in subprocess.run(ask, capture_output=True, timeout=TIMEOUT_S).stdout)
            yield Sink(env)


def _stamp_chunks(folder):
    """Copy standard input to a file, noting when each chunk came."""
    received = 0
    with (folder / "sound.raw").open("wb", 0) as sound, (folder / "stamps.raw").open("wb", 0) as stamps:
        while chunk := os.read(0, 1 << 16):
            now_s = time.perf_counter()
            received += len(chunk)
            sound.write(chunk)
            stamps.write(np.array([received // FRAME_BYTES, now_s]).tobytes())


if __name__ == "__main__":
    _stamp_chunks(Path(sys.argv[1]))
