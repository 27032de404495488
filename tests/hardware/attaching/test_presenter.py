import multiprocessing
import subprocess
import sys

import pytest

from coagent.cli import main
from hardware.attaching.loop import Feed
from hardware.attaching.presenter import presenting
from tests.rigs import running, wait_for

PARENT = """
import sys, time
from hardware.attaching.presenter import presenting
with presenting([sys.argv[1], "--log=opened"], ["light"]):
    time.sleep(600)
"""


@pytest.fixture(autouse=True)
def no_screen(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


@pytest.mark.parametrize(("device", "seconds", "status"), [("bento:irll", 100, 2), ("bento:lab", 1, 0)])
def test_a_crash_stops_the_run_unless_the_device_would_hang(address, capsys, monkeypatch, device, seconds, status):
    others, turns, turn = set(multiprocessing.active_children()), [], Feed.turn

    def crash(feed):
        for child in set(multiprocessing.active_children()) - others:
            child.kill()
            child.join()
        turns.append(turn(feed))

    monkeypatch.setattr(Feed, "turn", crash)
    flags = [f"--address={address}", f"--partner=crash{status}", f"--seconds={seconds}"]
    assert main(["attach", device, "--emulate", "--output=light", *flags]) == status
    assert "".join(capsys.readouterr()).count("could not be presented") == 1
    assert (len(turns) > 1) == (status == 0)


def test_a_clean_end_is_no_failure_whatever_is_in_the_folder(tmp_path, monkeypatch):
    (tmp_path / "signal.py").write_text("raise SystemExit(3)", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    with presenting(["--help"], ["light"]) as closed:
        assert wait_for(closed)


def test_the_presenter_ends_with_a_killed_parent(address, tmp_path):
    command = [sys.executable, "-c", PARENT, f"--address={address}"]
    with running(command, cwd=tmp_path, stderr=subprocess.PIPE) as parent:
        wait_for((tmp_path / "opened").exists)
        parent.kill()
        assert b"Traceback" not in parent.communicate(timeout=30)[1]  # the pipe closes only when both have ended
