"""A record against time, coloured segment by segment."""

import numpy as np
from bokeh.models import Line, PanTool, Scatter, TapTool, VSpan, VStrip, WheelZoomTool
from numpy.typing import NDArray

from sdofcore import Record, SegmentFits
from sdofcore.plotting import extreme_indices, style
from sdofdash.plots.view import Columns, Picture, Span, View, compact
from sdofdash.wording import time_label, value_label

MAX_POINTS = 2000
MAX_BOUNDARIES = 60
FEWEST_SAMPLES = 8  # that a zoom leaves in sight
# Samples past the last whole segment have no label.
COLOURS = {**style.CONTENT_COLOURS, "unlabelled": style.MUTED}


class SignalView(View):
    gestures = ("selection", "window")

    def __init__(self) -> None:
        super().__init__(grid=False)
        segments = self.layer("segments", "start", "end")
        clear = _strip("white", 0)
        lights = self.draw(segments, clear, selection_glyph=_strip(style.LIT, 1), nonselection_glyph=clear)
        self.draw(self.layer("boundaries", "time"), VSpan(x="time", line_color=style.RULE))
        for content, colour in COLOURS.items():
            self.draw(self.layer(content, "x", "y"), Line(line_color=colour, line_width=1.4, line_join="round"))
        self.draw(self.layer("samples", "x", "y"), Scatter(size=7, fill_color=style.GUESS, line_color="white"))
        self.draw(segments, clear, selection_glyph=clear, nonselection_glyph=_strip("white", 0.8))

        zoom = WheelZoomTool(dimensions="width", maintain_focus=False)
        self.figure.add_tools(PanTool(dimensions="width"), zoom, TapTool(renderers=[lights], mode="replace"))
        self.figure.toolbar.active_scroll = zoom
        self.figure.xaxis.ticker.desired_num_ticks = 6
        self.figure.xaxis.formatter.use_scientific = False


def _strip(colour: str, alpha: float) -> VStrip:
    return VStrip(x0="start", x1="end", fill_color=colour, fill_alpha=alpha, line_color=None)


def samples_around(record: Record, window: Span) -> tuple[int, int]:
    """A range of samples that reaches just past both ends of the window."""
    first, last = ((time - record.start) * record.sample_rate for time in window)
    return max(int(first) - 1, 0), min(int(last) + 2, record.samples)


def signal_picture(record: Record, fits: SegmentFits | None, window: Span) -> Picture:
    """Without `fits` it has one colour and no segments."""
    first, last = samples_around(record, window)
    samples = first + extreme_indices(record.values[first:last], MAX_POINTS)
    values = record.values[samples]
    # Times stay in double precision: single would not tell samples apart late in a long record.
    times = record.start + samples / record.sample_rate
    layers = {"unlabelled": {"x": times, "y": compact(values)}}
    if fits is not None:
        segment = samples // round(fits.duration * record.sample_rate)
        labels = np.append(fits.content, "unlabelled")[np.minimum(segment, len(fits.start))]
        layers = {content: _stretches(times, values, labels == content) for content in COLOURS if content in labels}
        boundaries = fits.start[(fits.start > window[0]) & (fits.start < window[1])]
        if 0 < boundaries.size <= MAX_BOUNDARIES:
            layers["boundaries"] = {"time": boundaries}
        layers["segments"] = {"start": np.array(fits.start), "end": fits.start + fits.duration}
    # The whole record's range, so that the scale holds still during a pan.
    low, high = np.nanmin(record.values), np.nanmax(record.values)
    y_range = (low - 0.02 * (high - low), high + 0.02 * (high - low))
    extent, narrowest = (record.start, record.start + record.duration), FEWEST_SAMPLES / record.sample_rate
    return Picture(layers, window, y_range, time_label(record), value_label(record), extent, narrowest)


def _stretches(times: NDArray[np.float64], values: NDArray[np.float64], own: NDArray[np.bool_]) -> Columns:
    """One colour's line. Each stretch reaches the next one's first point, to leave no gap, and ends in a NaN."""
    drawn = own | np.append(False, own[:-1])
    kept = drawn | np.append(False, drawn[:-1])
    return {"x": times[kept], "y": compact(np.where(drawn, values, np.nan)[kept])}
