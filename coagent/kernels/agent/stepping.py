"""The path of one sample: features, answers, cues, renewal."""

from typing import Any, NamedTuple

from coagent.kernels.agent import state as s
from coagent.kernels.agent.cueing import decide, heeded, settle, watch, watch_course
from coagent.kernels.agent.demons import step_demons
from coagent.kernels.agent.heralds import hear_heralds, search
from coagent.kernels.agent.ledger import SLACK, switch
from coagent.kernels.agent.lessons import take_lessons
from coagent.kernels.agent.looking import describe, expect, follow, forecast, weigh_signals
from coagent.kernels.agent.pool import FEATURES, update_features
from coagent.kernels.agent.renewal import renew, tend_forest
from coagent.kernels.agent.sensing import STANDARD
from coagent.kernels.jit import F32, F64, Bools, Records, kernel
from coagent.kernels.layout import record, uniform

WORK = 110  # examples that a cue may sort into trees for each look
BIRTH_GAP = 0.1  # timescales between new features, and at least two steps
LEARNING, READY, LOST = range(3)
ACTION, PROBABILITY, RESPONDED = range(3)  # what the partner reports on each step
REPORT = record(
    on="?",
    probability="f8",
    state="i8",
    happening="?",
    hit_rate="f8",
    false_alarm_rate="f8",
    events="i8",
    merged="i8",
    cues="i8",
    timely="i8",
    averted="i8",
    false_alarms="i8",
)


class Knowledge(NamedTuple):
    """The features and demons that all of a co-agent's questions share."""

    pool: Records
    shared: Records
    features: Records
    demons: Records  # those of predictions, then each cue's auxiliary ones
    sources: F64


@kernel(inner=True, _nrt=False)
def report(cue: Any, out: Any) -> None:
    ledger = cue.ledger
    out.on, out.probability, out.happening = ledger.on, cue.probability, cue.holds
    out.hit_rate = ledger.hits / max(ledger.hits + ledger.misses, 1e-300)
    out.false_alarm_rate = ledger.alarms / max(ledger.hits + ledger.alarms, 1e-300)
    ready = ledger.timely + ledger.averted >= 3 and out.hit_rate >= 0.5
    out.state = LOST if cue.lost else READY if ready else LEARNING
    out.events, out.merged, out.cues = ledger.events, ledger.merged, ledger.cues
    out.timely, out.averted, out.false_alarms = ledger.timely, ledger.averted, ledger.false_alarms


@kernel(_nrt=False)
def run_steps(
    knowledge: Knowledge,
    every: s.Cues,
    workshop: Records,
    bench: F32,
    readings: F64,
    holds: F64,
    dt_s: F64,
    restart: Bools,
    ended: Bools,
    partner: F64,
    learn: bool,
    reports: Records,
    answers: F64,
) -> None:
    """Step through the rows, writing `reports[t, cue]` and `answers[t, :, demon]`.

    A cue that follows a published recipe arrives with `on` and `probability` already in `reports`.
    """
    pools, shared, features, demons, sources = knowledge
    pool, shop, channels, signals = pools[0], workshop[0], readings.shape[2], every.views.shape[1] - 1
    for t in range(len(readings)):
        now, learning = readings[t], learn and not restart[t]
        for i in range(channels):
            sources[FEATURES + i] = now[STANDARD, i]
        update_features(features, sources, dt_s[t], restart[t])
        action, probability = int(partner[t, ACTION]), partner[t, PROBABILITY]
        step_demons(
            pool,
            shared[0],
            demons,
            sources,
            now,
            dt_s[t],
            action,
            probability,
            learn,
            restart[t],
            shop.demon,
            answers[t],
        )
        for c in range(len(every.cues)):
            cue, views, clocks, heralds = every.cues[c], every.views[c], every.clocks[c], every.heralds[c]
            pending, forecasts, memory, worth = every.pending[c], every.forecasts[c], every.memory[c], every.worth[c]
            dt, teaching = dt_s[t] / cue.lead_s, learn and not cue.recipe
            voices = sources[FEATURES + channels + c * s.VOICES :]
            event = watch(cue, holds[t, c], dt, restart[t], ended[t])
            if partner[t, RESPONDED] > 0 and cue.ledger.open > 0:
                cue.responded, cue.turned_at = True, min(cue.turned_at, cue.now)
            settle(cue, views, clocks, heralds, pending, event, teaching)
            if restart[t]:
                cue.since[0] = cue.since[1] = 0.0
            follow(cue, views, heralds, now, signals + c, dt, restart[t], teaching)
            hear_heralds(cue, heralds, voices)
            cue.waiting *= teaching
            take_lessons(cue, clocks, pending, forecasts, memory, heeded(cue))
            looking = cue.waited >= 1 / s.TICKS - SLACK and not cue.recipe
            if looking:
                slot, asked = (cue.first + cue.waiting) % s.PENDING, len(demons) - (len(every.cues) - c) * s.QUESTIONS
                describe(cue, views, clocks, demons[asked:], now, signals + c, sources, pending[slot])
                forecast(cue, clocks, pending[slot], forecasts[slot], shop.spans, slot)
                if cue.ledger.open == 0:
                    expect(cue, clocks, pending[slot])
                weigh_signals(cue, views, clocks, worth, now, signals + c)
                watch_course(cue, views)
                for span in range(s.CALM):
                    voices[s.STAGES + span] = s.VOLUME * cue.chance[span] * pool.answer_features
            if looking and teaching:
                cue.waiting, cue.credit = cue.waiting + 1, min(cue.credit + WORK, 0.0)
                if cue.credit == 0 and pool.construction and cue.moments.searches > 0 and uniform(cue) < 0.85:
                    search(cue, heralds, shop, signals)
                elif cue.credit == 0:
                    tend_forest(pool, features, cue, shop, memory, worth, bench)
            if cue.recipe:
                cue.probability, cue.lost = reports[t, c].probability, False
            cue.lost |= cue.blind
            switch(cue.ledger, reports[t, c].on if cue.recipe else decide(cue, event, looking, teaching), cue.now, dt)
            report(cue, reports[t, c])
        pool.waited += min(dt_s[t] / pool.scale_s, 0.51 * BIRTH_GAP) * learning * pool.construction * pool.pace
        if pool.waited >= BIRTH_GAP:
            pool.waited = 0.0
            renew(pool, shared[0], features, demons, sources, every.cues, every.pending, every.memory, every.worth)
