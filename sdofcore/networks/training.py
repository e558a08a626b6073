"""What the networks share: Levenberg–Marquardt training, its reports, and the force between samples."""

from collections.abc import Callable

import numpy as np
import scipy

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.least_squares import DampedSteps
from sdofcore._numerics.progress import Progress

LossListener = Callable[[float], object]


class Monitor:
    """Keeps the loss of every step and tells the listeners, either of which may raise to cancel."""

    def __init__(self, stages: int, progress: Progress | None, on_loss: LossListener | None = None) -> None:
        self.losses: list[float] = []
        self._stages, self._finished = stages, 0
        self._progress, self._on_loss = progress, on_loss

    def step(self, loss: float, share_of_stage: float) -> None:
        self.losses.append(loss)
        if self._on_loss:
            self._on_loss(loss)
        if self._progress:
            self._progress((self._finished + share_of_stage) / self._stages)

    def end_stage(self) -> None:
        self._finished += 1
        if self._progress:
            self._progress(self._finished / self._stages)


def train(
    errors: Callable[[Floats], Floats],
    jacobian_at: Callable[[Floats], Floats],
    start: Floats,
    monitor: Monitor,
    *,
    steps: int,
    tolerance: float,
) -> tuple[Floats, float]:
    """The weights, all of order 1, that minimise the sum of squared `errors`, and that sum.

    `jacobian_at` gives the errors' Jacobian. Training ends once a step gains less than `tolerance` of the loss.
    """

    def evaluate(move: Floats) -> tuple[float, tuple[Floats, Floats]]:
        trial = weights - move / max(1.0, np.abs(move).max())
        tried = errors(trial)
        return float(tried @ tried), (trial, tried)

    weights, descent = start, DampedSteps()
    with np.errstate(over="ignore", invalid="ignore"):
        current = errors(weights)
        loss = float(current @ current)
        for step in range(steps if np.isfinite(loss) else 0):
            monitor.step(loss, step / steps)
            jacobian = jacobian_at(weights)
            curvature = jacobian.T @ jacobian
            # Redundant weights make it singular, and a small damping is lost in the rounding of a large diagonal.
            curvature[np.diag_indices_from(curvature)] *= 1 + 1e-15
            if not (
                np.isfinite(curvature).all()
                and (found := descent.take(curvature, jacobian.T @ current, loss, evaluate))
            ):
                break
            before, (loss, (weights, current)) = loss, found
            if before - loss < tolerance * loss:
                break
    monitor.end_stage()
    return weights, loss if np.isfinite(loss) else np.inf


def force_within_samples(force: Floats, shares: Floats, held: bool) -> Floats:
    """The force at `shares` (0 to 1) of the way through every sample's interval: (samples, shares)."""
    if held:
        return np.repeat(force[:, None], len(shares), axis=1)
    samples = np.arange(len(force))
    # A high degree keeps the amplitude of a force at a quarter of the sample rate.
    spline = scipy.interpolate.make_interp_spline(samples, force, k=min(7, len(force) - 1))
    return spline(np.minimum(samples[:, None] + shares, samples[-1]))
