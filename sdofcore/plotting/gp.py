"""Plots of the Gaussian process's fits, surfaces and posteriors."""

from typing import Any

import holoviews as hv
import numpy as np
from contourpy import contour_generator

from sdofcore._numerics.arrays import Floats
from sdofcore.gp.fit import KernelFit
from sdofcore.gp.information import Bound
from sdofcore.gp.posterior import Posterior
from sdofcore.gp.prediction import Prediction
from sdofcore.gp.segment_fits import SegmentFits
from sdofcore.gp.surface import Descent, profile_surface
from sdofcore.oscillator import Oscillator
from sdofcore.plotting import records, style
from sdofcore.plotting.chart import SYMBOLS, ZETA_LABEL, Chart, parameter_label
from sdofcore.plotting.picture import time_label, value_label
from sdofcore.plotting.surfaces import likelihood

_CREDIBLE = {0.95: style.VEIL, 0.5: style.BAR}


def fitted_spectrum(fit: KernelFit) -> hv.Overlay:
    record = fit.record
    # One periodogram of a whole record is mostly scatter, so it is averaged over pieces that resolve the peak.
    resolving = max(40 / (fit.omega_n * min(fit.zeta, 1)), 64 / record.sample_rate)
    duration = fit.segment_duration or min(resolving, record.duration)
    return records.spectrum(fit.spectrum(duration), fit.system, fit.noise)


def fitted_covariance(fit: KernelFit) -> hv.Overlay:
    return records.covariance(fit.covariance(), fit.system, fit.noise)


def fitted_likelihood(fit: KernelFit, truth: Oscillator | None = None) -> hv.Overlay:
    def axis(name: str) -> Floats:
        value, (low, high) = getattr(fit, name), fit.interval(name)
        return np.linspace(max(2 * low - value, value / 50), min(2 * high - value, 5 * value), 51)

    surface = profile_surface(
        fit.record, axis("omega_n"), axis("zeta"), segment_duration=fit.segment_duration, band=fit.band, per_axis=True
    )
    return likelihood(surface, truth, fit)


def content_dots(chart: Chart, omega_n: Floats, zeta: Floats, content: np.ndarray) -> Chart:
    for name, colour in reversed(style.CONTENT_COLOURS.items()):
        chosen = (content == name) & ~np.isnan(zeta)
        outline = {"line_color": style.CONTENT_OUTLINES[name], "line_width": 0.5}
        chart.dots(
            omega_n[chosen], zeta[chosen], name, colour, marker=style.CONTENT_MARKERS[name], alpha=0.75, **outline
        )
    return chart


def segment_estimates(fits: SegmentFits, truth: Oscillator | None = None) -> hv.Overlay:
    chart, kept = Chart(parameter_label("omega_n", f"rad/{fits.time_unit}"), ZETA_LABEL), fits.converged
    return content_dots(chart, fits.omega_n[kept], fits.zeta[kept], fits.content[kept]).truth(truth).overlay()


def bin_edges(*samples: Floats) -> Floats:
    return np.histogram_bin_edges(np.concatenate(samples), int(np.clip(np.sqrt(samples[0].size), 6, 32)))


def histogram(values: Floats, label: str, counted: str, truth: float | None) -> hv.Overlay:
    chart = Chart(label, counted).histogram(values, bin_edges(values), "estimates")
    if values.size:
        chart.vertical(values.mean(), "mean", line_color=style.MODEL, line_width=2.5)
    return (chart if truth is None else chart.vertical(truth, "truth")).overlay()


def segment_histogram(name: str, fits: SegmentFits, truth: Oscillator | None = None) -> hv.Overlay:
    label = parameter_label(name, f"rad/{fits.time_unit}")
    return histogram(getattr(fits, name)[fits.converged], label, "segments", getattr(truth, name, None))


def credible_regions(posterior: Any, truth: Oscillator | None = None, exact: Posterior | None = None) -> hv.Overlay:
    """An `exact` posterior is shaded, and the one plotted is then drawn over it in outline."""
    chart = Chart(parameter_label("omega_n", posterior.record.omega_unit), ZETA_LABEL)
    for share, shade in _CREDIBLE.items():
        outlines = hv.Polygons(_outlines((exact or posterior).surface, share), [chart.x, chart.y])
        label = f"{share:.0%} credible" + (", exact" if exact else "")
        chart.add(outlines, label, fill_color=shade, line_alpha=0)
    if exact:
        surface = posterior.surface
        chart.paths([line for share in _CREDIBLE for line in _outlines(surface, share)], "flow", line_width=2.5)
    return chart.estimates([posterior.omega_n], [posterior.zeta], "median").truth(truth).overlay(padding=0.08)


def _outlines(surface: Any, share: float) -> list[Any]:
    generator = contour_generator(surface.omega_n, surface.zeta, surface.nlml.T, fill_type="OuterOffset")
    return list(generator.filled(-np.inf, surface.nlml.min() + surface.credible_threshold(share))[0])


def marginal(name: str, posterior: Posterior, truth: Oscillator | None = None) -> hv.Overlay:
    chart = Chart(parameter_label(name, posterior.record.omega_unit), f"density of {SYMBOLS[name]}")
    values, density = posterior.marginal(name)
    inside = np.linspace(*posterior.interval(name), 100)
    chart.band(inside, 0 * inside, np.interp(inside, values, density), "95% credible").line(
        values, density, "posterior"
    )
    return (chart.vertical(getattr(truth, name), "truth") if truth else chart).overlay()


def bound_density(name: str, bound: Bound) -> hv.Overlay:
    centre, deviation = getattr(bound.system, name), getattr(bound, name)
    values = centre + min(4 * deviation, centre) * np.linspace(-1, 1, 201)
    chart = Chart(parameter_label(name), f"density of {SYMBOLS[name]}")
    return chart.line(values, bound.density(name, values), "Cramér–Rao bound").vertical(centre, "truth").overlay()


def descent(path: Descent) -> hv.Overlay:
    chart = Chart(parameter_label("omega_n", path.omega_unit), ZETA_LABEL)
    chart.paths([np.column_stack([path.omega_n, path.zeta])], "", style.GUESS)
    chart.dots(path.omega_n, path.zeta, "steps", style.GUESS)
    return chart.estimates(path.omega_n[-1:], path.zeta[-1:], "end").overlay(padding=0.06)


def prediction(predicted: Prediction) -> hv.Overlay:
    record, order = predicted.record, predicted.times.argsort()
    times, (low, high) = predicted.times[order], predicted.band()
    chart = Chart(time_label(record.time_unit), value_label(record))
    chart.band(times, low[order], high[order], "95% band").line(times, predicted.mean[order], "mean")
    shown = (record.times >= times[0]) & (record.times <= times[-1])
    return chart.samples(record.times[shown], record.values.ravel()[shown]).overlay()
