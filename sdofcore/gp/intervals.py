"""What every profile likelihood interval needs: how far the NLML may rise, and where it does."""

import math
from collections.abc import Callable
from functools import cache

from scipy import optimize, special

# Set by simulation, so that records of one to five cycles keep their coverage.
_FREEDOM_PER_CYCLE = 2.5


def allowed_rise(samples: int, fitted: int, cycles: float, level: float) -> float:
    """χ²/2 for a long record; more, by Student's t, for one of few samples or few cycles."""
    freedom = max(samples - fitted, 1)
    for_samples, for_cycles = special.stdtrit([freedom, 1 + _FREEDOM_PER_CYCLE * cycles], (1 + level) / 2) ** 2
    return max(samples * math.log1p(for_samples / freedom), for_cycles) / 2


def reach_of_rise(rise_at: Callable[[float], float], rise: float, curvature: float, room: float) -> float:
    """The distance from the optimum at which the profile has risen by `rise`; infinite if that is beyond `room`."""

    @cache
    def excess(distance: float) -> float:
        # The root of the rise is nearly linear in the distance, which suits the root finder.
        return math.sqrt(min(max(rise_at(distance), 0.0) / rise, 1e6)) - 1 if distance else -1.0

    near, far = 0.0, min(math.sqrt(2 * rise / max(curvature, 10.0)), room)
    while excess(far) < 0:
        if far == room:
            return math.inf
        near, far = far, min(far * min(1.05 / (excess(far) + 1 + 1e-9), 2.5), room)
    return optimize.brentq(excess, near, far, xtol=2e-3 * far)
