"""What one cue remembers, and where things sit in its row of features. Times are in leads unless named `_s`."""

from typing import NamedTuple

from coagent.kernels.agent.pool import FEATURES
from coagent.kernels.jit import F32, Records
from coagent.kernels.layout import record

# A cue's question is in which of four spans the next event starts. A cue is timely in the middle two.
LATE, NEAR, EARLY, CALM = range(4)
SPANS = 4
SOONEST, AIM, LATEST = 0.5, 1.25, 2.0
NEVER = 1e30  # a time or feature with no value yet; trees read it as very large

LATE_HEED = 0.5  # forecasts for moments too late to cue count this much towards trust
TICKS = 12  # a cue looks at most this often in a lead
PENDING = 48  # looks that wait for their outcome
SEGMENTS = (0, 128, 320, 512, 1280)  # where each span's examples sit in memory
MEMORY = SEGMENTS[-1]
TREES, NODES = 32, 31
QUESTIONS = 8  # auxiliary demons for each cue
HISTORY = 16
KNOTS = 20
OPEN_CUES = 16
THRESHOLDS = 7
BLENDS = 10
GRADES = 7  # evenly spaced forecasts, from 0 to 1, at which a cue checks its own calibration
HERALDS, MOMENTS = 12, 2048
BITS = 62  # channels that a herald can tell apart; further ones share bits
STAGES = 6
VOICES = STAGES + CALM  # what a cue tells the shared features: its herald's stages, then its chances
VOLUME = 4.0  # brings those to the size of standardised signals

# A row holds, in this order: the cue's own columns, its questions' answers, the pool, its clocks, and its views.
SINCE_START, SINCE_END, AGE, CLOCKS_SAY, HERALD_SAYS = range(5)
FIRST_ANSWER = 5
FIRST_FEATURE = FIRST_ANSWER + QUESTIONS
FIRST_CLOCK = FIRST_FEATURE + FEATURES
TIMERS = 6  # clocks run from the last event's start or end, by the typical, last, or last but one wait
OUTLOOKS = 3  # the next extend the line from the margin through its prediction at each of these first questions
HERALD_CLOCK = TIMERS + OUTLOOKS
OWN_CLOCKS = HERALD_CLOCK + 1
APPROACH, RISE, FALL = range(3)  # then each channel has these clocks
CHANNEL_CLOCKS = 3
READING, LEVEL, SLOPE, SLOW_LEVEL, SLOW_SLOPE, ACTIVITY, SINCE_RISE, SINCE_FALL = range(8)
VIEW_COLUMNS = 8

VIEW = record(
    traces=("f8", 4),
    activity="f8",
    level="f8",
    slope="f8",
    roughness="f8",
    extreme=("f8", 2),  # this and the next two are for rises, then falls
    beyond=("u1", 2),
    since=("f8", 2),
    goal=("f8", 2),  # its level at the latest event that it rose towards, and that it fell towards
    aimed=("u1", 2),
    course="f8",  # its slope when the cue came on, if it was steady
    keeps_on="f8",  # how regularly its motion has lasted right up to the event
    share="f8",  # how much the cue rests on it
)
CLOCK = record(
    waits=("f8", HISTORY),
    count="i8",
    expected="f8",
    outcomes=("f8", (KNOTS, SPANS)),
    aim="f8",  # what it tends to read when the event is really AIM away
    fit="f8",  # the log odds, from real events alone, that it keeps time
    score="f8",
    prior="f8",
    trust="f8",
)
LEDGER = record(
    on="?",
    on_for="f8",
    opened=("f8", OPEN_CUES),
    open="i8",
    events="i8",
    merged="i8",
    cues="i8",
    timely="i8",
    averted="i8",
    false_alarms="i8",
    hits="f8",  # this and the next two fade, so that they describe the recent past
    misses="f8",
    alarms="f8",
)
HERALD = record(
    on="i8",  # this and `off` are sets of channels, as bits
    off="i8",
    delay="f8",
    tolerance="f8",
    centre="f8",
    precision="f8",
    score="f8",
    fired="f8",
)
MOMENT_LOG = record(
    count="i8",
    searches="i8",
    time=("f8", MOMENTS),
    wait=("f8", MOMENTS),
    rose=("i8", MOMENTS),
    high=("i8", MOMENTS),
    episode=("i8", MOMENTS),
    owner=("i8", MOMENTS),  # one more than the herald that explains the event after it, or 0
)
CUE = record(
    ledger=LEDGER,  # first, because numpy does not align a nested record
    moments=MOMENT_LOG,
    herald_left="f8",
    herald_precision="f8",
    lead_s="f8",
    rearm="f8",
    miss_cost="f8",
    recipe="?",
    random="i8",
    now="f8",
    waited="f8",
    holds="?",
    quiet="f8",
    unknown="f8",
    usual_unknown="f8",  # a slow sensor leaves the condition unknown between its readings
    blind="?",
    since=("f8", 2),
    probability="f8",
    chance=("f8", SPANS),
    graded=("f8", (GRADES, 2)),  # leads spent at each grade, and how far outcomes there exceeded the forecast
    lost="?",
    # Whether the partner has changed course since the cue came on, and whether it usually does.
    turned_at="f8",
    due="f8",  # when the event would come if the partner carried on
    responded="?",
    overtaken="?",  # the open cue came too late for its event, so it averted nothing
    heeding="f8",
    pending_time=("f8", PENDING),
    pending_weight=("f8", PENDING),
    pending_wait=("f8", PENDING),
    pending_blends=("f8", (PENDING, BLENDS + 1, SPANS)),
    first="i8",
    waiting="i8",
    usual=("f8", SPANS),
    blend_score=("f8", BLENDS),
    blend_trust=("f8", BLENDS),
    trial_opened=("f8", THRESHOLDS),
    trial_hits=("f8", THRESHOLDS),
    trial_alarms=("f8", THRESHOLDS),
    trial_events="f8",
    threshold="f8",
    mass=("f8", MEMORY),
    keenness=("f8", MEMORY),
    episode=("i8", MEMORY),
    outcomes="i8",
    credit="f8",
    grown="i8",
    column=("i4", (TREES, NODES)),
    child=("i4", (TREES, NODES)),  # the node for rows inside the bounds, with the other next to it; 0 at a leaf
    bounds=("f4", (TREES, NODES, 2)),
    leaf=("f4", (TREES, NODES, SPANS)),
)
SAPLING = record(  # the tree that is growing
    order=("i8", MEMORY),  # its sample of the memory, sorted by node
    weight=("f4", MEMORY),
    positive=("u1", MEMORY),
    extent=("i8", (NODES, 2)),
    node="i8",  # the next to split
    nodes="i8",  # 0 between trees
)
WORKSHOP = record(
    counts=("f8", (NODES, SPANS)),
    luck=("f8", 16),
    spans=("f8", (3, SPANS)),
    demon=("f8", 8),
    tallies=("f8", (2, BITS + 1)),
)
BENCH_ROWS = 7


class Cues(NamedTuple):
    """Every cue's arrays, each with the cue as its first axis."""

    cues: Records
    views: Records  # (cues, signals + 1): the last channel is the condition's margin
    clocks: Records
    heralds: Records  # (cues, HERALDS + 1): the last is the rival being tested
    pending: F32  # (cues, PENDING, columns)
    forecasts: F32  # (cues, PENDING, clocks, SPANS)
    memory: F32  # (cues, MEMORY, columns)
    worth: F32  # (cues, columns): each column's recent share of the trees' gain
    saplings: Records
    favour: F32  # (cues, columns): how much the growing tree weighs each column's gain
