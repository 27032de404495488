"""A glimpse of the arm between its walls, and then only the direction in which it is being driven."""

from coagent.outputs import Output
from coagent.senses import drawing, theme
from coagent.senses.sdl import pygame
from prosthesis.arm.bento import SHOULDER
from prosthesis.simulation.view import draw_arm
from studies.tasks.art import tally_and_clock
from studies.tasks.blind_sweep.world import SweepWorld
from studies.tasks.task import View

GLIMPSE_S = 5.0
SCENE = pygame.Rect(16, 96, 928, 428)


class SweepView(View):
    world: SweepWorld

    def __init__(self, world: SweepWorld, duration_s: float, sighted: bool) -> None:
        super().__init__(world)
        self._duration_s = duration_s
        self._sighted = sighted

    def draw(self, surface: pygame.Surface, shown: Output, time_s: float) -> None:
        world = self.world
        surface.fill(theme.BACKGROUND)
        if self._sighted or time_s < GLIMPSE_S:
            draw_arm(surface, SCENE, world.mechanism, SHOULDER, time_s - world.time_s)
        else:
            drawing.card(surface, SCENE)
            drawing.text(surface, "The arm is out of sight", SCENE.center, 24, theme.MUTED, "center")
        for side in (-1, 1):
            colour = theme.ACCENT if side * world.drive > 0 else theme.RAISED
            drawing.arrow(surface, (SCENE.centerx + 390 * side, SCENE.centery), (side, 0), 44, colour)
        tally_and_clock(surface, f"Sweeps {len(world.trials)}", self._duration_s - time_s)
