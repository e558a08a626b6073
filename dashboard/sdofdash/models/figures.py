"""The pictures of a fitted model, as Bokeh figures for a `Gallery`. Their legends are in fitted.html."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bokeh.core.types import ID
from bokeh.embed import json_item
from bokeh.models import ColumnDataSource, PrintfTickFormatter, Range1d
from bokeh.plotting import figure
from numpy.typing import NDArray

from sdofcore import HybridFit, Record
from sdofdash.plots import style
from sdofdash.plots.axes import clamp_window, extreme_indices
from sdofdash.plots.signal import MAX_POINTS
from sdofdash.plots.view import compact, without_tex
from sdofdash.units import time_label, value_label

Array = NDArray[np.float64]

_CYCLES = 16  # more would merge into a band
_FRAMES, _FRAMES_A_CYCLE, _BEAM_POINTS = 240, 48, 41


def serialise(figures: Mapping[str, Any]) -> list[Any]:
    """Each figure as an item for the element `plot-<name>`."""
    return [json_item(plot, ID(f"plot-{name}")) for name, plot in figures.items()]


def axes(x_label: str, y_label: str, **options: Any) -> Any:
    plot = figure(tools="", x_axis_label=without_tex(x_label), y_axis_label=without_tex(y_label), **options)
    style.apply(plot, grid=True)
    return plot


def _time_axes(channel: Record) -> Any:
    plot = axes(time_label(channel), value_label(channel))
    plot.x_range.range_padding = 0.01
    return plot


def _samples(channel: Record, times: Array, values: Array) -> Any:
    plot = _time_axes(channel)
    plot.scatter(*_thinned(times, values), size=4, color=style.DATA, line_color=None)
    return plot


def over_time(channel: Record, times: Array, measured: Array, fitted: Array) -> Any:
    plot = _samples(channel, times, measured)
    plot.line(*_thinned(times, fitted), color=style.MODEL, line_width=1.5, line_join="round")
    return plot


def fit_and_residuals(
    channel: Record, times: Array, measured: Array, fitted: Array, frequency: float
) -> dict[str, Any]:
    residuals = _samples(channel, times, measured - fitted)
    residuals.hspan([0], color=style.MODEL)
    width, peak = _CYCLES / frequency, times[np.nanargmax(np.abs(fitted - np.nanmean(fitted)))]
    start, end = clamp_window((peak - width / 8, peak + 7 * width / 8), (times[0], times[-1]))
    shown = slice(*times.searchsorted([start, end + 0.5 / channel.sample_rate]))
    return {"fit": over_time(channel, times[shown], measured[shown], fitted[shown]), "residuals": residuals}


def moving_beam(fit: Any, record: Record, positions: Sequence[float], length: float, frequency: float) -> Any:
    """The first cycles, frame by frame; motion.js plays the source named "frames"."""
    stride = max(round(record.sample_rate / frequency / _FRAMES_A_CYCLE), 1)
    shown = slice(0, _FRAMES * stride, stride)
    places, times, sensors = np.linspace(0, length, _BEAM_POINTS), fit.times[shown], fit.measured[shown]
    shapes = fit.displacement(places, times)
    # The sensors' offsets are no part of the beam's motion.
    sensors = sensors - np.nanmean(fit.fitted - fit.displacement(np.array(positions), fit.times), axis=0)
    reach = 1.15 * float(max(np.abs(shapes).max(), np.nanmax(np.abs(sensors))))

    plot = axes("position along the beam", "deflection", y_range=Range1d(start=-reach, end=reach))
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
    return plot


def training_loss(losses: Array) -> Any:
    plot = axes("iteration", "loss", y_axis_type="log")
    plot.yaxis.formatter = PrintfTickFormatter(format="%.3g")
    plot.line(np.arange(1, len(losses) + 1), losses, color=style.ACCENT, line_width=2)
    return plot


def learned_force(fit: HybridFit, cubic: float | None) -> Any:
    displacement = np.linspace(*fit.span, 101)
    plot = axes("displacement x", "force beyond the linear, g(x)")
    plot.line(displacement, fit.restoring(displacement), color=style.MODEL, line_width=3)
    if cubic is not None:
        plot.line(displacement, cubic * displacement**3, **style.TRUTH)
    if not fit.nonlinear:
        # On the scale of the spring's own force, a curve that the data do not support looks as small as it is.
        plot.y_range = Range1d(start=fit.span[0] / 4, end=fit.span[1] / 4)
    return plot


def clean_states(channel: Record, times: Array, states: Array) -> Any:
    plot = _time_axes(channel)
    plot.multi_line([times] * len(states), list(states), color=style.MODEL, line_alpha=0.3)
    shown = channel.times <= times[-1]
    plot.scatter(channel.times[shown], channel.values.ravel()[shown], size=5, color=style.MUTED, line_color=None)
    return plot


def _thinned(times: Array, values: Array) -> tuple[Array, Array]:
    kept = extreme_indices(values, MAX_POINTS)
    return times[kept], values[kept]
