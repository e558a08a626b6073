"""The kernel's likelihood over a grid of frequency and damping, and an optimiser's way across it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.checks import noise_ratio, positive_axis
from sdofcore._numerics.segments import check_varies
from sdofcore._numerics.threads import slices
from sdofcore.formatting import Plotted
from sdofcore.gp.band.likelihood import BandLikelihood, prepare_band
from sdofcore.gp.band.whittle import search_bounds as band_bounds
from sdofcore.gp.coordinates import search_scales
from sdofcore.gp.dependence import estimate_inflation
from sdofcore.gp.likelihood import Likelihood
from sdofcore.gp.newton import minimise
from sdofcore.gp.noise_profile import grid_with_noise_refitted
from sdofcore.gp.optimum import optimal_point
from sdofcore.gp.sums.likelihood import prepare_any
from sdofcore.gp.sums.samples import check_repeats
from sdofcore.oscillator import Oscillator
from sdofcore.record import AnyRecord, Record
from sdofcore.surface import Surface

MAX_SURFACE_POINTS = 25_000_000
_POINTS_AT_ONCE = 1 << 14
# Shorter than a fit's moves, so that the path shows the valley that it follows.
_LONGEST_MOVE = 0.4


def likelihood_surface(
    record: AnyRecord,
    omega_n: ArrayLike,
    zeta: ArrayLike,
    *,
    noise: float | None = None,
    segment_duration: float | None = None,
    mean: float | None = None,
    band: Sequence[float] | None = None,
) -> Surface:
    """The NLML at every pair of `omega_n` and `zeta`, at its best amplitude. By default its minimum is the fit.

    Args:
        record: One channel, as for `fit_kernel`.
        omega_n: The grid's natural frequencies, in radians per unit time.
        zeta: The grid's damping ratios.
        noise: The share of the variance that is held as noise; by default the fitted one.
        segment_duration: The length of the segments whose NLMLs are summed. By default there is one.
        mean: What is taken from the values first; by default their own mean. It lies outside any band.
        band: A range (low, high) of frequency to use alone, as in `fit_kernel`.
    """
    omegas, zetas = _axes(omega_n, zeta)
    ratio = None if noise is None else noise_ratio(noise)
    if band is not None and isinstance(record, Record):
        on_band, logs = (
            prepare_band(record, band, segment_duration),
            np.log(_grid(omegas / record.sample_rate, zetas, 1)),
        )
        share = on_band.noise if ratio is None else ratio / (1 + ratio)
        return _surface(record, omegas, zetas, *on_band.held(logs.reshape(-1, 3), share), share)
    likelihood, rate = _prepared(record, segment_duration, mean, band)
    if ratio is not None:
        check_repeats(record, ratio)
    ratio = float(optimal_point(likelihood)[2]) if ratio is None else ratio
    points = _grid(omegas / rate, zetas, ratio).reshape(-1, 3)
    parts = [likelihood.profiled(points[part]) for part in slices(len(points), _POINTS_AT_ONCE)]
    return _surface(record, omegas, zetas, *_unscaled(likelihood, parts), ratio / (1 + ratio))


def profile_surface(
    record: AnyRecord,
    omega_n: ArrayLike,
    zeta: ArrayLike,
    *,
    segment_duration: float | None = None,
    mean: float | None = None,
    band: Sequence[float] | None = None,
    per_axis: bool = False,
) -> Surface:
    """The NLML near its peak with the noise refitted at every point, so that its contours are confidence regions.

    Args:
        record: One channel, as for `fit_kernel`.
        omega_n: The grid's natural frequencies, in radians per unit time.
        zeta: The grid's damping ratios.
        segment_duration: The length of the segments whose NLMLs are summed. By default there is one.
        mean: What is taken from the values first; by default their own mean. It lies outside any band.
        band: A range (low, high) of frequency to use alone, as in `fit_kernel`.
        per_axis: Where ringing links the segments, widen the regions along each axis just as its interval is
            widened, and not along both by the larger factor. The values are then an adjusted NLML.
    """
    omegas, zetas = _axes(omega_n, zeta)
    if band is not None and isinstance(record, Record):
        on_band = prepare_band(record, band, segment_duration)
        refitted = on_band.refitted(np.log(omegas / record.sample_rate), np.log(zetas))
        return _surface(record, omegas, zetas, *refitted, None, on_band.inflation)
    likelihood, rate = _prepared(record, segment_duration, mean, band)
    axes = [omegas / rate, zetas]
    best, inflations = optimal_point(likelihood), [estimate_inflation(likelihood, axis) for axis in (0, 1)]
    if per_axis:
        # Chandler and Bate's adjustment: the lesser factor widens the whole, and the rest stretches the other axis.
        for axis, inflation in enumerate(inflations):
            axes[axis] = best[axis] * (axes[axis] / best[axis]) ** math.sqrt(min(inflations) / inflation)
    step = max(_POINTS_AT_ONCE // zetas.size, 1)
    grid = _grid(axes[0], axes[1], best[2])
    parts = [grid_with_noise_refitted(likelihood, grid[part]) for part in slices(len(grid), step)]
    inflation = min(inflations) if per_axis else max(inflations)
    return _surface(record, omegas, zetas, *_unscaled(likelihood, parts), None, inflation)


def _axes(omega_n: ArrayLike, zeta: ArrayLike) -> tuple[Floats, Floats]:
    omegas, zetas = positive_axis("omega_n", omega_n), positive_axis("zeta", zeta)
    if omegas.size * zetas.size > MAX_SURFACE_POINTS:
        raise ValueError(
            f"a grid of {omegas.size} × {zetas.size} points is too large; use at most {MAX_SURFACE_POINTS:,}"
        )
    return omegas, zetas


def _prepared(
    record: AnyRecord, segment_duration: float | None, mean: float | None, band: Sequence[float] | None
) -> tuple[Likelihood, float]:
    if mean is not None:
        check_varies(record)
    return prepare_any(record, segment_duration, mean, band)


def _grid(theta: Floats, zeta: Floats, ratio: float) -> Floats:
    grid = np.full((theta.size, zeta.size, 3), float(ratio))
    grid[..., 0], grid[..., 1] = theta[:, None], zeta
    return grid


def _unscaled(likelihood: Likelihood, parts: list[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    nlml, sigma_f = np.concatenate(parts, axis=1)
    return nlml + likelihood.unscaling, sigma_f * likelihood.segments.scale


def _surface(
    record: AnyRecord,
    omegas: Floats,
    zetas: Floats,
    nlml: Floats,
    sigma_f: Floats,
    noise: float | None,
    inflation: float = 1.0,
) -> Surface:
    shape = omegas.size, zetas.size
    return Surface(omegas, zetas, nlml.reshape(shape), sigma_f.reshape(shape), noise, record.omega_unit, inflation)


@dataclass(frozen=True, eq=False)
class Descent(Plotted):
    """The guess, and then each step."""

    omega_n: Floats
    zeta: Floats
    nlml: Floats
    omega_unit: str


def descend(
    record: AnyRecord,
    guess: Oscillator,
    *,
    noise: float | None = None,
    segment_duration: float | None = None,
    mean: float | None = None,
    band: Sequence[float] | None = None,
) -> Descent:
    """Newton steps in log ω and log ζ on `likelihood_surface`'s surface, to an optimum near the start.

    Args:
        record: One channel, as for `fit_kernel`.
        guess: Where the steps start. Its amplitude is not used.
        noise: The share of the variance that is held as noise; by default the fitted one.
        segment_duration: The length of the segments whose NLMLs are summed. By default there is one.
        mean: What is taken from the values first; by default their own mean. It lies outside any band.
        band: A range (low, high) of frequency to use alone, as in `fit_kernel`.
    """
    ratio = None if noise is None else noise_ratio(noise)
    if band is None or not isinstance(record, Record):
        likelihood, rate = prepare_any(record, segment_duration, mean, band)
        objective = partial(_nlml_at, likelihood, optimal_point(likelihood)[2] if ratio is None else ratio)
        bounds, length = likelihood.bounds(), likelihood.length
    else:
        on_band, rate = prepare_band(record, band, segment_duration), record.sample_rate
        objective = partial(_band_nlml_at, on_band, on_band.noise if ratio is None else ratio / (1 + ratio))
        bounds, length = band_bounds(on_band.data)[:, :3], record.samples
    start = np.array([math.log(guess.omega_n / rate), math.log(guess.zeta), 0.0])
    # A guess above Nyquist may settle on an alias.
    bounds = np.array([np.minimum(bounds[0], start), np.maximum(bounds[1], start + np.array([1, 0, 0]))])
    bounds[:, 2] = 0
    scales = partial(search_scales, length=length)
    path = minimise(objective, start, bounds, scales, tolerance=1e-4, longest_move=_LONGEST_MOVE).path
    return Descent(np.exp(path[:, 0]) * rate, np.exp(path[:, 1]), objective(path), record.omega_unit)


def _nlml_at(likelihood: Likelihood, ratio: float, x: Floats) -> Floats:
    return likelihood.profiled(np.column_stack([np.exp(x[:, :2]), np.full(len(x), ratio)]))[0] + likelihood.unscaling


def _band_nlml_at(likelihood: BandLikelihood, noise: float, x: Floats) -> Floats:
    return likelihood.held(x, noise)[0]
