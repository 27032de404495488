"""The wrapper that gives any Gymnasium learner a co-agent."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, SupportsFloat

import numpy as np
from msgspec.structs import replace

import coagent
from coagent.errors import CoAgentError
from coagent.gym.library import gymnasium
from coagent.gym.signals import aid_columns, aid_values, signal_names, signal_reader, spaces
from coagent.outputs import Output
from coagent.settings.advice import Advice, AdviceOutput
from coagent.settings.agent import Settings
from coagent.settings.questions import TERMINATED, Cue, Prediction

if TYPE_CHECKING:
    from coagent import Client, CoAgent

Info = dict[str, Any]
Sense = Callable[[Any, Info], Iterable[float]]
OUTCOMES = ("reward", TERMINATED)  # signals that the wrapper can add after the environment's


class Paired(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Adds a co-agent's answers to each observation, and changes nothing else. docs/agents.md is the guide.

    Ask for `cues`, `predictions` or `advice`, or bring an `agent`; our own environments have questions ready. With
    an `address`, the agent lives in that service under the name `partner`. A step lasts 1 / `rate_hz` seconds, so by
    default leads and horizons count steps. `signals` renames the observation's numbers, or names those of `sense`.
    With `flat`, observations are vectors that end with `columns`; otherwise {"observation": ..., "coagent": ...}.
    The co-agent learns across episodes for as long as `learn` is true, and `output` is its latest answer in full.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        cues: Mapping[str, Cue] | None = None,
        predictions: Mapping[str, Prediction] | None = None,
        advice: Advice | None = None,
        *,
        signals: Sequence[str] | None = None,
        sense: Sense | None = None,
        rate_hz: float | None = None,
        seed: int = 0,
        address: str | None = None,
        partner: str = "partner",
        agent: "CoAgent | Client | None" = None,
        flat: bool = True,
        learn: bool = True,
    ) -> None:
        given = {name: value for name, value in locals().items() if name not in ("self", "env", "__class__")}
        gymnasium.utils.RecordConstructorArgs.__init__(self, _disable_deepcopy=True, **given)
        super().__init__(env)
        self.learn, self.output, self._flat = learn, Output(), flat
        self._own: Settings | None = getattr(env.unwrapped, "coagent_settings", None)
        names, self._sense = self._senses(signals, sense)
        if agent is None:
            self.settings = self._settings(names, rate_hz, dict(cues or {}), dict(predictions or {}), advice, seed)
        elif cues or predictions or advice or rate_hz or address:
            raise CoAgentError("An agent brings its own questions, rate and address. Leave them out.")
        else:
            self.settings = agent.settings
        self._outcomes = self.settings.signals[len(names) :]
        self._check(len(names))
        self.columns, lows, highs = zip(*aid_columns(self.settings), strict=True)
        self.observation_space = self._widened(np.array(lows, np.float32), np.array(highs, np.float32))
        self._ending: tuple[int | None, float | None] = None, None
        self._client = coagent.Client(self.settings, partner=partner, address=address) if address else None
        self.agent = agent or self._client or coagent.CoAgent.from_settings(self.settings)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        (action, reward), self._ending = self._ending, (None, None)
        self._tell(self._values(observation, info, 0.0, False), restart=True, action=action, reward=reward)
        return self._joined(observation), info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        space, gain = self.action_space, float(reward)
        taken = int(np.asarray(action).item() - space.start) if isinstance(space, spaces.Discrete) else None
        values, responded = self._values(observation, info, gain, terminated), info.get("responded", False)
        if terminated:
            self._ending = taken, gain  # these lead to the next episode's start, which is how a planner sees an end
        if terminated and self.settings.advice and TERMINATED not in self._outcomes:
            self.output = replace(self.output, advice=AdviceOutput(None, 0.0))
        else:
            self._tell(values, action=taken, reward=None if terminated else gain, responded=responded)
        return self._joined(observation), reward, terminated, truncated, info

    def close(self) -> None:
        """Also leaves the service, if this wrapper joined it."""
        try:
            if self._client:
                self._client.close()
        finally:
            self.env.close()

    def _values(self, observation: Any, info: Info, reward: float, terminated: bool) -> list[float]:
        return [
            *self._sense(observation, info),
            *(reward if n == "reward" else float(terminated) for n in self._outcomes),
        ]

    def _tell(self, values: list[float], **fields: Any) -> None:
        self.output = self.agent.step(values, learn=self.learn, **fields)
        if self._own:
            self.env.unwrapped.coagent_output = self.output  # type: ignore[attr-defined]

    def _joined(self, observation: Any) -> Any:
        aid = np.array(aid_values(self.settings, self.output), np.float32)
        if not self._flat:
            return {"observation": observation, "coagent": aid}
        seen: Any = spaces.flatten(self.env.observation_space, observation)
        return np.concatenate([seen, aid], dtype=self.observation_space.dtype)

    def _widened(self, lows: Any, highs: Any) -> gymnasium.Space[Any]:
        inner = self.env.observation_space
        if not self._flat:
            return spaces.Dict(observation=inner, coagent=spaces.Box(lows, highs))
        box = spaces.flatten_space(inner) if inner.is_np_flattenable else None
        if not isinstance(box, spaces.Box):
            raise CoAgentError(f"{inner!s:.80} is not a vector of fixed length. Use flat=False.")
        kind: Any = np.float64 if box.dtype == np.float64 else np.float32
        low, high = (np.concatenate(ends, dtype=kind) for ends in ((box.low, lows), (box.high, highs)))
        return spaces.Box(low, high, dtype=kind)

    def _senses(self, signals: Sequence[str] | None, sense: Sense | None) -> tuple[Sequence[str], Sense]:
        if isinstance(signals, str) or (sense and not signals):
            raise CoAgentError('signals must list the names of the values, such as ["angle", "speed"].')
        if sense and signals:
            return signals, sense
        if self._own and not signals:
            return self._own.signals, lambda _, info: info["signals"]
        names, read = signal_names(self.env.observation_space), signal_reader(self.env.observation_space)
        if signals and len(signals) != len(names):
            raise CoAgentError(f"An observation holds {len(names)} numbers, but signals names {len(signals)}.")
        return signals or names, lambda observation, _: read(observation)

    def _settings(
        self,
        names: Sequence[str],
        rate_hz: float | None,
        cues: dict[str, Cue],
        predictions: dict[str, Prediction],
        advice: Advice | None,
        seed: int,
    ) -> Settings:
        if rate_hz is None:
            rate_hz = self._own.rate_hz if self._own else 1.0
        if self._own and not (cues or predictions or advice):
            return replace(self._own, signals=tuple(names), rate_hz=rate_hz, seed=seed)
        asked = Settings(tuple(names), rate_hz, cues, predictions, advice=advice, seed=seed).plain()
        texts = [*(cue.when for cue in asked.cues.values()), *(each.signal for each in asked.predictions.values())]
        words = set(re.findall(r"\w+", " ".join(texts))) | ({TERMINATED} if advice and texts else set())
        return replace(asked, signals=(*names, *(name for name in OUTCOMES if name in words and name not in names)))

    def _check(self, sensed: int) -> None:
        settings, actions = self.settings, self.action_space
        if not (settings.cues or settings.predictions or settings.rankings or settings.advice):
            raise CoAgentError("Ask the co-agent for something: cues, predictions or advice.")
        if len(settings.signals) < sensed or not set(self._outcomes) <= set(OUTCOMES):
            raise CoAgentError(f"The environment gives {sensed} signals, but the agent takes {len(settings.signals)}.")
        if settings.advice and not (isinstance(actions, spaces.Discrete) and actions.n == settings.advice.actions):
            raise CoAgentError(f"Advice on {settings.advice.actions} actions does not fit the action space {actions}.")
