"""Sums over the rows of a table of segments, by the FFT."""

from collections.abc import Iterator

import numpy as np
from scipy import fft

from sdofcore.checks import Floats

# Rows are transformed in chunks that stay in the cache, so time and memory grow only with their number.
_CHUNK_SAMPLES = 1 << 15


def row_chunks(rows: Floats) -> Iterator[Floats]:
    step = max(_CHUNK_SAMPLES // rows.shape[1], 1)
    return (rows[first : first + step] for first in range(0, len(rows), step))


def hann(length: int) -> Floats:
    return np.sin(np.pi * np.arange(length) / length) ** 2


def power(rows: Floats, size: int | None = None) -> Floats:
    """|FFT|² of each row, from zero frequency to Nyquist."""
    transform = fft.rfft(rows, size)
    return transform.real**2 + transform.imag**2


def summed_power(rows: Floats, size: int, taper: Floats | float = 1.0) -> Floats:
    """|FFT|² of the tapered rows, summed over them, with missing samples as 0."""
    total = np.zeros(size // 2 + 1)
    for chunk in row_chunks(rows):
        tapered = chunk * taper
        tapered[np.isnan(tapered)] = 0.0
        total += power(tapered, size).sum(axis=0)
    return total


def lag_sums(rows: Floats) -> Floats:
    """Σ y_t y_{t+k} over all rows, for every lag k that a row holds."""
    length = rows.shape[1]
    size = fft.next_fast_len(2 * length, real=True)
    return fft.irfft(summed_power(rows, size), size)[:length]


def expected_power(weighted_covariance: Floats) -> Floats:
    """The mean |FFT|² of tapered segments, from the covariance at each lag times the taper's own lag sum."""
    return 2 * fft.rfft(weighted_covariance).real - weighted_covariance[..., :1]
