"""A row of estimates with their intervals, against the one that is reported."""

import numpy as np
from bokeh.models import FixedTicker, HSpan, HStrip, PrintfTickFormatter, Scatter, Segment
from numpy.typing import NDArray

from sdofdash.plots import style
from sdofdash.plots.axes import robust_span
from sdofdash.plots.marks import add_marks, estimate_mark, with_marks
from sdofdash.plots.view import Columns, Picture, Span, View

Array = NDArray[np.float64]

# Bokeh's own logarithmic ticks leave a range of one or two decades nearly bare.
LOG_TICKS = [float(f"{digit}e{power}") for power in range(-6, 9) for digit in (1, 2, 5)]


class SeriesView(View):
    def __init__(self, *, upper: bool, log_x: bool = False) -> None:
        super().__init__(log_x=log_x, grid=False)
        reported = self.layer("reported", "value", "low", "high")
        self.draw(reported, HStrip(y0="low", y1="high", fill_color=style.LIT, line_color=None))
        self.draw(reported, HSpan(y="value", line_color=style.ESTIMATE, line_width=2))
        points = self.layer("points", "x", "value", "low", "high")
        self.draw(points, Segment(x0="x", y0="low", x1="x", y1="high", line_color=style.DATA, line_width=1.5))
        self.draw(points, Scatter(y="value", size=6, fill_color=style.ACCENT, line_color=style.ACCENT))
        add_marks(self)
        self.figure.yaxis.ticker.desired_num_ticks = 3
        if log_x:
            self.figure.xaxis.ticker = FixedTicker(ticks=LOG_TICKS)
        self.figure.xaxis.formatter = PrintfTickFormatter(format="%g")
        if upper:
            self.share_axis_below()


def series_picture(
    x: Array,
    values: Array,
    intervals: tuple[Array, Array] | None,
    *,
    reported: tuple[float, Span],
    x_range: Span,
    labels: tuple[str, str],
    chosen: int | None = None,
) -> Picture:
    estimate, interval = reported
    lows, highs = intervals or (values, values)
    # One hopeless segment must not flatten the others, so the range follows the typical interval.
    typical = [np.median(ends[np.isfinite(ends)]) for ends in (lows, highs) if np.isfinite(ends).any()]
    y_range = robust_span(values[np.isfinite(values)], [estimate, *interval, *typical])
    low, high = np.clip(interval, *y_range)
    layers: dict[str, Columns] = {
        "reported": {"value": [estimate], "low": [float(low)], "high": [float(high)]},
        "points": {"x": x, "value": values, "low": np.clip(lows, *y_range), "high": np.clip(highs, *y_range)},
    }
    marks = [] if chosen is None else [estimate_mark(float(x[chosen]), float(values[chosen]))]
    return with_marks(Picture(layers, x_range, y_range, *labels), marks)
