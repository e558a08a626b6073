"""Places to start a fit from, read off the periodogram. Each is a point (θ, ζ, r)."""

import numpy as np

from sdofcore.checks import Floats

_MOST_NOISE_SHARE = 0.97


def noise_level(power: Floats, bands: int = 6) -> Floats:
    """The noise ratio at which each row's quietest band is all noise."""
    width = power.shape[-1] // bands
    floor = power[..., -width * bands :].reshape(*power.shape[:-1], bands, width).mean(axis=-1).min(axis=-1)
    return _ratio(floor / (power.mean(axis=-1) + 1e-300))


def peak_starts(power: Floats, size: int, width: int, count: int) -> Floats:
    """For each row of an FFT of `size`, a resonance on each of its `count` strongest bands of `width` bins.

    Everything outside the band starts as noise. The result has shape (count, rows, 3).
    """
    bands = power[:, : power.shape[1] // width * width].reshape(len(power), -1, width).sum(axis=-1)
    total = power.sum(axis=1) + 1e-300
    rows, starts = np.arange(len(power)), []
    for _ in range(count):
        strongest = bands.argmax(axis=1)
        centre = np.clip(strongest * width + (width - 1) / 2, width / 2, size / 2 - width / 2)
        energy = np.zeros(len(power))
        for neighbour in (strongest - 1, strongest, strongest + 1):
            neighbour = np.clip(neighbour, 0, bands.shape[1] - 1)
            energy += bands[rows, neighbour]
            bands[rows, neighbour] = 0.0
        starts.append(np.column_stack([2 * np.pi * centre / size, width / (2 * centre), _ratio(1 - energy / total)]))
    return np.array(starts)


def _ratio(share: Floats) -> Floats:
    share = np.clip(share, 0.0, _MOST_NOISE_SHARE)
    return share / (1 - share)
