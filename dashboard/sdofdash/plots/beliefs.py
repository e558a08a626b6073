"""One parameter's prior, likelihood and posterior, each scaled to the same height."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from sdofdash.plots import style
from sdofdash.plots.view import Columns, Picture, Span, View

Curve = tuple[NDArray[np.float64], NDArray[np.float64]]


class BeliefsView(View):
    def __init__(self) -> None:
        super().__init__(grid=False)
        figure = self.figure
        figure.varea("x", 0, "y", color=style.ESTIMATE, alpha=0.3, source=self.layer("credible", "x", "y"))
        lines = {
            "prior": {"color": style.PRIOR, "line_width": 2},
            "likelihood": {"color": style.DATA, "line_width": 4, "alpha": 0.7},
            "posterior": {"color": style.MODEL, "line_width": 2},
        }
        for name, look in lines.items():
            figure.line("x", "y", line_join="round", source=self.layer(name, "x", "y"), **look)
        figure.vspan("x", line_color="black", line_width=1.4, line_dash=[5, 5], source=self.layer("truth", "x"))
        figure.yaxis.ticker.desired_num_ticks = 2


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
