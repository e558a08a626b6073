"""The coordinates in which fits search: x = (log θ, log ζ, u).

The noise ratio is r = q·(eᵘ − 1), where q is about the clean spectrum's floor. So u is linear in r near the
boundary at 0, where the optimum often lies, and logarithmic above it, however oversampled the record is.
"""

import math

import numpy as np
from numpy.typing import NDArray

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.compiled import inlined, kernel
from sdofcore.oscillator import Transition, transition

MOST_ZETA = 50.0
MOST_NOISE = 60.0


def search_bounds(length: int, samples: int) -> Floats:
    """Lowest and highest x: from far below what the data can resolve, up to Nyquist."""
    return np.array(
        [
            [math.log(0.02 / length), math.log(1e-3 / samples), 0.0],
            [math.log(math.pi), math.log(MOST_ZETA), MOST_NOISE],
        ]
    )


def at_boundary(x: Floats, bounds: Floats) -> NDArray[np.bool_]:
    """Whether frequency or damping ran to an end of the search. No noise is an ordinary answer."""
    low, high = bounds[0] + 1e-3, bounds[1] - 1e-3
    return (x[..., 0] < low[0]) | (x[..., 0] > high[0]) | (x[..., 1] < low[1]) | (x[..., 1] > high[1])


@inlined
def noise_floor(model: Transition) -> float:
    return model[4] / 8


def to_points(x: Floats, velocity: bool) -> Floats:
    points = np.exp(x)
    points[:, 2] = np.expm1(x[:, 2])
    _scale_by_floor(points, velocity)
    return points


def from_points(points: Floats, velocity: bool, bounds: Floats) -> Floats:
    """The nearest x within the bounds."""
    x = np.full(points.shape, math.log(2))
    x[:, :2] = np.minimum(np.maximum(np.log(points[:, :2]), bounds[0, :2]), bounds[1, :2])
    x[:, 2] = np.minimum(np.log1p(points[:, 2] / to_points(x, velocity)[:, 2]), bounds[1, 2])  # at u = log 2, r is q
    return x


@kernel
def _scale_by_floor(points: Floats, velocity: bool) -> None:
    for i in range(len(points)):
        points[i, 2] *= noise_floor(transition(points[i, 0], points[i, 1], velocity))


def search_scales(x: Floats, length: int) -> Floats:
    """The distances over which the likelihood changes shape around x."""
    return np.array([peak_width(math.exp(x[0]), math.exp(x[1]), length), 1.0, 1.0])


@kernel
def peak_width(theta: float, zeta: float, length: int) -> float:
    """The change in log θ over which the likelihood changes shape."""
    return min(max(zeta, math.sqrt(zeta / (theta * length)), 1e-5), 1.0)
