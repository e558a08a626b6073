"""Plots of a fitted equation or network. They take any fit with `times`, `measured` and `fitted`."""

from typing import Any

import holoviews as hv
import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore.plotting import style
from sdofcore.plotting.chart import Chart, log_ticks
from sdofcore.plotting.picture import time_label, value_label
from sdofcore.record import Record

_CYCLES = 16  # more would merge into a band
_STATE_CYCLES, _STATE_DRAWS = 5, 12


def _channel(fit: Any) -> tuple[Chart, Floats, Floats]:
    """Axes for the strongest channel, and its measured and fitted values."""
    record = getattr(fit, "record", None) or Record(fit.measured, 1, name="response", time_unit=fit.time_unit)
    index = record.strongest_channel()
    measured, fitted = (values.reshape(len(fit.times), -1)[:, index] for values in (fit.measured, fit.fitted))
    return Chart(time_label(record.time_unit), value_label(record, index)), measured, fitted


def close_up(fit: Any) -> hv.Overlay:
    """Some cycles from the largest swing on."""
    (chart, measured, fitted), times = _channel(fit), fit.times
    width = _CYCLES / getattr(fit, "modes", [fit])[0].frequency
    peak = times[np.nanargmax(np.abs(fitted - np.nanmean(fitted)))]
    start = max(min(peak - width / 8, times[-1] - width), times[0])
    shown = (times >= start) & (times <= start + width)
    return chart.samples(times[shown], measured[shown]).line(times[shown], fitted[shown], "fitted").overlay()


def residuals(fit: Any) -> hv.Overlay:
    chart, measured, fitted = _channel(fit)
    return chart.samples(fit.times, measured - fitted, "residual").horizontal(0, line_color=style.MODEL).overlay()


def withheld(fit: Any, position: float, sensor: Record) -> hv.Overlay:
    """A beam's motion at a `position` that was not fitted, over a `sensor` there."""
    chart = Chart(time_label(sensor.time_unit), value_label(sensor)).samples(sensor.times, sensor.values, "withheld")
    return chart.line(sensor.times, fit.displacement([position], sensor.times)[:, 0], "predicted").overlay()


def deflection(fit: Any, position: float | None = None, sensor: Record | None = None) -> hv.Overlay:
    """The beam through half of its first cycle; or with a `sensor`, its motion at that one's `position`."""
    if sensor is not None and position is not None:
        return withheld(fit, position, sensor)
    places = np.linspace(0, fit.length, 81)
    times = np.minimum(fit.times[0] + np.linspace(0, 0.5, 5) / fit.modes[0].frequency, fit.times[-1])
    chart = Chart("position along the beam", "deflection")
    for time, shape, colour in zip(times, fit.displacement(places, times), style.DURATION_COLOURS[::-1], strict=True):
        chart.line(places, shape, f"{time:.4g} {fit.record.time_unit}", colour)
    return chart.overlay()


def loss(fit: Any) -> hv.Overlay:
    chart = Chart("iteration", "loss").line(np.arange(len(fit.losses)) + 1, fit.losses, "training", style.ACCENT)
    low, high = max(fit.losses.min(), 1e-30) / 1.1, max(fit.losses.max(), 1e-30) * 1.1
    return chart.overlay(logy=True, ylim=(low, high), yticks=log_ticks(low, high))


def restoring_force(fit: Any, cubic: float | None = None) -> hv.Overlay:
    """`cubic` is the true spring's coefficient, if it is known."""
    places = np.linspace(fit.span[0], fit.span[1], 101)
    chart = Chart("displacement x", "force beyond the linear, g(x)")
    chart.line(places, fit.restoring(places), "learned", line_width=3)
    if cubic is not None:
        chart.line(places, cubic * places**3, "truth", "black", line_dash=[5, 5], line_width=1.6)
    # On the scale of the spring's own force, a curve that the data do not support looks as small as it is.
    return chart.overlay() if fit.nonlinear else chart.overlay(ylim=(fit.span[0] / 4, fit.span[1] / 4))


def states(flow: Any, rng: int = 0) -> hv.Overlay:
    record = flow.record
    times = np.linspace(record.start, min(record.start + _STATE_CYCLES / flow.frequency, record.times[-1]), 300)
    chart, shown = Chart(time_label(record.time_unit), value_label(record)), record.times <= times[-1]
    draws = [np.column_stack([times, state]) for state in flow.states(times, _STATE_DRAWS, rng)]
    chart.paths(draws, "clean signal, drawn", alpha=0.5, line_width=1)
    return chart.dots(record.times[shown], record.values.ravel()[shown], "measured", style.MUTED).overlay()


def classical_modes(fit: Any) -> hv.Overlay:
    chart = Chart(f"frequency ({fit.frequency_unit})", "ζ (ratio)").estimates([fit.frequency], [fit.zeta], fit.method)
    if others := [mode for mode in fit.modes if mode != (fit.frequency, fit.zeta)]:
        frequency, zeta = np.transpose(others)
        chart.dots(frequency, zeta, "weaker modes", size=9)
    highest = np.max(fit.modes, axis=0)
    return chart.overlay(xlim=(0, 1.3 * highest[0]), ylim=(0, 1.3 * highest[1]))


def bandwidth(fit: Any) -> hv.Overlay:
    peak, (low, high) = fit.peak, fit.peak.edges
    chart = Chart(f"frequency ({fit.frequency_unit})", "power (peak = 1)")
    inside = np.linspace(low, high, 200)
    chart.band(inside, 0 * inside, np.interp(inside, peak.frequency, peak.power), color=style.LIT)
    chart.line(peak.frequency, peak.power, "spectrum", style.ACCENT)
    chart.bars([(edge, 0, edge, 0.5) for edge in (low, high)], "", style.GUESS, 1)
    chart.bars([(low, 0.5, high, 0.5)], "width at half power", style.GUESS, 3)
    chart.dots([low, high], [0.5, 0.5], "", style.GUESS, size=9)
    chart.text([low, high], [0.12, 0.12], ["f₁", "f₂"], text_font_size="14px")
    return chart.overlay(ylim=(0, 1.08))


def signature(fit: Any) -> hv.Overlay:
    read = fit.signature
    chart = Chart(f"time since a large swing ({read.time_unit})", "standard deviations")
    chart.paths([np.column_stack([read.lag, each]) for each in read.stretches], "stretches", style.RULE, line_width=1)
    chart.line(read.lag, read.fitted, "fitted decay", style.GUESS, line_width=7, alpha=0.6)
    return chart.line(read.lag, read.mean, "their mean", style.ACCENT).overlay(grid=False, xlim=(0, read.lag[-1]))
