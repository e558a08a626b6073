"""The pooled maximum of the likelihood, found without a guess, and the profile intervals around it."""

import math
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np
from scipy import optimize, special

from sdofcore.checks import Floats
from sdofcore.fourier import row_chunks, summed_power
from sdofcore.gp.coordinates import from_points, peak_width, search_bounds, to_points
from sdofcore.gp.likelihood import Likelihood, profiled_nlml
from sdofcore.gp.newton import Minimum, minimise
from sdofcore.gp.starts import noise_level, peak_starts

# With a smaller gain in log likelihood over white noise, chance alone can make a rival optimum.
CLEAR_GAIN = 30.0
_MOST_DESCENTS = 8
# The mean, σ_f, ω, ζ and the noise.
_FITTED = 5

_found: WeakKeyDictionary[Likelihood, Minimum] = WeakKeyDictionary()


def bounds_of(likelihood: Likelihood) -> Floats:
    return search_bounds(likelihood.segments.length, likelihood.samples)


def optimum(likelihood: Likelihood) -> Minimum:
    if likelihood not in _found:
        _found[likelihood] = _search(likelihood)
    return _found[likelihood]


def optimal_point(likelihood: Likelihood) -> Floats:
    """The optimum as (θ, ζ, r)."""
    return to_points(optimum(likelihood).x[None], likelihood.velocity)[0]


def white_nlml(likelihood: Likelihood) -> float:
    """The NLML of the scaled values as white noise alone."""
    energy = sum(np.nansum(chunk**2) for block in likelihood.blocks for chunk in row_chunks(block.rows))
    return float(profiled_nlml(np.asarray(energy), 0.0, likelihood.samples))


def _descend(likelihood: Likelihood, start: Floats, bounds: Floats, tolerance: float = 1e-7) -> Minimum:
    return minimise(
        lambda x: likelihood.profiled(to_points(x, likelihood.velocity))[0],
        start,
        bounds,
        lambda x: np.array([peak_width(x[0], x[1], likelihood.segments.length), 1.0, 1.0]),
        tolerance,
    )


def _search(likelihood: Likelihood) -> Minimum:
    bounds = bounds_of(likelihood)
    families = from_points(_start_families(likelihood).reshape(-1, 3), likelihood.velocity, bounds)
    values = likelihood.profiled(to_points(families, likelihood.velocity))[0].reshape(-1, 3)
    # The best noise level for each frequency and damping, and the best of those first.
    starts = families.reshape(-1, 3, 3)[np.arange(len(values)), values.argmin(axis=1)]
    order = values.min(axis=1).argsort()

    best = _descend(likelihood, starts[order[0]], bounds)
    white = white_nlml(likelihood)
    for i in order[1:_MOST_DESCENTS]:
        gain = white - best.value
        strong = white - values[i].min() > gain / 2
        if gain < CLEAR_GAIN or not best.converged or (strong and _ridge_between(likelihood, starts[i], best.x)):
            rival = _descend(likelihood, starts[i], bounds)
            best = rival if rival.value < best.value - 1e-6 else best
    return best


def _ridge_between(likelihood: Likelihood, start: Floats, found: Floats) -> bool:
    """Whether the straight way from `start` to an optimum rises anywhere, so that it may lead to another."""
    way = np.linspace(start, found, 6)
    return bool((np.diff(likelihood.profiled(to_points(way, likelihood.velocity))[0]) > 0).any())


def _start_families(likelihood: Likelihood) -> Floats:
    """Resonances on the periodogram's peaks at every width, and broad ones across all frequencies.

    Each comes at three noise levels, so the result has shape (starts, 3, 3).
    """
    length = likelihood.segments.length
    spectrum = np.sum([summed_power(block.rows, length) for block in likelihood.blocks], axis=0)
    floor = float(noise_level(spectrum))
    widths = 4 ** np.arange(max(int(math.log(length / 8, 4)), 0) + 1)
    peaks = np.vstack([peak_starts(spectrum[None], length, int(width), 2)[:, 0] for width in widths])
    broad = [(theta, 0.6, 3 * floor) for theta in np.geomspace(2.5, 4 / length, max(int(math.log(length)), 3))]
    families = np.repeat(np.vstack([peaks, broad])[:, None], 3, axis=1)
    families[:, 1:, 2] = floor, 0.0
    return families


def profile_interval(likelihood: Likelihood, axis: int, level: float) -> tuple[float, float]:
    """The values of θ (axis 0) or ζ (axis 1) that the likelihood ratio does not reject, the rest refitted.

    An end that the data do not fix within the search is 0 or infinity.
    """
    # The threshold that is exact for linear regression; it tends to χ²/2, and is wider on short records.
    freedom = likelihood.samples - _FITTED
    rise = likelihood.samples / 2 * math.log1p(special.stdtrit(freedom, (1 + level) / 2) ** 2 / freedom)
    low, high = (_profile_end(likelihood, axis, rise, side) for side in (-1, 1))
    return math.exp(low), math.exp(high)


def _profile_end(likelihood: Likelihood, axis: int, rise: float, side: int) -> float:
    best, bounds = optimum(likelihood), bounds_of(likelihood)
    room = abs(bounds[int(side > 0), axis] - best.x[axis])
    inside = best.x

    @cache
    def excess(distance: float) -> float:
        nonlocal inside
        if distance == 0:
            return -1.0
        held = bounds.copy()
        held[:, axis] = best.x[axis] + side * distance
        # Carry the noise ratio over, not u, whose meaning shifts with θ and ζ.
        point = to_points(inside[None], likelihood.velocity)
        found = _descend(likelihood, from_points(point, likelihood.velocity, held)[0], held, tolerance=1e-3)
        if found.value - best.value < rise:
            inside = found.x
        # The root of the rise is nearly linear in the distance, which suits the root finder.
        return math.sqrt(max(found.value - best.value, 0.0) / rise) - 1

    near, far = 0.0, min(math.sqrt(2 * rise / max(best.hessian[axis, axis], 10.0)), room)
    while excess(far) < 0:
        if far == room:
            return side * math.inf
        near, far = far, min(far * min(1.05 / (excess(far) + 1 + 1e-9), 2.5), room)
    return best.x[axis] + side * optimize.brentq(excess, near, far, xtol=2e-3 * far)
