"""Many estimates at once: the segments' as dots and as histograms, and one record's after another."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from bokeh.models import HSpan, LassoSelectTool, Line, Quad, Scatter, Segment, TapTool, VSpan
from bokeh.transform import factor_cmap, factor_mark
from numpy.typing import NDArray

from sdofcore import Record, SegmentFits
from sdofcore.plotting import style
from sdofdash.plots.view import Columns, Picture, Span, View, add_marks, compact
from sdofdash.wording import ZETA_LABEL, omega_label


class EstimatesView(View):
    gestures = ("selection",)

    def __init__(self) -> None:
        super().__init__()
        segments = self.layer("segments", "omega_n", "zeta", "content", "size")
        initials = [content[0] for content in style.CONTENT_COLOURS]
        look: dict[str, Any] = {
            "marker": factor_mark("content", list(style.CONTENT_MARKERS.values()), initials),
            "fill_color": factor_cmap("content", list(style.CONTENT_COLOURS.values()), initials),
            "line_color": factor_cmap("content", list(style.CONTENT_OUTLINES.values()), initials),
            "line_width": 0.6,
        }
        usual, chosen, passed_over = (
            Scatter(x="omega_n", y="zeta", size="size", fill_alpha=alpha, line_alpha=alpha, **look)
            for alpha in (0.8, 1.0, 0.13)
        )
        dots = self.draw(segments, usual, selection_glyph=chosen, nonselection_glyph=passed_over)
        add_marks(self)
        lasso = LassoSelectTool(renderers=[dots], continuous=False)
        self.figure.add_tools(lasso, TapTool(renderers=[dots], mode="replace"))
        self.figure.toolbar.active_drag = lasso


def has_dot(fits: SegmentFits) -> NDArray[np.bool_]:
    """A fit at a boundary is still the best one, and leaving it out would bias the picture."""
    return fits.converged | fits.at_boundary


def estimates_picture(fits: SegmentFits, omega_span: Span, zeta_span: Span, record: Record) -> Picture:
    count = len(fits.start)
    segments = {
        "omega_n": compact(np.where(has_dot(fits), fits.omega_n, np.nan)),
        "zeta": compact(np.where(has_dot(fits), fits.zeta, np.nan)),
        "content": fits.content.astype("U1"),  # initials, which halve the bytes
        "size": np.full(count, 5 if count > 300 else 7 if count > 30 else 11, dtype=np.uint8),
    }
    bottom, top = zeta_span
    # Room below zero, where the undamped fits lie.
    y_range = (bottom - 0.04 * (top - bottom), top)
    return Picture({"segments": segments}, omega_span, y_range, omega_label(record), ZETA_LABEL)


Array = NDArray[np.float64]


class HistogramView(View):
    def __init__(self) -> None:
        super().__init__()
        bars = self.layer("bars", "left", "right", "top")
        self.draw(bars, Quad(bottom=0, fill_color=style.BAR, line_color="white"))
        self.draw(self.layer("bound", "x", "y"), Line(line_color=style.INK, line_width=1.5))
        self.draw(self.layer("estimate", "x"), VSpan(line_color=style.ESTIMATE, line_width=4))
        self.draw(self.layer("mean", "x"), VSpan(line_color=style.GUESS, line_width=3))
        truth = self.layer("truth", "x")
        self.draw(truth, VSpan(line_color="white", line_width=3, line_dash=style.TRUTH["line_dash"]))
        self.draw(truth, VSpan(**style.TRUTH))
        self.figure.yaxis.ticker.min_interval = 1


def histogram_picture(
    values: Array,
    span: Span,
    label: str,
    *,
    estimate: float,
    truth: float | None,
    bound_density: Callable[[Array], Array] | None,
) -> Picture:
    bins = int(np.clip(2 * np.sqrt(values.size), 9, 36))
    counts, edges = np.histogram(values, bins, range=span)
    layers: dict[str, Columns] = {
        "bars": {"left": compact(edges[:-1]), "right": compact(edges[1:]), "top": compact(counts)},
        "estimate": {"x": [estimate]},
    }
    top = max(float(counts.max()), 1.0)
    if truth is not None:
        layers["truth"] = {"x": [truth]}
    if bound_density is not None:
        x = np.linspace(*span, 120)
        expected = bound_density(x) * values.size * (edges[1] - edges[0])
        layers["bound"] = {"x": compact(x), "y": compact(expected)}
        top = max(top, float(expected.max()))
    return Picture(layers, span, (0, 1.08 * top), label, "segments")


FEWEST_PLACES = 6
TALLY_COLUMNS = ("x", "zeta", "low", "high", "width", "size")


class TallyView(View):
    def __init__(self) -> None:
        super().__init__()
        for name, colour, marker in (("caught", style.MODEL, "circle"), ("missed", style.TONE, "square")):
            source = self.layer(name, *TALLY_COLUMNS)
            self.draw(source, Segment(x0="x", y0="low", x1="x", y1="high", line_color=colour, line_width="width"))
            self.draw(source, Scatter(y="zeta", marker=marker, size="size", fill_color=colour, line_color=colour))
        self.draw(self.layer("truth", "y"), HSpan(**style.TRUTH))
        self.figure.xaxis.ticker.min_interval = 1


def tally_picture(trials: Sequence[tuple[float, float, float]], truth: float | None) -> Picture:
    """`trials` has each record's estimate of ζ and the ends of its interval, which should hold the `truth`."""
    zeta, low, high = np.array(trials).T
    caught = np.full(zeta.size, True) if truth is None else (low <= truth) & (truth <= high)
    centre = zeta[0] if truth is None else truth
    high = np.minimum(high, 4 * np.maximum(zeta, centre))  # an interval can be unbounded
    width = np.full(zeta.size, np.clip(220 / zeta.size, 1.5, 5))
    columns = dict(
        zip(TALLY_COLUMNS, (np.arange(1.0, zeta.size + 1), zeta, low, high, width, 2 * width + 2), strict=True)
    )
    layers = {
        name: {key: values[chosen] for key, values in columns.items()}
        for name, chosen in (("caught", caught), ("missed", ~caught))
    }
    if truth is not None:
        layers["truth"] = {"y": np.array([truth])}
    reach = 1.1 * max(high.max() - centre, centre - low.min())
    x_range = (0.3, max(zeta.size, FEWEST_PLACES) + 0.7)
    return Picture(layers, x_range, (max(centre - reach, 0), centre + reach), "record", ZETA_LABEL)
