"""Sums over the rows of a table of segments, by the FFT."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from sdofcore.checks import Floats
from sdofcore.compiled import kernel
from sdofcore.cores import share_out, slices

# Rows are transformed in chunks that stay in the cache, so time and memory grow only with their number.
_CHUNK_SAMPLES = 1 << 15
_SHARES = 8


def row_chunks(rows: Floats) -> list[Floats]:
    return [rows[part] for part in slices(len(rows), max(_CHUNK_SAMPLES // rows.shape[1], 1))]


def hann(length: int) -> Floats:
    return np.sin(np.pi * np.arange(length) / length) ** 2


def power(rows: Floats, size: int | None = None) -> Floats:
    """|FFT|² of each row, from zero frequency to Nyquist."""
    transform = fft.rfft(rows, size)
    return transform.real**2 + transform.imag**2


def hann_power(rows: Floats) -> Floats:
    """|FFT|² of each Hann-windowed row, with missing samples as 0."""
    count, length = rows.shape
    window, spectra = hann(length), np.empty((count, length // 2 + 1))
    share_out(
        lambda part: _square(fft.rfft(_tapered(rows[part], window)), spectra[part]),
        slices(count, max(_CHUNK_SAMPLES // length, 1)),
    )
    return spectra


@kernel
def _tapered(rows: Floats, taper: Floats) -> Floats:
    tapered = np.empty(rows.shape)
    for i in range(len(rows)):
        for t in range(len(taper)):
            tapered[i, t] = 0.0 if math.isnan(rows[i, t]) else rows[i, t] * taper[t]
    return tapered


@kernel
def _square(transform: NDArray[np.complex128], out: Floats) -> None:
    for i in range(len(out)):
        for k in range(out.shape[1]):
            out[i, k] = transform[i, k].real ** 2 + transform[i, k].imag ** 2


def summed_power(rows: Floats, size: int, taper: Floats | None = None) -> Floats:
    """|FFT|² of the tapered rows, summed over them, with missing samples as 0."""

    def summed(chunks: list[Floats]) -> Floats:
        total = np.zeros(size // 2 * 2 + 2)
        for chunk in chunks:
            filled = np.nan_to_num(chunk) if np.isnan(chunk.min()) else chunk
            parts = fft.rfft(np.ascontiguousarray(filled if taper is None else filled * taper), size).view(float)
            total += np.einsum("ij,ij->j", parts, parts)
        return total[::2] + total[1::2]

    chunks = row_chunks(rows)
    return np.sum(share_out(summed, [chunks[first::_SHARES] for first in range(min(_SHARES, len(chunks)))]), axis=0)


def lag_sums(rows: Floats) -> Floats:
    """Σ y_t y_{t+k} over all rows, for every lag k that a row holds."""
    length = rows.shape[1]
    size = fft.next_fast_len(2 * length, real=True)
    return fft.irfft(summed_power(rows, size), size)[:length]


def power_from_lags(sums: Floats, size: int | None = None) -> Floats:
    """|FFT|² from the lag sums. Given a covariance times a taper's own lag sums, it is the mean for that taper."""
    return 2 * fft.rfft(sums, size).real - sums[..., :1]
