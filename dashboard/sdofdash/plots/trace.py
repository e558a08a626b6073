"""A measured record against time, with the window and the decays that were fitted."""

from collections.abc import Sequence

import numpy as np
from bokeh.models import Line

from sdofcore import Record
from sdofdash.plots import style
from sdofdash.plots.axes import extreme_indices, surround
from sdofdash.plots.ranges import RangeView, strips, veil
from sdofdash.plots.signal import MAX_POINTS, samples_around
from sdofdash.plots.view import Picture, Span
from sdofdash.units import time_label, value_label


class TraceView(RangeView):
    def __init__(self) -> None:
        super().__init__()
        trace = self.layer("trace", "time", "value")
        self.draw(trace, Line(x="time", y="value", line_color=style.ACCENT, line_join="round"))
        self.figure.xaxis.ticker.desired_num_ticks = 6
        self.figure.xaxis.formatter.use_scientific = False


def trace_picture(channel: Record, window: Span | None, decays: Sequence[Span]) -> Picture:
    shown = surround(window, (channel.start, channel.start + channel.duration))
    first, last = samples_around(channel, shown)
    all_values = channel.values.ravel()
    samples = first + extreme_indices(all_values[first:last], MAX_POINTS)
    values = all_values[samples]
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.04 * (high - low) or abs(high) or 1.0
    layers = {
        # Double precision, because the motion can be tiny beside its offset.
        "trace": {"time": channel.start + samples / channel.sample_rate, "value": values},
        "lit": strips(list(decays)),
        "veil": veil(window, shown),
    }
    return Picture(layers, shown, (low - margin, high + margin), time_label(channel), value_label(channel))
