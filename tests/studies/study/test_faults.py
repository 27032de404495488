"""Kills, full disks and rival processes. COAGENT_KILLS=100 runs the kills in full; add -s to see the tallies."""

import os
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from coagent import CoAgent
from studies.analysis import bids
from studies.analysis.tables import read_tables
from studies.study.archive import Archive
from studies.study.history import read_history
from studies.study.simulation import simulate
from tests.rigs import running, wait_for
from tests.studies.study.bell import RATE_HZ, command, contents, stand_in, write_design
from tests.studies.study.journals import read_journal

KILLS = int(os.environ.get("COAGENT_KILLS", 3))
LIGHT = {"modality": "light"}


@pytest.fixture
def launch(study, monkeypatch):
    """Starts `coagent study ACTION` in a process of its own, with a scripted sitter for `run`."""
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, [study.parent / "site", Path(__file__).parents[3]])))
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")

    def start(action, *words):
        module = "tests.studies.study.sitter" if action == "run" else "coagent"
        words = [sys.executable, "-m", module, "study", action, study, *map(str, words)]
        return running(words, stdout=subprocess.DEVNULL)

    return start


@contextmanager
def files_limited_to(size):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def played(archive):
    journals = {one.name: read_journal(one.journal).records for one in archive.participants()}
    return {name: [record for record in records if record["type"] != "sitting"] for name, records in journals.items()}


def landmarks(study):
    """How many things other than samples have been recorded."""
    journals = [path.read_bytes() for path in study.glob("data/sub-*/journal.jsonl")]
    return sum(1 + journal.count(b"\n") - journal.count(b'"step","time_s"') for journal in journals)


def kill_soon(process, study, rng):
    """After a random number of records, none included, and a random pause."""
    wanted = landmarks(study) + rng.randrange(25)
    wait_for(lambda: landmarks(study) >= wanted or process.poll() is not None, 600)
    time.sleep(rng.choice([0.005, 0.1, 1]) * rng.random())
    alive = process.poll() is None
    process.kill()
    assert alive or process.returncode == 0
    return alive


def check_whole(participant):
    history = read_history(participant.journal, ("trial", "step"))
    complete = [attempt for attempt in history.attempts if attempt.complete]
    assert [attempt.block for attempt in complete] == [0, 1, 2, 3, 4]
    assert {(len(attempt.of_type("trial")), len(attempt.of_type("step"))) for attempt in complete} == {(1, 2 * RATE_HZ)}
    assert set(Counter((answer["step"], answer["item"]) for answer in history.answers).values()) == {1}
    assert (len(history.answers), history.damaged_lines) == (12, [])
    learned = 0  # a complete block's steps are always kept, and none is learned twice
    for count, attempt in enumerate(one for one in history.attempts if "agent" in one.start):
        assert learned <= attempt.start["agent_steps"] <= 2 * RATE_HZ * count
        saved = CoAgent.load(participant.folder / attempt.start["agent"]).steps
        assert saved == attempt.start["agent_steps"] + 2 * RATE_HZ or not attempt.complete
        learned = saved


@pytest.mark.slow
@pytest.mark.timeout(600 + 60 * KILLS)
def test_a_run_killed_at_any_moment_resumes_with_nothing_lost_or_doubled(study, launch):
    conditions = [{"name": "quiet", "aid": "none"}, {"name": "learning", "aid": "co-agent"}]
    brief = {"options": {"duration_s": 2}, "practice": {"duration_s": 2}, "blocks": 2, "participants": 1 + KILLS}
    write_design(study, conditions=conditions, cues=LIGHT, questionnaires={"after_condition": ["nasa-tlx"]}, **brief)
    archive, rng, number, kills = Archive(study, simulated=False), random.Random(1), 1, 0
    journal = study / "data" / "sub-1" / "journal.jsonl"
    while kills < KILLS or journal.exists():
        before = journal.read_bytes() if journal.exists() else b""
        with launch("run", "--participant", number) as process:
            if kills < KILLS:
                kills += kill_soon(process, study, rng)
            else:
                assert process.wait(600) == 0
        assert not before or journal.read_bytes().startswith(before)
        if read_history(journal).finished:
            number += 1
            journal = study / "data" / f"sub-{number}" / "journal.jsonl"
    assert [one.enrolment.slot for one in archive.participants()] == list(range(1, number))
    for participant in archive.participants():
        check_whole(participant)
    tables = read_tables(archive)
    assert tables.participants["included"].all()
    print(f"\n{kills} kills of {number - 1} participants; blocks: {tables.blocks['status'].value_counts().to_dict()}")


@pytest.mark.slow
@pytest.mark.timeout(600 + 20 * KILLS)
def test_a_simulation_killed_at_any_moment_can_be_read_and_run_again(study, launch):
    write_design(study, participants=12, options={"duration_s": 30})
    wanted, rng, left = played(simulate(study)), random.Random(2), Counter()
    folder = study / "simulated"
    while left.total() < KILLS:
        changed_ns = folder.stat().st_mtime_ns
        with launch("simulate", "--workers", rng.choice([1, 1, 2])) as process:
            wait_for(lambda: folder.stat().st_mtime_ns != changed_ns, 600)  # noqa: B023
            time.sleep(rng.choice([0.005, 0.1, 1]) * rng.random())
            process.kill()
        if process.returncode:
            left[len(Archive(study, simulated=True).participants())] += 1
        assert command("status", study) == 0
        assert played(simulate(study)) == wanted
        assert not list(folder.glob(".*.part"))
    print(f"\n{KILLS} kills; participants left on disk, and how often: {sorted(left.items())}")


def test_a_simulation_killed_while_clearing_the_last_one_does_not_block_the_next(study, monkeypatch):
    def die_midway(folder):
        (folder / "participant.json").unlink()
        raise KeyboardInterrupt

    wanted = played(simulate(study))
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "rmtree", die_midway)
        assert command("simulate", study) == 130
    assert played(simulate(study)) == wanted


def test_withdrawal_reaches_the_drafts_that_a_kill_leaves(study, tmp_path, monkeypatch, capsys):
    stand_in(study, "leaver77")
    with monkeypatch.context() as patch, suppress(ZeroDivisionError):
        patch.setattr(shutil, "rmtree", lambda *_, **__: None)
        patch.setattr(bids, "_write_signals", lambda *_: 1 / 0)
        command("export", study, "--bids", tmp_path / "bids")
    (study / ".report.html.0123abcd.part").write_text("sub-leaver77", encoding="utf-8")
    assert list(tmp_path.glob(".bids.*/sourcedata/sub-leaver77"))
    assert command("withdraw", study, "--participant", "leaver77", "--yes") == 0
    assert "has moved" not in capsys.readouterr().out
    assert [path for path, data in contents(tmp_path).items() if b"leaver77" in data + bytes(path)] == []


def test_a_disk_that_fills_during_a_block_loses_nothing_written(study):
    write_design(study, options={"duration_s": 60})
    journal = study / "data" / "sub-1" / "journal.jsonl"
    with files_limited_to(12_000), pytest.raises(ValueError, match="Make room on the disk"):
        stand_in(study, "1")
    before = journal.read_bytes()
    history = read_history(stand_in(study, "1").journal)
    assert journal.read_bytes().startswith(before)
    assert sorted(attempt.status for attempt in history.attempts) == ["broken", "complete", "complete"]
    assert history.damaged_lines == []


def test_a_disk_that_fills_during_a_report_or_export_leaves_no_half_file(study, tmp_path):
    stand_in(write_design(study, options={"duration_s": 60}), "1")
    (study / "report.html").write_text("The earlier report.", encoding="utf-8")
    before = contents(study)
    with files_limited_to(2000):
        statuses = command("report", study), command("export", study, "--bids", tmp_path / "bids")
    assert statuses == (2, 2)
    assert before.items() <= contents(study).items()
    assert [*tmp_path.rglob("*.part"), *tmp_path.glob("bids")] == []


@pytest.mark.slow
def test_two_processes_share_a_study_but_never_a_participant_or_a_place(study, launch):
    write_design(study, cues=LIGHT, options={"duration_s": 2})
    with (
        launch("run", "--participant", "a") as first,
        launch("run", "--participant", "a") as twin,
        launch("run", "--participant", "b") as other,
        launch("simulate") as simulation,
        launch("simulate") as rival,
    ):
        assert sorted([first.wait(300), twin.wait(300)]) == [0, 2]
        assert [process.wait(300) for process in (other, simulation, rival)] == [0, 0, 0]
    people = read_tables(Archive(study, simulated=False)).participants
    assert people[["slot", "sittings", "blocks_played"]].to_numpy().tolist() == [[1, 1, 2], [2, 1, 2]]
    assert list(read_tables(Archive(study, simulated=True)).participants["blocks_played"]) == [2] * 4
