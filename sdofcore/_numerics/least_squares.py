"""Levenberg–Marquardt steps, for fits that form their own normal equations and have their own rule for stopping."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from sdofcore._numerics.arrays import Floats

State = TypeVar("State")


@dataclass
class DampedSteps:
    """The steps of one descent. `damping` is added to the normal matrix's diagonal, so scale that to order 1.

    It falls by `factor` after a step that gains, down to `least`. After one that does not, it rises by `factor`, and
    at once to `least_retry`.
    """

    damping: float = 1e-3
    factor: float = 5.0
    least: float = 1e-14
    least_retry: float = 0.0
    attempts: int = 12

    def take(
        self, normal: Floats, gradient: Floats, cost: float, evaluate: Callable[[Floats], tuple[float, State]]
    ) -> tuple[float, State] | None:
        """The cost and state that `evaluate` gives for the first step that lowers `cost`, or None if none does."""
        for _ in range(self.attempts):
            step = np.linalg.solve(normal + self.damping * np.eye(gradient.size), gradient)
            trial = evaluate(np.asarray(step, float))
            if trial[0] < cost:
                self.damping = max(self.damping / self.factor, self.least)
                return trial
            self.damping = max(self.damping * self.factor, self.least_retry)
        return None
