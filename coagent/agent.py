"""The co-agent. Replay, the service, games, studies and devices all step this one class."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coagent.cues.recipe import RecipeLearner
from coagent.errors import CoAgentError
from coagent.files import read_toml
from coagent.kernels.agent.demons import PROGRESS
from coagent.kernels.agent.sensing import STANDARD
from coagent.kernels.agent.stepping import ACTION, REPORT
from coagent.kernels.jit import F64
from coagent.learning.explanation import Explanation, explain
from coagent.learning.learner import Learner
from coagent.learning.plan import Plan
from coagent.learning.senses import Senses
from coagent.outputs import Output
from coagent.planning.cortex import ExoCortex
from coagent.ranking.ranker import Ranker
from coagent.samples import Samples, Values, many_samples, one_sample
from coagent.series import Outputs
from coagent.settings.advice import Advice, AdviceOutput
from coagent.settings.agent import Settings
from coagent.settings.limits import MAX_ACTIONS
from coagent.settings.questions import Cue, Prediction
from coagent.settings.ranking import Ranking
from coagent.storage.snapshot import Snapshot, open_saved

CHUNK_ROWS = 1024  # `run` works through this many rows at a time, so that its scratch memory stays small


class CoAgent:
    """Learns from a stream of named signals, with no training phase, and answers its questions on every step."""

    def __init__(
        self,
        signals: Sequence[str],
        rate_hz: float,
        cues: Mapping[str, Cue] | None = None,
        predictions: Mapping[str, Prediction] | None = None,
        rankings: Mapping[str, Ranking] | None = None,
        advice: Advice | None = None,
        seed: int = 0,
        construction: bool = True,
        answer_features: bool = True,
    ) -> None:
        if isinstance(signals, str):
            raise CoAgentError(f"signals is a list of names, such as [{signals!r}].")
        asked = dict(cues or {}), dict(predictions or {}), dict(rankings or {})
        self._build(Settings(tuple(signals), rate_hz, *asked, advice, seed, construction, answer_features))

    @classmethod
    def from_settings(cls, settings: Settings | str | PathLike[str]) -> Self:
        """A new agent from a `Settings` record or the path of a TOML file."""
        agent = cls.__new__(cls)
        agent._build(settings if isinstance(settings, Settings) else read_toml(Path(settings), Settings))
        return agent

    def _build(self, settings: Settings) -> None:
        self.settings = settings = settings.plain()
        plan, signals, rate_hz = Plan(settings), settings.signals, settings.rate_hz
        self._senses, self._learner = Senses(plan), Learner(plan)
        cues = enumerate(settings.cues.items())
        self._recipes = {name: (c, RecipeLearner(cue, len(signals), rate_hz)) for c, (name, cue) in cues if cue.recipe}
        self._rankers = {name: Ranker(ranking, signals, rate_hz) for name, ranking in settings.rankings.items()}
        self._cortex = ExoCortex(settings.advice, len(signals), settings.seed) if settings.advice else None
        asked = settings.predictions.values()
        self._demons = np.array(
            [plan.questions.index((p.signal, p.horizon_s, 0 if p.action == "same" else p.action)) for p in asked], int
        )
        self._follows_action = [i for i, prediction in enumerate(asked) if prediction.action == "same"]
        self._actions = min(
            MAX_ACTIONS if self._follows_action else 2**31, settings.advice.actions if settings.advice else 2**31
        )
        self.run(np.empty((0, len(signals))))  # loads the kernels, so that the first step is as quick as the rest

    @property
    def steps(self) -> int:
        return self._senses.steps

    def step(
        self,
        values: Values,
        *,
        time_s: float | None = None,
        restart: bool = False,
        action: int | None = None,
        action_probability: float | None = None,
        reward: float | None = None,
        responded: bool = False,
        learn: bool = True,
    ) -> Output:
        """Take one sample, in signal order or by name, with None or NaN for a missing reading.

        `action` and `reward` are those that led to this sample. `restart` opens a new episode, `responded` says
        that the partner acted on a cue, and `learn=False` freezes what the agent knows.
        """
        extras = time_s, restart, action, action_probability, reward, responded
        return self._advance(one_sample(values, self.settings.signals, self._actions, *extras), bool(learn))[0]

    def run(
        self,
        rows: ArrayLike,
        *,
        time_s: ArrayLike | None = None,
        restart: ArrayLike | None = None,
        action: ArrayLike | None = None,
        action_probability: ArrayLike | None = None,
        reward: ArrayLike | None = None,
        responded: ArrayLike | None = None,
        learn: bool = True,
    ) -> Outputs:
        """Take many samples, with the same results as `step`. Each optional field has one entry for each row."""
        extras = {"action": action, "action_probability": action_probability, "reward": reward, "responded": responded}
        samples = many_samples(rows, self.settings.signals, self._actions, restart, time_s=time_s, **extras)
        starts = range(0, max(1, len(samples.rows)), CHUNK_ROWS)
        return Outputs.joined([self._advance(samples.part(at, at + CHUNK_ROWS), bool(learn)) for at in starts])

    def _advance(self, samples: Samples, learn: bool) -> Outputs:
        sensed = self._senses.run(samples.rows, samples.time_s, samples.restart)
        dt_s, restart, holds, readings = sensed
        reports = np.empty((len(dt_s), len(self.settings.cues)), REPORT)
        rankings: dict[str, F64] = {}
        advice: list[AdviceOutput] = []
        if self._recipes or self._rankers or self._cortex:
            z = readings[:, STANDARD, : len(self.settings.signals)].copy()
            for c, recipe in self._recipes.values():
                wanted = recipe.run(z, holds[:, c].copy(), dt_s, restart, learn)
                reports["on"][:, c], reports["probability"][:, c] = wanted
            rankings = {name: r.run(samples.rows, z, dt_s, restart, learn) for name, r in self._rankers.items()}
            advice = self._advise(samples, z, learn)
        every = self._learner.run(sensed, samples.partner, learn, reports)
        answers = every[:, :PROGRESS].take(self._demons, axis=2)
        for i in self._follows_action:
            demon = self._demons[i] + np.maximum(samples.partner[:, ACTION], 0).astype(int)
            answers[:, :, i] = every[np.arange(len(every)), :PROGRESS, demon]
        return Outputs(self.settings, self._rankers, reports, answers, every[:, PROGRESS].sum(axis=1), rankings, advice)

    def _advise(self, samples: Samples, z: F64, learn: bool) -> list[AdviceOutput]:
        if self._cortex is None:
            return []
        moments = zip(samples.rows, z, samples.partner.tolist(), samples.restart.tolist(), strict=True)
        return [
            self._cortex.step(row, standard, int(action), probability, reward, restart, learn)
            for row, standard, (action, probability, _, reward), restart in moments
        ]

    def think(self) -> None:
        """Do now the planning that the next step would otherwise start with. Results are the same either way."""
        if self._cortex:
            self._cortex.think()

    def explain(self) -> dict[str, Explanation]:
        """Which signals and features each cue rests on."""
        return explain(self._learner)

    def reconfigure(self, settings: Settings) -> None:
        """Add, change or drop questions. Those that stay the same keep what they have learned."""
        if tuple(settings.signals) != self.settings.signals:
            raise CoAgentError("An agent's signals cannot change. Make a new agent for other signals.")
        new, old = self.from_settings(settings), self.settings
        new._senses.inherit(self._senses)
        new._learner.inherit(self._learner)
        for name, (c, _) in new._recipes.items():
            if old.cues.get(name) == settings.cues[name]:
                new._recipes[name] = c, self._recipes[name][1]
        new._rankers |= {
            name: r for name, r in self._rankers.items() if settings.rankings.get(name) == old.rankings[name]
        }
        if settings.advice == old.advice:
            new._cortex = self._cortex
        vars(self).update(vars(new))

    def _parts(self) -> dict[str, Any]:
        parts: dict[str, Any] = {"senses": self._senses, "learner": self._learner}
        parts |= {f"recipe{c}": recipe for c, recipe in self._recipes.values()}
        parts |= {f"ranking{r}": ranker for r, ranker in enumerate(self._rankers.values())}
        return parts | ({"cortex": self._cortex} if self._cortex else {})

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {f"{name}/{key}": array for name, part in self._parts().items() for key, array in part.arrays().items()}

    def snapshot(self) -> Snapshot:
        return Snapshot(self.settings, {name: array.copy() for name, array in self._arrays().items()})

    def save(self, path: str | PathLike[str]) -> None:
        """Write the agent whole or not at all. Once loaded, it continues bit for bit."""
        Snapshot(self.settings, self._arrays()).save(path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        with open_saved(path) as saved:
            agent = cls.from_settings(saved.settings)
            for name, array in agent._arrays().items():
                saved.read_into(name, array)
            for part in agent._parts().values():
                if hasattr(part, "check"):
                    part.check()
        return agent
