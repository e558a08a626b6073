"""The spread of one parameter's estimates, against the least that theory allows."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sdofdash.plots import style
from sdofdash.plots.view import Columns, Picture, Span, View, compact

Array = NDArray[np.float64]


class HistogramView(View):
    def __init__(self) -> None:
        super().__init__()
        bars = self.layer("bars", "left", "right", "top")
        self.figure.quad("left", "right", "top", 0, fill_color="#B4BECD", line_color="white", source=bars)
        self.figure.line("x", "y", color=style.INK, line_width=1.5, source=self.layer("bound", "x", "y"))
        self.figure.vspan("x", line_color=style.ESTIMATE, line_width=4, source=self.layer("estimate", "x"))
        truth = self.layer("truth", "x")
        self.figure.vspan("x", line_color="white", line_width=3, line_dash=[5, 5], source=truth)
        self.figure.vspan("x", line_color="black", line_width=1.6, line_dash=[5, 5], source=truth)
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
    top = max(counts.max(), 1)
    if truth is not None:
        layers["truth"] = {"x": [truth]}
    if bound_density is not None:
        x = np.linspace(*span, 120)
        expected = bound_density(x) * values.size * (edges[1] - edges[0])
        layers["bound"] = {"x": compact(x), "y": compact(expected)}
        top = max(top, expected.max())
    return Picture(layers, span, (0, 1.08 * top), label, "segments")
