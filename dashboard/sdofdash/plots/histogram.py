"""The spread of one parameter's estimates, against the least that theory allows."""

from collections.abc import Callable

import numpy as np
from bokeh.models import Line, Quad, VSpan
from numpy.typing import NDArray

from sdofdash.plots import style
from sdofdash.plots.view import Columns, Picture, Span, View, compact

Array = NDArray[np.float64]


class HistogramView(View):
    def __init__(self) -> None:
        super().__init__()
        bars = self.layer("bars", "left", "right", "top")
        self.draw(bars, Quad(bottom=0, fill_color=style.BAR, line_color="white"))
        self.draw(self.layer("bound", "x", "y"), Line(line_color=style.INK, line_width=1.5))
        self.draw(self.layer("estimate", "x"), VSpan(line_color=style.ESTIMATE, line_width=4))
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
