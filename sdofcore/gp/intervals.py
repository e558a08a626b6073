"""Intervals from the profile likelihood."""

import math
from functools import cache

from scipy import optimize, special

from sdofcore.gp.coordinates import from_points, to_points
from sdofcore.gp.dependence import estimate_inflation
from sdofcore.gp.likelihood import Likelihood
from sdofcore.gp.newton import Minimum
from sdofcore.gp.optimum import bounds_of, descend, optima, stands_out

# The mean, σ_f, ω, ζ and the noise.
_FITTED = 5
# Set by simulation, so that records of one to five cycles keep their coverage.
_FREEDOM_PER_CYCLE = 2.5


def profile_interval(likelihood: Likelihood, axis: int, level: float) -> tuple[float, float]:
    """The span of θ (axis 0) or ζ (axis 1) that the likelihood ratio does not reject, the rest refitted.

    An end that the data do not fix within the search is 0 or infinity.
    """
    if not stands_out(likelihood):
        return 0.0, math.inf
    found = optima(likelihood)
    rise = _allowed_rise(likelihood.samples, likelihood.samples * math.exp(found[0].x[0]) / math.tau, level)
    rise *= estimate_inflation(likelihood, axis)
    # Among many optima the best is partly luck, so a close rival gets its whole span and a wider margin.
    rivals = [minimum for minimum in found if minimum.value - found[0].value < 2 * rise]
    ends = [_profile_end(likelihood, minimum, axis, rise, side) for minimum in rivals for side in (-1, 1)]
    return math.exp(min(ends)), math.exp(max(ends))


def _allowed_rise(samples: int, cycles: float, level: float) -> float:
    """χ²/2 for a long record; more, by Student's t, for one of few samples or few cycles."""
    freedom = samples - _FITTED
    for_samples, for_cycles = special.stdtrit([freedom, 1 + _FREEDOM_PER_CYCLE * cycles], (1 + level) / 2) ** 2
    return max(samples * math.log1p(for_samples / freedom), for_cycles) / 2


def _profile_end(likelihood: Likelihood, best: Minimum, axis: int, rise: float, side: int) -> float:
    bounds = bounds_of(likelihood)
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
        found = descend(likelihood, from_points(point, likelihood.velocity, held)[0], held, tolerance=1e-3)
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
