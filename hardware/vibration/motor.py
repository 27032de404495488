"""The output `vibration:PORT`."""

import logging
from collections import deque
from contextlib import ExitStack, suppress
from threading import Event, Lock
from time import perf_counter, sleep

from coagent.errors import CoAgentError
from coagent.senses.device import CueDevice, Onset, Presentation, Scene, Start
from hardware.ports import PORT_FAULTS
from hardware.threads import repeating
from hardware.vibration.board import Board
from hardware.vibration.patterns import Patterns

TICK_S = 0.01
REPEAT_S = 0.08  # well within the 0.3 s after which the board stops its motors
NEGLECT_S = 1.0
REOPEN_S = 0.25
GIVE_UP_S = 15.0

log = logging.getLogger(__name__)


class Vibration(CueDevice):
    """A thread talks to the board. It stops the motors if its program stops calling `show` and `poll`.

    An onset is when the board confirmed the command; a coin motor takes some tens of milliseconds more to spin up.
    `underflows` counts the commands that were not confirmed.
    """

    name = "vibration"

    def __init__(self, presentation: Presentation | None = None) -> None:
        super().__init__(presentation)
        self._port = self.presentation.argument
        self._board: Board | None = Board(self._port)
        self._patterns = Patterns(self._board.motors)
        self._started: deque[Start] = deque()
        self._lock, self._changed = Lock(), Event()
        self._duties: list[int] = []
        self._tended_s = self._confirmed_s = perf_counter()
        self._stack = ExitStack()
        self._stack.callback(self._stop)
        self._stack.enter_context(repeating(self._tick))

    def present(self, scene: Scene, started: list[Start]) -> None:
        self._tended_s = perf_counter()
        with self._lock:
            self._patterns.update(scene, started, self.slots, self._tended_s)
            self._started += started
        if started:
            self._changed.set()

    def poll(self) -> list[Onset]:
        self._tended_s = perf_counter()
        if self._tended_s - self._confirmed_s > GIVE_UP_S:
            raise CoAgentError(f"The vibration board on {self._port} has not answered for {GIVE_UP_S:g} s.")
        return super().poll()

    def describe(self) -> dict[str, str]:
        return {"port": str(self._port), "motors": str(self._patterns.motors)}

    def close(self) -> None:
        self._stack.close()
        super().close()

    def _tick(self) -> None:
        self._changed.wait(TICK_S)
        self._changed.clear()
        with self._lock:
            now_s = perf_counter()
            duties = self._patterns.duties(now_s) if now_s - self._tended_s < NEGLECT_S else [0] * self._patterns.motors
            started, self._started = self._started, deque()
        if self._board is None:
            self._reopen()
        elif (started or duties != self._duties or now_s - self._confirmed_s > REPEAT_S) and self._send(duties):
            for start in started:
                self.report(start, self._confirmed_s)

    def _send(self, duties: list[int]) -> bool:
        assert self._board is not None
        try:
            for _ in range(2):  # one damaged line must not cost an onset
                if self._board.set(duties):
                    self._duties, self._confirmed_s = duties, perf_counter()
                    return True
                self.underflows += 1
        except PORT_FAULTS:
            log.warning("The vibration board on %s is unplugged, so no cue is felt.", self._port)
            self.underflows += 1
            self._board.close()
            self._board = None
        return False

    def _reopen(self) -> None:
        sleep(REOPEN_S)
        with suppress(CoAgentError):
            self._board = Board(self._port)
            self._patterns.motors = self._board.motors
            log.warning("The vibration board on %s is back.", self._port)

    def _stop(self) -> None:
        if self._board is not None:
            with suppress(*PORT_FAULTS):
                self._board.set([0] * self._board.motors)
            self._board.close()


OUTPUT = Vibration
