"""Figures that are drawn once and then looked at: the library's own plots, and the beam that moves."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from bokeh.document import Document
from bokeh.models import ColumnDataSource, NumeralTickFormatter
from bokeh.plotting import figure
from holoviews.plotting.bokeh import BokehRenderer

from sdofcore import Record
from sdofcore.plotting import style
from sdofdash.plots.view import compact, fill_place, specify

_FRAMES, _FRAMES_A_CYCLE, _BEAM_POINTS = 240, 48, 41
# HoloViews keeps every element's options in one table, which has no lock of its own.
_OPTIONS_LOCK = threading.Lock()


def draw(result: Any, kind: str, *, per_cent: bool = False, **details: Any) -> str:
    """`result.plot(kind, **details)` for a `Figure`, whose title and legend are in the HTML around it.

    `per_cent` shows a vertical axis of damping ratios in per cent.
    """
    with _OPTIONS_LOCK:
        overlay = result.plot(kind, **details).opts(show_legend=False, height=None, toolbar=None, default_tools=[])
        # A document of its own, or the plot would attach to whichever visitor's is current.
        plot = BokehRenderer.instance().get_plot(overlay, doc=Document())
        drawn = plot.state
        fill_place(drawn)
        drawn.output_backend = "canvas"  # each WebGL plot takes a context, of which a browser allows few
        if per_cent:
            drawn.yaxis.update(axis_label="damping ζ", formatter=NumeralTickFormatter(format="0.[000]%"))
        specification = specify(drawn)
        plot.cleanup()
    return specification


def draw_all(result: Any, progress: Callable[[float], None] | None = None) -> dict[str, str]:
    """Every kind of plot that a `result` has. `progress` is told the share done."""
    drawn: dict[str, str] = {}
    for kind in result.plot_kinds:
        if progress:
            progress(len(drawn) / len(result.plot_kinds))
        drawn[kind] = draw(result, kind)
    return drawn


def moving_beam(fit: Any, record: Record, positions: Sequence[float], length: float, frequency: float) -> str:
    """A beam's `fit` through its first cycles at `frequency`, frame by frame, for a `MovingBeam` to play.

    The sensors of the `record` are at `positions` along its `length`.
    """
    stride = max(round(record.sample_rate / frequency / _FRAMES_A_CYCLE), 1)
    shown = slice(0, _FRAMES * stride, stride)
    places, times, sensors = np.linspace(0, length, _BEAM_POINTS), fit.times[shown], fit.measured[shown]
    shapes = fit.displacement(places, times)
    # The sensors' offsets are no part of the beam's motion.
    sensors = sensors - np.nanmean(fit.fitted - fit.displacement(np.array(positions), fit.times), axis=0)
    reach = 1.15 * float(max(np.abs(shapes).max(), np.nanmax(np.abs(sensors))))

    plot: Any = figure(tools="", x_axis_label="position along the beam", y_axis_label="deflection")
    style.apply(plot, grid=True)
    fill_place(plot)
    plot.y_range.update(start=-reach, end=reach)
    plot.x_range.range_padding = 0.04
    plot.varea(places, shapes.min(axis=0), shapes.max(axis=0), color=style.LIT)
    beam = ColumnDataSource({"x": places, "y": shapes[0]}, name="beam")
    plot.line("x", "y", source=beam, color=style.MODEL, line_width=6, line_cap="round", line_join="round")
    dots = ColumnDataSource({"x": list(positions), "y": sensors[0]}, name="sensors")
    plot.scatter("x", "y", source=dots, size=11, color=style.GUESS, line_color=style.INK)
    labels = [f"{time:.5g} {record.time_unit}" for time in times]
    frames = {"time": labels, "beam": list(compact(shapes)), "sensors": list(compact(sensors))}
    # A renderer that is never drawn brings the frames into the figure's document.
    plot.scatter(0, 0, source=ColumnDataSource(frames, name="frames"), visible=False)
    return specify(plot)
