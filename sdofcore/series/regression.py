"""A straight line through points that scatter more than their own errors say.

Trials at one value share that value's error, so they are averaged first, and the line goes through their means. At
each of the two stages the variance is raised until χ² equals its degrees of freedom, if it was larger (the method of
Paule and Mandel). Student's t then allows for how few points that variance was learnt from.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sdofcore._numerics.arrays import Floats

_MOST_PAIRED = 100


@dataclass(frozen=True, eq=False)
class Data:
    """Points with the standard errors of both coordinates. Scatter that is `relative` grows with y."""

    x: Floats
    y: Floats
    x_error: Floats
    y_error: Floats
    relative: bool = False

    def __getitem__(self, kept: np.ndarray) -> "Data":
        return Data(self.x[kept], self.y[kept], self.x_error[kept], self.y_error[kept], self.relative)


@dataclass(frozen=True, eq=False)
class Line:
    """The `coefficients` of these `powers` of x. With no `freedom`, nothing shows how far off they are.

    `shares` divides the last one's variance among "fits", "repeats", "values" and "scatter". `spread` is one more
    point's standard deviation about the line, and `excess` the means' scatter over their errors.
    """

    powers: tuple[int, ...]
    coefficients: Floats
    covariance: Floats
    freedom: float
    shares: dict[str, float]
    spread: float
    excess: float
    spare: int  # how many more values there are than coefficients

    def terms(self, x: ArrayLike) -> Floats:
        return np.asarray(x, float)[..., None] ** np.array(self.powers)

    def error(self, weights: Floats) -> Floats:
        """Of a weighted sum of the coefficients, or of one for each row."""
        return np.sqrt(np.abs(np.sum((weights @ self.covariance) * weights, axis=-1)))

    def quantile(self, level: float = 0.95) -> float:
        from scipy.special import stdtrit  # late, so that a command can start its workers first

        return float(stdtrit(self.freedom, (1 + level) / 2)) if self.freedom else math.inf

    def estimate(self, *weights: float, level: float = 0.95) -> tuple[float, float, float]:
        """A weighted sum of the coefficients, and the ends of its interval."""
        value, reach = float(self.coefficients @ weights), self.quantile(level) * float(self.error(np.array(weights)))
        return (value, value - reach, value + reach) if self.freedom else (value, -math.inf, math.inf)


def fit_line(data: Data, powers: tuple[int, ...]) -> Line:
    """There must be at least as many different values of x as `powers`."""
    x, first, group = np.unique(data.x, return_index=True, return_inverse=True)
    size = np.bincount(group, data.y) / np.bincount(group) if data.relative else np.ones(x.size)
    own = data.y_error**2 + (1e-9 * (np.abs(data.y).max() or 1)) ** 2  # a typed number has no error of its own

    def means(variance: Floats) -> Floats:
        return np.bincount(group, data.y / variance) / np.bincount(group, 1 / variance)

    repeats = data.y.size - x.size
    variance = _raised(own, size[group] ** 2, repeats, lambda variance: data.y - means(variance)[group])
    y, of_fits, of_means = means(variance), 1 / np.bincount(group, 1 / own), 1 / np.bincount(group, 1 / variance)
    design, spare = x[:, None] ** np.array(powers), x.size - len(powers)

    def solver(variance: Floats) -> Floats:
        weighted = design / np.sqrt(variance)[:, None]
        norms = np.linalg.norm(weighted, axis=0)
        return np.linalg.pinv(weighted / norms) / norms[:, None] / np.sqrt(variance)

    def residuals(variance: Floats) -> Floats:
        return y - design @ (solver(variance) @ y)

    slope = (solver(size**2) @ y)[powers.index(1)] if 1 in powers else 0.0
    of_values = (slope * data.x_error[first]) ** 2
    known = of_means + of_values
    total = _raised(known, size**2, spare, residuals)
    solve = solver(total)
    parts = {"fits": of_fits, "repeats": of_means - of_fits, "values": of_values, "scatter": total - known}
    shares = {name: float(solve[-1] ** 2 @ part / (solve[-1] ** 2 @ total)) for name, part in parts.items()}
    # Satterthwaite's rule would square the scatter's share too, but a few points often show too little of it.
    doubt = math.sqrt(shares["scatter"]) / max(spare, 1) + shares["repeats"] ** 2 / max(repeats, 1)
    freedom = max(1 / doubt if doubt else math.inf, spare, 1) if spare or repeats or of_values.any() else 0
    spread = math.sqrt(np.median(variance + (total - of_means)[group]))
    excess = math.sqrt(np.sum(residuals(known) ** 2 / known) / max(spare, 1))
    return Line(powers, solve @ y, (solve * total) @ solve.T, freedom, shares, spread, excess, spare)


def _raised(known: Floats, shape: Floats, freedom: int, residuals: Callable[[Floats], Floats]) -> Floats:
    """The `known` variances plus as much of `shape` as brings χ² down to `freedom`, by Newton's method on 1/χ²."""
    variance = known
    for _ in range(100 if freedom else 0):
        squares = residuals(variance) ** 2 / variance
        if (chi_square := squares.sum()) <= freedom * (1 + 1e-9):
            break
        variance = variance + shape * (chi_square / freedom - 1) * chi_square / np.sum(squares * shape / variance)
    return variance


def median_line(x: Floats, y: Floats) -> tuple[float, float]:
    """The intercept and slope by Siegel's repeated medians, which up to half of the points cannot move far."""
    step = -(-x.size // _MOST_PAIRED)
    runs, rises = x[::step, None] - x[::step], y[::step, None] - y[::step]
    counts = np.count_nonzero(runs, axis=1)
    # Pairs at one x have no slope, and sort last. This is many times quicker than `nanmedian`.
    slopes = np.sort(np.divide(rises, runs, out=np.full(runs.shape, np.nan), where=runs != 0))
    middles = np.take_along_axis(slopes, np.c_[(counts - 1) // 2, counts // 2], axis=1).mean(axis=1)
    slope = float(np.median(middles)) if counts.any() else 0.0
    return float(np.median(y - slope * x)), slope
