import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from coagent.cli import main
from tests.studies.experiments.coin import register


@pytest.fixture
def sweep(tmp_path, monkeypatch, capsys):
    register(tmp_path, monkeypatch)
    Path("started").mkdir()

    def sweep(toml, *flags, status=0):
        Path("grid.toml").write_text(toml, encoding="utf-8")
        assert main(["sweep", "grid.toml", "--json", *flags]) == status
        out, err = capsys.readouterr()
        return err if status == 2 else json.loads(out)

    return sweep


@pytest.fixture
def start():
    started = []

    def start(*words):
        started.append(subprocess.Popen([sys.executable, *map(str, words)]))
        return started[-1]

    yield start
    for process in started:
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(process.pid).children(recursive=True) if process.poll() is None else ():
                child.kill()
        process.kill()
        process.wait()
