import math

import pytest

from hardware.attaching.meter import Meter
from hardware.source import Sample


def feed(meter, times_s, stamp):
    return [len(meter.fresh([Sample(stamp(now_s), [0.0])], now_s)) for now_s in times_s]


def test_the_real_rate_is_measured():
    meter = Meter(200, 0.0)
    feed(meter, [i / 62.5 for i in range(1, 400)], lambda now_s: now_s)
    assert (meter.rate_hz, meter.recent_hz, meter.slow) == (pytest.approx(62.5), pytest.approx(62.5), True)


def test_only_the_recent_part_of_a_backlog_is_kept():
    meter = Meter(10, 0.0)
    kept = meter.fresh([Sample(5000 + i / 4, [math.nan if i == 19 else 1.0]) for i in range(20)], 5.0)
    assert (len(kept), meter.late, meter.incomplete) == (5, 15, 1)


def test_a_growing_lag_is_noticed():
    meter = Meter(1, 0.0)
    kept = feed(meter, range(200), lambda now_s: 0.98 * now_s)
    assert (all(kept[:50]), any(kept[60:]), meter.lagging) == (True, False, True)


@pytest.mark.parametrize("stamp", [lambda now_s: 0.9998 * now_s, lambda now_s: now_s % 3000, lambda now_s: now_s + 1e9])
def test_another_clock_is_not_lateness(stamp):
    assert all(feed(Meter(1, 0.0), range(0, 20_000, 10), stamp))
