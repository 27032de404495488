"""The parts of Frost Hollow that stand still. They are painted once at twice the size, and shrunk for smooth edges."""

import numpy as np
from numpy.random import Generator

from coagent.senses.sdl import pygame
from coagent.senses.theme import Colour, mix
from studies.tasks.art import glow, gradient
from studies.tasks.frost_hollow.world import FIRE_M, SHELTER_M
from studies.tasks.task import CANVAS

PIXELS_PER_M = 335
CENTRE_X = CANVAS[0] // 2
GROUND_Y = 452  # where the player's feet are
FLAME_Y = GROUND_Y - 92
WIDTH, HEIGHT = 2 * CANVAS[0], 2 * CANVAS[1]
SNOW: Colour = (196, 212, 238)
STONE: Colour = (84, 94, 120)


def paint_scenery() -> pygame.Surface:
    rng = np.random.default_rng(4)
    picture = gradient((WIDTH, HEIGHT), [(6, 10, 30), (16, 30, 68), (48, 74, 120), (48, 74, 120)]).convert()
    _sky(picture, rng)
    _mountains(picture, rng, 560, 250, (58, 80, 126))
    _mountains(picture, rng, 660, 170, (36, 54, 94))
    for base_y, height, count, colour in ((740, 120, 70, (24, 42, 74)), (790, 210, 26, (13, 28, 52))):
        for x in rng.uniform(0, WIDTH, count):
            _pine(picture, x, base_y, height * rng.uniform(0.6, 1) * (0.6 + abs(x / WIDTH - 0.5) * 1.5), colour)
    _ground(picture, rng)
    _hearth(picture)
    shelter = _shelter(rng)
    picture.blit(shelter, (0, 0))
    picture.blit(pygame.transform.flip(shelter, True, False), (WIDTH - shelter.width, 0))
    return pygame.transform.smoothscale(picture, CANVAS)


def _sky(picture: pygame.Surface, rng: Generator) -> None:
    for x, y, brightness in rng.uniform((0, 0, 0), (WIDTH, 520, 1), (260, 3)):
        pygame.draw.circle(picture, mix((60, 76, 120), (240, 244, 255), brightness**3), (x, y), 1.5 + brightness)
    x, y = np.ix_(np.arange(WIDTH), np.arange(600))
    above = 330 + 60 * np.sin(x / 260) + 25 * np.sin(x / 97 + 1) - y
    rays = 0.75 + 0.15 * np.sin(x / 13 + 2 * np.sin(x / 71)) + 0.1 * np.sin(x / 31)
    curtain = np.where(above > 0, np.exp(-above / 95), np.exp(above / 16)) * rays * np.sin(np.pi * x / WIDTH) ** 0.8
    aurora = pygame.surfarray.make_surface((curtain[..., None] * (14, 120, 70)).astype(np.uint8))
    picture.blit(aurora, (0, 0), special_flags=pygame.BLEND_RGB_ADD)
    glow(picture, (1500, 270), (190, 190), (70, 78, 96))
    pygame.draw.circle(picture, (236, 240, 250), (1500, 270), 40)
    for dx, dy, radius in ((-12, -10, 9), (14, 8, 7), (-4, 20, 5)):
        pygame.draw.circle(picture, (212, 219, 236), (1500 + dx, 270 + dy), radius)


def _mountains(picture: pygame.Surface, rng: Generator, base_y: int, height: int, colour: Colour) -> None:
    picture.fill(colour, (0, base_y, WIDTH, HEIGHT))
    for x in rng.permutation(np.linspace(0, WIDTH, 9)) + rng.uniform(-70, 70, 9):
        tall = height * rng.uniform(0.5, 1)
        for shape, shade in (
            (((0, 0), (1.4, 1), (-1.4, 1)), colour),
            (((0, 0), (-0.1, 0.4), (0.2, 1), (-1.4, 1)), mix(colour, (10, 18, 44), 0.22)),
            (((0, 0), (0.45, 0.32), (0.22, 0.26), (0.08, 0.38), (-0.12, 0.25), (-0.42, 0.3)), mix(colour, SNOW, 0.45)),
        ):
            pygame.draw.polygon(picture, shade, [(x + dx * tall, base_y + (dy - 1) * tall) for dx, dy in shape])


def _pine(picture: pygame.Surface, x: float, base_y: float, height: float, colour: Colour) -> None:
    for tier in range(4):
        top_y, half = base_y - height * (0.45 + 0.18 * tier), height * (0.27 - 0.05 * tier)
        low_y = top_y + height * (0.45 - 0.05 * tier)
        pygame.draw.polygon(picture, colour, [(x, top_y), (x + half, low_y), (x - half, low_y)])
        lit = [(x, top_y), (x + half, low_y), (x + half / 2, low_y - height * 0.06)]
        pygame.draw.polygon(picture, mix(colour, SNOW, 0.22), lit)


def _ground(picture: pygame.Surface, rng: Generator) -> None:
    xs = np.linspace(0, WIDTH, 97)
    for top_y, shade in ((765, 0.36), (812, 0.48), (985, 0.4), (1040, 0.3)):
        ys = top_y + 12 * np.sin(xs / 210 + rng.uniform(0, 6)) - 26 * (2 * xs / WIDTH - 1) ** 2
        outline = [*zip(xs.tolist(), ys.tolist(), strict=True), (WIDTH, HEIGHT), (0, HEIGHT)]
        pygame.draw.polygon(picture, mix((34, 54, 100), SNOW, shade), outline)
    for x, y in rng.uniform((0, 830), (WIDTH, HEIGHT), (140, 2)):
        pygame.draw.circle(picture, (176, 194, 226), (x, y), 1.6)


def _hearth(picture: pygame.Surface) -> None:
    """Bare earth exactly as wide as the zone that gives heat, with the fire's cairn at its back."""
    x, y, half = WIDTH // 2, 2 * GROUND_Y, 2 * FIRE_M * PIXELS_PER_M
    pygame.draw.ellipse(picture, (84, 96, 132), (x - half - 12, y - 62, 2 * half + 24, 106))
    pygame.draw.ellipse(picture, (58, 44, 48), (x - half, y - 56, 2 * half, 94))
    for row in range(4):
        count = 4 if row < 2 else 3
        for column in range(count):
            stone = (x + 36 * (column - count / 2), y - 62 - 30 * row, 35, 31)
            pygame.draw.rect(
                picture, mix((40, 42, 60), STONE, 0.3 + 0.2 * ((row + 2 * column) % 3)), stone, border_radius=9
            )
    rim_y = 2 * FLAME_Y
    for side in (-1, 1):
        pygame.draw.line(picture, (70, 42, 28), (x + 78 * side, rim_y - 20), (x, rim_y + 14), 16)
    bowl = [(x - 84, rim_y), (x + 84, rim_y), (x + 50, rim_y + 36), (x - 50, rim_y + 36)]
    pygame.draw.polygon(picture, (26, 24, 34), bowl)


def _shelter(rng: Generator) -> pygame.Surface:
    """The left one. Its post stands on the edge of the wind's reach."""
    edge_x, floor_y = 2 * round(CENTRE_X - SHELTER_M * PIXELS_PER_M), 2 * GROUND_Y
    hut = pygame.Surface((edge_x + 90, HEIGHT), pygame.SRCALPHA)
    hut.fill((30, 30, 44), (0, floor_y - 270, edge_x, 250))
    for row in range(6):
        for x in range(-30 * (row % 2), edge_x, 60):
            stone = pygame.Rect(x + 2, floor_y - 270 + 41 * row, 56, 37).clip((0, 0, edge_x, HEIGHT))
            pygame.draw.rect(hut, mix((40, 42, 60), STONE, rng.uniform(0.1, 0.6)), stone, border_radius=8)
    hut.fill((74, 60, 58), (0, floor_y - 26, edge_x, 56))
    hut.fill((48, 38, 42), (0, floor_y + 24, edge_x, 12))
    glow(hut, (edge_x // 2, floor_y - 200), (230, 260), (150, 96, 30))
    pygame.draw.line(hut, (24, 20, 24), (edge_x // 2, floor_y - 270), (edge_x // 2, floor_y - 226), 3)
    pygame.draw.rect(hut, (255, 222, 140), (edge_x // 2 - 10, floor_y - 228, 20, 28), border_radius=6)
    hut.fill((92, 62, 44), (edge_x - 8, floor_y - 270, 18, 304))
    roof = [(0, floor_y - 380), (edge_x + 60, floor_y - 276), (edge_x + 60, floor_y - 256), (0, floor_y - 262)]
    pygame.draw.polygon(hut, (62, 44, 38), roof)
    snow = [(0, floor_y - 412), (edge_x + 52, floor_y - 306), (edge_x + 76, floor_y - 270), (0, floor_y - 368)]
    pygame.draw.polygon(hut, SNOW, snow)
    for x in range(14, edge_x + 56, 27):
        pygame.draw.polygon(
            hut, SNOW, [(x - 4, floor_y - 259), (x + 4, floor_y - 259), (x, floor_y - rng.uniform(226, 248))]
        )
    return hut
