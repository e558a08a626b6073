"""Where a curve has peaks that its own roughness does not explain."""

from typing import NamedTuple

import numpy as np
import scipy  # loads `signal`, which takes longer than a short curve's whole fit, only if it is used
from scipy import ndimage

from sdofcore._numerics.arrays import Floats

MOST_PEAKS = 40
# In the logarithm of the power: a peak rises at least 2 dB, and so many times the noise around it.
_LEAST_RISE, _CLEARANCE = 0.46, 6.0
_SMOOTH = 0.1
_FEWEST_BLOCKS = 40


class _Candidate(NamedTuple):
    centre: float
    half_width: float
    height: float
    is_noisy: bool


def find_peaks(frequency: Floats, power: Floats) -> Floats:
    """Rows of each peak's frequency and damping ratio, by its half-power width, in order of frequency.

    The curve is searched as it is, and then in ever longer means, where a broad peak rises out of the noise.
    """
    found: list[_Candidate] = []
    while True:
        level = np.log(power + 1e-20 * power.max())
        # A second difference over two points is blind to slopes, and a window's smoothing does not hide the noise.
        lag = 2 if level.size > 100 else 1
        bends = np.pad(np.abs(level[2 * lag :] - 2 * level[lag:-lag] + level[: -2 * lag]), lag, "edge")
        noise = ndimage.median_filter(bends, 101, mode="mirror") / 1.65
        places, shape = scipy.signal.find_peaks(level, prominence=_LEAST_RISE, wlen=401)
        rise = shape["prominences"]
        # Noise digs deep troughs in a logarithm, so the rise is also measured from the usual level nearby.
        above = level[places] - ndimage.median_filter(level, 61, mode="mirror")[places]
        clear = (rise > _CLEARANCE * noise[places]) & (above > 4 * noise[places])
        places, bases = places[clear], (shape["left_bases"][clear], shape["right_bases"][clear])
        drop = power[places] * (1 - np.exp(-rise[clear]))
        ends = scipy.signal.peak_widths(power, places, 0.5, (drop, *bases))[2:]
        low, high = (np.interp(end, np.arange(power.size), frequency) for end in ends)
        for place, half in zip(places, (high - low) / 2, strict=True):
            new = _Candidate(frequency[place], half, power[place], noise[place] > _SMOOTH)
            same = [old for old in found if abs(new.centre - old.centre) < 1.5 * max(half, old.half_width)]
            # In noise, a single high line passes for the top of the peak, which then looks too narrow.
            is_resolved = half > frequency[place] - frequency[place - 1]
            if half > 0 and (not same or (is_resolved and len(same) == 1 and same[0].is_noisy)):
                found = [*(old for old in found if old not in same), new]
        if (count := power.size // 3) < _FEWEST_BLOCKS:
            break
        frequency, power = (each[: 3 * count].reshape(count, 3).mean(axis=1) for each in (frequency, power))
    tallest = sorted(found, key=lambda peak: -peak.height)[:MOST_PEAKS]
    return np.array(sorted((peak.centre, peak.half_width / peak.centre) for peak in tallest)).reshape(-1, 2)
