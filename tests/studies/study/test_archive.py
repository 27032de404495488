import shutil

import pytest

from coagent.errors import CoAgentError
from studies.study.archive import Archive
from studies.study.plan import read_plan
from studies.study.simulation import simulate
from tests.studies.study.bell import command, contents, stand_in, write_design


def test_007_and_7_are_two_people(study):
    stand_in(study, "007")
    stand_in(study, "7")
    assert [one.name for one in Archive(study, simulated=False).participants()] == ["sub-007", "sub-7"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("P-01", "already finished"),
        ("sub-P01", "already finished"),
        ("p01", "too like P-01"),
        ("../x", "letters, digits"),
        ("", "letters, digits"),
        ("sub--", "letters, digits"),
        ("p 1", "no spaces or accents"),
        ("Zoë", "no spaces or accents"),
    ],
)
def test_a_used_or_unusable_id_is_refused_and_nothing_changes(study, capsys, given, message):
    stand_in(study, "P-01")
    before = contents(study)
    assert command("run", study, "--participant", given) == 2
    assert message in capsys.readouterr().err
    assert contents(study) == before


def test_one_participant_cannot_be_run_or_withdrawn_twice_at_once(study, capsys):
    with stand_in(study, "1").claimed():
        assert command("withdraw", study, "--participant", "1", "--yes") == 2
    assert "another window" in capsys.readouterr().err


def test_a_replacement_takes_the_slot_of_a_dropout(study, capsys):
    people = [stand_in(study, given) for given in "abcd"]
    assert command("run", study, "--participant", "e") == 2
    assert "All 4 places are taken" in capsys.readouterr().err
    assert command("exclude", study, "--participant", "b", "--reason", "fire alarm") == 0
    replacement = stand_in(study, "e").enrolment
    assert (replacement.slot, replacement.order) == (2, people[1].enrolment.order)
    assert command("status", study) == 0
    assert "finished; excluded: fire alarm" in capsys.readouterr().out


def test_an_exclusion_can_be_undone_and_a_shared_place_is_pointed_out(study, capsys):
    before = stand_in(study, "a").enrolment
    assert command("include", study, "--participant", "a") == 2
    command("exclude", study, "--participant", "a", "--reason", "the wrong ID")
    stand_in(study, "b")
    assert command("include", study, "--participant", "a") == 0
    assert "b has the same place" in capsys.readouterr().out
    assert Archive(study, simulated=False).get("a").enrolment == before


def test_status_names_whom_the_plan_leaves_out_and_what_was_edited(study, capsys):
    strict = {"practice": {"duration_s": 2, "measure": "answered", "at_least": 9}}
    stand_in(write_design(study, **strict), "1")
    assert command("status", write_design(study, break_s=5, **strict)) == 0
    shown = capsys.readouterr().out
    assert "not analysed: did not meet the practice criterion" in shown
    assert "break_s: 0.0 -> 5.0" in shown


def test_an_id_that_windows_reserves_is_a_safe_folder(study):
    assert stand_in(study, "CON").folder.name == "sub-CON"


def test_a_participant_from_another_study_is_refused(study, tmp_path, capsys):
    stand_in(study, "1")
    other = write_design(tmp_path / "other", conditions=[{"name": "alone", "aid": "none"}])
    shutil.copytree(stand_in(other, "2").folder, study / "data" / "sub-2")
    assert command("export", study, "--bids", tmp_path / "bids") == 2
    assert "sub-2 does not fit" in capsys.readouterr().err


def test_simulation_deletes_no_folder_that_it_did_not_make(study):
    simulate(study, 1)
    stray = stand_in(study, "1").folder.rename(study / "simulated" / "sub-1")
    assert command("simulate", study) == 2
    assert (stray / "journal.jsonl").exists()


def test_a_changed_design_stops_the_run_until_it_is_amended(study, capsys):
    stand_in(study, "1")
    write_design(study, participants=6)
    assert command("run", study, "--participant", "2") == 2
    assert "participants: 4 -> 6" in capsys.readouterr().err
    assert command("amend", study, "--reason", "more funding") == 0
    stand_in(study, "2")
    (amendment,) = Archive(study, simulated=False).sealed().amendments
    assert (amendment.reason, amendment.participants) == ("more funding", 1)


@pytest.mark.parametrize("change", [{"seed": 2}, {"options": {"duration_s": 9}}, {"assignment": "between"}])
def test_a_change_that_would_split_the_study_cannot_be_amended(study, capsys, change):
    stand_in(study, "1")
    assert command("amend", write_design(study, **change), "--reason", "why not") == 2
    assert "could not be analysed together" in capsys.readouterr().err


def test_questionnaire_files_are_sealed_too_and_only_their_words_can_be_amended(study):
    scale, archive = study / "scale.toml", Archive(study, simulated=False)
    scale.write_text('title = "S"\nitems = ["It hepled."]', encoding="utf-8")
    stand_in(write_design(study, questionnaires={"after": ["scale.toml"]}), "1")
    scale.write_text('title = "S"\nitems = ["It helped."]', encoding="utf-8")
    with pytest.raises(CoAgentError, match="hepled"):
        archive.check_unchanged(read_plan(study))
    archive.amend(read_plan(study), "a typo")
    scale.write_text('title = "S"\nitems = [{text = "It helped.", reverse = true}]', encoding="utf-8")
    with pytest.raises(CoAgentError, match="reverse"):
        archive.amend(read_plan(study), "scored wrongly")


def test_comments_and_layout_are_no_change(study):
    stand_in(study, "1")
    design = study / "study.toml"
    design.write_text(
        "# a note\nblocks = 1\n" + design.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n"
    )
    assert stand_in(study, "2").enrolment.slot == 2


def test_withdrawal_leaves_no_trace_in_the_study_or_its_exports(study, undrawn, tmp_path, capsys):
    write_design(study, questionnaires={"after_condition": ["nasa-tlx"]})
    stand_in(study, "leaver77")
    stand_in(study, "stayer")
    command("report", study)
    for export in (study / "bids", tmp_path / "out" / "bids", tmp_path / "moved"):
        assert command("export", study, "--bids", export) == 0
    (tmp_path / "moved").rename(tmp_path / "elsewhere")
    (study / "bids" / "README").write_text("Edited.", encoding="utf-8")
    assert command("withdraw", study, "--participant", "leaver77") == 2
    assert (study / "data" / "sub-leaver77" / "journal.jsonl").exists()
    capsys.readouterr()

    assert command("withdraw", study, "--participant", "leaver77", "--yes") == 0
    assert f"{tmp_path / 'moved'}, which has moved" in capsys.readouterr().out
    for folder in (study, tmp_path / "out"):
        assert [path for path, data in contents(folder).items() if b"leaver77" in data + bytes(path)] == []
        assert "sub-stayer" in (folder / "bids" / "phenotype" / "nasa_tlx.tsv").read_text(encoding="utf-8")
    assert not (study / "report.html").exists()
    assert (study / "bids" / "README").read_text(encoding="utf-8") == "Edited."
    with pytest.raises(CoAgentError, match="never used twice"):
        stand_in(study, "leaver77")
    assert stand_in(study, "next").enrolment.slot == 1


def test_a_withdrawn_participant_restored_from_a_backup_stays_out(study, tmp_path):
    folder = stand_in(study, "1").folder
    shutil.copytree(folder, tmp_path / "backup")
    command("withdraw", study, "--participant", "1", "--yes")
    shutil.copytree(tmp_path / "backup", folder)
    assert Archive(study, simulated=False).participants() == []
    assert command("withdraw", study, "--participant", "1", "--yes") == 0
    assert not folder.exists()


def test_withdrawing_the_only_pilot_frees_the_design(study):
    stand_in(study, "pilot")
    command("withdraw", study, "--participant", "pilot", "--yes")
    stand_in(write_design(study, seed=2), "1")
    assert Archive(study, simulated=False).sealed().plan.design.seed == 2


def test_simulation_never_touches_or_passes_for_peoples_data(study):
    simulate(study)
    stand_in(study, "1")
    people = contents(study / "data")
    simulate(study, 2)
    assert contents(study / "data") == people
    assert [one.name for one in Archive(study, simulated=True).participants()] == ["sub-sim01", "sub-sim02"]

    (study / "data").rename(study / "held")
    (study / "simulated").rename(study / "data")
    (study / "held").rename(study / "simulated")
    with pytest.raises(CoAgentError, match="data of people"):
        simulate(study)
    with pytest.raises(CoAgentError, match="data of simulated participants"):
        stand_in(study, "2")


def test_a_simulated_participant_copied_among_people_is_refused(study, capsys):
    simulate(study)
    stand_in(study, "1")
    shutil.copytree(study / "simulated" / "sub-sim02", study / "data" / "sub-sim02")
    assert command("report", study) == 2
    assert "sub-sim02" in capsys.readouterr().err


def test_an_export_to_a_bad_path_blocks_nothing(study, undrawn):
    folder, archive = stand_in(study, "1").folder, Archive(study, simulated=False)
    (study / "exports").touch()
    assert command("export", study, "--bids", study / "exports" / "bids") == 2
    assert archive.notes("draft") == []
    archive.note({"type": "draft", "path": "exports/.bids.0.part"})  # as if the folder had since become a file
    assert command("report", study) == command("export", study, "--bids", study / "bids") == 0
    assert command("withdraw", study, "--participant", "1", "--yes") == 0
    assert not folder.exists()


def test_a_withdrawal_that_is_tried_again_knows_the_exports_that_it_cleaned(study, capsys, monkeypatch):
    def refuse(*_):
        raise PermissionError("The file is open.")

    stand_in(study, "1")
    for name in ("cleaned", "stripped"):
        command("export", study, "--bids", study / name)
    shutil.rmtree(study / "stripped" / "sourcedata" / "sub-1")
    with monkeypatch.context() as patch:
        patch.setattr(Archive, "mark_withdrawn", refuse)
        assert command("withdraw", study, "--participant", "1", "--yes") == 2
    assert command("withdraw", study, "--participant", "1", "--yes") == 0
    said = capsys.readouterr().out
    assert f"Removed them from the export {study / 'cleaned'}" in said
    assert f"{study / 'stripped'}, which has moved or changed" in said
