"""Opening EMG from a live source, a recording, or a file that holds a calibration."""

import json
import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from msgspec import Struct

from coagent.errors import CoAgentError
from coagent.files import read_toml, replacing
from coagent.plugins import plugin_names
from coagent.recordings.read import read_recording
from coagent.recordings.recording import Hints
from hardware.source import open_source
from prosthesis.control.emg import Calibration, Emg, Playback, calibrate, envelope_filter


class Muscles(Struct, frozen=True, forbid_unknown_fields=True):
    """Where the EMG comes from: a source such as `lsl:Myo`, or the path of a recording."""

    source: str
    sites: tuple[str, ...] = ()
    rate_hz: float | None = None
    calibration: Calibration | None = None
    version: Literal[1] = 1

    @property
    def live(self) -> bool:
        return self.source.partition(":")[0] in plugin_names("source")

    def open(self, stack: ExitStack) -> Emg:
        """A recording with no calibration is calibrated on itself."""
        if self.live:
            return Emg(
                stack.enter_context(open_source(self.source, rate_hz=self.rate_hz)), self.sites, self.calibration
            )
        recording = read_recording(self.source, Hints(rate_hz=self.rate_hz), self.sites)
        stream = Playback(recording)
        calibration = self.calibration or calibrate(envelope_filter(stream, self.sites).run(recording.values))
        return Emg(stream, self.sites, calibration)

    def save(self, path: Path, calibration: Calibration) -> None:
        source = self.source if self.live else str(Path(self.source).resolve())
        entries = {"version": self.version, "source": source, "sites": self.sites, "rate_hz": self.rate_hz}
        entries |= {"calibration.rest": calibration.rest, "calibration.strong": calibration.strong}
        lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in entries.items() if value]
        with replacing(path) as file:
            file.write("".join(lines).encode())


def describe_muscles(source: str, sites: Sequence[str], rate_hz: float | None) -> Muscles:
    if not source.lower().endswith(".toml"):
        return Muscles(source, tuple(sites), rate_hz)
    if sites or rate_hz:
        raise CoAgentError(f"{source} already names the sites and the rate. Leave out --sites and --emg-rate.")
    return read_toml(Path(source), Muscles)


def efforts_from(path: str, owner: object) -> Callable[[], tuple[float, float]]:
    """For a task's `emg` option. The source stays open for as long as `owner` lives."""
    muscles, stack = read_toml(Path(path), Muscles), ExitStack()
    if muscles.live and muscles.calibration is None:
        raise CoAgentError(f"{path} holds no calibration. Make one with: coagent arm --emg SOURCE --save-emg FILE")
    weakref.finalize(owner, stack.close)
    return muscles.open(stack).efforts
