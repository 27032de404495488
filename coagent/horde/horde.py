"""The Horde: it checks what it is given, owns the arrays, and leaves the arithmetic to the kernels."""

import threading
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coagent.errors import CoAgentError
from coagent.horde import inputs
from coagent.horde.memory import Memory
from coagent.horde.rules import choose_rule
from coagent.horde.threads import MOST_THREADS, WORTHWHILE_NS, Crew, usable_cores
from coagent.kernels import demons as layout
from coagent.kernels import horde as kernels
from coagent.kernels.jit import F64, I64
from coagent.kernels.swift import SMALLEST_STEP_SIZE
from coagent.settings.limits import check_number

MAX_DEMONS = MAX_FEATURES = 100_000_000
MAX_ACTIONS = 4096


class Horde:
    """Linear general value functions, one demon for each of `discounts`. docs/horde.md is the manual.

    `rule` is "td" (true online TD(lambda)), "swift" (SwiftTD), "gq" (GQ(lambda)), "idbd" or "autostep". Without a
    `step_size`, one is kept safe for the features seen. `trace_decay`, `step_size` and `greedy` may differ by demon.
    `policies` gives each demon's target probability of each action, and makes learning off-policy. With
    `action_values` a demon values every action, and a `greedy` one takes as its policy the best by its own values.
    An `average_step_size` above 0 learns each cumulant's average and the values relative to it.
    """

    def __init__(
        self,
        n_features: int,
        discounts: ArrayLike,
        trace_decay: ArrayLike = 0.9,
        rule: str = "td",
        step_size: ArrayLike | None = None,
        *,
        policies: ArrayLike | None = None,
        action_values: bool = False,
        greedy: ArrayLike = False,
        average_step_size: float = 0.0,
        meta_step_size: float | None = None,
        correction_ratio: float | None = None,
        progress_steps: float = 50,
        threads: int | None = None,
    ) -> None:
        self.n_features = inputs.whole("n_features", n_features, 1, MAX_FEATURES)
        self.n_demons = inputs.whole("The number of discounts", inputs.size("discounts", discounts), 1, MAX_DEMONS)
        self.n_actions = 0
        if policies is not None:
            self.n_actions = inputs.whole("The number of actions", inputs.size("policies", policies), 1, MAX_ACTIONS)
        each, chosen = (self.n_demons,), choose_rule(rule, meta_step_size, correction_ratio)
        is_greedy = inputs.within("greedy", greedy, each, 0, 1)
        if (action_values and not self.n_actions) or (is_greedy.any() and not action_values):
            raise CoAgentError("Greedy demons need action_values=True, and action values need policies.")
        step_sizes = inputs.within("step_size", chosen.step_size if step_size is None else step_size, each, 0, 1e12)
        check_number("average_step_size", average_step_size, 0, 1)
        check_number("progress_steps", progress_steps, 1, 1e6)
        threads = min(usable_cores(), 16) if threads is None else inputs.whole("threads", threads, 1, MOST_THREADS)
        question = np.zeros((layout.POLICY + self.n_actions, self.n_demons), np.float32)
        question[layout.DISCOUNT] = inputs.within("discounts", discounts, each, 0, 1)
        question[layout.TRACE_DECAY] = inputs.within("trace_decay", trace_decay, each, 0, 1)
        question[layout.RATIO] = 1
        for row, values in inputs.questions((None, None, None, policies, None), each, self.n_actions).items():
            question[row] = values

        self._memory = memory = Memory(chosen, self.n_features, self.n_actions if action_values else 1, question)
        self.demons = memory.demons
        memory.configure(
            step_sizes.clip(SMALLEST_STEP_SIZE, chosen.bound) if rule == "swift" else step_sizes,
            is_greedy,
            action_values=action_values,
            automatic=step_size is None,
            average=average_step_size,
            progress=1 / progress_steps,
        )
        self._shape = (self.n_demons, self.n_actions) if action_values else each
        self._each, self._every = each, np.arange(self.n_features, dtype=np.int64)
        self._crew, self._lock = Crew(threads, len(self.demons.live)), threading.Lock()
        self._nanoseconds = chosen.nanoseconds * len(self.demons.live)  # for each active feature
        self._most_alone = 2 * WORTHWHILE_NS / self._nanoseconds if self._crew.threads > 1 else np.inf

    def step(
        self,
        features: ArrayLike,
        cumulants: ArrayLike,
        *,
        magnitudes: ArrayLike | None = None,
        discounts: ArrayLike | None = None,
        terminal_values: ArrayLike | None = None,
        trace_decays: ArrayLike | None = None,
        policies: ArrayLike | None = None,
        ratios: ArrayLike | None = None,
        action: int | None = None,
        action_probability: float = 1.0,
        restart: bool = False,
        learn: bool = True,
    ) -> F64:
        """Learn from arriving at `features` with `cumulants`, and return their values from before the update.

        `features` is the indices of the active ones, each of size 1 unless `magnitudes` says otherwise, or a vector of
        floats. `discounts`, `terminal_values`, `trace_decays` and `policies` describe this state, for this step only.
        `action` and its probability, or else the importance `ratios`, describe what led here. A demon whose cumulant is
        NaN learns nothing on this step; with `restart`, or without `learn`, none does. Bad input changes nothing.
        """
        indices, sizes = inputs.features(features, magnitudes, self._every)
        cumulants = inputs.numbers("cumulants", cumulants, self._each)
        restart = bool(restart or not learn)
        if self.n_actions or action is not None:
            restart = restart or not self.demons.counts[layout.STEPS]
            action, action_probability = inputs.action(action, action_probability, restart, self.n_actions)
        else:
            action, action_probability = 0, 1.0
        values = np.empty(self._shape)
        arguments = (indices, sizes, cumulants, action, action_probability, restart, values.ravel())
        with self._lock:
            if discounts is terminal_values is trace_decays is policies is ratios is None:
                self._step(*arguments)
                return values
            given = (discounts, terminal_values, trace_decays, policies, ratios)
            rows, usual = inputs.questions(given, self._each, self.n_actions), self.demons.question.copy()
            try:
                for row, asked in rows.items():
                    self.demons.question[row] = asked
                self._step(*arguments)
            finally:
                self.demons.question[...] = usual
        return values

    def _step(
        self, indices: I64, sizes: F64, cumulants: F64, action: int, probability: float, restart: bool, values: F64
    ) -> None:
        d = self.demons
        if len(indices) < self._most_alone:
            accepted = kernels.step(d, indices, sizes, cumulants, action, probability, restart, values)
        elif accepted := layout.stage(d, indices, sizes, action, probability, restart):
            nanoseconds = self._nanoseconds * len(indices)
            self._crew.share(lambda first, last: kernels.learn(d, first, last, cumulants, values), nanoseconds)
        if not accepted:
            inputs.check_features(indices, sizes, self.n_features)

    def run(
        self,
        features: ArrayLike,
        cumulants: ArrayLike,
        *,
        magnitudes: ArrayLike | None = None,
        discounts: ArrayLike | None = None,
        terminal_values: ArrayLike | None = None,
        trace_decays: ArrayLike | None = None,
        policies: ArrayLike | None = None,
        ratios: ArrayLike | None = None,
        action: ArrayLike | None = None,
        action_probability: ArrayLike = 1.0,
        restart: ArrayLike = False,
        learn: ArrayLike = True,
    ) -> F64:
        """Many steps, compiled, with the same results as `step`. Arguments and values gain a first axis for time."""
        starts, indices, sizes = inputs.feature_rows(features, magnitudes, self._every)
        inputs.check_features(indices, sizes, self.n_features)
        steps = (len(starts) - 1,)
        cumulants = inputs.numbers("cumulants", cumulants, steps + self._each)
        restarts = (inputs.numbers("restart", restart, steps) != 0) | (inputs.numbers("learn", learn, steps) == 0)
        restarts[:1] |= not self.demons.counts[layout.STEPS]
        actions = inputs.actions(action, action_probability, restarts, self.n_actions)
        given = (discounts, terminal_values, trace_decays, policies, ratios)
        rows = inputs.questions(given, steps + self._each, self.n_actions)
        questions = np.array(list(rows.values()), np.float32).reshape(len(rows), *cumulants.shape)
        values = np.empty(steps + self._shape)
        flat = values.reshape(*steps, np.prod(self._shape))
        stream = (
            starts,
            indices,
            sizes,
            cumulants,
            np.array(list(rows), np.int64),
            questions,
            *actions,
            restarts,
            flat,
        )
        d, finished = self.demons, []

        def work(first: int, last: int) -> None:
            """Blocks share only the features, so each range of them can run to the end on its own copy of those."""
            own = d._replace(
                **{name: getattr(d, name).copy() for name in ("question", "x", "active", "counts", "info")}
            )
            kernels.run(own, first, last, *stream)
            finished.append(own)

        with self._lock:
            self._crew.share(work, self._nanoseconds * len(indices), pieces_a_thread=2)
            d.x[...], d.active[...], d.counts[...] = finished[0].x, finished[0].active, finished[0].counts
        return values

    def predict(self, features: ArrayLike, magnitudes: ArrayLike | None = None) -> F64:
        """The values of any features. It changes nothing."""
        indices, sizes = inputs.features(features, magnitudes, self._every)
        values = np.empty(self._shape)
        with self._lock:
            if not kernels.predict(self.demons, indices, sizes, values.ravel()):
                inputs.check_features(indices, sizes, self.n_features)
        return values

    @property
    def weights(self) -> F64:
        """A copy: (demons, features), or (demons, actions, features) for action values."""
        return self._memory.by_demon(self._memory.weights(slice(None))).reshape(*self._shape, -1)

    def set_weights(self, weights: ArrayLike) -> None:
        """Replace the weights. The next step is a restart."""
        checked = inputs.within("weights", weights, (*self._shape, self.n_features), -1e15, 1e15)
        with self._lock:
            self._memory.set_weights(checked.reshape(self.n_demons, -1, self.n_features))

    def reset_features(self, indices: ArrayLike) -> None:
        """Give features that have been replaced no weight, no trace and a fresh step size."""
        checked, _ = inputs.features(indices, 1.0, self._every)
        inputs.check_features(checked, inputs.ALL_ONES, self.n_features)
        with self._lock:
            self._memory.reset(np.unique(checked))

    @property
    def step_sizes(self) -> F64:
        """The present step size of every weight, in the shape of `weights`."""
        return self._memory.by_demon(self._memory.step_sizes()).reshape(*self._shape, -1)

    @property
    def averages(self) -> F64:
        """Each demon's estimate of its average cumulant, given an `average_step_size`."""
        return self._kept(layout.AVERAGE)

    @property
    def learning_progress(self) -> F64:
        """How far each demon's squared error has lately fallen, as a share of its recent worst. Noise averages 0."""
        progress = np.empty(self.n_demons)
        kernels.measure_progress(self.demons, progress)
        return progress

    @property
    def intrinsic_reward(self) -> float:
        """The summed learning progress of the demons that learned from the last step."""
        return float(kernels.measure_progress(self.demons, np.empty(self.n_demons)))

    @property
    def surprise(self) -> F64:
        """Each demon's unexpected error (UDE): its recent mean error over its usual size."""
        return np.abs(self._kept(layout.MEAN)) / np.maximum(np.sqrt(self._kept(layout.SLOW)), 1e-12)

    @property
    def live_features(self) -> float:
        """How many weights have a trace, as a mean over blocks of demons. A step's cost follows it."""
        return float(self.demons.live[:, 0].mean())

    def _kept(self, at: int) -> F64:
        return self._memory.by_demon(self._memory.lanes(at))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All that changes. Copy these into a Horde of the same settings and call `check`, and it continues alike."""
        return {
            name: getattr(self.demons, name) for name in ("rows", "lanes", "question", "live", "x", "active", "counts")
        }

    def check(self) -> None:
        """Refuse arrays, as from a damaged file, that could send a kernel out of bounds."""
        self._memory.check()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())
