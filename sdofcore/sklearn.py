"""The oscillator's kernel for scikit-learn, which the extra `sklearn` installs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import (  # type: ignore[import-untyped, unused-ignore]
    Hyperparameter,
    Kernel,
    NormalizedKernelMixin,
    StationaryKernelMixin,
)

from sdofcore._numerics.arrays import Floats
from sdofcore.oscillator import Oscillator, is_velocity

Bounds = tuple[float, float] | str


class OscillatorKernel(StationaryKernelMixin, NormalizedKernelMixin, Kernel):
    """exp(−ζω|τ|) [cos(ω_d τ) ± ζ/√(1−ζ²) sin(ω_d |τ|)], at any damping. A `ConstantKernel` gives it a variance.

    Args:
        omega_n: The natural frequency ω, in radians per unit time.
        zeta: The damping ratio ζ.
        omega_n_bounds: The range in which to optimise ω, or "fixed".
        zeta_bounds: The same for ζ.
        quantity: "displacement", which takes the + sign, or "velocity".
        column: The column of X that holds the time. The others are left to other kernels.
    """

    def __init__(
        self,
        omega_n: float = 1.0,
        zeta: float = 0.1,
        omega_n_bounds: Bounds = (1e-5, 1e5),
        zeta_bounds: Bounds = (1e-5, 50.0),
        quantity: str = "displacement",
        column: int = 0,
    ) -> None:
        self.omega_n, self.zeta = omega_n, zeta
        self.omega_n_bounds, self.zeta_bounds = omega_n_bounds, zeta_bounds
        self.quantity, self.column = quantity, column

    @property
    def hyperparameter_omega_n(self) -> Hyperparameter:
        return Hyperparameter("omega_n", "numeric", self.omega_n_bounds)

    @property
    def hyperparameter_zeta(self) -> Hyperparameter:
        return Hyperparameter("zeta", "numeric", self.zeta_bounds)

    def __call__(self, X: ArrayLike, Y: ArrayLike | None = None, eval_gradient: bool = False) -> Any:
        """The kernel between the rows of X and Y; and on request its gradient in the free parameters' logarithms."""
        if eval_gradient and Y is not None:
            raise ValueError("the gradient can only be evaluated when Y is None")
        first, second = (np.atleast_2d(np.asarray(rows, float))[:, self.column] for rows in (X, X if Y is None else Y))
        system, lags = Oscillator(self.omega_n, self.zeta), np.abs(first[:, None] - second)
        values = system.covariance(lags, quantity=self.quantity)
        if not eval_gradient:
            return values
        free = [not each.fixed for each in self.hyperparameters]
        return values, _gradient(system, lags, -1 if is_velocity(self.quantity) else 1)[..., free]

    def __repr__(self) -> str:
        return f"{type(self).__name__}(omega_n={self.omega_n:.3g}, zeta={self.zeta:.3g})"


def _gradient(system: Oscillator, lags: Floats, sign: int) -> Floats:
    """The kernel is c + sign·ζg, with c and g the damped phases at θ = ωτ."""
    zeta, theta = system.zeta, system.omega_n * lags
    plus, minus = (system.covariance(lags, quantity=quantity) for quantity in ("displacement", "velocity"))
    c, g, root_squared = (plus + minus) / 2, (plus - minus) / (2 * zeta), (1 - zeta) * (1 + zeta)
    # (g − θc)/(1 − ζ²) cancels near critical damping, where its series takes over.
    x = root_squared * theta**2
    series = np.exp(-zeta * theta) * theta**3 * (1 / 3 - x / 30 + x**2 / 840)
    bend = np.divide(g - theta * c, root_squared, out=series, where=np.abs(x) > 1e-3)
    by_theta = -zeta * c - root_squared * g + sign * zeta * (c - zeta * g)
    by_zeta = theta * (zeta * g - c) + sign * (g + zeta * (zeta * bend - theta * g))
    return np.stack([theta * by_theta, zeta * by_zeta], axis=-1)
