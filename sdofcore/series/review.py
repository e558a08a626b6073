"""Judging a law's fit: which points lie too far off to be believed, and what to say of the rest."""

import math

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore.series.laws import Law
from sdofcore.series.regression import Data, Line, fit_line, median_line

# Under a law of physics, a point is absurd if its own constant, or its value, is this many times the median's.
_ABSURD_CONSTANT, _ABSURD_VALUE = 3.0, 30.0
# Under any law, it is far off if it misses by both this share of its height and this many standard deviations.
_FAR_SHARE, _FAR_DEVIATIONS = 0.1, 6.0
_BEND_LEVEL = 0.99


def far_off(data: Data, values: Floats, law: Law) -> np.ndarray:
    """Which points are mistakes, such as a length in the wrong unit. They are always fewer than half."""
    far = np.zeros(values.size, bool)
    if law.quantity and values.size > 2 and values.min() > 0:
        for numbers, factor in ((data.y / data.x, _ABSURD_CONSTANT), (values, _ABSURD_VALUE)):
            far |= np.abs(np.log(numbers) - np.median(np.log(numbers))) > math.log(factor)
    # A law that does not fit is no fault of the points, so they are judged against a free line.
    intercept, slope = median_line(data.x, data.y)
    misses = np.abs(data.y - intercept - slope * data.x)
    least = _FAR_SHARE * (1 / math.log(10) if law.y_power == 0 else np.abs(intercept + slope * data.x))
    suspects = far | (misses > np.maximum(least, _FAR_DEVIATIONS * np.median(misses)))
    rest = data[~suspects]
    powers = (0, 1) if np.ptp(data.x) else (0,)
    if suspects.any() and rest.x.size > len(powers) and np.unique(rest.x).size >= len(powers):
        line = fit_line(rest, powers)
        terms = line.terms(data.x)
        deviation = np.hypot(np.hypot(line.spread, line.error(terms)), data.y_error)
        limit = max(_FAR_DEVIATIONS, line.quantile(0.99)) * deviation
        far |= suspects & (np.abs(data.y - terms @ line.coefficients) > limit)
    return far & (2 * far.sum() < far.size)


def misfit(data: Data, line: Line) -> bool:
    """Whether one more term, an intercept, a slope or a bend, is clearly called for."""
    if line.spare < 1 or (line.spare < 2 and line.shares["fits"] + line.shares["scatter"] > 0.999):
        return False  # the term would leave no scatter to be judged by
    for power in {0, line.powers[-1] + 1} - set(line.powers):
        _, low, high = fit_line(data, (*line.powers, power)).estimate(*[0] * len(line.powers), 1, level=_BEND_LEVEL)
        if low * high > 0:
            return True
    return False


def largest_miss(data: Data, line: Line, law: Law) -> float:
    """As a share of the measured frequency or damping."""
    misses = np.abs(data.y - line.terms(data.x) @ line.coefficients)
    return float(np.max(misses / np.abs(law.y_power * data.y) if law.y_power else misses * math.log(10)))


def limiting_error(line: Line, data: Data, quantity: str) -> str:
    """A sentence on what makes the interval as wide as it is."""
    if not line.freedom:
        return f"The law passes through every point, so there is no interval yet. Add another {quantity}."
    match max(line.shares, key=line.shares.__getitem__):
        case "fits":
            return "The single recordings' own errors limit the result. Longer or cleaner ones would narrow it."
        case "values":
            return f"The error of the {quantity} limits the result. Measure it more finely, or over a wider range."
        case "repeats":
            return "The scatter among repeated trials limits the result. More repeats would narrow it."
    sentence = "The points' scatter about the law limits the result."
    if line.spare == 1:
        return f"{sentence} So few points show it only roughly, and another {quantity} would narrow the interval."
    if not data.y_error.all() or line.excess < 2:
        return sentence
    times = f"{line.excess:.0f} times what" if line.excess < 100 else "far more than"
    return f"{sentence} It is {times} their known errors explain."
