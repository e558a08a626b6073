"""SpectralPeak picking, with damping from the peak's width at half its power."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.fourier import hann, summed_power
from sdofcore.classical.common import ClassicalFit, SpectralPeak, band_in_cycles, centred, memory, one_mode
from sdofcore.errors import RefusalError
from sdofcore.record import Record

# Fewer bins across the peak widen it by leakage; more leave too few averages, and its ripples narrow it.
_BINS_ACROSS = 3.8
_WIDTHS_KEPT = 3  # on each side of the peak, to draw
# The power of frequency that turns each quantity's spectrum into velocity's, whose half-power relations are exact.
_TO_VELOCITY = {"displacement": 2, "acceleration": -2}


def half_power(record: Record, *, band: Sequence[float] | None = None) -> ClassicalFit:
    """The strongest peak of Welch's spectrum, at a resolution matched to that peak's width.

    Args:
        record: One channel of ambient vibration.
        band: A range (low, high) of frequency to search; by default all.
    """
    values, _ = centred(record)
    tilt = _TO_VELOCITY.get(record.quantity or "", 0)
    cycles, zeta, peak = strongest_peak(values, band_in_cycles(record, band), tilt)
    (low, high), rate = peak.edges, record.sample_rate
    near = np.abs(peak.frequency - cycles) < _WIDTHS_KEPT * (high - low)
    kept = SpectralPeak(rate * peak.frequency[near], peak.power[near], (rate * low, rate * high))
    return one_mode("Half-power bandwidth", record, cycles, zeta, peak=kept)


def strongest_peak(values: Floats, band: tuple[float, float], tilt: int = 0) -> tuple[float, float, SpectralPeak]:
    """The frequency in cycles a sample, the damping and the peak. Segments lengthen until they resolve the peak."""
    length, found, most = 16, None, 0.0
    while length <= values.size // 2 and most < _BINS_ACROSS:
        peak = _half_power_points(values, length, band, tilt)
        across = (peak.edges[1] - peak.edges[0]) * length if peak else 0.0
        if across > most:
            found, most = peak, across
        length = math.ceil(length * (1.2 if across > 2 else 2))
    # A true peak is as narrow as the record's memory is long; a narrower one is a ripple on a broad response.
    if not found or (band == (0.0, 0.5) and math.pi * (found.edges[1] - found.edges[0]) * memory(values) < 0.1):
        cause = "the spectrum has no peak that falls to half its power on both sides"
        raise RefusalError(cause, "" if band == (0.0, 0.5) else "widen the band", ["identify"])
    low, high = found.edges
    centre = math.sqrt(low * high)
    return centre, (high - low) / (2 * centre), found


def _half_power_points(values: Floats, length: int, band: tuple[float, float], tilt: int) -> SpectralPeak | None:
    size = fft.next_fast_len(4 * length, real=True)
    frequency = fft.rfftfreq(size)
    inside = (frequency >= max(band[0], 1.5 / length)) & (frequency <= band[1])
    if inside.sum() < 8:
        return None
    frequency = frequency[inside]
    density = summed_power(sliding_window_view(values, length)[:: length // 3], size, hann(length))[inside]
    # The peak is chosen before the tilt, which lifts the noise at one end.
    near = np.abs(np.log(frequency / frequency[density.argmax()])) < 0.35
    density *= frequency**tilt
    top = int((density * near).argmax())
    points = []
    for side in (slice(top, None, -1), slice(top, None)):
        # The outermost crossing before the peak falls to a fifth, so that a ripple does not cut it short.
        low = np.flatnonzero(density[side] < density[top] / 5)
        last = np.flatnonzero(density[side][: low[0] if low.size else None] >= density[top] / 2)[-1]
        if last + 1 == density[side].size:
            return None
        crossing = [last + 1, last]
        points.append(float(np.interp(density[top] / 2, density[side][crossing], frequency[side][crossing])))
    return SpectralPeak(frequency, density / density[top], (points[0], points[1]))
