"""A law's straight-line plot and its residuals, for `.plot()`, the dashboard and the report alike."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore.plotting.picture import Picture, Span
from sdofcore.series.results import SeriesFit
from sdofcore.series.trials import Z_95

_CURVE_POINTS = 60
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def law(fit: SeriesFit, marked: Collection[int] = ()) -> Picture:
    """`marked` are the places of points to pick out."""
    return _picture(fit, marked, as_residuals=False)


def residuals(fit: SeriesFit, marked: Collection[int] = ()) -> Picture:
    return _picture(fit, marked, as_residuals=True)


def _picture(fit: SeriesFit, marked: Collection[int], as_residuals: bool) -> Picture:
    """The axes hold the points that are used. Any other that lies beyond them is drawn at their edge."""
    line, (x_label, y_label) = fit.line, fit.labels
    x, y, error = np.array([(point.x, point.y, point.y_error) for point in fit.points]).reshape(-1, 3).T
    used, placed = np.array([point.used for point in fit.points], bool), np.isfinite(x + y)
    origin = [0.0] if fit.law.quantity else []  # a textbook shows whether the line passes through it
    x_range = _span(np.append(x[used], origin))
    along = np.linspace(*x_range, _CURVE_POINTS) if line else np.empty(0)
    curve = line.terms(along) @ line.coefficients if line else along
    reach = line.quantile() * line.error(line.terms(along)) if line and line.freedom else np.full(along.size, np.nan)
    if as_residuals:
        top = np.max(np.abs(y[used]), initial=0) or 1.0
        y, curve = y - (line.terms(x) @ line.coefficients if line else y), 0 * curve
        height = 1.5 * max(np.max(np.abs(y[used]), initial=0), np.median(error[used]) if used.any() else 0) or 1.0
        height = height if line and (line.spare or line.freedom) else 0.01 * top  # or it would show only rounding
        # An axis would print small numbers with long exponents.
        decades = 3 * math.floor(math.log10(height) / 3) if height < 0.005 else 0
        y, error, reach = (each / 10.0**decades for each in (y, error, reach))
        y_range = -height / 10.0**decades, height / 10.0**decades
        y_label = f"residual\n(×10{str(decades).translate(_SUPERSCRIPTS)})" if decades else "residual"
    else:
        y_range = _span(np.append(y[used], origin))
    edge_x, edge_y = (np.clip(each, *_inside(span)) for each, span in ((x, x_range), (y, y_range)))
    is_marked = np.isin(np.arange(x.size), list(marked)) & used
    layers = {
        "confidence": _lines(np.array([along, along]), np.array([curve - reach, curve + reach])),
        "law": {"x": along, "y": curve},
        "bars": _lines(np.c_[x, x][used], (y[:, None] + np.outer(error, [-Z_95, Z_95]))[used]),
        "left_out": {"x": edge_x[placed & ~used], "y": edge_y[placed & ~used]},
        "points": {"x": x[used], "y": y[used]},
        "marked": {"x": x[is_marked], "y": y[is_marked]},
    }
    return Picture(layers, x_range, y_range, x_label, y_label)


def _span(numbers: Floats) -> Span:
    low, high = (float(numbers.min()), float(numbers.max())) if numbers.size else (0.0, 0.0)
    margin = 0.08 * (high - low) or 0.1 * abs(high) or 1.0
    return low - margin if low else 0.0, high + margin


def _inside(span: Span) -> Span:
    margin = 0.02 * (span[1] - span[0])
    return span[0] + margin, span[1] - margin


def _lines(x: Floats, y: Floats) -> dict[str, Any]:
    """One for each row, as a single line with gaps."""
    return {name: np.c_[rows, np.full(len(rows), np.nan)].ravel() for name, rows in (("x", x), ("y", y))}
