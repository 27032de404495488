"""One look for every plot, without pyplot and without touching matplotlib's global settings."""

import base64
import io
import warnings
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from coagent.files import replacing

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness. Its yellow is too
# faint on white, so grey stands in.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, GREY = PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
    "#000000",
    "#888888",
)
DPI = 110

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": "#E6E6E6",
    "text.usetex": False,
}


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def line_style(index: int) -> str:
    """Tells lines apart once the colours repeat."""
    return ("-", "--", ":", "-.")[index // len(PALETTE) % 4]


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (8, 4), **options: Any
) -> tuple[Figure, list[Axes]]:
    """A figure of `size` inches and its panels, row by row. Options go to `Figure.subplots`."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=size, dpi=DPI, layout="constrained")
        panels = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for axes in panels:
        axes.set_prop_cycle(color=PALETTE)
        axes.tick_params(grid_color=_STYLE["grid.color"])
    return figure, panels


def render(figure: Figure, kind: str = "png") -> bytes:
    """The figure as an image. Titles, labels and legends are drawn as written, never as mathtext."""
    # Logarithmic axes write their own ticks in mathtext.
    curved = [axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis) if axis.get_scale() != "linear"]
    ticks = {text for axis in curved for text in axis.findobj(Text) if text is not axis.label}
    for text in figure.findobj(Text):
        text.set_parse_math(text in ticks)
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(image, format=kind)
    return image.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    """Write PNG, SVG or PDF, by the path's suffix."""
    image = render(figure, path.suffix.lstrip(".").lower() or "png")
    with replacing(path) as file:
        file.write(image)


def data_uri(figure: Figure) -> str:
    """The figure as the `src` of an image in a self-contained page."""
    return "data:image/png;base64," + base64.b64encode(render(figure)).decode("ascii")
