"""One parameter's prior, likelihood and posterior, each scaled to the same height."""

from collections.abc import Mapping

import numpy as np
from bokeh.models import Line, VArea, VSpan
from numpy.typing import NDArray

from sdofdash.plots import style
from sdofdash.plots.view import Columns, Picture, Span, View

Curve = tuple[NDArray[np.float64], NDArray[np.float64]]


class BeliefsView(View):
    def __init__(self) -> None:
        super().__init__(grid=False)
        self.draw(self.layer("credible", "x", "y"), VArea(y1=0, y2="y", fill_color=style.ESTIMATE, fill_alpha=0.3))
        lines = {"prior": (style.PRIOR, 2, 1.0), "likelihood": (style.DATA, 4, 0.7), "posterior": (style.MODEL, 2, 1.0)}
        for name, (colour, width, alpha) in lines.items():
            line = Line(line_color=colour, line_width=width, line_alpha=alpha, line_join="round")
            self.draw(self.layer(name, "x", "y"), line)
        self.draw(self.layer("truth", "x"), VSpan(**style.TRUTH))
        self.figure.yaxis.ticker.desired_num_ticks = 2


def beliefs_picture(
    curves: Mapping[str, Curve], credible: Span, span: Span, label: str, *, truth: float | None
) -> Picture:
    """`curves` holds the values and densities of "prior", "likelihood" and "posterior"."""
    layers: dict[str, Columns] = {name: {"x": x, "y": density / density.max()} for name, (x, density) in curves.items()}
    inside = np.linspace(*credible, 80)
    layers["credible"] = {"x": inside, "y": np.interp(inside, layers["posterior"]["x"], layers["posterior"]["y"])}
    if truth is not None:
        layers["truth"] = {"x": [truth]}
    return Picture(layers, span, (0, 1.06), label, "density (peak = 1)")
