"""What the classical methods share: their result, and the record made ready."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import fft

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.checks import pair
from sdofcore._numerics.segments import cut, segment_length
from sdofcore.errors import RefusalError
from sdofcore.formatting import Printed, Table, to_figures
from sdofcore.record import Record

_FEWEST_SAMPLES = 64


@dataclass(frozen=True, eq=False)
class SpectralPeak:
    """The spectrum that half-power read, as a share of its peak's `power`, and the two `edges` where it is a half."""

    frequency: Floats
    power: Floats
    edges: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Signature:
    """Random decrement's `mean` of `count` stretches, a few of those `stretches`, and the decay `fitted` to the mean.

    All are at each `lag`, in the record's standard deviations. `fitted` is NaN at the lags that were left out.
    """

    lag: Floats
    mean: Floats
    fitted: Floats
    stretches: Floats
    count: int
    time_unit: str


@dataclass(frozen=True, repr=False)
class ClassicalFit(Printed):
    """The strongest mode by `method`, which gives no interval. `modes` lists every (frequency, zeta) that it found.

    Half-power keeps the `peak`, and random decrement the `signature`, from which it read its answer.
    """

    method: str
    frequency: float
    zeta: float
    modes: tuple[tuple[float, float], ...]
    frequency_unit: str
    peak: SpectralPeak | None = field(default=None, compare=False)
    signature: Signature | None = field(default=None, compare=False)

    @property
    def omega_n(self) -> float:
        return self.frequency * math.tau

    def table(self) -> Table:
        rows = [(to_figures(frequency, 5), to_figures(zeta)) for frequency, zeta in self.modes]
        header = (f"frequency ({self.frequency_unit})", "zeta")
        return Table(self.method, [header, *rows], notes=["This method gives no interval."])


def one_mode(method: str, record: Record, cycles: float, zeta: float, **reading: Any) -> ClassicalFit:
    mode = (float(cycles * record.sample_rate), float(zeta))
    return ClassicalFit(method, *mode, (mode,), record.frequency_unit, **reading)


def centred(record: Record) -> tuple[Floats, Floats]:
    """One channel about its mean with 0 in its gaps, and 1 where it was seen."""
    if record.samples < _FEWEST_SAMPLES:
        raise RefusalError(
            f"the record is too short, with {record.samples} samples", f"give at least {_FEWEST_SAMPLES}"
        )
    values = cut(record, segment_length(record, None)).rows[0]
    return np.nan_to_num(values), 1.0 - np.isnan(values)


def band_in_cycles(record: Record, band: Sequence[float] | None) -> tuple[float, float]:
    """In cycles a sample."""
    if band is None:
        return 0.0, 0.5
    low, high = pair("band", band)
    if not 0 <= low < record.sample_rate / 2:
        raise ValueError(f"band=({low:g}, {high:g}) starts outside 0 to {record.sample_rate / 2:g}; move it within")
    return low / record.sample_rate, min(high / record.sample_rate, 0.5)


def lagged_products(first: Floats, second: Floats, lags: int) -> Floats:
    """Σ first[t]·second[t + k] along the last axis, for k below `lags`."""
    size = fft.next_fast_len(first.shape[-1] + lags, real=True)
    return fft.irfft(fft.rfft(first, size).conj() * fft.rfft(second, size), size)[..., :lags]


def memory(values: Floats) -> int:
    """The last lag at which the covariance is still half of what it is at the first few, which leave out the noise."""
    products = np.abs(lagged_products(values, values, values.size // 3))[1:]
    return 1 + int(np.flatnonzero(products >= products[:4].max() / 2)[-1])
