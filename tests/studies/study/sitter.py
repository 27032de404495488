"""Runs a `coagent` command while keys are pressed at random. Needs SDL_VIDEODRIVER=dummy."""

import random
import sys

from coagent.cli import main
from coagent.senses.window import Window, pygame
from studies.study import screens, window_stage

KEYS = (pygame.K_y, pygame.K_SPACE, pygame.K_RIGHT, pygame.K_RETURN)


def take_a_seat(patch=setattr):
    """It agrees to everything and never skips a question, and screens do not make it wait."""
    rng = random.Random(0)

    def on_a_screen(window):
        return [pygame.event.Event(pygame.KEYDOWN, key=rng.choice(KEYS), unicode="")]

    def in_a_block(window):
        kinds = (pygame.KEYDOWN, pygame.KEYUP) if rng.random() < 0.005 else ()
        return [pygame.event.Event(kind, key=pygame.K_SPACE) for kind in kinds]

    patch(Window, "close_on_escape", on_a_screen)
    patch(Window, "events", in_a_block)
    patch(screens, "SETTLE_S", 0)
    patch(screens, "FRAME_S", 0.002)
    patch(window_stage, "COUNTDOWN_S", 0)


if __name__ == "__main__":
    take_a_seat()
    sys.exit(main())
