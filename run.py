"""Set up a virtual environment in .venv, then run the demo or the tests.

usage: python run.py demo | test [ARGUMENTS]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

HOME = Path(__file__).resolve().parent
PYTHON = HOME / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
JOBS = {"demo": (".", ["coagent", "demo"]), "test": (".[test]", ["pytest", "-q", "-n", "auto", "--maxprocesses", "4"])}

if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("coagent needs Python 3.11 or newer.")
    if len(sys.argv) < 2 or sys.argv[1] not in JOBS:
        sys.exit(__doc__)
    target, command = JOBS[sys.argv[1]]
    if not PYTHON.exists():
        venv.create(HOME / ".venv", with_pip=True)
    print("Installing into .venv ...", flush=True)
    status = subprocess.call(
        [PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check", "-e", target], cwd=HOME
    )
    sys.exit(status or subprocess.call([PYTHON, "-m", *command, *sys.argv[2:]], cwd=HOME))
