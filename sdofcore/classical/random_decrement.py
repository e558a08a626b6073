"""The random decrement technique: stretches that start alike average to a free decay."""

import math
from collections.abc import Sequence

import numpy as np
import scipy
from scipy import optimize

from sdofcore._numerics.arrays import Floats
from sdofcore.classical.common import ClassicalFit, Signature, band_in_cycles, centred, lagged_products, one_mode
from sdofcore.classical.half_power import strongest_peak
from sdofcore.errors import RefusalError
from sdofcore.record import Record

# Later lags hold more scatter than signal.
_TIME_CONSTANTS = 1.0
_STRETCHES_KEPT = 12


def random_decrement(record: Record, *, band: Sequence[float] | None = None) -> ClassicalFit:
    """A decaying cosine fitted to the mean of what follows each sample beyond one standard deviation.

    Args:
        record: One channel of ambient vibration.
        band: A range (low, high) of frequency to band-pass first. The lags that the filter shapes are left out.
    """
    values, seen = centred(record)
    low, high = limits = band_in_cycles(record, band)
    frequency, zeta, _ = strongest_peak(values, limits)
    # Lag 0 holds the noise.
    first = 1
    for corner, kind in ((low, "highpass"), (high, "lowpass")):
        if 0 < corner < 0.5:
            values = scipy.signal.sosfiltfilt(scipy.signal.butter(4, 2 * corner, kind, output="sos"), values) * seen
            first = max(first, math.ceil(0.5 / abs(corner - frequency)))
    triggers = np.sign(values) * (np.abs(values) > values.std())
    longest = values.size // 3
    signature = lagged_products(triggers, values, longest) / np.maximum(
        lagged_products(np.abs(triggers), seen, longest), 1
    )

    pole = math.tau * frequency * np.array([zeta, 1.0])
    for _ in range(2):
        lags = np.arange(first, min(first + max(_TIME_CONSTANTS / pole[0], 1.5 / frequency, 8), longest)).astype(int)
        if lags.size < 6:
            advice = "record for longer" if band is None else "widen it, or record for longer"
            raise RefusalError(f"{record.samples} samples are too few for a signature in this band", advice)
        pole = optimize.least_squares(
            _misfit, pole, args=(lags - first, signature[lags]), bounds=(1e-12, np.inf), x_scale=pole[0]
        ).x

    kept = np.arange(min(2 * lags[-1], longest))
    fitted = np.full(kept.size, np.nan)
    fitted[lags] = signature[lags] - _misfit(pole, lags - first, signature[lags]) * np.abs(signature[lags]).max()
    starts = np.flatnonzero(triggers[: values.size - kept.size])
    starts = starts[:: max(starts.size // _STRETCHES_KEPT, 1)][:_STRETCHES_KEPT, None]
    scale, count = values.std(), int(np.count_nonzero(triggers))
    curves = signature[kept] / scale, fitted / scale, triggers[starts] * values[starts + kept] / scale
    read = Signature(kept / record.sample_rate, *curves, count, record.time_unit)
    omega = math.hypot(*pole)
    return one_mode("Random decrement", record, omega / math.tau, pole[0] / omega, signature=read)


def _misfit(pole: Floats, lags: Floats, signature: Floats) -> Floats:
    decay = np.exp(complex(-pole[0], pole[1]) * lags)
    design = np.column_stack([decay.real, decay.imag])
    return (signature - design @ np.linalg.lstsq(design, signature)[0]) / np.abs(signature).max()
