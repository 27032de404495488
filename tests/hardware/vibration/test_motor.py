"""The driver against the real sketch, compiled for the host, behind an emulated serial port."""

import queue
import random
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import hardware.vibration
from coagent import CoAgentError
from coagent.senses.device import Presentation, open_device, plain_output
from tests.hardware.terminal import plugged_in
from tests.rigs import running, wait_for

SKETCH = Path(hardware.vibration.__file__).with_name("firmware") / "firmware.ino"


class Arduino:
    def __init__(self, process):
        self.process, self.changes, self._replies, self.garble = process, [], queue.SimpleQueue(), 0
        self.reader = threading.Thread(target=self._listen, daemon=True)
        self.reader.start()

    def _listen(self):
        for line in self.process.stdout:
            if line.startswith(b"pin"):
                self.changes.append(tuple(map(int, line.split()[1:])))
            else:
                self._replies.put(line)

    def receive(self, data):
        if self.garble and data.startswith(b"V 255"):
            data, self.garble = data.replace(b"5", b"?"), self.garble - 1
        self.process.stdin.write(data)
        return b"".join(self._replies.get(timeout=60) for _ in range(data.count(b"\n")))

    def duty(self, pin):
        return dict(self.changes).get(pin, 0)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if sys.platform == "win32" or not shutil.which("g++"):
        pytest.skip("compiling the sketch for the host needs g++ and POSIX")
    path = tmp_path_factory.mktemp("sketch") / "sketch"
    text = SKETCH.read_text(encoding="utf-8").replace("= {3};", "= {3, 5};")
    command = ["g++", "-Wall", "-Werror", "-I", Path(__file__).parent, "-x", "c++", "-", "-o", path]
    subprocess.run(command, input=text.encode(), check=True)
    return path


@pytest.fixture
def board(program):
    with running([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        board = Arduino(process)
        with plugged_in(board.receive) as board.wire:
            yield board
        process.stdin.close()
        board.reader.join()


def opened(board):
    return open_device(f"vibration:{board.wire.port}", Presentation(("contact", "grip")))


def test_the_sketch_stops_its_motors_when_the_host_goes_quiet(board):
    assert board.receive(b"V 200 100\r\n") == b"ok\r\n"
    wait_for(lambda: board.receive(b"?\nV 1\n") and len(board.changes) == 4)  # other lines do not keep it running
    assert board.changes == [(3, 200), (5, 100), (3, 0), (5, 0)]


@pytest.mark.parametrize("line", [b"", b"V 9", b"V 9 9 9", b"V 256 0", b"V -1 0", b"V 9 9x", b"V 9 " + b"0" * 99])
def test_the_sketch_ignores_a_bad_line(board, line):
    assert board.receive(line + b"\n") == b"error\r\n"
    assert board.receive(b"?\n") == b"coagent-vibration 1 2\r\n"
    assert board.changes == []


def test_noise_starts_no_motor(board):
    rng, sound = random.Random(0), re.compile(rb"V (\d+) (\d+)")
    for _ in range(300):
        line = bytearray(b"V 20 100")
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(line))
            line[at : at + rng.randrange(2)] = [rng.choice(b"V 059-+x\t\0\xff")]
        match = sound.fullmatch(line)
        obeyed = board.receive(bytes(line) + b"\n") == b"ok\r\n"
        assert obeyed == bool(match and max(map(int, match.groups())) <= 255), line
    assert board.receive(b"V 9 9\0x\n") == b"error\r\n"


def test_a_cue_runs_its_own_motor_until_the_device_closes(board):
    with opened(board) as device:
        assert device.describe()["motors"] == "2"
        device.show(plain_output({"contact": False, "grip": True}))
        (onset,) = wait_for(device.poll)
        assert (onset.name, onset.estimated_s > onset.requested_s) == ("grip", True)
        wait_for(lambda: device.poll() or board.duty(5) == 255)
    assert board.duty(5) == 0
    assert 3 not in dict(board.changes)


def test_a_damaged_line_is_sent_again(board):
    with opened(board) as device:
        board.garble = 1
        device.show(plain_output({"contact": True}))
        assert wait_for(device.poll)[0].name == "contact"
        assert device.underflows >= 1


def test_a_hung_program_does_not_leave_a_motor_running(board):
    with opened(board) as device:
        device.show(plain_output({"contact": True}))
        wait_for(device.poll)
        wait_for(lambda: device._duties == [0, 0] and not board.duty(3))


def test_replugging_recovers_and_a_long_absence_is_an_error(board, monkeypatch, caplog):
    with opened(board) as device:
        board.wire.unplug()
        wait_for(lambda: "unplugged" in caplog.text)
        board.wire.plug_in()
        wait_for(lambda: device.show(plain_output({"contact": True})) or board.duty(3))
        monkeypatch.setattr("hardware.vibration.motor.GIVE_UP_S", 0.5)
        board.wire.unplug()
        with pytest.raises(CoAgentError, match="has not answered"):
            wait_for(lambda: device.poll() and False)


@pytest.mark.parametrize(
    ("reply", "words"),
    [(b"hi\n" * 999, "upload"), (b"coagent-vibration 2 1\n", "another version")],
    ids=["babbler", "newer"],
)
def test_another_device_is_refused(monkeypatch, reply, words):
    monkeypatch.setattr("hardware.vibration.board.BOOT_S", 0.3 if words == "upload" else 60)
    with plugged_in(lambda _: reply) as wire, pytest.raises(CoAgentError, match=words):
        open_device(f"vibration:{wire.port}")
