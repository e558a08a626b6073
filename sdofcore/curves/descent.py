"""Least squares for the few parameters of a curve, and their covariance."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.least_squares import DampedSteps

# From parameters to the data less the model, and the model's slopes `[point, parameter]`.
Misfit = Callable[[Floats], tuple[Floats, Floats]]

_MOST_STEPS = 40


@dataclass(frozen=True, eq=False)
class Solution:
    parameters: Floats
    residual: Floats
    slopes: Floats

    @property
    def cost(self) -> float:
        return float(self.residual @ self.residual)

    def covariance(self) -> Floats:
        """For residuals of variance 1. It is huge, but finite, where the data settle nothing."""
        normal, scale = _scaled(self.slopes)
        return np.linalg.inv(normal + 1e-12 * np.eye(scale.size)) / np.outer(scale, scale)


def descend(misfit: Misfit, start: Floats) -> Solution:
    """The nearest minimum, to a small share of the parameters' standard errors."""
    best, steps = Solution(start, *misfit(start)), DampedSteps(attempts=10, least=1e-10, least_retry=1e-3)
    for _ in range(_MOST_STEPS):
        normal, scale = _scaled(best.slopes)

        def evaluate(step: Floats, origin: Floats = best.parameters, scale: Floats = scale) -> tuple[float, Solution]:
            # The parameters are logarithms and angles, for which a step of over 1 is a leap in the dark.
            parameters = origin + step / scale / max(np.abs(step / scale).max(), 1.0)
            trial = Solution(parameters, *misfit(parameters))
            return trial.cost, trial

        cost = best.cost
        if not (taken := steps.take(normal, best.slopes.T @ best.residual / scale, cost, evaluate)):
            break
        best = taken[1]
        # A heavily damped step gains little even far from the minimum.
        if cost - taken[0] < 1e-3 * cost / best.residual.size and steps.damping < 0.1:
            break
    return best


def serial_widening(residual: Floats, lag: int = 1) -> float:
    """The factor on a variance where neighbouring residuals `[point, ...]` are alike beyond chance, and else 1."""
    energy = np.sum(np.abs(residual) ** 2)
    alike = float(np.sum(residual[lag:] * residual[:-lag].conj()).real / energy) if energy else 0.0
    return min((1 + alike) / (1 - alike), len(residual) / 2) if alike > 2 / math.sqrt(len(residual)) else 1.0


def _scaled(slopes: Floats) -> tuple[Floats, Floats]:
    normal = slopes.T @ slopes
    scale = np.sqrt(normal.diagonal()) + 1e-100
    return normal / np.outer(scale, scale), scale
