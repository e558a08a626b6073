"""Pictures of a curve against frequency, and of its fit."""

import math

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore.curves.results import CurveFit
from sdofcore.plotting.modal import _around, _fit_and_dots, _lines, _numbered, _points, _residuals, _uprights
from sdofcore.plotting.picture import Picture, log_limits

# Any more points are joined by a line, on a logarithmic axis.
_MOST_DOTS = 300


def curve(found: CurveFit) -> Picture:
    """The fit over the points and their error bars."""
    response, (frequency, amplitude) = found.record, _shown(found, found.record.amplitude)
    exponent = 1 + response.power
    measured, fitted = amplitude**exponent, found.fitted_amplitude**exponent
    label = f"{response.names[found.channel]}\n({response.unit or 'arb. unit'})"
    if frequency.size > _MOST_DOTS:
        limits = log_limits(measured)
        layers = {
            "measured": _lines(frequency, measured.clip(limits[0] / 100)),
            "fitted": _lines(found.fitted_frequency, fitted.clip(limits[0] / 100)),
        }
        return _numbered(_picture(found, layers, limits, label, log_y=True), "measured", found, None)
    layers = _fit_and_dots(_lines(found.fitted_frequency, fitted), _points(frequency, measured))
    if response.errors is not None:
        errors = _shown(found, response.errors)[1]
        low, high = (amplitude - errors).clip(0) ** exponent, (amplitude + errors) ** exponent
        layers = {"errors": _uprights(frequency, low, high)} | layers
    return _picture(found, layers, _around(np.r_[0, measured, fitted], 0.06), label)


def phase(found: CurveFit) -> Picture:
    """Each point is drawn in the turn that is nearest to the fit."""
    assert found.record.phase is not None
    assert found.fitted_phase is not None
    frequency, measured = _shown(found, found.record.phase)
    near = np.nan_to_num(np.interp(frequency, found.fitted_frequency, found.fitted_phase))
    measured, fitted = (
        np.degrees(near + (measured - near + math.pi) % math.tau - math.pi),
        np.degrees(found.fitted_phase),
    )
    if frequency.size > _MOST_DOTS:
        layers = {"measured": _lines(frequency, measured), "fitted": _lines(found.fitted_frequency, fitted)}
    else:
        layers = _fit_and_dots(_lines(found.fitted_frequency, fitted), _points(frequency, measured))
    return _picture(found, layers, _around(np.r_[measured, fitted]), "phase (°)")


def residuals(found: CurveFit) -> Picture:
    picture = _residuals(found.spectrum, found.shown_band, "Hz")
    layers = picture.layers
    if found.spectrum.frequency.size <= _MOST_DOTS:
        layers = {"usual": layers["usual"], "samples": layers["residual"]}
    return _picture(found, layers, picture.y_range, picture.y_label)


def _shown(found: CurveFit, values: Floats) -> tuple[Floats, Floats]:
    (low, high), frequency = found.shown_band, found.record.frequency
    inside = (frequency >= low) & (frequency <= high)
    return frequency[inside], values[inside, found.channel]


def _picture(found: CurveFit, layers: dict, limits: tuple[float, float], label: str, log_y: bool = False) -> Picture:
    """A sweep in equal ratios over decades gets a logarithmic axis."""
    (low, high), frequency = found.shown_band, found.spectrum.frequency
    log_x = bool(high > 30 * low and np.median(frequency) < 0.2 * high)
    span = (low / 1.1, high * 1.1) if log_x else _around(frequency, 0.02)
    return Picture(layers, span, limits, "frequency (Hz)", label, log_x=log_x, log_y=log_y)
