"""A single-degree-of-freedom oscillator driven by white noise, and its step from one sample to the next.

The state is (x, ẋ/ω) over the standard deviation of x, so its stationary covariance is I. With θ = ω·dt,
c = cos(θ√(1−ζ²)) and g = sin(θ√(1−ζ²))/√(1−ζ²), it moves by

    A = exp(−ζθ) [[c + ζg, g], [−g, c − ζg]]

and the force adds the covariance Q = I − AAᵀ.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.checks import one_of, positive
from sdofcore._numerics.compiled import inlined, kernel
from sdofcore._numerics.simd import any_negative, where_negative
from sdofcore.errors import RefusalError

# a11, a12, a21, a22, q11, q12, q22, with the measured component of the state first.
Transition = tuple[float, float, float, float, float, float, float]

_BELOW_ONE = math.nextafter(1.0, 0.0)


@dataclass(frozen=True)
class Oscillator:
    """ẍ + 2ζω ẋ + ω² x = white noise.

    Args:
        omega_n: The natural frequency ω, in radians per unit time.
        zeta: The damping ratio ζ; 1 is critical damping.
        sigma_f: The standard deviation of the measured quantity without its measurement noise.
    """

    omega_n: float
    zeta: float
    sigma_f: float = 1.0

    def __post_init__(self) -> None:
        for name in ("omega_n", "zeta", "sigma_f"):
            object.__setattr__(self, name, positive(name, getattr(self, name)))

    @property
    def frequency(self) -> float:
        """The natural frequency in cycles per unit time."""
        return self.omega_n / math.tau

    @property
    def period(self) -> float:
        return math.tau / self.omega_n

    def covariance(self, lag: ArrayLike, *, quantity: str | None = None) -> Floats:
        """The kernel σ_f² exp(−ζω|τ|) [cos(ω_d τ) ± ζ/√(1−ζ²) sin(ω_d |τ|)], with ω_d = ω√(1−ζ²).

        Args:
            lag: The lags τ, in units of time.
            quantity: "displacement", which is the default and takes the + sign, or "velocity".
        """
        phase = self.omega_n * np.abs(np.asarray(lag, dtype=float))
        correlation = phase.flatten()
        _to_correlation(correlation, self.zeta, -1.0 if is_velocity(quantity) else 1.0)
        return self.sigma_f**2 * correlation.reshape(phase.shape)

    def spectrum(self, frequency: ArrayLike, *, quantity: str | None = None) -> Floats:
        """The one-sided spectral density, whose integral over `frequency` from 0 up is σ_f².

        Args:
            frequency: In cycles per unit time.
            quantity: "displacement", which is the default, or "velocity".
        """
        squared = (np.asarray(frequency, dtype=float) / self.frequency) ** 2
        shape = (squared if is_velocity(quantity) else 1) / ((1 - squared) ** 2 + 4 * self.zeta**2 * squared)
        return 8 * self.sigma_f**2 * self.zeta / self.omega_n * shape


@kernel
def _to_correlation(phases: Floats, zeta: float, sign: float) -> None:
    for i in range(phases.size):
        c, g = damped_phases(phases[i], zeta)
        phases[i] = c + sign * zeta * g


def is_velocity(quantity: str | None) -> bool:
    """Which kernel a quantity takes; an unknown one takes the paper's, for displacement."""
    if quantity == "acceleration":
        raise RefusalError(
            "an acceleration has no oscillator kernel, since a white force gives it infinite variance",
            "give a displacement or velocity, or fit a band around the mode",
            ["identify"],
        )
    return quantity is not None and one_of("quantity", quantity, ("displacement", "velocity")) == "velocity"


@inlined
def damped_phases(theta: float, zeta: float) -> tuple[float, float]:
    """exp(−ζθ)·c and exp(−ζθ)·g, which continue smoothly through ζ = 1. Like the rest, it also takes lanes."""
    # At critical damping, the tiny root turns gap / (2·root) into its limit θ.
    root = math.sqrt(abs((1 - zeta) * (1 + zeta))) + 1e-150
    c = g = root
    if any_negative(zeta - 1):
        decay = math.exp(-zeta * theta)
        c, g = decay * math.cos(theta * root), decay * math.sin(theta * root) * (1 / root)
    if any_negative(_BELOW_ONE - zeta):
        # In terms of the slow pole, since cosh and sinh overflow where their product with the decay does not.
        slow = math.exp(-theta * (1 / (zeta + root)))
        gap = -math.expm1(-2 * theta * root)
        c, g = where_negative(zeta - 1, c, slow * (1 - gap / 2)), where_negative(zeta - 1, g, slow * gap * (0.5 / root))
    return c, g


@inlined
def _forcing_series(theta: float, zeta: float) -> tuple[float, float]:
    """q11 and q22 from the Taylor series of the Lyapunov equation, for steps where I − AAᵀ cancels."""
    t11, t12, t22 = 0 * theta, 0 * theta, 4 * zeta * theta
    q11, q22 = t11, t22
    for order in range(2, 18):
        step = theta * (1 / order)
        t11, t12, t22 = (
            2 * t12 * step,
            (t22 - t11 - 2 * zeta * t12) * step,
            -(2 * t12 + 4 * zeta * t22) * step,
        )
        q11 += t11
        q22 += t22
    return q11, q22


@inlined
def scaled_transition(theta: float, zeta: float, variance: float, velocity: bool, precise: bool) -> Transition:
    """For a stationary covariance of `variance`·I. Unless `precise`, Q is good only to 1e-16 of that."""
    c, g = damped_phases(theta, zeta)
    a11, a22, q12 = c + zeta * g, c - zeta * g, 2 * zeta * g * g
    if precise:
        even = -math.expm1(-2 * zeta * theta) - zeta * q12
        q11, q22 = even - 2 * zeta * c * g, even + 2 * zeta * c * g
        excess = theta * (1 + 2 * zeta) - 0.2
        if any_negative(excess):
            short11, short22 = _forcing_series(theta, zeta)
            q11, q22 = where_negative(excess, short11, q11), where_negative(excess, short22, q22)
    else:
        q11, q22 = 1 - a11 * a11 - g * g, 1 - a22 * a22 - g * g
    if velocity:
        return a22, -g, g, a11, variance * q22, variance * q12, variance * q11
    return a11, g, -g, a22, variance * q11, variance * q12, variance * q22


@kernel
def transition(theta: float, zeta: float, velocity: bool) -> Transition:
    return scaled_transition(float(theta), float(zeta), 1.0, velocity, True)
