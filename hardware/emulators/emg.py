"""The simulated operator's muscles: as an LSL stream, and as the decisions that LibEMG would make of them."""

import secrets
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack

import numpy as np

from coagent.errors import import_extra
from hardware.emulators.world import World
from hardware.threads import repeating
from hardware.udp import LOOPBACK
from prosthesis.arm.bento import SHOULDER

CLASSES = 3  # rest, one way, the other way
EVENTS = {"classifier": "motion == 2", "probabilities": "class2 > 0.5", "regressor": "output0 < -0.3"}  # a turn back
CHANNELS = ("emg1", "emg2", "shoulder_position", "shoulder_load")
RESTING_MV, ACTIVE_MV = 0.02, 0.4


def _paced(job: Callable[[], object], rate_hz: float, stack: ExitStack) -> None:
    due_s = time.perf_counter()

    def turn() -> None:
        nonlocal due_s
        if (wait_s := due_s - time.perf_counter()) > 0:
            time.sleep(min(wait_s, 0.05))
        else:
            due_s = max(due_s + 1 / rate_hz, time.perf_counter() - 0.1)
            job()

    stack.enter_context(repeating(turn))


def send_decisions(world: World, kind: str, port: int, rate_hz: float, stack: ExitStack) -> None:
    sender = stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    _paced(lambda: sender.sendto(_decision(world, kind).encode("ascii"), (LOOPBACK, port)), rate_hz, stack)


def _decision(world: World, kind: str) -> str:
    reading, (joint, direction) = world.sense(), world.intent
    motion, speed = direction % CLASSES, abs(reading.velocity_rad_s[joint])
    if kind == "classifier":
        return f"{motion} {speed}\n"
    if kind == "regressor":
        return f"{np.array(reading.velocity_rad_s[:2])} {time.time()}\n"
    shares = world.rng.dirichlet([1 + 20 * (i == motion) for i in range(CLASSES)])
    return f"{' '.join(f'{share:.2f}' for share in shares)} {speed} {time.time()}"


def stream_emg(world: World, rate_hz: float, stack: ExitStack) -> str:
    """Start an LSL outlet, and give its name, which no other stream has."""
    pylsl = import_extra("pylsl", "lsl")
    name = f"coagent-emulated-{secrets.token_hex(3)}"
    info = pylsl.StreamInfo(name, "Emulated", len(CHANNELS), rate_hz, pylsl.cf_float32, name)
    info.set_channel_labels(list(CHANNELS))
    outlets = [pylsl.StreamOutlet(info)]
    stack.callback(outlets.clear)  # an outlet closes when it is dropped

    def push() -> None:
        reading, (_, direction) = world.sense(), world.intent
        muscles = world.rng.normal(0, [ACTIVE_MV if direction == side else RESTING_MV for side in (1, -1)])
        outlets[0].push_sample([*muscles, reading.position_rad[SHOULDER], reading.load[SHOULDER]])

    _paced(push, rate_hz, stack)
    return name
