import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/agents.md").read_text(encoding="utf-8"), re.DOTALL)


def test_the_guides_examples_run_in_order_and_their_claims_hold(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in EXAMPLES:
        exec(example, names)
    assert names["paired"] > names["alone"]


@pytest.mark.slow
def test_stable_baselines_trains_on_a_paired_environment():
    pytest.importorskip("stable_baselines3")
    command = [sys.executable, ROOT / "examples/stable_baselines.py", "--steps", "2000"]
    printed = subprocess.check_output(command, text=True, timeout=550)
    assert re.fullmatch(r"alone: .* \d+ steps\npaired: .* \d+ steps\n", printed)
