from contextlib import ExitStack

import numpy as np
import pytest

from coagent.cli import main
from coagent.senses.window import Window
from coagent.service.inspector import Inspector
from coagent.service.private import private_service
from studies.arm.muscles import describe_muscles
from studies.tasks.task import CANVAS, Command, load_task
from tests.prosthesis.control.muscle_signals import write_emg


@pytest.fixture(autouse=True)
def _no_screen(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


@pytest.fixture(scope="module")
def address():
    with private_service() as address:
        yield address


@pytest.mark.parametrize(
    ("device", "partner"), [([], "simulated-arm"), (["dynamixel", "--emulate"], "dynamixel-emulated-arm")]
)
def test_an_arm_is_driven_by_recorded_emg_and_the_calibration_is_kept(device, partner, address, tmp_path):
    emg = ["--emg", str(write_emg(tmp_path / "my emg.csv")), "--sites", "biceps", "triceps"]
    kept = tmp_path / "muscles.toml"
    assert (
        main(["arm", *device, *emg, f"--save-emg={kept}", "--seconds=0.5", "--output=light", f"--address={address}"])
        == 0
    )
    with Inspector(address, timeout_s=60) as service:
        assert {status.partner: status.steps for status in service.partners()}[partner] > 0
        assert list(service.describe(partner).rankings) == ["next_joint"]
    with ExitStack() as stack:
        assert describe_muscles(str(kept), (), None).open(stack).calibration.strong == pytest.approx((66, 35), rel=0.2)


@pytest.mark.parametrize("name", ["box-and-blocks", "blind-sweep"])
def test_a_task_takes_a_persons_efforts_from_emg(name, tmp_path):
    muscles = describe_muscles(str(write_emg(tmp_path / "emg.csv")), ("biceps", "triceps"), None)
    with ExitStack() as stack:
        muscles.save(tmp_path / "muscles.toml", muscles.open(stack).calibration)
    task = load_task(name, {"emg": str(tmp_path / "muscles.toml")})
    world = task.world(np.random.default_rng(0))
    with Window(task.title, CANVAS):
        view = task.view(world)
        assert max(world.muscles()) < 0.15
        world.muscles = lambda: (0.0, 1.0)
        for _ in range(10):
            world.step(Command())
        assert world.mechanism.position_rad[0] > 0.1
        del view


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["dynamixel:no-such-port"], "--allow-motion"),
        (["--emulate"], "need a device"),
        (["--sites", "a", "b"], "need --emg"),
        (["--order", "hand"], "each joint once"),
        (["--contact-load", "50"], "contact load"),
        (["--emg", "no-such.csv"], "no such file"),
    ],
)
def test_a_mistake_is_named(flags, words, address, capsys):
    assert main(["arm", *flags, f"--address={address}"]) == 2
    assert words in capsys.readouterr().err
