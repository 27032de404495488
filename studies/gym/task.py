"""Any study task as a Gymnasium environment."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from coagent.gym.library import gymnasium
from studies.gym.actions import checked_action
from studies.tasks.task import CANVAS, SILENT, Command, Sample, View, World, load_task

Info = dict[str, Any]
Score = Callable[[Mapping[str, float]], float]
FAR = float(np.finfo(np.float32).max)  # tasks declare no ranges


class TaskEnv(gymnasium.Env[Any, Any]):
    """Each action holds one of `controls` for a step, or none. An episode is one block, and ends by truncation.

    The reward is the task's own or, given `score`, the change in that function of its measures. Other keywords are
    the task's options.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}
    _view: View | None
    _held: str | None
    _score: float

    def __init__(self, task: str, score: Score | None = None, render_mode: str | None = None, **options: Any) -> None:
        self.task, self.render_mode = load_task(task, options), render_mode
        self.coagent_settings, self.coagent_output = self.task.settings(), SILENT
        self.metadata = self.metadata | {"render_fps": self.coagent_settings.rate_hz}
        self._scoring, self._steps = score, round(self.task.duration_s * self.coagent_settings.rate_hz)
        self.controls = (*self.task.controls, *(() if self.coagent_settings.advice else (None,)))
        self.action_space = gymnasium.spaces.Discrete(len(self.controls))
        self._open(np.random.default_rng(0))
        self.observation_space = gymnasium.spaces.Box(-FAR, FAR, self._seen().shape)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        self._open(np.random.default_rng(self.np_random.integers(2**63)))
        return self._seen(), {"signals": np.array(self.world.sense().values, np.float64), "responded": False}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        world, control = self.world, self.controls[checked_action(action, len(self.controls))]
        held = {} if control is None else {control: 1.0}
        pressed = dict.fromkeys(held if control != self._held else (), world.time_s)
        sample, before = self._advance(Command(held, pressed)), self._score
        self._held, self._score = control, self._scored()
        info: Info = {"signals": np.array(sample.values, np.float64), "responded": sample.responded}
        truncated = world.steps >= self._steps
        if truncated or world.finished:
            info["measures"] = world.measures()
        reward = self._score - before if self._scoring else sample.reward or 0.0
        return self._seen(), float(reward), world.finished, truncated, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        from coagent.senses.window import HIDDEN_SIZE, pygame

        pygame.font.init()
        if pygame.display.get_surface() is None:
            pygame.display.set_mode(HIDDEN_SIZE, pygame.HIDDEN)  # views convert their pictures to a display's format
        self._view = self._view or self.task.view(self.world)
        surface = pygame.Surface(CANVAS)
        self._view.draw(surface, self.coagent_output, self.world.time_s)
        return pygame.surfarray.array3d(surface).swapaxes(0, 1)

    def _advance(self, command: Command) -> Sample:
        """One step of the world or, where advice is given on actions, as many as pass before this one is taken."""
        while True:
            self.world.step(command, self.coagent_output)
            sample, over = self.world.sense(), self.world.finished or self.world.steps >= self._steps
            if over or sample.action is not None or not self.coagent_settings.advice:
                return sample

    def _open(self, rng: np.random.Generator) -> None:
        self.world: World = self.task.world(rng)
        self._view, self._held, self._score = None, None, self._scored()

    def _seen(self) -> Any:
        return np.array([0.0 if math.isnan(value) else value for value in self.world.observe()], np.float32)

    def _scored(self) -> float:
        if self._scoring is None:
            return 0.0
        return self._scoring({name: 0.0 if math.isnan(x) else x for name, x in self.world.measures().items()})
