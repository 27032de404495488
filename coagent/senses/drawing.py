"""Text and simple shapes, drawn the same way in every window."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from coagent.senses import theme
from coagent.senses.sdl import pygame
from coagent.senses.theme import Colour

LINE_SPACING = 1.4
ARROW = ((1.0, 0.0), (0.1, 0.8), (0.1, 0.3), (-0.9, 0.3), (-0.9, -0.3), (0.1, -0.3), (0.1, -0.8))

Point = Sequence[float] | pygame.Vector2


@cache
def font(size: int, bold: bool = False) -> pygame.font.Font:
    """DejaVu Sans. It comes with matplotlib, so text is the same on every machine."""
    pygame.font.init()
    package = find_spec("matplotlib")
    assert package is not None
    folder = Path(str(package.origin)).parent / "mpl-data" / "fonts" / "ttf"
    return pygame.font.Font(folder / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"), max(size, 1))


def printable(words: str) -> str:
    """The words on one line, with a space for each character that cannot be drawn."""
    return "".join(character if character.isprintable() else " " for character in words)


def text(
    surface: pygame.Surface,
    words: str,
    position: Point,
    size: int = 20,
    colour: Colour = theme.TEXT,
    anchor: str = "topleft",
    bold: bool = False,
    width: int | None = None,
) -> pygame.Rect:
    """Draw one line. `anchor` names the `Rect` attribute to put at `position`; past `width` the line is cut short."""
    image = _rendered(words, size, colour, bold, width)
    rect = image.get_rect(**{anchor: (round(position[0]), round(position[1]))})
    surface.blit(image, rect)
    return rect


def wrap(words: str, size: int, width: int) -> list[str]:
    """Lines no wider than `width`. Line breaks are kept, and a word too long for a line is split."""
    return list(_wrapped(words, size, width))


def paragraph(
    surface: pygame.Surface,
    words: str,
    rect: pygame.Rect,
    size: int = 22,
    colour: Colour = theme.TEXT,
    align: Literal["left", "center", "right"] = "left",
) -> pygame.Rect:
    """Draw wrapped text down from the top of `rect`, and return the space that it took."""
    anchor = {"left": "topleft", "center": "midtop", "right": "topright"}[align]
    x, top = getattr(rect, anchor)
    pitch = round(size * LINE_SPACING)
    lines = _wrapped(words, size, rect.width)
    for row, line in enumerate(lines):
        text(surface, line, (x, top + row * pitch), size, colour, anchor)
    return pygame.Rect(rect.left, top, rect.width, len(lines) * pitch)


def card(
    surface: pygame.Surface,
    rect: pygame.Rect,
    colour: Colour = theme.PANEL,
    border: Colour | None = None,
    radius: int = 12,
) -> None:
    pygame.draw.rect(surface, colour, rect, border_radius=radius)
    if border is not None:
        pygame.draw.rect(surface, border, rect, width=2, border_radius=radius)


def bar(
    surface: pygame.Surface,
    rect: pygame.Rect,
    share: float,
    colour: Colour = theme.ACCENT,
    track: Colour = theme.RAISED,
) -> None:
    """A horizontal gauge, filled from the left."""
    card(surface, rect, track, radius=rect.height // 2)
    if share > 0:
        filled = pygame.Rect(rect.topleft, (round(rect.width * min(share, 1.0)), rect.height))
        card(surface, filled, colour, radius=rect.height // 2)


def polygon(surface: pygame.Surface, colour: Colour, points: Sequence[Point]) -> None:
    """A filled polygon with smooth edges."""
    corners = [(round(point[0]), round(point[1])) for point in points]
    pygame.draw.polygon(surface, colour, corners)
    pygame.draw.aalines(surface, colour, True, corners)


def arrow(
    surface: pygame.Surface, centre: Point, direction: Point, radius: float, colour: Colour = theme.ACCENT
) -> None:
    """An arrow along `direction`, whose y points up. No direction, which means "stay", is a pause sign."""
    x, y = centre
    length = math.hypot(*direction)
    if not length:
        for left in (x - 0.6 * radius, x + 0.15 * radius):
            card(surface, pygame.Rect(left, y - 0.7 * radius, 0.45 * radius, 1.4 * radius), colour, radius=3)
        return
    dx, dy = radius * direction[0] / length, -radius * direction[1] / length
    polygon(surface, colour, [(x + along * dx - across * dy, y + along * dy + across * dx) for along, across in ARROW])


@lru_cache(maxsize=2048)
def _rendered(words: str, size: int, colour: Colour, bold: bool, width: int | None) -> pygame.Surface:
    face, line = font(size, bold), printable(words)
    if width is not None and face.size(line)[0] > width:
        line = line[: _fitting(line, face, width - face.size("…")[0])].rstrip() + "…"
    if not face.size(line)[0]:  # SDL refuses text of no width
        return pygame.Surface((0, face.get_height()))
    return face.render(line, True, colour)


@lru_cache(maxsize=256)
def _wrapped(words: str, size: int, width: int) -> tuple[str, ...]:
    lines = []
    for rest in map(printable, words.splitlines()):
        while (end := max(_fitting(rest, font(size), width), 1)) < len(rest):
            space = rest.rfind(" ", 1, end + 1)
            end = space if space > 0 else end
            lines.append(rest[:end].rstrip())
            rest = rest[end:].lstrip()
        lines.append(rest)
    return tuple(lines)


def _fitting(line: str, face: pygame.font.Font, width: int) -> int:
    """How many characters fit in `width`, given that each is at least a pixel wide."""
    return bisect_right(range(1, min(len(line), width) + 1), width, key=lambda count: face.size(line[:count])[0])
