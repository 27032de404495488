"""Block time: seconds since the block's first step."""

import gc
import time

POLL_S = 0.0009  # a sleep overruns a little, so this comes out near 1 kHz


class SimulatedClock:
    """Never waits."""

    def start(self) -> None:
        self._now_s = 0.0

    def now(self) -> float:
        return self._now_s

    def waiting(self, due_s: float) -> bool:
        """Let a little time pass. False once `due_s` has come."""
        self._now_s = due_s
        return False


class RealClock:
    """`time.perf_counter`, which cue devices and windows stamp with too."""

    zero = 0.0

    def start(self) -> None:
        # A full collection would search every loaded library and drop frames, so what exists now is set aside.
        gc.unfreeze()
        gc.collect()
        gc.freeze()
        self.zero = time.perf_counter()

    def now(self) -> float:
        return time.perf_counter() - self.zero

    def waiting(self, due_s: float) -> bool:
        left_s = due_s - self.now()
        if left_s > 0:
            time.sleep(min(left_s, POLL_S))
        return left_s > 0


Clock = SimulatedClock | RealClock
