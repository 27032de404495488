"""A damaged file gives a usable recording or a message. COAGENT_FUZZ sets the count for each kind."""

import os
import random

import numpy as np
import pytest

from coagent.errors import CoAgentError
from coagent.recordings.read import read_recording
from coagent.recordings.recording import Hints
from tests.coagent.recordings.test_formats import WRITERS
from tests.coagent.recordings.test_text import SAME

COUNT = int(os.environ.get("COAGENT_FUZZ", "40"))
PIECES = [
    *(bytes([mark]) for mark in b',;\t "\n\r#:.-[]{}\0\xff'),
    *(b"nan", b"inf", b"1e999", b"-1e308", b"9" * 400, b"null", b"true", b"time", b"episode", b"25:61", b"2024-13-45"),
]
HINTS = [Hints(), Hints(), Hints(rate_hz=50), Hints(time="time"), Hints(rate_hz=3, roles={"reward": "grip"})]
TEXT = (".json", ".jsonl", ".log", ".JSON")


def damage(content, chance):
    for _ in range(chance.choice([1, 1, 2, 5, 30])):
        place, piece = chance.randrange(min(len(content), chance.choice([60, 600, 10**6])) + 1), chance.choice(PIECES)
        before, after = content[:place], content[place:]
        content = chance.choice(
            [
                before + piece + after,
                before + piece + after[len(piece) :],
                before + after[chance.randrange(40) :],
                before + after[:80] * 3 + after,
                content.replace(after[:2] or b"0", piece[:8]) if len(content) < 50_000 else content,
                before if chance.random() < 0.3 else content,
            ]
        )
    return content


def test_a_mat_file_that_crashes_its_library_is_refused(tmp_path):
    WRITERS["vectors.mat"](path := tmp_path / "a.mat")
    content = bytearray(path.read_bytes())
    content[content.index(b"time") + 4] = 0  # the type of the first variable's numbers
    path.write_bytes(content)
    with pytest.raises(CoAgentError, match="damaged"):
        read_recording(path)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", ["delimited", "other"])
def test_a_damaged_file_is_read_or_refused(tmp_path, kind):
    for seed in range(COUNT):
        chance = random.Random(seed)
        path = tmp_path / (chance.choice(list(WRITERS)) if kind == "other" else "a.csv")
        if kind == "other":
            WRITERS[path.name](path)
        content = path.read_bytes() if kind == "other" else chance.choice(list(SAME.values())).encode()
        path.write_bytes(damage(content, chance))
        try:
            recording = read_recording(path, chance.choice(HINTS))
        except CoAgentError as error:
            unexplained = "damaged, or not what" in str(error) and (kind == "delimited" or path.suffix in TEXT)
            assert not unexplained, seed
            continue
        assert recording.values.shape == (recording.rows, len(recording.signals)), seed
        assert np.isfinite(recording.fields.get("time_s", 0)).all(), seed
