"""A sum's nearest optimum by Fisher scoring, with the derivatives from neighbours that run in the filter's lanes.

The coordinates x are the mean, the noise variance, and then (log ω, log ζ, log σ²) of each component. A background is
the last component, with its ζ held.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from sdofcore._numerics.arrays import Floats, Mask
from sdofcore._numerics.compiled import kernel
from sdofcore._numerics.simd import LANES, load, store
from sdofcore.gp.coordinates import MOST_ZETA
from sdofcore.gp.routes.kalman import BACKGROUND_ZETA
from sdofcore.gp.sums.samples import Samples

MEAN, NOISE = 0, 1
LEAST_NOISE = 1e-15
_NUDGE = 1e-5
_LOG_VARIANCES = (-40.0, 12.0)
# The longest moves of log ω, log ζ and log σ², and the share by which the noise may fall, in one step.
_LONGEST_MOVES, _NOISE_FALL = (0.7, 1.5, 2.0), 0.97


@dataclass(frozen=True, eq=False)
class Optimum:
    """`value` is the scaled values' NLML at `x`, and `information` is Fisher's, with zeros for held coordinates."""

    x: Floats
    value: float
    information: Floats
    converged: bool


def components(x: Floats) -> Floats:
    """A view with a row for each."""
    return x[2:].reshape(-1, 3)


def has_background(x: Floats) -> bool:
    return bool(x.size > 2 and x[-2] > math.log(BACKGROUND_ZETA / 2))


def mode_count(x: Floats) -> int:
    return x.size // 3 - has_background(x)


def background_row(time_scale: float, variance: float) -> Floats:
    return np.log([2 * BACKGROUND_ZETA / time_scale, BACKGROUND_ZETA, variance])


def to_points(x: Floats) -> Floats:
    points = np.array(x, ndmin=2)
    np.exp(points[:, 2:], out=points[:, 2:])
    return points


def search_bounds(samples: Samples, x: Floats) -> Floats:
    """Lowest and highest x, for a sum of the same components."""
    low, high = samples.omega_range
    least_zeta = 1e-3 / max(samples.count, high * samples.duration / math.pi)
    mode = np.column_stack([np.log([[low, least_zeta], [high, MOST_ZETA]]), _LOG_VARIANCES])
    parts: list[ArrayLike] = [[[-np.inf, LEAST_NOISE], [np.inf, np.inf]], *[mode] * mode_count(x)]
    if has_background(x):
        # A background that forgets within the shortest steps would be white noise.
        times = 10 * samples.duration, min(1 / high, samples.duration / samples.count)
        parts.append([background_row(time, math.exp(end)) for time, end in zip(times, _LOG_VARIANCES, strict=True)])
    return np.hstack(parts)


def standardised(samples: Samples, x: Floats) -> tuple[Floats, float]:
    """The innovations over their standard deviations, and their mean variance less that of the errors."""
    trace = samples.traced(to_points(x))[1]
    return trace[::2, 0] * np.sqrt(trace[1::2, 0]), float(np.mean(1 / trace[1::2, 0] - samples.variances))


def descend(
    samples: Samples, start: Floats, held: Mask | None = None, tolerance: float = 1e-5, most_steps: int = 100
) -> Optimum:
    """Step until less than `tolerance` is promised. The coordinates that are `held` stay as they start."""
    bounds = search_bounds(samples, start)
    is_free = bounds[0] < bounds[1] if held is None else (bounds[0] < bounds[1]) & ~held
    free, x = np.flatnonzero(is_free), np.where(is_free, start.clip(*bounds), start)
    longest = np.array([np.inf, np.inf, *_LONGEST_MOVES * (x.size // 3)])
    if has_background(x):
        longest[-3] = longest[-1]
    value, gradient, information, finest = _survey(samples, x, free, 0.0)
    curvature, damping, promised = information, 0.0, math.inf
    for _ in range(most_steps if math.isfinite(value) else 0):
        lower, upper = np.maximum(bounds[0] - x, -longest), np.minimum(bounds[1] - x, longest)
        lower[NOISE] = max(lower[NOISE], -_NOISE_FALL * x[NOISE])
        shrink = 1 / (1 + damping)
        step = _boxed_step(gradient, curvature, damping, shrink * lower[free], shrink * upper[free])
        promised = -float(step @ (gradient + curvature @ step / 2))
        if promised < tolerance * shrink or damping > 1e6:
            break
        trial = x.copy()
        trial[free] += step
        found = _survey(samples, trial, free, finest)
        if found[0] < value:
            change = found[1] - gradient
            x, (value, gradient, information, finest) = trial, found
            curvature, damping = _corrected(information, step, change), damping / 5
        else:
            curvature, damping = information, max(5 * damping, 0.3)
    whole = np.zeros((x.size, x.size))
    whole[free[:, None], free] = information
    return Optimum(x, value if math.isfinite(value) else math.inf, whole, promised < max(tolerance, 0.01))


def _survey(samples: Samples, x: Floats, free: np.ndarray, finest: float) -> tuple[float, Floats, Floats, float]:
    """The NLML, its gradient and the information; and an innovation's least variance, which was `finest`."""
    nudges = np.full(x.size, _NUDGE)
    nudges[NOISE] *= max(x[NOISE], finest)
    nudges[2::3] *= np.minimum(np.exp(x[3::3]) + np.exp(-x[2::3]) / samples.duration, 1.0)
    nudges, neighbours = nudges[free], np.repeat(x[None], free.size + 1, axis=0)
    neighbours[np.arange(1, free.size + 1), free] += nudges
    value, trace = samples.traced(to_points(neighbours))
    sums, precision = _score_sums(trace, free.size + 1)
    sums = sums[:, 1 : free.size + 1] / nudges
    if not (precision > 0 and math.isfinite(sums.sum())):
        return math.inf, np.zeros(free.size), np.eye(free.size), 0.0
    return value, sums[0], sums[1:] / nudges[:, None], 1 / precision


@kernel
def _score_sums(trace: Floats, count: int) -> tuple[Floats, float]:
    """From each column less the first: the gradient above the information; and the highest precision."""
    sums, changes, highest = np.zeros((count, trace.shape[1])), np.empty((2, trace.shape[1])), 0.0
    for t in range(0, len(trace), 2):
        innovation, precision = trace[t, 0], trace[t + 1, 0]
        highest, weighted = max(highest, precision), innovation * precision
        for column in range(0, count, LANES):
            shift, sharpening = load(trace, t, column) - innovation, load(trace, t + 1, column) * (1 / precision) - 1
            store(changes, 0, column, shift)
            store(changes, 1, column, sharpening)
            slope = weighted * shift + (weighted * innovation - 1) / 2 * sharpening
            store(sums, 0, column, load(sums, 0, column) + slope)
        for row in range(1, count):
            first, second = precision * changes[0, row], changes[1, row] / 2
            for column in range(0, count, LANES):
                products = first * load(changes, 0, column) + second * load(changes, 1, column)
                store(sums, row, column, load(sums, row, column) + products)
    return sums, highest


def _corrected(information: Floats, step: Floats, change: Floats) -> Floats:
    """One BFGS update. Where the model is wrong, the information alone misjudges the curvature and converges slowly."""
    expected = information @ step
    along, found = float(expected @ step), float(change @ step)
    # Over a long step the curvature itself has changed.
    if not (0 < along < 4 and found > 0):
        return information
    if found < 0.1 * along:
        share = 0.9 * along / (along - found)
        change, found = share * change + (1 - share) * expected, 0.1 * along
    return information + change[:, None] * (change / found) - expected[:, None] * (expected / along)


def _boxed_step(gradient: Floats, curvature: Floats, damping: float, lower: Floats, upper: Floats) -> Floats:
    """Towards the quadratic's minimum. A coordinate that meets the box stays there, and the others go on."""
    matrix, step = curvature.copy(), np.zeros(gradient.size)
    matrix.flat[:: gradient.size + 1] = curvature.diagonal() * (1 + 1e-8 + damping / 10) + 1e-10
    free = np.flatnonzero(((lower < -1e-18) | (gradient < 0)) & ((upper > 1e-18) | (gradient > 0)))
    while free.size:
        _, move, failed = lapack.dposv(matrix.take(free, 0).take(free, 1), -(gradient + matrix @ step)[free])
        if failed:
            break
        room = np.abs(np.where(move > 0, upper[free], lower[free]) - step[free]) / (np.abs(move) + 1e-100)
        blocked = room.argmin()
        step[free] += min(room[blocked], 1.0) * move
        if room[blocked] >= 1:
            break
        free = free[free != free[blocked]]
    return step
