import pytest

from coagent import CoAgent
from coagent.errors import CoAgentError
from studies.study.history import read_history
from studies.study.plan import read_plan
from studies.study.simulation import simulate
from studies.study.stage import SimulatedStage, Stopped
from tests.studies.study.bell import RATE_HZ, Crashing, stand_in, write_design
from tests.studies.study.journals import read_journal

STEPS = 8 * RATE_HZ
LEARNING = [{"name": "learning", "aid": "co-agent"}]


def attempts(participant):
    return read_history(participant.journal, ("trial", "aid")).attempts


def crash(study, block):
    with pytest.raises(RuntimeError, match="crash"):
        stand_in(study, "1", Crashing(block))


def cue_times(attempt):
    return [record["time_s"] for record in attempt.of_type("aid") if record["started"]]


def test_a_crashed_block_is_kept_flagged_and_played_again_with_new_events(study):
    crash(study, block=2)
    first, broken, again = attempts(stand_in(study, "1"))
    assert [(one.block, one.status, len(one.of_type("trial"))) for one in (first, broken, again)] == [
        (1, "complete", 4),
        (2, "broken", 2),
        (2, "complete", 4),
    ]
    assert broken.start["seed"] != again.start["seed"]
    assert (broken.sitting, again.sitting) == (1, 2)


def test_a_run_resumes_to_the_same_end_from_any_line_of_its_journal(study):
    write_design(study, options={"duration_s": 2}, practice={"duration_s": 2}, questionnaires={"after": ["nasa-tlx"]})
    journal = stand_in(study, "1").journal
    lines = journal.read_bytes().splitlines(keepends=True)
    for kept in range(len(lines)):
        journal.write_bytes(b"".join(lines[:kept]) + lines[kept][:9])
        history = read_history(stand_in(study, "1").journal)
        assert [attempt.block for attempt in history.attempts if attempt.complete] == [0, 1, 2]
        assert (len(history.answers), history.finished, history.damaged_lines) == (6, True, [])


def test_stopping_in_a_questionnaire_keeps_the_answers_so_far(study):
    class Leaving(SimulatedStage):
        def ask(self, questionnaire, given):
            yield "mental", 35
            raise Stopped

    write_design(study, questionnaires={"before": ["nasa-tlx"]})
    with pytest.raises(Stopped):
        stand_in(study, "1", Leaving(0))
    answers = read_history(stand_in(study, "1").journal).answers
    assert (answers[0]["value"], len(answers)) == (35, 6)


@pytest.mark.parametrize(("at_least", "rounds"), [(1, 1), (99, 3)])
def test_practice_repeats_until_its_criterion_is_met(study, at_least, rounds):
    write_design(study, practice={"duration_s": 8, "measure": "answered", "at_least": at_least})
    assert [attempt.block for attempt in attempts(stand_in(study, "1"))] == [0] * rounds + [1, 2]


@pytest.mark.parametrize(("reset", "steps"), [(False, [0, STEPS, STEPS * 3 // 2]), (True, [0, 0, 0])])
def test_an_agent_is_carried_through_blocks_and_crashes_unless_it_is_reset(study, reset, steps):
    write_design(study, conditions=LEARNING, blocks=2, reset_agent=reset)
    crash(study, block=2)
    assert [attempt.start["agent_steps"] for attempt in attempts(stand_in(study, "1"))] == steps


def test_no_agent_passes_between_conditions_or_participants(study):
    write_design(study, conditions=[*LEARNING, {"name": "published", "aid": "recipe"}])
    assert [attempt.start["agent_steps"] for given in "12" for attempt in attempts(stand_in(study, given))] == [0] * 4


def test_a_frozen_agent_cues_only_from_what_it_was_taught(study):
    CoAgent.from_settings(read_plan(study).settings("quiet")).save(study / "blank.agent")
    frozen = {"aid": "co-agent", "frozen": True}
    conditions = [{"name": "taught", "train_s": 60, **frozen}, {"name": "blank", "agent": "blank.agent", **frozen}]
    played = attempts(stand_in(write_design(study, conditions=conditions, options={"duration_s": 60}), "1"))
    cues = {attempt.start["condition"]: len(cue_times(attempt)) for attempt in played}
    assert cues["taught"] >= 25
    assert cues["blank"] == 0


def test_a_saved_agent_of_the_wrong_kind_is_refused(study):
    CoAgent.from_settings(read_plan(study).settings("quiet")).save(study / "ours.agent")
    with pytest.raises(CoAgentError, match="was not made for Bell"):
        simulate(write_design(study, conditions=[{"name": "published", "aid": "recipe", "agent": "ours.agent"}]))


@pytest.mark.parametrize("same_events", [False, True])
def test_a_yoked_block_replays_the_previous_participants_cues(study, same_events):
    yoked = {"name": "yoked", "aid": "yoked", "yoked_to": "oracle", "same_events": same_events}
    conditions = [{"name": "oracle", "aid": "oracle"}, yoked]
    write_design(study, task="frost-hollow", options={"duration_s": 90, "timing": "random"}, conditions=conditions)
    first, second = (
        {attempt.start["condition"]: attempt for attempt in attempts(one)} for one in simulate(study, 2).participants()
    )
    assert (first["yoked"].start["yoked_slot"], second["yoked"].start["yoked_slot"]) == (None, 1)
    assert len(cue_times(first["yoked"])) >= 3
    assert cue_times(second["yoked"]) == cue_times(first["oracle"]) != cue_times(second["oracle"])
    assert (second["yoked"].start["seed"] == first["oracle"].start["seed"]) == same_events


def test_simulation_is_the_same_with_any_number_of_workers(study):
    def records(workers):
        journals = [read_journal(one.journal).records for one in simulate(study, workers=workers).participants()]
        return [[record for record in journal if record["type"] != "sitting"] for journal in journals]

    alone = records(1)
    assert records(2) == alone
    assert alone[0] != alone[1]
