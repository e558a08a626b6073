"""Uneven time stamps: whether the sampling was uneven too, and interpolation if it was.

A sample taken late is off by its lateness times the signal's slope. That error is looked for in what a linear
predictor leaves over.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sdofcore._numerics.arrays import Floats
from sdofcore.readers.timebase.clock import Ticks

_PREDICTOR_ORDER = 12
_TESTED_ROWS = 20_000
_TESTED_CHANNELS = 8
_CHUNK = 200_000
# A spline forgets a sample well within this many others.
_OVERLAP = 50


def jitter_is_in_sampling(lateness: Floats, ticks: Ticks, values: Floats) -> bool:
    """Whether the samples bear the trace of their stamps' lateness.

    A sample truly taken late is off by its lateness times the signal's slope. A sensor on its own clock that is
    merely stamped late shows no such error, and interpolating would put one in.
    """
    lateness, ticks = lateness[:_TESTED_ROWS], ticks[:_TESTED_ROWS]
    if len(ticks) < 10 * _PREDICTOR_ORDER or lateness.std() < 0.002:
        return False
    unbroken = ticks[_PREDICTOR_ORDER + 2 :] - ticks[: -_PREDICTOR_ORDER - 2] == _PREDICTOR_ORDER + 2
    evidence = information = scatter = 0.0
    for channel in values[:_TESTED_ROWS, :_TESTED_CHANNELS].T:
        error = (lateness - lateness.mean())[1:-1] * (channel[2:] - channel[:-2]) / 2
        lags, error_lags = (sliding_window_view(series, _PREDICTOR_ORDER + 1) for series in (channel[1:-1], error))
        usable = unbroken & np.isfinite(lags + error_lags).all(axis=1)
        if usable.sum() < 5 * _PREDICTOR_ORDER:
            continue
        # The vibration itself is predictable from its past; the trace is sought in what is left.
        lags = lags[usable] - lags[usable].mean()
        whitener = np.r_[-np.linalg.lstsq(lags[:, :-1], lags[:, -1])[0], 1]
        surprise, trace = lags @ whitener, error_lags[usable] @ whitener
        if variance := surprise.var():
            evidence += surprise @ trace / variance
            information += trace @ trace / variance
            # Measured rather than assumed, so that a few knocks cannot decide.
            scatter += np.sum((surprise * trace / variance) ** 2)
    # The ratio is near 1 for uneven sampling and near 0 for uneven stamps.
    return bool(evidence > max(0.4 * information, 3 * np.sqrt(scatter)))


def resampled(positions: Floats, ticks: Ticks, values: Floats) -> Floats:
    """The values at whole positions, with NaN wherever the ticks or the values have a gap."""
    from scipy.interpolate import make_interp_spline

    # Two samples at nearly one time would give the spline a slope made of noise.
    positions = np.maximum.accumulate(positions)
    apart = np.r_[True, np.diff(positions) > 0.1]
    grid = np.arange(round(positions[-1]) + 1.0)
    even = np.full((len(grid), values.shape[1]), np.nan)
    for channel, result in zip(values.T, even.T, strict=True):
        known = np.isfinite(channel)
        run = np.cumsum(np.diff(ticks[known], prepend=ticks[0]) > 1)[apart[known]]
        x, y = positions[known & apart], channel[known & apart]
        if len(x) < 6:
            continue
        after = np.searchsorted(x, grid).clip(1, len(x) - 1)
        to_next, from_last = x[after] - grid, grid - x[after - 1]
        inside = (run[after] == run[after - 1]) & (to_next >= 0) & (from_last >= 0)
        covered = inside | (np.minimum(np.abs(to_next), np.abs(from_last)) <= 0.5)
        # A quintic keeps high frequencies that a cubic damps, but swings between very uneven samples.
        degree = 5 if np.percentile(np.diff(x), 1) > 0.5 else 3
        for first in range(0, len(grid), _CHUNK):
            part = first + np.flatnonzero(covered[first : first + _CHUNK])
            if part.size:
                near = slice(max(after[part[0]] - _OVERLAP, 0), after[part[-1]] + _OVERLAP)
                result[part] = make_interp_spline(x[near], y[near], k=degree)(grid[part].clip(x[0], x[-1]))
    return even
