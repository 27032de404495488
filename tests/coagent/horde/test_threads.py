import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from coagent import Horde
from coagent.horde.threads import Crew

FEATURES, DEMONS, STEPS = 1000, 2000, 12


def learned(rule="td", threads=2, by_run=False):
    """The bits of a Horde that is large enough to share its work."""
    rng = np.random.default_rng(0)
    xs, cumulants = rng.normal(size=(STEPS, FEATURES)), rng.normal(size=(STEPS, DEMONS))
    horde, discounts = Horde(FEATURES, rng.random(DEMONS), rule=rule, threads=threads), rng.random((STEPS, DEMONS))
    if by_run:
        values = horde.run(xs, cumulants, discounts=discounts)
    else:
        values = np.array([horde.step(xs[t], cumulants[t], discounts=discounts[t]) for t in range(STEPS)])
    return values.tobytes(), horde.weights[::50].tobytes(), horde.arrays()["x"].tobytes()


@pytest.mark.parametrize("rule", ["td", "swift", "gq"])
def test_any_thread_count_gives_the_same_bits(rule):
    assert learned(rule, 1) == learned(rule, 2) == learned(rule, 5) == learned(rule, 3, by_run=True)
    assert any(thread.name.startswith("horde") for thread in threading.enumerate())


def test_hordes_in_several_python_threads_do_not_disturb_each_other():
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(learned, ["td"] * 3)) == [learned()] * 3


def test_one_horde_stepped_from_several_threads_stays_sound():
    horde, xs = Horde(300, np.full(40, 0.9)), np.random.default_rng(0).integers(300, size=(2000, 30))
    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda x: horde.step(x, 1.0), xs))
    horde.check()
    assert np.mean(values[-100:]) == pytest.approx(10, rel=0.2)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_process_learns_alike(method):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"This system cannot {method}.")
    expected = learned()
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(learned).get(300) == expected


def test_the_caller_does_the_work_that_a_slow_helper_has_not_begun():
    caller, begun, rest_done, taken = threading.get_ident(), threading.Event(), threading.Event(), []

    def work(first, last):
        taken.append((first, last, threading.get_ident() == caller))
        if threading.get_ident() == caller:
            assert begun.wait(60)
            if len(taken) == 32:
                rest_done.set()
        else:
            begun.set()
            assert rest_done.wait(60)

    Crew(2, 64).share(work, 1e9)
    assert sorted(block for first, last, _ in taken for block in range(first, last)) == list(range(64))
    assert sum(by_caller for *_, by_caller in taken) == 31


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["NUMBA_DISABLE_JIT", "NUMBA_BOUNDSCHECK"])
def test_the_rules_hold_uncompiled_and_with_checked_bounds(setting):
    chosen = "real and not off_policy or greedy-real" if setting == "NUMBA_DISABLE_JIT" else "test"
    command = [sys.executable, "-m", "pytest", "-q", "-k", chosen, "tests/coagent/horde/test_against_reference.py"]
    done = subprocess.run(command, env=os.environ | {setting: "1"}, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-3000:]
