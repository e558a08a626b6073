"""Choosing what part of the data to draw."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from sdofcore.plotting import robust_span as robust_span
from sdofdash.plots.view import Span


def peak_span(estimate: float, interval: Span, limit: float) -> Span:
    """A range that frames a confidence interval, cut off where the data do not bound it."""
    low, high = interval
    limit = max(limit, 1.25 * estimate)
    below, above = max(estimate - low, 1e-6 * estimate), max(high - estimate, 1e-6 * estimate)
    end = min(estimate + 2.2 * above, limit)
    return max(estimate - 2.2 * below, end / 500), end


def tighten(axis: NDArray[np.float64], occupied: NDArray[np.bool_], include: Iterable[float]) -> Span:
    """The axis's own range, or a closer one if its occupied part and `include` leave most of it empty."""
    start, end = axis[0], axis[-1]
    points = [*axis[occupied], *(point for point in include if start <= point <= end)]
    low, high = min(points), max(points)
    if high - low > 0.4 * (end - start):
        return start, end
    margin = 0.3 * (high - low) + (axis[1] - start)
    return max(low - margin, start), min(high + margin, end)


def clamp_window(window: Span, extent: Span) -> Span:
    """Slide a window into the extent, shrinking it only if it does not fit."""
    if extent[0] <= window[0] and window[1] <= extent[1]:
        return window
    width = min(window[1] - window[0], extent[1] - extent[0])
    start = min(max(window[0], extent[0]), extent[1] - width)
    return start, start + width
