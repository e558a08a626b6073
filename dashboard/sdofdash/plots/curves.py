"""The data's spectrum and autocovariance, each against the models' curves."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from bokeh.models import Line, Scatter
from numpy.typing import NDArray

from sdofcore import Covariance, KernelSum, Oscillator, Record, Spectrum
from sdofcore.plotting import extreme_indices, style
from sdofdash.plots.view import Columns, Picture, View, compact
from sdofdash.wording import density_unit, frequency_label, plural, squared_unit

Array = NDArray[np.float64]
# A system or a sum of them, and its share of noise, under the name of its layer: "model" or "guess".
Models = Mapping[str, tuple[Oscillator | KernelSum, float]]

MAX_POINTS = 1100
SHOWN_CYCLES = 5
SHOWN_LAGS = 64  # where there is no fit to count cycles by
SHOWN_HARMONICS = 10  # so that a low peak is not squeezed against the axis
MIN_DECADES, MAX_DECADES = 2, 8
CREEPING_ZETA = 100.0  # at which an oscillator's covariance is a plain exponential, like a background's


class CurvesView(View):
    def __init__(self, *, log_y: bool) -> None:
        super().__init__(log_y=log_y)
        data = self.layer("data", "x", "y")
        # Dots, so that the data still show where the model lies exactly on them.
        self.draw(data, Scatter(size=5, fill_color=style.DATA, line_color=None))
        self.draw(data, Line(line_color=style.DATA, line_width=1.2, line_alpha=0.5))
        self.draw(self.layer("model", "x", "y"), Line(line_color=style.MODEL, line_width=2))
        self.draw(self.layer("guess", "x", "y"), Line(line_color=style.GUESS, line_width=2, line_dash=[6, 3]))


class SpectrumView(CurvesView):
    def __init__(self) -> None:
        super().__init__(log_y=True)


class CovarianceView(CurvesView):
    def __init__(self) -> None:
        super().__init__(log_y=False)


def spectrum_picture(spectrum: Spectrum, models: Models, record: Record) -> Picture:
    """Without a "model", the data alone decide the frequencies on show."""
    curves = {name: _expected(spectrum.expected_curve, *model) for name, model in models.items()}
    fitted = np.concatenate([spectrum.density, curves["model"][1] if "model" in curves else []])
    high = max(np.nanmax(fitted), *(density.max() for _, density in curves.values()))
    low = np.clip(np.nanquantile(fitted, 0.01), high / 10**MAX_DECADES, high / 10**MIN_DECADES)
    highest = max(_modes(model)[-1].frequency for model, _ in models.values()) if "model" in models else np.inf
    widest = max(SHOWN_HARMONICS * highest, 16 * spectrum.frequency[1])
    # A logarithmic axis has no place for a bin that is exactly empty.
    curves["data"] = spectrum.frequency, np.maximum(spectrum.density, low / 100)
    return Picture(
        {name: _line(*curve) for name, curve in curves.items()},
        (0, min(record.sample_rate / 2, widest)),
        (low / 2, high * 3),
        frequency_label(record),
        f"density\n({density_unit(record)})",
    )


def covariance_picture(covariance: Covariance, models: Models, record: Record) -> Picture:
    """Without a "model", the lags on show are a fixed number."""
    longest = SHOWN_LAGS / record.sample_rate
    if "model" in models:
        longest = SHOWN_CYCLES * max(_modes(models["model"][0]), key=lambda mode: mode.sigma_f).period
    shown = covariance.lag <= max(longest, 16 / record.sample_rate)
    lag = covariance.lag[shown]
    curve = partial(covariance.expected_curve, longest=lag[-1])
    curves = {name: _expected(curve, *model) for name, model in models.items()}
    curves["data"] = lag, covariance.covariance[shown]
    drawn = np.concatenate([values for _, values in curves.values()])
    low, high = min(drawn.min(), 0), drawn.max()
    margin = 0.08 * (high - low)
    return Picture(
        {name: _line(*curve) for name, curve in curves.items()},
        (-0.015 * lag[-1], lag[-1]),
        (low - margin, high + margin),
        f"lag ({plural(record.time_unit)})",
        f"covariance\n({squared_unit(record)})",
    )


def _modes(model: Oscillator | KernelSum) -> Sequence[Oscillator]:
    return model.modes if isinstance(model, KernelSum) else [model]


def _expected(
    curve: Callable[[Oscillator, float], tuple[Array, Array]], model: Oscillator | KernelSum, noise: float
) -> tuple[Array, Array]:
    """A sum's `curve` is the sum of its parts' curves."""
    parts = list(_modes(model))
    if isinstance(model, KernelSum) and (slow := model.background):
        parts.append(Oscillator(2 * CREEPING_ZETA / slow.time_scale, CREEPING_ZETA, slow.sigma_f))
    curves = [curve(part, noise) for part in parts]
    return curves[0][0], np.sum([values for _, values in curves], axis=0)


def _line(x: Array, y: Array) -> Columns:
    kept = extreme_indices(y, MAX_POINTS)
    return {"x": compact(x[kept]), "y": compact(y[kept])}
