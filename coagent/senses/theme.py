"""The colours of all the product's windows. None carries a meaning that a shape or a word does not also carry."""

Colour = tuple[int, int, int]

BACKGROUND: Colour = (13, 18, 28)
PANEL: Colour = (24, 32, 47)
RAISED: Colour = (37, 48, 68)
LINE: Colour = (60, 74, 99)
TEXT: Colour = (234, 240, 248)
MUTED: Colour = (150, 164, 186)
ACCENT: Colour = (96, 184, 245)
GOOD: Colour = (72, 207, 160)
WARNING: Colour = (255, 196, 61)
DANGER: Colour = (255, 124, 102)
LOST: Colour = (196, 160, 250)

# Lightened from Okabe and Ito's palette for colour-blind readers, to stand out on a dark ground.
SERIES: tuple[Colour, ...] = (
    ACCENT,
    (240, 168, 48),
    GOOD,
    (222, 142, 190),
    (240, 228, 96),
    (110, 140, 240),
    (236, 120, 64),
    (190, 198, 210),
)


def mix(a: Colour, b: Colour, share: float) -> Colour:
    """The colour that lies `share` of the way from `a` to `b`."""
    share = min(max(share, 0.0), 1.0)
    red, green, blue = (round(x + (y - x) * share) for x, y in zip(a, b, strict=True))
    return red, green, blue
