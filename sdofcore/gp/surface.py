"""The likelihood over a grid of frequency and damping."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from sdofcore.checks import Floats, confidence, noise_ratio, positive_axis
from sdofcore.gp.dependence import estimate_inflation
from sdofcore.gp.likelihood import Likelihood, prepare
from sdofcore.gp.noise_profile import with_noise_refitted
from sdofcore.gp.optimum import optimal_point
from sdofcore.record import Record
from sdofcore.segments import check_varies
from sdofcore.table import Printed, Table

MAX_SURFACE_POINTS = 25_000_000
_POINTS_AT_ONCE = 1 << 14


@dataclass(frozen=True, eq=False, repr=False)
class Surface(Printed):
    """`nlml[i, j]` at `omega_n[i]` and `zeta[j]`, with the amplitude at its best, `sigma_f[i, j]`.

    `noise` is the share held, or None if it is refitted at every point. A mode's surface has no `sigma_f`.
    `inflation` widens confidence regions by the doubt that the likelihood itself leaves out.
    """

    omega_n: Floats
    zeta: Floats
    nlml: Floats
    sigma_f: Floats | None
    noise: float | None
    omega_unit: str
    inflation: float = 1.0

    @property
    def likelihood(self) -> Floats:
        """Scaled to a peak of 1."""
        return np.exp((self.nlml.min() - self.nlml) / self.inflation)

    def threshold(self, level: float = 0.95) -> float:
        """The rise in NLML above its minimum that bounds the joint confidence region: χ²/2 for two parameters."""
        return -math.log1p(-confidence(level)) * self.inflation

    def table(self) -> Table:
        lowest = np.unravel_index(self.nlml.argmin(), self.nlml.shape)
        axes = (("omega_n", self.omega_n, self.omega_unit), ("zeta", self.zeta, ""))
        rows = [
            (name, f"{axis.min():.4g} to {axis.max():.4g}", str(axis.size), f"{axis[i]:.5g}", unit)
            for (name, axis, unit), i in zip(axes, lowest, strict=True)
        ]
        noise = "refitted at every point" if self.noise is None else f"held at {100 * self.noise:.3g}%"
        header = ("", "range", "points", "most likely", "unit")
        return Table(f"Likelihood surface with the noise {noise}", [header, *rows])


def likelihood_surface(
    record: Record,
    omega_n: ArrayLike,
    zeta: ArrayLike,
    *,
    noise: float | None = None,
    segment_duration: float | None = None,
    mean: float | None = None,
) -> Surface:
    """The NLML of the values less `mean` at every pair of `omega_n` and `zeta`.

    `noise` and `mean` are by default the fitted ones, so the surface's minimum is the fit.
    """
    omegas, zetas, likelihood = _checked(record, omega_n, zeta, segment_duration, mean)
    ratio = float(optimal_point(likelihood)[2]) if noise is None else noise_ratio(noise)
    return _evaluate(record, likelihood, omegas, zetas, ratio, likelihood.profiled)


def profile_surface(
    record: Record,
    omega_n: ArrayLike,
    zeta: ArrayLike,
    *,
    segment_duration: float | None = None,
    mean: float | None = None,
) -> Surface:
    """The same near the peak, but with the noise refitted at every point, so its contours are confidence regions."""
    omegas, zetas, likelihood = _checked(record, omega_n, zeta, segment_duration, mean)
    ratio = float(optimal_point(likelihood)[2])
    surface = _evaluate(record, likelihood, omegas, zetas, ratio, partial(with_noise_refitted, likelihood))
    inflation = max(estimate_inflation(likelihood, axis) for axis in (0, 1))
    return replace(surface, noise=None, inflation=inflation)


def _checked(
    record: Record, omega_n: ArrayLike, zeta: ArrayLike, segment_duration: float | None, mean: float | None
) -> tuple[Floats, Floats, Likelihood]:
    omegas, zetas = positive_axis("omega_n", omega_n), positive_axis("zeta", zeta)
    if omegas.size * zetas.size > MAX_SURFACE_POINTS:
        raise ValueError(
            f"a grid of {omegas.size} × {zetas.size} points is too large; use at most {MAX_SURFACE_POINTS:,}"
        )
    if mean is not None:
        check_varies(record)
    return omegas, zetas, prepare(record, segment_duration, mean)


def _evaluate(
    record: Record,
    likelihood: Likelihood,
    omegas: Floats,
    zetas: Floats,
    ratio: float,
    profiled: Callable[[Floats], tuple[Floats, Floats]],
) -> Surface:
    points = np.stack(np.broadcast_arrays(omegas[:, None] / record.sample_rate, zetas, ratio), axis=-1).reshape(-1, 3)
    parts = [profiled(points[i : i + _POINTS_AT_ONCE]) for i in range(0, len(points), _POINTS_AT_ONCE)]
    values, sigma_f = np.concatenate(parts, axis=1).reshape(2, omegas.size, zetas.size)
    return Surface(
        omega_n=omegas,
        zeta=zetas,
        nlml=values + likelihood.unscaling,
        sigma_f=sigma_f * likelihood.segments.scale,
        noise=ratio / (1 + ratio),
        omega_unit=record.omega_unit,
    )
