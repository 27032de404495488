import json
import subprocess
import sys

import pytest

from coagent.cli import main
from tests.rigs import null_sink, virtual_screen


def test_a_missing_output_fails_with_its_cause_and_the_other_checks_still_run(capsys):
    assert main(["doctor", "--skip=agent", "--skip=sound", "--skip=window", "--output=smell"]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].split()[:3] == ["ok", "libraries", "numpy"]
    assert lines[-1].startswith("failed")
    assert "There is no output 'smell'" in lines[-1]


@pytest.mark.slow
def test_the_doctor_plays_each_cue_and_measures_the_machine():
    command = [sys.executable, "-m", "coagent", "doctor", "--skip=install", "--loopback", "--json"]
    with virtual_screen(), null_sink() as sink, sink.record() as tape:
        result = subprocess.run(command, capture_output=True, timeout=500)
    findings = {finding["check"]: finding for finding in json.loads(result.stdout)["findings"]}
    assert [findings[check]["status"] for check in ("learning", "sound", "light")] == ["ok"] * 3
    assert findings["sound timing"]["figures"]["count"] == 20
    assert all(findings[check]["figures"]["median_ms"] > 0 for check in ("step time", "frames", "input polling"))
    assert "loopback" in findings
    assert {880, 520, 1320} <= {round(burst.hz, -1) for burst in tape.bursts()}
