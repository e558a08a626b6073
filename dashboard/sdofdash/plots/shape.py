"""A mode's shape: how far each channel moves, and with or against the others."""

from collections.abc import Sequence

import numpy as np
from bokeh.models import Scatter, Segment, Text
from numpy.typing import ArrayLike

from sdofdash.plots import style
from sdofdash.plots.view import Picture, View
from sdofdash.units import shorten

MAX_NAMES = 10


class ShapeView(View):
    def __init__(self) -> None:
        super().__init__(grid=False)
        channels = self.layer("channels", "row", "motion", "name")
        self.figure.vspan([0], line_color=style.RULE)
        self.draw(channels, Segment(x0=0, y0="row", x1="motion", y1="row", line_color=style.ESTIMATE, line_width=4))
        self.draw(channels, Scatter(x="motion", y="row", size=10, fill_color=style.ACCENT, line_color=style.ACCENT))
        name = Text(x=0, y="row", text="name", anchor="bottom_center", y_offset=-5, **style.LABEL)
        name.update(background_fill_color="white", text_color=style.INK)
        self.draw(channels, name)
        self.figure.yaxis.visible = False
        self.figure.min_border_left = 18


def shape_picture(shape: ArrayLike, names: Sequence[str]) -> Picture:
    count = len(names)
    every = -(-count // MAX_NAMES)
    channels = {
        "row": np.arange(count),
        "motion": np.array(shape, dtype=float),
        "name": ["" if row % every else shorten(name, 32) for row, name in enumerate(names)],
    }
    # The first channel is on top, as in the list of channels.
    return Picture({"channels": channels}, (-1.1, 1.1), (count - 0.6, -0.8), "relative motion", "")
