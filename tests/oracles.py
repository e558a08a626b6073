"""Slow, plain computations that share no code with the library."""

import mpmath
import numpy as np
from scipy import linalg, optimize

PAPER_OMEGA, PAPER_ZETA, PAPER_RATE = 316.2, 0.158, 512.0


def dense_correlation(omega_n, zeta, lag, velocity=False):
    """The paper's equation 1, continued to zeta > 1 by complex arithmetic, with its limit at 1."""
    phase = omega_n * np.abs(lag)
    sign = -1 if velocity else 1
    if zeta == 1:
        return np.exp(-phase) * (1 + sign * phase)
    root = np.sqrt(complex(zeta**2 - 1))
    slow, fast = np.exp((root - zeta) * phase), np.exp((-root - zeta) * phase)
    return ((slow + fast) / 2 + sign * zeta * (slow - fast) / (2 * root)).real


def dense_covariance(omega_n, zeta, noise, length, rate=PAPER_RATE, velocity=False):
    correlation = dense_correlation(omega_n, zeta, np.arange(length) / rate, velocity)
    return linalg.toeplitz(correlation) + noise / (1 - noise) * np.eye(length)


def dense_nlml(values, length, omega_n, zeta, noise, sigma_f=None, rate=PAPER_RATE, velocity=False):
    """The summed NLML of segments of `length`, at `sigma_f` or, without one, at the best."""
    covariance = dense_covariance(omega_n, zeta, noise, length, rate, velocity)
    energy = log_det = 0.0
    factors = {}
    for first in range(0, len(values), length):
        segment = values[first : first + length]
        seen = np.flatnonzero(~np.isnan(segment))
        if seen.size:
            if (key := seen.tobytes()) not in factors:
                factors[key] = linalg.cholesky(covariance[np.ix_(seen, seen)], lower=True)
            energy += np.sum(linalg.solve_triangular(factors[key], segment[seen], lower=True) ** 2)
            log_det += 2 * np.log(np.diag(factors[key])).sum()
    count = np.count_nonzero(~np.isnan(values))
    variance = energy / count if sigma_f is None else sigma_f**2
    return (energy / variance + log_det + count * np.log(2 * np.pi * variance)) / 2


def precise_nlml(values, length, omega_n, zeta, rate=PAPER_RATE):
    """`dense_nlml` of whole, clean segments at the best amplitude, by Durbin's recursion in 30 digits."""
    with mpmath.workdps(30):
        root, phases = mpmath.sqrt(1 - mpmath.mpf(zeta) ** 2), [mpmath.mpf(omega_n) * i / rate for i in range(length)]
        kernel = [mpmath.exp(-zeta * p) * (mpmath.cos(root * p) + zeta / root * mpmath.sin(root * p)) for p in phases]
        rows, weights, variance, energy, log_det = values.reshape(-1, length), [], kernel[0], 0.0, 0.0
        for n in range(length):
            if n:
                reflection = (kernel[n] - mpmath.fdot(weights, kernel[n - 1 : 0 : -1])) / variance
                weights = [a - reflection * b for a, b in zip(weights, weights[::-1], strict=True)] + [reflection]
                variance *= 1 - reflection**2
            energy += np.sum((rows[:, n] - rows[:, :n] @ np.array(weights[::-1], float)) ** 2) / float(variance)
            log_det += len(rows) * np.log(float(variance))
    return (values.size * (1 + np.log(2 * np.pi * energy / values.size)) + log_det) / 2


def dense_fit(values, length, omega_n, zeta, noise, **model):
    """The nearest optimum of the dense NLML, as (omega_n, zeta, noise) and its value."""
    found = optimize.minimize(
        lambda x: dense_nlml(values, length, np.exp(x[0]), np.exp(x[1]), x[2] ** 2 / (1 + x[2] ** 2), **model),
        [np.log(omega_n), np.log(zeta), np.sqrt(noise / (1 - noise)) + 0.01],
        method="Nelder-Mead",
        options={"xatol": 1e-6, "fatol": 1e-9},
    )
    return (*np.exp(found.x[:2]), found.x[2] ** 2 / (1 + found.x[2] ** 2)), found.fun
