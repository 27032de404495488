"""Checks of the display: frames and input polling, paced as in a game."""

from collections.abc import Iterator
from itertools import pairwise
from time import perf_counter, sleep

from coagent.senses import drawing, theme
from coagent.senses.checkup.findings import Finding, timing
from coagent.senses.sdl import pygame
from coagent.senses.window import Window

DURATION_S = 3.0
FRAME_S = 1 / 60
POLL_S = 0.001


def check_display(fullscreen: bool) -> Iterator[Finding]:
    with Window("coagent doctor", fullscreen=fullscreen) as window:
        frames_s, polls_s = _animate(window)
        pygame.joystick.init()
        pads = [pygame.joystick.Joystick(number).get_name() for number in range(pygame.joystick.get_count())]
    advice = "Close other programs, and turn off power saving."
    yield timing("frames", "Between frames", _gaps(frames_s), 25, advice)
    yield timing("input polling", "Between polls", _gaps(polls_s), 10, advice)
    yield Finding("gamepads", "note", f"{', '.join(pads) or 'None found'}.")


def _animate(window: Window) -> tuple[list[float], list[float]]:
    """The times of frames and of polls while a bar fills."""
    frames_s, polls_s = [], []
    began_s = next_frame_s = perf_counter()
    while (now_s := perf_counter()) < began_s + DURATION_S and not window.closed:
        window.close_on_escape()
        polls_s.append(now_s)
        if now_s >= next_frame_s:
            next_frame_s = max(next_frame_s + FRAME_S, now_s)
            window.surface.fill(theme.BACKGROUND)
            drawing.text(window.surface, "Measuring frame and input timing", (640, 330), 32, anchor="midbottom")
            drawing.bar(window.surface, pygame.Rect(240, 370, 800, 16), (now_s - began_s) / DURATION_S)
            frames_s.append(window.present())
        else:
            sleep(min(POLL_S, next_frame_s - now_s))
    return frames_s, polls_s


def _gaps(times_s: list[float]) -> list[float]:
    return [later - earlier for earlier, later in pairwise(times_s)]
