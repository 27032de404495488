"""A tabular world as a Gymnasium environment."""

from typing import Any

import numpy as np

from coagent.errors import CoAgentError
from coagent.gym.library import gymnasium
from studies.gym.actions import checked_action
from studies.worlds.catalogue import load_world
from studies.worlds.tabular import ENDED, move, pick


class TabularEnv(gymnasium.Env[Any, Any]):
    """Observations are the world's whole numbers. The tables hold none for a goal, so the last step repeats one."""

    def __init__(self, world: str, render_mode: None = None) -> None:
        self.world = load_world(world)
        self._observations = self.world.observations.astype(np.int64)
        self.observation_space = gymnasium.spaces.MultiDiscrete(self._observations.max(axis=0) + 1)
        self.action_space = gymnasium.spaces.Discrete(self.world.chances.shape[1])
        self._state = ENDED

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._state = pick(self.world.start, self.np_random.random())
        return self._observations[self._state].copy(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        before, taken = self._state, checked_action(action, self.world.chances.shape[1])
        if before == ENDED:
            raise CoAgentError("No episode is under way. Call reset first.")
        self._state, reward = move(self.world, before, taken, self.np_random.random())
        ended = bool(self._state == ENDED)
        return self._observations[before if ended else self._state].copy(), reward, ended, False, {}
