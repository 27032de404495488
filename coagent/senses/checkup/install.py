"""Checks of the installation: libraries, plug-ins and the compiled learner."""

import math
import platform
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import entry_points, version
from importlib.util import find_spec
from time import perf_counter

from coagent.errors import install_command
from coagent.senses.checkup.findings import Finding, timing

LIBRARIES = ("numpy", "numba", "pandas", "scipy", "matplotlib", "zmq", "coagent.senses.sdl")
EXTRAS = {
    "dask": "distributed",
    "dynamixel": "dynamixel_sdk",
    "feetech": "scservo_sdk",
    "gymnasium": "gymnasium",
    "lsl": "pylsl",
    "parquet": "pyarrow",
    "ros": "rosbags",
    "vibration": "serial",
}
PLUGIN_KINDS = ("commands", "outputs", "sources", "tasks", "experiments")
RATE_HZ = 50
STEPS = 5000


def check_install() -> Iterator[Finding]:
    python = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    yield Finding("version", "ok", f"coagent {version('gvf-coagent')}, {python}.")
    yield _libraries()
    present = [extra for extra, module in EXTRAS.items() if find_spec(module)]
    absent = [extra for extra in EXTRAS if extra not in present]
    hint = "".join(f"\n  For {extra}: {install_command(extra)}" for extra in absent)
    yield Finding("extras", "note", f"Installed: {', '.join(present) or 'none'}.{hint}")
    yield _plugins()


def check_agent() -> Iterator[Finding]:
    from coagent import CoAgent, Cue

    began_s = perf_counter()
    agent = CoAgent(["sine", "cosine"], RATE_HZ, cues={"peak": Cue("sine > 0.9", lead_s=0.3)})
    ready_s, times_s = perf_counter() - began_s, []
    for step in range(STEPS):
        angle = math.pi * step / RATE_HZ
        began_s = perf_counter()
        cue = agent.step([math.sin(angle), math.cos(angle)]).cues["peak"]
        times_s.append(perf_counter() - began_s)
    message = f"Ready in {ready_s:.1f} s; cued {cue.timely} of {cue.events} peaks of a sine wave in time."
    yield Finding("learning", "ok" if cue.timely > cue.events / 2 else "failed", message)
    yield timing("step time", "One step", times_s, 5, "Close other programs.")


def _libraries() -> Finding:
    for name in LIBRARIES:
        try:
            import_module(name)
        except (ImportError, OSError) as error:
            return Finding("libraries", "failed", f"Cannot load {name}: {error}. Install coagent again.")
    if not getattr(import_module("pygame"), "IS_CE", False):
        fix = "pip uninstall pygame, then pip install --force-reinstall pygame-ce"
        return Finding("libraries", "failed", f"pygame has overwritten pygame-ce. Run {fix}.")
    shown = ("numpy", "numba", "pyzmq", "pygame-ce", "sounddevice")
    return Finding("libraries", "ok", ", ".join(f"{name} {version(name)}" for name in shown) + ".")


def _plugins() -> Finding:
    points = [point for kind in PLUGIN_KINDS for point in entry_points(group=f"coagent.{kind}")]
    faults = []
    for point in points:
        try:
            point.load()
        except Exception as error:  # a lab's plug-in may fail in any way
            faults.append(f"{point.name} ({error})")
    if faults:
        return Finding("plug-ins", "failed", f"Cannot load {', '.join(faults)}. Install their packages again.")
    return Finding("plug-ins", "ok", f"All {len(points)} commands, outputs, sources, tasks and experiments load.")
