"""The official BIDS validator, run from its bundle with no permission to use the network."""

import json
import os
import subprocess
import tempfile
from importlib.resources import files


def bids_errors(dataset):
    from deno import find_deno_bin  # in the dev extra, and needed only by slow tests

    bundle = files("bids_validator_deno") / "bids-validator.js"
    with tempfile.TemporaryDirectory() as scratch:
        rights = ["--allow-read", "--allow-env", f"--allow-write={scratch}", "--allow-run=git", "--no-prompt"]
        done = subprocess.run(
            [find_deno_bin(), "run", *rights, str(bundle), dataset, "--format", "json"],
            env=os.environ | {"DENO_NO_UPDATE_CHECK": "1", "DENO_DIR": scratch},
            capture_output=True,
            timeout=300,
        )
    issues = json.loads(done.stdout)["issues"]["issues"]
    errors = [issue for issue in issues if issue["severity"] == "error"]
    assert (done.returncode == 0) == (not errors), done.stderr
    return errors
