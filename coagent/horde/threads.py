"""Shares a Horde's blocks among threads, in a way that costs little when the other cores are busy.

The caller starts at once from one end of the work, and helpers take from the other when they get to run. So it never
waits for a helper to start, only to finish a piece; and when even that was slow, it works alone for a while.
"""

import os
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import pairwise

Work = Callable[[int, int], None]
WORTHWHILE_NS = 150_000  # for each thread; waking one takes tens of microseconds
PIECE_NS = 100_000
MOST_THREADS = 256


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """One pool for each process, because a forked child inherits its parent's pool but not the threads."""
    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="horde")


def _drain(take: Callable[[], tuple[int, int]], work: Work) -> None:
    while True:
        try:
            first, last = take()
        except IndexError:
            return
        work(first, last)


class Crew:
    def __init__(self, threads: int, n_blocks: int) -> None:
        self.threads, self.n_blocks = min(threads, n_blocks), n_blocks
        self._alone_until = 0.0

    def share(self, work: Work, nanoseconds: float, pieces_a_thread: int = 16) -> None:
        """Call `work(first, last)` on ranges that cover every block once, which should take about so long in all."""
        threads, began = min(self.threads, int(nanoseconds / WORTHWHILE_NS)), time.perf_counter()
        if threads < 2 or began < self._alone_until:
            work(0, self.n_blocks)
            return
        count = min(self.n_blocks, threads * pieces_a_thread, int(nanoseconds / PIECE_NS))
        pieces = deque(pairwise(self.n_blocks * k // count for k in range(count + 1)))
        helpers = []
        try:
            with suppress(RuntimeError):  # no thread can start, as while the interpreter exits
                for _ in range(threads - 1):
                    helpers.append(_helpers(os.getpid()).submit(_drain, pieces.pop, work))
            _drain(pieces.popleft, work)
        finally:  # after an interrupt too, so that no block is left a step behind
            _drain(pieces.popleft, work)
            finished = time.perf_counter()
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        waited = time.perf_counter() - finished
        if waited > finished - began:
            self._alone_until = finished + 20 * waited
