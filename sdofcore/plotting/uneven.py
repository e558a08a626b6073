"""Pictures of samples at uneven times, and of the kernels fitted to them."""

import numpy as np

from sdofcore.gp.fit import UnevenFit
from sdofcore.gp.prediction import predict
from sdofcore.gp.sums.fit import KernelSum
from sdofcore.plotting.geometry import extreme_indices
from sdofcore.plotting.modal import _MOST_POINTS, _around, _fit_and_dots, _points, _uprights, _veil
from sdofcore.plotting.picture import Picture, Span, time_label, value_label
from sdofcore.record import UnevenRecord

# A fitted curve is drawn over so many cycles at most, and with so many points.
_SHOWN_CYCLES, _CURVE_POINTS = 15, 1500
_MOST_BARS = 300


def signal(record: UnevenRecord, window: Span | None = None) -> Picture:
    """What lies outside a `window` is veiled."""
    kept, span = extreme_indices(record.values, _MOST_POINTS), _around(record.times, 0.005)
    layers = {"samples": _points(record.times[kept], record.values[kept]), "veil": _veil(window, span)}
    return Picture(layers, span, _around(record.values), time_label(record.time_unit), value_label(record))


def samples(fit: UnevenFit | KernelSum, window: Span | None = None) -> Picture:
    """The samples under the fitted signal and its band; by default in the stretch of a few cycles that has the most."""
    record, mode = fit.record, fit.strongest if isinstance(fit, KernelSum) else fit
    times, values = record.times, record.values.ravel()
    if window is None:
        span = min(_SHOWN_CYCLES / mode.frequency, record.duration) if mode else record.duration
        first = (times.searchsorted(times + span, side="right") - np.arange(times.size)).argmax()
        window = times[first], times[first] + span
    inside = np.flatnonzero((times >= window[0]) & (times <= window[1]))
    shown = inside[extreme_indices(values[inside], _MOST_POINTS)]
    curve = predict(record, fit, np.linspace(*window, _CURVE_POINTS))
    low, high = curve.band()
    layers = {"credible": _points(np.r_[curve.times, curve.times[::-1]], np.r_[low, high[::-1]])}
    if isinstance(record, UnevenRecord) and record.errors is not None and shown.size <= _MOST_BARS:
        errors = record.errors[shown]
        layers["errors"] = _uprights(times[shown], values[shown] - errors, values[shown] + errors)
    layers |= _fit_and_dots(_points(curve.times, curve.mean), _points(times[shown], values[shown]))
    labels = time_label(record.time_unit), value_label(record)
    return Picture(layers, _around(curve.times, 0.005), _around(np.r_[values[shown], low, high]), *labels)
