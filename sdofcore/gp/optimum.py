"""The pooled maximum of the likelihood, found from starts that are read off the periodogram."""

import math
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.compiled import kernel
from sdofcore.gp.coordinates import from_points, search_scales, to_points
from sdofcore.gp.likelihood import Likelihood
from sdofcore.gp.newton import Minimum, minimise

# With a smaller gain in log likelihood over white noise, chance alone can make a rival optimum.
CLEAR_GAIN = 30.0
_MOST_DESCENTS = 8
_WAYPOINTS = np.linspace(0, 1, 6)[:, None, None]
_MOST_NOISE_SHARE = 0.97


def optima(likelihood: Likelihood) -> list[Minimum]:
    """The distinct local optima that the search met, the best first."""
    if not likelihood.optima:
        likelihood.optima = _search(likelihood)
    return likelihood.optima


def optimum(likelihood: Likelihood) -> Minimum:
    return optima(likelihood)[0]


def optimal_point(likelihood: Likelihood) -> Floats:
    """The optimum as (θ, ζ, r)."""
    return to_points(optimum(likelihood).x[None], likelihood.velocity)[0]


def stands_out(likelihood: Likelihood) -> bool:
    """Whether the optimum beats white noise by more than the best of a white periodogram's peaks would."""
    return likelihood.white_nlml - optimum(likelihood).value > math.log(likelihood.samples) + 2


def descend(likelihood: Likelihood, start: Floats, bounds: Floats, tolerance: float = 1e-7) -> Minimum:
    return minimise(
        lambda x: likelihood.profiled(to_points(x, likelihood.velocity))[0],
        start,
        bounds,
        lambda x: search_scales(x, likelihood.segments.length),
        tolerance,
    )


def _search(likelihood: Likelihood) -> list[Minimum]:
    bounds = likelihood.bounds()
    families = from_points(_start_families(likelihood).reshape(-1, 3), likelihood.velocity, bounds)
    values = likelihood.profiled(to_points(families, likelihood.velocity))[0].reshape(-1, 3)
    # The best noise level for each frequency and damping, and the best of those first.
    starts = families.reshape(-1, 3, 3)[np.arange(len(values)), values.argmin(axis=1)]
    order = values.min(axis=1).argsort()[:_MOST_DESCENTS]
    starts, values = starts[order], values.min(axis=1)[order]

    found, turn = [descend(likelihood, starts[0], bounds)], 1
    while (later := _may_lead_elsewhere(likelihood, starts[turn:], values[turn:], found[0])).size:
        turn += int(later[0]) + 1
        rival = descend(likelihood, starts[turn - 1], bounds)
        if all(abs(rival.value - known.value) > 1e-5 for known in found):
            found = sorted([*found, rival], key=lambda minimum: minimum.value)
    return found


def _may_lead_elsewhere(likelihood: Likelihood, starts: Floats, values: Floats, best: Minimum) -> NDArray[np.intp]:
    """Which starts to try: all if `best` is in doubt, or else the strong ones with a ridge on the way to it."""
    gain = likelihood.white_nlml - best.value
    if gain < CLEAR_GAIN or not best.converged:
        return np.arange(len(starts))
    strong = np.flatnonzero(likelihood.white_nlml - values > gain / 2)
    if not strong.size:
        return strong
    ways = starts[strong] + _WAYPOINTS * (best.x - starts[strong])
    heights = likelihood.profiled(to_points(ways.reshape(-1, 3), likelihood.velocity))[0].reshape(len(ways), -1)
    return strong[np.diff(heights, axis=0).max(axis=0) > 0]


def _start_families(likelihood: Likelihood) -> Floats:
    """Resonances on the periodogram's peaks at every width, and broad ones across all frequencies.

    Each comes at three noise levels, so the result has shape (starts, 3, 3).
    """
    length = likelihood.segments.length
    spectrum = reduce(np.add, [block.power(length) for block in likelihood.blocks])
    floor = float(noise_level(spectrum))
    widths = 4 ** np.arange(max(int(math.log(length / 8, 4)), 0) + 1)
    peaks = np.vstack([peak_starts(spectrum[None], length, int(width), 2)[:, 0] for width in widths])
    steps = max(int(math.log(length)), 3) - 1
    broad = [(2.5 * (1.6 / length) ** (step / steps), 0.6, 3 * floor) for step in range(steps + 1)]
    families = np.repeat(np.vstack([peaks, broad])[:, None], 3, axis=1)
    families[:, 1:, 2] = floor, 0.0
    return families


def noise_level(power: Floats, bands: int = 6) -> Floats:
    """The noise ratio at which each row's quietest band is all noise."""
    width = power.shape[-1] // bands
    floor = power[..., -width * bands :].reshape(*power.shape[:-1], bands, width).mean(axis=-1).min(axis=-1)
    noise = np.minimum(floor / (power.mean(axis=-1) + 1e-300), _MOST_NOISE_SHARE)
    return noise / (1 - noise)


def peak_starts(power: Floats, size: int, width: int, count: int) -> Floats:
    """For each row of an FFT of `size`, a resonance on each of its `count` strongest bands of `width` bins.

    Everything outside the band starts as noise. The result has shape (count, rows, 3).
    """
    starts = np.empty((count, len(power), 3))
    _fill_peak_starts(power, size, width, np.empty(power.shape[1] // width), starts)
    return starts


@kernel
def _fill_peak_starts(power: Floats, size: int, width: int, bands: Floats, starts: Floats) -> None:
    """In plain loops, which compile several times faster than NumPy's reductions do."""
    for row in range(len(power)):
        total = 1e-300
        for band in range(len(bands)):
            energy = 0.0
            for k in range(band * width, (band + 1) * width):
                energy += power[row, k]
            bands[band], total = energy, total + energy
        for k in range(len(bands) * width, power.shape[1]):
            total += power[row, k]
        for rank in range(len(starts)):
            strongest, highest, energy = 0, -1.0, 0.0
            for band in range(len(bands)):
                if bands[band] > highest:
                    strongest, highest = band, bands[band]
            for band in range(strongest - (strongest > 0), strongest + 1 + (strongest + 1 < len(bands))):
                energy, bands[band] = energy + bands[band], 0.0
            centre = min(max(strongest * width + (width - 1) / 2, width / 2), size / 2 - width / 2)
            noise = min(max(1 - energy / total, 0.0), _MOST_NOISE_SHARE)
            starts[rank, row, 0], starts[rank, row, 1] = 2 * math.pi * centre / size, width / (2 * centre)
            starts[rank, row, 2] = noise / (1 - noise)
