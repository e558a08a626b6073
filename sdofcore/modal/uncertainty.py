"""One rule for intervals: the likelihood's curvature, widened by how far other fair choices move the estimate."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from scipy import special

from sdofcore._numerics.arrays import Floats
from sdofcore.modal import thresholds
from sdofcore.modal.results import Estimate, Track, Widening
from sdofcore.modal.search import Span

AnyEstimate = TypeVar("AnyEstimate", bound=Estimate)


def estimate_of(pole: complex, covariance: Floats, sample_rate: float, freedom: float) -> tuple[Estimate, float]:
    """From a pole per sample and the covariance of its real and imaginary parts; and how its two errors correlate."""
    by_frequency = np.array([pole.real, pole.imag]) / abs(pole) ** 2
    jacobian = np.array([by_frequency, [1 / math.copysign(max(abs(pole.real), 1e-30), pole.real), 0.0] - by_frequency])
    variances = jacobian @ covariance @ jacobian.T
    errors = np.sqrt(np.maximum(np.diag(variances), 1e-26)).tolist()
    estimate = Estimate(abs(pole) * sample_rate / math.tau, abs(pole.real / pole), errors[0], errors[1], freedom)
    return estimate, float(np.clip(variances[0, 1] / (errors[0] * errors[1]), -0.95, 0.95))


def disagree(narrow: Estimate, wide: Estimate) -> bool:
    """Hausman's test: a narrow band is part of a wide one, so their difference has the difference of variances."""
    moves = np.log([narrow.frequency / wide.frequency, narrow.zeta / wide.zeta])
    larger, smaller = (np.square([each.frequency_error, each.zeta_error]) for each in (narrow, wide))
    return bool(np.any(moves**2 > thresholds.DISAGREEMENT**2 * np.maximum(larger - smaller, larger / 4)))


def widened(best: AnyEstimate, others: Sequence[Estimate]) -> AnyEstimate:
    """`best`, its errors widened by how far `others` move it."""
    moves = np.log([[other.frequency / best.frequency, other.zeta / best.zeta] for other in others or [best]])
    frequency, zeta = np.hypot([best.frequency_error, best.zeta_error], np.sqrt((moves**2).mean(axis=0)))
    return replace(best, frequency_error=float(frequency), zeta_error=float(zeta))


def realistic(best: Estimate) -> Estimate:
    errors = np.hypot([best.frequency_error, best.zeta_error], [thresholds.FINEST_FREQUENCY, thresholds.FINEST_DAMPING])
    return replace(best, frequency_error=float(errors[0]), zeta_error=float(errors[1]))


def pooled(singles: Sequence[Estimate]) -> tuple[Estimate, bool]:
    """The weighted mean of several decays' estimates, and whether they scatter by more than their errors explain."""
    if len(singles) == 1:
        return singles[0], False
    values = np.log([(single.frequency, single.zeta) for single in singles])
    variances = np.array([(single.frequency_error, single.zeta_error) for single in singles]) ** 2
    weights = 1 / variances
    excess = np.sum(weights * (values - np.average(values, axis=0, weights=weights)) ** 2, axis=0)
    scattered = special.chdtrc(len(singles) - 1, excess.max()) < thresholds.MISFIT_CHANCE
    freedom = len(singles) + 1 if scattered else sum(single.freedom for single in singles)
    if scattered:
        # DerSimonian and Laird's estimate of the variance between the decays themselves.
        total = weights.sum(axis=0)
        between = (excess - len(singles) + 1) / (total - (weights**2).sum(axis=0) / total + 1e-300)
        weights = 1 / (variances + np.maximum(between, 0))
    (frequency, zeta), errors = np.exp(np.average(values, axis=0, weights=weights)), weights.sum(axis=0) ** -0.5
    return Estimate(float(frequency), float(zeta), float(errors[0]), float(errors[1]), freedom), bool(scattered)


def widening(bands: Sequence[Span], estimates: Sequence[Estimate], chosen: int) -> Widening:
    rows = [
        (*band, each.frequency, each.zeta, *each.interval("zeta")) for band, each in zip(bands, estimates, strict=True)
    ]
    low, high, frequency, zeta, zeta_low, zeta_high = np.array(rows).T
    return Widening(low, high, frequency, zeta, zeta_low, zeta_high, chosen)


def track(spans: Sequence[Span], estimates: Sequence[Estimate | None]) -> Track:
    rows = [
        [np.nan] * 6
        if each is None
        else [each.frequency, *each.interval("frequency"), each.zeta, *each.interval("zeta")]
        for each in estimates
    ]
    return Track(*np.column_stack([spans, rows]).T)
