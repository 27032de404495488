import msgspec
import numpy as np
import pytest

from coagent import CoAgent, CoAgentError, Cue, Settings
from coagent.outputs import CUE_STATES

LOAD = np.tile(np.append(np.linspace(0, 0.95, 19), 1.0), 150)  # an event every 20 steps


def make(**cues):
    return CoAgent(["load"], 1, cues or {"a": Cue("load >= 1", "auto", leads_s=(2, 4, 0))})


def paid(agent, pay, steps):
    outputs, reward = [], None
    for load in LOAD[:steps]:
        outputs.append(agent.step([load], reward=reward))
        reward = pay(outputs[-1].cues)
    return outputs


def test_with_one_lead_it_is_an_ordinary_cue():
    automatic, plain = (
        make(a=cue).run(LOAD, reward=LOAD) for cue in (Cue("load >= 1", "auto", leads_s=(4,)), Cue("load >= 1", 4))
    )
    assert automatic[-1].cues["a"] == msgspec.structs.replace(plain[-1].cues["a"], lead_s=4, **loose(automatic))
    assert automatic[-1].cues["a"].timely > 140
    assert plain[-1].cues["a"].lead_s is None


def loose(outputs):
    """The inner cue has another name, and so other random trees."""
    return {"probability": outputs[-1].cues["a"].probability}


def test_without_a_reward_it_keeps_its_middle_lead():
    outputs = make(a=Cue("load >= 1", "auto")).run(LOAD[:1000])
    assert set(outputs.leads_s["a"]) == {5.0}
    assert outputs.cues["a"].timely[-1] > 40


def test_of_two_cues_the_one_that_only_distracts_falls_silent_and_gives_no_all_clear():
    agent = make(good=Cue("load >= 1", "auto", leads_s=(3, 0)), bad=Cue("load >= 0.5", "auto", leads_s=(3, 0)))
    outputs = paid(agent, lambda cues: cues["good"].on - cues["bad"].on, 3000)
    late = [output.cues for output in outputs[-1000:]]
    assert np.mean([cues["good"].lead_s == 3 and cues["bad"].lead_s == 0 for cues in late]) > 0.8
    assert not any(cues["bad"].on or cues["bad"].state == "ready" for cues in late if cues["bad"].lead_s == 0)
    for name, counts in agent.counts().items():
        last = late[-1][name]
        assert counts == {count: getattr(last, count) for count in counts}
        assert last.cues == (np.diff([int(output.cues[name].on) for output in outputs]) > 0).sum() >= last.timely
        assert last.events == 150
    assert agent.explain().keys() == {"good", "bad"}


def test_steps_a_run_and_a_saved_copy_agree(tmp_path):
    rewards = np.random.default_rng(0).normal(size=len(LOAD))
    whole, agent = make().run(LOAD, reward=rewards), make()
    agent.run(LOAD[:777], reward=rewards[:777])
    agent.save(tmp_path / "agent")
    agent = CoAgent.load(tmp_path / "agent")
    assert [agent.step([LOAD[t]], reward=rewards[t]) for t in range(777, 1500)] == [whole[t] for t in range(777, 1500)]
    assert set(whole.leads_s["a"][777:1500]) > {whole.leads_s["a"][777]}


def test_a_frozen_agent_gives_its_best_lead_and_reconfiguring_keeps_it():
    agent = make()
    before = paid(agent, lambda cues: float(cues["a"].on), 1500)[-1].cues["a"]
    assert agent.leads_s() == {"a": 4}
    cues = {"new": Cue("load > 0.5", 2), "a": Cue("load >= 1", "auto", leads_s=(1, 2, 4, 8, 0))}
    agent.reconfigure(Settings(("load",), 1, cues))
    frozen = agent.run(LOAD[:400], reward=-LOAD[:400], learn=False)
    assert set(frozen.leads_s["a"]) == {4}
    assert frozen.cues["a"].timely[-1] >= before.timely + 19
    assert CUE_STATES[frozen.cues["a"].state[-1]] == "ready"


def test_one_wild_reward_does_not_overturn_the_choice():
    agent = make()
    paid(agent, lambda cues: float(cues["a"].on), 2000)
    agent.run(LOAD[:20], reward=np.append(np.zeros(19), -1e20))
    assert np.mean([out.cues["a"].lead_s == 4 for out in paid(agent, lambda cues: float(cues["a"].on), 3000)]) > 0.5


def test_a_saved_index_out_of_range_is_refused(tmp_path):
    snapshot = make().snapshot()
    snapshot.arrays["lead0/state"]["current"] = 3
    snapshot.save(tmp_path / "agent")
    with pytest.raises(CoAgentError, match="out of range"):
        CoAgent.load(tmp_path / "agent")


@pytest.mark.parametrize(
    "options",
    [{"lead_s": "Auto"}, {"lead_s": 1, "leads_s": (1,)}]
    + [{"lead_s": "auto", "leads_s": leads} for leads in ((), (0,), (-1, 1), (np.nan,), 3, tuple(range(17)))],
)
def test_bad_leads_are_refused(options):
    with pytest.raises(CoAgentError, match="lead"):
        Cue("load >= 1", **options)


def test_too_many_inner_cues_are_refused():
    with pytest.raises(CoAgentError, match="List fewer"):
        make(**{f"cue{i}": Cue("load >= 1", "auto") for i in range(11)})
