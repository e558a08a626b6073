"""How much high-frequency content each segment has: the labels of the paper's Figure 4."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from sdofcore.checks import Floats
from sdofcore.cores import share_out
from sdofcore.fourier import hann, power, power_from_lags, row_chunks

_RESONANT_BELOW, _HIGH_ABOVE = 0.8, 1.2


def cutoff_for(frequency: float) -> float:
    """1.5 times the natural frequency, lowered near Nyquist to leave a band above it; in cycles a sample."""
    return min(1.5 * frequency, (frequency + 0.5) / 2, 0.45)


def high_shares(rows: Floats, cutoff: float, covariance: Floats) -> tuple[Floats, Floats]:
    """Each row's share of its Hann-windowed energy above `cutoff`, and the share that `covariance` expects."""
    length = rows.shape[1]
    frequency, window = fft.rfftfreq(length), hann(length)
    # Every bin but the two ends stands for a negative frequency too.
    counts = np.where((frequency > 0) & (frequency < 0.5), 2.0, 1.0)
    bands = np.column_stack([counts * (frequency > cutoff), counts])

    def share(spectra: Floats, bands: Floats = bands) -> Floats:
        high, total = (spectra @ bands).T
        return np.divide(high, total, out=np.full(len(total), np.nan), where=total > 0)

    def expected(tapers: Floats) -> Floats:
        return share(power_from_lags(covariance * fft.irfft(power(tapers, 2 * length))[:, :length]))

    complete, paired_bands = expected(window[None]), bands.repeat(2, axis=0)

    def shares(chunk: Floats) -> tuple[Floats, Floats]:
        # A gap's edges add high frequencies, so a segment with gaps has an expectation of its own.
        gaps = np.isnan(chunk.min())
        parts = fft.rfft((np.nan_to_num(chunk) if gaps else chunk) * window).view(float)
        found = share(np.square(parts, out=parts), paired_bands)
        return found, expected(~np.isnan(chunk) * window) if gaps else complete.repeat(len(chunk))

    found, awaited = np.hstack(share_out(shares, row_chunks(rows)))
    return found, awaited


def labels(share: Floats, expected: Floats) -> NDArray[np.str_]:
    return np.select(
        [share < _RESONANT_BELOW * expected, share > _HIGH_ABOVE * expected], ["resonant", "high"], "mixed"
    )
