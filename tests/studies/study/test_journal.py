import subprocess
import sys

import numpy as np
import pytest

from coagent.errors import CoAgentError
from studies.study.journal import Journal
from tests.studies.study.journals import read_journal


def write(path, *numbers):
    with Journal(path) as journal:
        for number in numbers:
            journal.write({"type": "count", "n": number})


def numbers(path):
    return [record["n"] for record in read_journal(path).records]


def test_numpy_values_and_any_text_come_back_plain(tmp_path):
    with Journal(tmp_path / "j") as journal:
        journal.write({"type": "x", "a": np.float32(0.5), "b": np.arange(2), "c": np.nan, "d": 'two\nlines "漢"'})
    assert read_journal(tmp_path / "j").records == [
        {"type": "x", "a": 0.5, "b": [0, 1], "c": None, "d": 'two\nlines "漢"'}
    ]


def test_a_cut_at_any_byte_loses_only_the_unfinished_record(tmp_path):
    write(tmp_path / "whole", 1, 2)
    whole = (tmp_path / "whole").read_bytes()
    for length in range(len(whole) + 1):
        path = tmp_path / f"cut{length}"
        path.write_bytes(whole[:length])
        kept = [1, 2][: whole[:length].count(b"}")]
        assert numbers(path) == kept
        write(path, 3)
        assert path.read_bytes().startswith(whole[:length])
        assert numbers(path) == [*kept, 3]
        assert read_journal(path).damaged_lines == []


def test_damage_in_the_middle_is_reported(tmp_path):
    write(tmp_path / "j", 1, 2, 3)
    (tmp_path / "j").write_bytes((tmp_path / "j").read_bytes().replace(b'"n":2', b"\xff\x00"))
    assert numbers(tmp_path / "j") == [1, 3]
    assert read_journal(tmp_path / "j").damaged_lines == [2]


def test_a_process_that_dies_without_closing_loses_nothing(tmp_path):
    script = (
        "import os, pathlib, sys; from studies.study.journal import Journal\n"
        "journal = Journal(pathlib.Path(sys.argv[1]))\n"
        "for n in range(500): journal.write({'type': 'count', 'n': n})\n"
        "os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "j"]).returncode == 9
    assert numbers(tmp_path / "j") == list(range(500))


def test_a_file_that_cannot_grow_stops_the_run_and_keeps_the_rest(tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (60, limits[1]))
    try:
        with pytest.raises(CoAgentError, match="Make room on the disk"):
            write(tmp_path / "j", 1, 2, 3)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    write(tmp_path / "j", 4)
    assert numbers(tmp_path / "j") == [1, 2, 4]
    assert read_journal(tmp_path / "j").damaged_lines == []
