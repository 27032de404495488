"""A small experiment with known answers."""

import os
import time
from pathlib import Path

import numpy as np

from studies.experiments.experiment import Experiment, Length, Target


def toss(seed, tosses, bias=0.5, wait_for=None, log=None, points=4):
    if log:
        (Path(log) / f"{bias}-{seed}-{os.getpid()}").touch()
    while wait_for and seed >= 2 and not Path(wait_for).exists():
        time.sleep(0.02)
    if bias < 0:
        os._exit(1)
    if bias > 1:
        raise ValueError("bias is a probability")
    heads = np.random.default_rng(seed).random(tosses) < bias
    return {"heads": heads.mean(), "curve": heads.reshape(points, -1).mean(axis=1)}


EXPERIMENT = Experiment(
    name="coin",
    title="A bent coin against a fair one",
    trial=toss,
    conditions={"fair": {}, "bent $x^$": {"bias": 0.75}, "stuck": {"bias": 1.0}},
    measures={"heads": "Share of heads", "curve": "Share of heads"},
    quick=Length(3, "40 tosses", "all", {"tosses": 40}, conditions=["fair", "bent $x^$"]),
    default=Length(10, "4,000 tosses", "all", {"tosses": 4000}),
    full=Length(20, "40,000 tosses", "all", {"tosses": 40_000}),
    targets=[
        Target("bent over fair", lambda m: m["bent $x^$", "heads"] / m["fair", "heads"], at_least=1.1, reference="1.5"),
        Target("stuck", lambda m: m["stuck", "heads"], at_least=1),
        Target("impossible", lambda m: m["fair", "heads"], at_most=0.1, judged_at=["full"]),
    ],
)


def register(folder, monkeypatch, target="tests.studies.experiments.coin:EXPERIMENT"):
    """Install an experiment called coin as a lab would, for this process and those that it starts."""
    info = folder / "lab-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: lab\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[coagent.experiments]\ncoin = {target}\n")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(folder), str(Path(__file__).parents[3])]))
    monkeypatch.setenv("COAGENT_WORKERS", "1")
    monkeypatch.chdir(folder)
