"""Plots of a record, of its spectrum and covariance, and of a mode's shape across its channels."""

from itertools import cycle
from typing import TYPE_CHECKING, Any

import holoviews as hv
import numpy as np
import scipy

from sdofcore._numerics.arrays import Floats
from sdofcore.plotting import style
from sdofcore.plotting.chart import Chart
from sdofcore.plotting.picture import density_label, log_limits, squared_unit, time_label, value_label
from sdofcore.record import Record

if TYPE_CHECKING:
    from sdofcore.modal.results import Mode
    from sdofcore.oscillator import Oscillator
    from sdofcore.spectra import Covariance, Spectrum

_MOST_NAMED = 12


def signal(record: Record) -> hv.Overlay:
    """Several channels are stacked, each on its own scale, since they may differ in unit."""
    if record.channels == 1:
        chart = Chart(time_label(record.time_unit), value_label(record))
        return chart.line(record.times, record.values.ravel(), record.names[0], style.ACCENT, line_width=1).overlay()
    chart, times = Chart(time_label(record.time_unit), "channels, each to its own scale"), record.times
    for row, (label, colour, values) in enumerate(_channels(record)):
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        chart.line(times, 0.9 * (values - (low + high) / 2) / (high - low or 1) - row, label, colour, line_width=1)
    return chart.overlay(grid=False, yticks=row_ticks(record.names))


def welch_spectra(record: Record) -> hv.Overlay:
    chart, densities = Chart(f"frequency ({record.frequency_unit})", density_label(record)), []
    for label, colour, values in _channels(record):
        seen = ~np.isnan(values)
        centred = np.where(seen, values - values[seen].sum() / max(seen.sum(), 1), 0.0)
        length = min(record.samples, max(record.samples // 8, 256))
        frequency, density = scipy.signal.welch(centred, record.sample_rate, nperseg=length)
        densities.append(density[1:] / (seen.mean() or 1))
        chart.line(frequency[1:], densities[-1], label, colour, line_width=1)
    return chart.overlay(logy=True, ylim=log_limits(np.concatenate(densities)))


def spectrum(measured: "Spectrum", system: "Oscillator | None" = None, noise: float = 0.0) -> hv.Overlay:
    chart = Chart(f"frequency ({measured.record.frequency_unit})", density_label(measured.record))
    chart.line(measured.frequency, measured.density, "measured", style.DATA, line_width=1.5)
    if system:
        chart.line(*measured.expected_curve(system, noise), "model")
    return chart.overlay(logy=True, ylim=log_limits(measured.density))


def covariance(measured: "Covariance", system: "Oscillator | None" = None, noise: float = 0.0) -> hv.Overlay:
    chart = Chart(f"lag ({measured.record.time_unit})", f"covariance ({squared_unit(measured.record)})")
    if not system:
        return chart.line(measured.lag, measured.covariance, "measured", style.DATA).overlay()
    # Six decay times, past which there is only scatter.
    shown = slice(max(int(measured.lag.searchsorted(6 / (system.omega_n * min(system.zeta, 0.5 / system.zeta)))), 16))
    chart.samples(measured.lag[shown], measured.covariance[shown])
    return chart.line(*measured.expected_curve(system, noise, longest=measured.lag[shown][-1]), "model").overlay()


def shape(mode: "Mode", record: Record | None = None) -> hv.Overlay:
    names = record.names if record else [f"channel {i + 1}" for i in range(mode.shape.size)]
    rows, chart = -np.arange(mode.shape.size), Chart("relative motion", "channel").vertical(0, line_color=style.RULE)
    chart.bars(np.column_stack([0 * rows, rows, mode.shape, rows]), "", style.ESTIMATE, 4)
    chart.dots(mode.shape, rows, "mode shape", style.ACCENT, size=10)
    return chart.overlay(grid=False, yticks=row_ticks(names), ylabel="", xlim=(-1.1, 1.1), ylim=(rows[-1] - 0.6, 0.6))


def row_ticks(names: Any) -> list[tuple[int, str]]:
    """For rows at the heights 0, −1, −2 and so on. They rise, or Bokeh would take them all to overlap."""
    ticks = [(-row, style.without_tex(name)) for row, name in enumerate(names)]
    return sorted(ticks[:: -(-len(names) // _MOST_NAMED)])


def _channels(record: Record) -> list[tuple[str, str, Floats]]:
    """The legend names only as many as there are colours."""
    columns = zip(record.values.reshape(record.samples, -1).T, cycle(style.CHANNEL_COLOURS))
    return [
        (value_label(record, i) if i < len(style.CHANNEL_COLOURS) else "", colour, values)
        for i, (values, colour) in enumerate(columns)
    ]
