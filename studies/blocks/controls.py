"""Keyboard and gamepad events as the levels of a task's controls."""

from collections.abc import Mapping

from pygame._sdl2 import controller

from coagent.errors import CoAgentError, unknown_name
from coagent.senses.sdl import pygame
from studies.tasks.task import Control

BUTTONS = {
    "a": pygame.CONTROLLER_BUTTON_A,
    "b": pygame.CONTROLLER_BUTTON_B,
    "x": pygame.CONTROLLER_BUTTON_X,
    "y": pygame.CONTROLLER_BUTTON_Y,
    "leftshoulder": pygame.CONTROLLER_BUTTON_LEFTSHOULDER,
    "rightshoulder": pygame.CONTROLLER_BUTTON_RIGHTSHOULDER,
    "dpup": pygame.CONTROLLER_BUTTON_DPAD_UP,
    "dpdown": pygame.CONTROLLER_BUTTON_DPAD_DOWN,
    "dpleft": pygame.CONTROLLER_BUTTON_DPAD_LEFT,
    "dpright": pygame.CONTROLLER_BUTTON_DPAD_RIGHT,
}
AXES = {
    "leftx": pygame.CONTROLLER_AXIS_LEFTX,
    "lefty": pygame.CONTROLLER_AXIS_LEFTY,
    "rightx": pygame.CONTROLLER_AXIS_RIGHTX,
    "righty": pygame.CONTROLLER_AXIS_RIGHTY,
    "lefttrigger": pygame.CONTROLLER_AXIS_TRIGGERLEFT,
    "righttrigger": pygame.CONTROLLER_AXIS_TRIGGERRIGHT,
}
AXIS_END = 32767
DEAD_ZONE = 0.2  # a worn stick rests this far from its centre
FULL_ZONE = 0.9  # and may reach no further than this

Part = tuple[str, int]  # "key", "button", "+" or "-", and SDL's number for it
GAMEPAD_PARTS: dict[str, Part] = {name: ("button", number) for name, number in BUTTONS.items()} | {
    name + sign: (sign, number) for name, number in AXES.items() for sign in "+-"
}


class Controls:
    """A control's level is the highest among its parts. Gamepads may come and go during play."""

    def __init__(self, controls: Mapping[str, Control]) -> None:
        self._parts = {name: _parts_of(control) for name, control in controls.items()}
        self._part_levels: dict[Part, float] = {}
        self._levels = dict.fromkeys(controls, 0.0)
        controller.init()
        self._open_gamepads()

    def changes(self, event: pygame.event.Event) -> dict[str, float]:
        """The controls whose level this event changes."""
        self._follow(event)
        levels = {
            name: max((self._part_levels.get(part, 0.0) for part in parts), default=0.0)
            for name, parts in self._parts.items()
        }
        before, self._levels = self._levels, levels
        return {name: level for name, level in levels.items() if level != before[name]}

    def _follow(self, event: pygame.event.Event) -> None:
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            self._part_levels["key", event.key] = float(event.type == pygame.KEYDOWN)
        elif event.type in (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP):
            self._part_levels["button", event.button] = float(event.type == pygame.CONTROLLERBUTTONDOWN)
        elif event.type == pygame.CONTROLLERAXISMOTION:
            for sign, value in (("+", event.value), ("-", -event.value)):
                level = (value / AXIS_END - DEAD_ZONE) / (FULL_ZONE - DEAD_ZONE)
                self._part_levels[sign, event.axis] = round(min(max(level, 0.0), 1.0), 2)
        elif event.type == pygame.CONTROLLERDEVICEADDED:
            self._open_gamepads()
        elif event.type == pygame.CONTROLLERDEVICEREMOVED:
            self._part_levels = {part: level for part, level in self._part_levels.items() if part[0] == "key"}

    def _open_gamepads(self) -> None:
        """SDL sends a gamepad's events only while it is held open."""
        known = filter(controller.is_controller, range(controller.get_count()))
        self._gamepads = [controller.Controller(index) for index in known]


def _parts_of(control: Control) -> list[Part]:
    for name in control.gamepad:
        if name not in GAMEPAD_PARTS:
            raise unknown_name("gamepad part", name, GAMEPAD_PARTS)
    try:
        keys = [("key", pygame.key.key_code(name)) for name in control.keys]
    except ValueError as error:
        raise CoAgentError(f"One of the keys {control.keys} is not a name that pygame.key.name gives.") from error
    return keys + [GAMEPAD_PARTS[name] for name in control.gamepad]
