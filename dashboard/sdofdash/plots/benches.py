"""The figures of the lessons that have their own apparatus."""

from typing import Any

import numpy as np
from bokeh.models import HSpan, Image, Line, LinearColorMapper, Patch, Scatter, Segment, Text, VArea, VSpan
from bokeh.palettes import interp_palette
from numpy.typing import ArrayLike, NDArray

from sdofcore import Bells
from sdofcore.plotting import style
from sdofdash.plots.view import Columns, View, compact

Array = NDArray[np.float64]
GHOST: dict[str, Any] = {"line_color": "#C3CAD6", "line_width": 3, "line_join": "round"}
BELL_REACH = np.linspace(-3.2, 3.2, 49)[:, None]  # in standard deviations


def curve(x: ArrayLike, y: ArrayLike) -> Columns:
    return {"x": compact(x), "y": compact(y)}


def _line(colour: str, width: float, **options: Any) -> Line:
    return Line(line_color=colour, line_width=width, line_join="round", line_cap="round", **options)


def _dots(colour: str, size: int) -> Scatter:
    return Scatter(size=size, fill_color=colour, line_color="white", line_width=1.5)


class MotionView(View):
    """The mass's position against time, with the force that drives it and a bracket over one swing."""

    def __init__(self) -> None:
        super().__init__(grid=False)
        self.draw(self.layer("rest", "y"), HSpan(line_color=style.RULE, line_dash=[3, 5]))
        self.draw(self.layer("ghost", "x", "y"), Line(**GHOST))
        self.draw(self.layer("force", "x", "y"), _line(style.GUESS, 1.6))
        self.draw(self.layer("motion", "x", "y"), _line(style.ACCENT, 2.6))
        self.draw(self.layer("bracket", "x", "y"), _line(style.MUTED, 1.2))
        label = Text(anchor="center_left", x_offset=6, text_color=style.MUTED, **style.LABEL)
        label.text_font_size = "13px"
        self.draw(self.layer("label", "x", "y", "text"), label)


class TracedView(View):
    """A curve that is drawn as far as its slider has been, with a dot where the slider is."""

    def __init__(self) -> None:
        super().__init__()
        self.figure.yaxis.formatter.use_scientific = False
        self.draw(self.layer("traced", "x", "y"), _line(style.MODEL, 3))
        self.draw(self.layer("now", "x", "y"), _dots(style.GUESS, 15))


class ThinnedView(View):
    """A line through samples over the motion that they came from, or a spectrum with the answers upright on it."""

    def __init__(self) -> None:
        super().__init__(grid=False)
        self.draw(self.layer("motion", "x", "y"), _line(GHOST["line_color"], 2))
        self.draw(self.layer("kernel", "x"), VSpan(line_color=style.GUESS, line_width=4))
        self.draw(self.layer("truth", "x"), VSpan(**style.TRUTH))
        self.draw(self.layer("line", "x", "y"), _line(style.ACCENT, 2))
        self.draw(self.layer("dots", "x", "y"), _dots(style.ACCENT, 9))


class BellsView(View):
    """Samples against time, each with the bell that was predicted for it standing on its side."""

    def __init__(self) -> None:
        super().__init__(grid=False)
        self.draw(self.layer("path", "x", "y"), _line(style.MODEL, 1.6, line_dash=[2, 5]))
        bells = Patch(fill_color=style.ESTIMATE, fill_alpha=0.3, line_color=style.MODEL, line_width=1.2)
        self.draw(self.layer("bells", "x", "y"), bells)
        sticks = Segment(x0="x", y0="y", x1="end", y1="y", line_color=style.GUESS, line_width=4)
        self.draw(self.layer("heights", "x", "y", "end"), sticks)
        self.draw(self.layer("samples", "x", "y"), _dots(style.ACCENT, 11))


def bell_layers(bells: Bells, values: Array, scale: float, first: int = 0) -> dict[str, Columns]:
    """The `bells` from the `first` on, and their heights at the `values`. A height of 1 is `scale` in time."""
    heights = bells.mean + BELL_REACH * bells.sd
    outlines = bells.times + scale * bells.density(heights), heights
    x, y = (np.vstack([each, np.full(values.size, np.nan)])[:, first:].T.ravel() for each in outlines)
    ends = bells.times + scale * bells.density(values)
    return {
        "bells": curve(x, y),
        "heights": curve(bells.times[first:], values[first:]) | {"end": compact(ends[first:])},
        "samples": curve(bells.times, values),
    }


class RegressionView(View):
    """A process through observations that the visitor can add, drag and remove."""

    gestures = ("edit",)

    def __init__(self) -> None:
        super().__init__(grid=False)
        band = VArea(y1="low", y2="high", fill_color=style.ESTIMATE, fill_alpha=0.25)
        self.draw(self.layer("band", "x", "low", "high"), band)
        self.draw(self.layer("truth", "x", "y"), Line(**style.TRUTH))
        self.draw(self.layer("mean", "x", "y"), _line(style.MODEL, 2.4))
        self.draw(self.layer("chosen", "x", "y"), _dots(style.GUESS, 20))
        self.draw(self.layer("points", "x", "y"), _dots(style.ACCENT, 11))
        self.draw(self.layer("guesses", "x", "y"), _dots(style.GUESS, 13))


class MatrixView(View):
    """Correlations from −1 to 1, with the first row at the top."""

    def __init__(self) -> None:
        super().__init__(grid=False)
        shades = LinearColorMapper(palette=interp_palette((style.TONE, "#FFFFFF", style.ACCENT), 255), low=-1, high=1)
        self.draw(self.layer("cells", "image", "size"), Image(x=0.5, y=0.5, dw="size", dh="size", color_mapper=shades))
        self.figure.outline_line_color = style.RULE
        for axis in self.figure.axis:
            axis.ticker.min_interval = 1
