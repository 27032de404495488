"""A strip chart: lines and shaded stretches against the last few seconds."""

import math
from itertools import pairwise

import numpy as np

from coagent.senses import drawing, theme
from coagent.senses.monitor.history import Series
from coagent.senses.sdl import pygame
from coagent.senses.theme import Colour

LARGEST = 1e300


def tick_step(span: float, most: int = 8) -> float:
    """The smallest round interval that divides `span` into at most `most` parts."""
    power = math.pow(10, math.floor(math.log10(span / most)))
    return next(step * power for step in (1, 2, 5, 10) if step * power * most >= span)


def extent(*series: Series) -> tuple[float, float]:
    """Round limits that hold the finite values. Rounding keeps the scale still from frame to frame."""
    values = np.concatenate(series)
    values = values[np.abs(values) < LARGEST]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    if high - low <= max(1e-9 * abs(high), 1 / LARGEST):
        margin = abs(high) / 10 if abs(high) > 1 / LARGEST else 1.0
        low, high = low - margin, high + margin
    step = tick_step(high - low, most=12)
    return math.floor(low / step) * step, math.ceil(high / step) * step


class Chart:
    """Making one draws its grid and scale. Time runs from `-span_s` at the left to 0 at the right."""

    def __init__(
        self, surface: pygame.Surface, rect: pygame.Rect, ages_s: Series, span_s: float, limits: tuple[float, float]
    ) -> None:
        self.surface, self.rect, self.limits = surface, rect, limits
        self.x = rect.right + ages_s / span_s * rect.width
        for age_s in np.arange(0, span_s * 1.001, tick_step(span_s)):
            x = rect.right - float(age_s) / span_s * rect.width
            pygame.draw.line(surface, theme.RAISED, (x, rect.top), (x, rect.bottom))
        for value, y, anchor in zip(limits, (rect.bottom + 4, rect.top - 4), ("bottomleft", "topleft"), strict=True):
            drawing.text(surface, f"{value:.6g}", (rect.right + 8, y), 11, theme.MUTED, anchor, width=54)

    def line(self, values: Series, colour: Colour, fill: Colour | None = None) -> None:
        """A line that breaks at missing values. Where rows outnumber pixels, each column keeps its extremes."""
        x, (low, high) = self.x, self.limits
        if crowded := len(x) > 2 * self.rect.width:
            firsts = np.unique(np.searchsorted(x, np.arange(self.rect.left - 1, self.rect.right)))
            x = np.repeat(x[firsts], 2)
            values = np.column_stack([np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)]).ravel()
        points = np.array([x, self.rect.bottom - (values.clip(low, high) - low) / (high - low) * self.rect.height])
        for first, end in _runs(np.isfinite(values)):
            run = _pairs(points[:, first:end])
            if len(run) == 1:
                pygame.draw.circle(self.surface, colour, run[0], 1.5)
                continue
            if fill is not None:
                floor = [(run[-1][0], self.rect.bottom), (run[0][0], self.rect.bottom)]
                pygame.draw.polygon(self.surface, fill, run + floor)
            if crowded:  # smoothing would take most of a frame, and could not be seen
                pygame.draw.lines(self.surface, colour, False, run)
                continue
            pygame.draw.aalines(self.surface, colour, False, run)
            pygame.draw.aalines(self.surface, colour, False, _pairs(points[:, first:end] + 0.5))

    def shade(self, flags: Series, colour: Colour, height: int | None = None) -> None:
        """Fill the stretches in which a flag is set, to this height or to the top."""
        height = height or self.rect.height
        for first, end in _runs(flags > 0):
            left, right = self.x[first], self.x[min(end, len(self.x) - 1)]
            self.surface.fill(colour, (left, self.rect.bottom - height, max(right - left, 1), height))

    def mark(self, rows: np.ndarray, colour: Colour) -> None:
        """A line with a pointer above it at each of these rows."""
        top = self.rect.top
        for x in np.unique(self.x[rows].round()).tolist():
            pygame.draw.line(self.surface, colour, (x, top), (x, self.rect.bottom))
            drawing.polygon(self.surface, colour, [(x - 4, top - 3), (x + 4, top - 3), (x, top + 4)])


def _pairs(points: Series) -> list[tuple[float, float]]:
    return list(zip(*points.tolist(), strict=True))


def _runs(flags: np.ndarray) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(pairwise(edges))[::2]
