"""From timestamps to step lengths and breaks, and from raw readings to clean and standardised ones."""

import math
from typing import Any

from coagent.kernels.jit import F64, Bools, Records, kernel
from coagent.kernels.layout import record

TIMEKEEPER = record(steps="i8", timed="i8", time="f8", usual="f8", shortest="f8", longest="f8")
CHANNEL = record(
    count="i8",
    last="f8",  # this and `before` are the two latest raw readings
    before="f8",
    low="f8",  # the range of the median of three, which one wild reading cannot move
    high="f8",
    allowance="f8",  # extra ranges granted to a channel whose spikes keep coming
    origin="f8",
    average="f8",
    variance="f8",
    value="f8",
    missing_s="f8",
)
VALUE, STANDARD, MEAN, SCALE, MISSING_S, CENTRED = range(6)  # what `sense` says of each channel
READINGS = 6

GAP_STEPS = 10  # a break is longer than this many usual steps, and than the shortest lead or horizon
LARGEST = 1e30  # larger readings count as missing
FARTHEST = 6.0  # standard deviations


@kernel(_nrt=False)
def keep_time(keepers: Records, time_s: F64, restart: Bools, dt_s: F64) -> None:
    """Write each step's length to `dt_s`, and add breaks to `restart`. A NaN time means one usual step later."""
    keeper = keepers[0]
    for t in range(len(time_s)):
        dt = keeper.usual
        if math.isnan(time_s[t]):
            keeper.time += dt
        elif keeper.timed == 0:
            keeper.time, keeper.timed = time_s[t], 1
        else:
            gap, limit = time_s[t] - keeper.time, GAP_STEPS * keeper.usual
            if gap > 0:
                # The stated rate may be far out, so the first gaps are taken at their word.
                believed = gap if keeper.timed < 3 else min(gap, limit)
                keeper.usual += (believed - keeper.usual) * max(1 / keeper.timed, 0.02)
            elif keeper.timed > 2:
                keeper.usual = max(0.98 * keeper.usual, 1e-9)
            if abs(gap) > max(limit, keeper.shortest) or gap < -limit:
                restart[t], keeper.time = True, time_s[t]
            else:
                dt, keeper.time = max(gap, 0.0), max(time_s[t], keeper.time)
            keeper.timed += gap > 0
        restart[t] |= keeper.steps == 0
        keeper.steps += 1
        dt_s[t] = dt


@kernel(inner=True, _nrt=False)
def admit(channel: Any, x: float, slowest: float, learn: bool) -> None:
    """Take in one reading, clipped to a few ranges around those seen so far. Changes `channel`."""
    learn = learn or channel.count <= 3
    channel.count += learn
    middle = max(min(x, channel.last), min(max(x, channel.last), channel.before))
    channel.before, channel.last = channel.last, x
    if channel.count <= 3:
        channel.value = channel.origin = channel.average = channel.low = channel.high = (
            x if channel.count < 3 else middle
        )
        return
    if learn:
        channel.low = min(middle, channel.low + slowest * (channel.average - channel.low))
        channel.high = max(middle, channel.high + slowest * (channel.average - channel.high))
    span = channel.high - channel.low
    reach = span * (1 + channel.allowance)
    channel.allowance *= 0.998
    if span > 0 and x != middle and not channel.low - reach <= x <= channel.high + reach:
        x = min(max(x, channel.low - reach), channel.high + reach)
        channel.allowance = 1.5 * channel.allowance + 0.5
    channel.value = x
    change, rate = x - channel.average, max(1 / (channel.count - 2), slowest) * learn
    channel.average += rate * change
    channel.variance = (1 - rate) * (channel.variance + rate * change * change)
    if span > 0:
        channel.average = min(max(channel.average, channel.low - reach), channel.high + reach)
        channel.variance = min(channel.variance, reach * reach)


@kernel(_nrt=False)
def sense(
    keepers: Records, channels: Records, rows: F64, answers: F64, cues: int, dt_s: F64, learn: bool, out: F64
) -> None:
    """Describe every channel on every row in `out[t, :, channel]`. A missing reading repeats the last good one.

    The channels are the signals in `rows`, then the margins of the first `cues` expressions, then the values of
    the other expressions. Changes `channels`.
    """
    signals = rows.shape[1]
    for t in range(len(rows)):
        slowest = min(2e-4, dt_s[t] / (200 * keepers[0].longest))
        for i in range(len(channels)):
            channel = channels[i]
            x = rows[t, i] if i < signals else answers[1 if i < signals + cues else 0, t, i - signals]
            if abs(x) < LARGEST:
                admit(channel, x, slowest, learn)
                channel.missing_s = 0.0
            else:
                channel.missing_s += dt_s[t]
            scale = math.sqrt(channel.variance)
            standard = (channel.value - channel.average) / scale if scale > 0 else 0.0
            out[t, VALUE, i], out[t, MEAN, i], out[t, SCALE, i] = channel.value, channel.average, scale
            out[t, STANDARD, i] = min(max(standard, -FARTHEST), FARTHEST)
            out[t, MISSING_S, i] = channel.missing_s if channel.count > 3 else math.inf
            out[t, CENTRED, i] = channel.value - channel.origin
