"""Does one oscillator in white noise describe the record? If so, its innovations are steady white noise."""

import math
from functools import partial

import numpy as np
from scipy import special

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.fourier import lag_sums, power_from_lags, row_chunks
from sdofcore._numerics.threads import parallel_map
from sdofcore.gp.dependence import energy_inflation
from sdofcore.gp.likelihood import Likelihood
from sdofcore.gp.optimum import optimal_point, stands_out
from sdofcore.gp.routes.kalman import innovations

# The chances of a false alarm, which add up to about 1%.
_CORRELATION_ALARM, _PEAK_ALARM, _UNSTEADY_ALARM = 0.008, 0.002, 0.001
_LAG_COUNTS = (6, 12, 48, 192)
STRETCHES = 16


def find_problems(likelihood: Likelihood) -> tuple[str, ...]:
    if not stands_out(likelihood):
        return ("The record cannot be told from white noise, so no oscillation stands out.",)

    theta, zeta, ratio = optimal_point(likelihood)
    whiten = partial(innovations, theta, zeta, ratio, likelihood.velocity)
    residuals = np.vstack(parallel_map(whiten, row_chunks(_all_rows(likelihood))))
    return residual_problems(residuals, energy_inflation(likelihood))


def residual_problems(
    residuals: Floats,
    inflation: float,
    steady: Floats | None = None,
    burstiness: float = 1.0,
    *,
    rings: bool = False,
    model: str = "one oscillator",
) -> tuple[str, ...]:
    """How rows of residuals depart from steady white noise, whose energy varies `inflation` times less than theirs.

    Where only some of them should keep one size, those are given as `steady`. Bursts multiply the variance of chance
    correlations by `burstiness`. `rings` says that another test has already found them correlated.
    """
    count, length = residuals.shape
    if not np.isnan(residuals.min()):
        measured, present, pairs = residuals.ravel(), np.full(count, length), count * np.arange(length, 0.0, -1)
    else:
        seen = ~np.isnan(residuals)
        measured, present, pairs = residuals[seen], seen.sum(axis=1), lag_sums(seen.astype(float))
    sums = lag_sums(residuals)
    sums *= measured.size / sums[0]
    sums[1:] /= math.sqrt(burstiness)

    problems = []
    if rings or _correlation_chance(sums, pairs) < _CORRELATION_ALARM or _peak_chance(sums, present) < _PEAK_ALARM:
        problems.append(
            f"The residuals are correlated, so {model} describes the record only roughly: "
            "another mode, a tone, a coloured force, a filter or aliasing would do this."
        )
        # Correlated residuals swell and fade by chance, however steady the forcing is.
        inflation *= _energy_dependence(sums, pairs)
    if _unsteady_chance(measured if steady is None else steady, inflation) < _UNSTEADY_ALARM:
        problems.append(
            "The residuals are not steady, but change in size along the record: "
            "a free decay, a knock, a spike or a nonlinear spring would do this."
        )
    return tuple(problems)


def _all_rows(likelihood: Likelihood) -> Floats:
    rows, tail = likelihood.segments.rows, likelihood.segments.tail
    if not tail.size:
        return rows
    return np.vstack([rows, np.pad(tail, (0, rows.shape[1] - tail.size), constant_values=np.nan)])


def _correlation_chance(sums: Floats, pairs: Floats) -> float:
    """Ljung and Box's test over short and long spans of lags, from the residuals' lag sums and the pairs in each."""
    usable = np.flatnonzero(pairs[1 : len(sums) // 2 + 1] > 7.5) + 1
    statistic = np.cumsum(sums[usable] ** 2 / pairs[usable])
    # The χ² law fails in the tail once the lags are a large share of the samples.
    spans = [span for span in _LAG_COUNTS if span <= min(usable.size, round(pairs[0]) / 8)]
    # Fitting absorbs three degrees of freedom, or two where the noise stays at 0.
    return min((special.chdtrc(span - 2, statistic[span - 1]) * len(spans) for span in spans), default=1.0)


def _peak_chance(sums: Floats, present: np.ndarray) -> float:
    """The chance of the strongest band of the residual spectrum, which finds what is too narrow for lags."""
    length = len(sums)
    spectrum = power_from_lags(sums)[1 : (length + 1) // 2]
    # Gaps make rows unequal and neighbouring bins alike, which leaves fewer independent terms.
    rows, filled = present.sum() ** 2 / (present**2).sum(), (present**2).sum() / (present.sum() * length)
    chances = []
    for width in 4 ** np.arange(max(int(math.log(length / 32, 4)), 0) + 1):
        bands = spectrum[: spectrum.size // width * width].reshape(-1, width).mean(axis=1) / present.sum()
        terms = rows * max(width * filled, 1.0)
        chances.append(special.gammaincc(terms, terms * bands.max()) * bands.size)
    return min(chances) * len(chances)


def _energy_dependence(sums: Floats, pairs: Floats) -> float:
    """The factor on the variance of a stretch's energy: the sum of the squared autocorrelations within its reach."""
    reach = round(pairs[0]) // STRETCHES
    lags = slice(1, max(min(reach, len(sums) // 2), 2))
    squares = (sums[lags] / np.maximum(pairs[lags], 1)).clip(-1, 1) ** 2
    # Lags that a row is too short to show are taken to be as correlated as the longest that it does show.
    beyond = max(reach - lags.stop, 0) * squares[squares.size // 2 :].mean()
    return 1 + 2 * float(squares.sum() + beyond)


def _unsteady_chance(residuals: Floats, inflation: float) -> float:
    """Bartlett's test that consecutive stretches have one variance."""
    count = min(STRETCHES, residuals.size // 8)
    if count < 2:
        return 1.0
    size = residuals.size // count
    stretches = residuals[: count * size].reshape(count, size)
    variances = np.einsum("ij,ij->i", stretches, stretches) + 1e-300
    statistic = size * (count * math.log(variances.mean()) - np.log(variances).sum())
    return special.chdtrc(count - 1, statistic / inflation / (1 + (count + 1) / (3 * count * size)))
