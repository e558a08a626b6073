"""Newton's method within bounds, for an objective that is cheapest evaluated in batches."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sdofcore.checks import Floats

_STEP = 4e-3
_MOST_ITERATIONS = 100
_ROWS, _COLUMNS = np.triu_indices(3, 1)
_DIRECTIONS = np.vstack([np.eye(3), np.eye(3)[_ROWS] + np.eye(3)[_COLUMNS]])
_STENCIL = _STEP * np.vstack([np.zeros(3), _DIRECTIONS, -_DIRECTIONS])
_FRACTIONS = 0.3 ** np.arange(1, 9)


@dataclass(frozen=True, eq=False)
class Minimum:
    x: Floats
    value: float
    hessian: Floats
    converged: bool
    path: Floats


def minimise(
    objective: Callable[[Floats], Floats],
    start: Floats,
    bounds: Floats,
    scales: Callable[[Floats], Floats],
    tolerance: float = 1e-7,
    longest_move: float = 2.0,
) -> Minimum:
    """Descend until a step promises less than `tolerance`. A coordinate whose bounds meet is held.

    `scales` gives the distances over which the objective changes shape around a point.
    """
    x, value = start, float(objective(start[None])[0])
    path = [start]
    for _ in range(_MOST_ITERATIONS):
        scale = scales(x)
        gradient, hessian = _derivatives(objective, x, scale)
        step = _bounded_step(gradient, hessian, (bounds - x) / scale)
        promised = -(gradient @ step) / 2
        step *= scale
        step /= max(np.abs(step).max() / longest_move, 1.0)
        for fractions in (np.ones(1), _FRACTIONS):
            trials = np.clip(x + fractions[:, None] * step, *bounds)
            values = objective(trials)
            if (gain := value - values.min()) > 0 or promised < tolerance:
                break
        if gain > 0:
            x, value = trials[values.argmin()], float(values.min())
            path.append(x)
        if promised < tolerance or gain < tolerance / 100:
            break
    # Rounding can stop the descent early; what is left then is far inside the statistical error.
    return Minimum(x, value, hessian / np.outer(scale, scale), converged=bool(promised < 0.01), path=np.array(path))


def _derivatives(objective: Callable[[Floats], Floats], x: Floats, scale: Floats) -> tuple[Floats, Floats]:
    """Central differences in scaled coordinates, moved off the last one's boundary: noise cannot be negative."""
    shift = np.array([0.0, 0.0, max(_STEP - x[2] / scale[2], 0.0)])
    values = objective(x + (shift + _STENCIL) * scale)
    ahead, behind = values[1:7] - values[0], values[7:] - values[0]
    bends = (ahead + behind) / _STEP**2
    hessian = np.diag(bends[:3])
    hessian[_ROWS, _COLUMNS] = hessian[_COLUMNS, _ROWS] = (bends[3:] - bends[_ROWS] - bends[_COLUMNS]) / 2
    return (ahead - behind)[:3] / (2 * _STEP) - hessian @ shift, hessian


def _bounded_step(gradient: Floats, hessian: Floats, room: Floats) -> Floats:
    at_low, at_high = room[0] > -1e-9, room[1] < 1e-9
    free = ~(at_low & (gradient >= 0) | at_high & (gradient <= 0))
    while True:
        step = np.zeros(3)
        if free.any():
            # Absolute curvatures turn a climb towards a saddle into a descent from it.
            curvatures, axes = np.linalg.eigh(hessian[free][:, free])
            step[free] = -axes @ (gradient[free] @ axes / (np.abs(curvatures) + 1e-9))
        blocked = at_low & (step < 0) | at_high & (step > 0)
        if not blocked.any():
            return step
        free &= ~blocked
