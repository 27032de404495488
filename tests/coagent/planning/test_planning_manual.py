import re
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs" / "planning.md"


def test_the_examples_run_and_their_claims_hold():
    examples = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    assert len(examples) == 2
    exec("".join(examples), {})
