"""One channel cut into segments, and their sufficient statistics.

S = Σ y yᵀ over segments without gaps is all that a stationary Gaussian process can learn from them. A segment read
backwards has the same likelihood, so S is averaged with its reverse. Its corner s + t < n then holds all of it, and a
smaller corner serves a filter that forgets quickly.
"""

import sys
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.checks import finite, positive
from sdofcore._numerics.compiled import kernel
from sdofcore._numerics.fourier import hann_power, lag_sums
from sdofcore._numerics.simd import LANES, load, repeat, store
from sdofcore._numerics.threads import parallel_map, slices
from sdofcore.errors import RefusalError
from sdofcore.record import AnyRecord, Record

# Up to this length, the whole of S costs little more than its lag sums would by the FFT.
_SHORT = 384
_ROWS_AT_ONCE = 32
_TILE = 6  # rows of S summed side by side, which is as many as the registers of AVX2 hold
MIN_SEGMENT_SAMPLES = 16

# glibc hands freed memory back to the system until it has seen a block as large as this one come and go. Fetching it
# again for every record would add a half to the time of a fit. The block is never touched, so it costs nothing.
np.empty(1 << 20)


class Products:
    """The sums along S's diagonals, and as much of its upper triangle as has been asked for."""

    def __init__(self, rows: Floats) -> None:
        self.rows = rows
        self.corner = np.empty((0, 0))
        if self.outnumber_samples and rows.shape[1] <= _SHORT:
            self.widen(rows.shape[1])
            self.lag_sums = _diagonal_sums(self.corner)
        else:
            self.lag_sums = lag_sums(rows)

    @property
    def outnumber_samples(self) -> bool:
        """Whether the segments are so many that S is quicker to read than they are."""
        return 2 * len(self.rows) >= self.rows.shape[1]

    def widen(self, size: int) -> None:
        """Make `corner` hold S[s, t] for s ≤ t and s + t < `size`, or all of s ≤ t if that is a segment's length.

        It has `size` rows, and spare columns to fill the lanes.
        """
        count, length = self.rows.shape
        halves = slices(count, (count + 1) // 2 if count * size**2 > 4e6 else count)
        corner, *others = parallel_map(lambda part: _end_products(self.rows[part], size), halves)
        _complete(corner, others[0] if others else np.zeros_like(corner), size, size == length)
        self.corner = corner[:size]


@kernel
def _end_products(rows: Floats, size: int) -> Floats:
    """Not a matrix product, since BLAS's threads stall for tens of milliseconds when a server's cores are busy."""
    corner, ends = np.zeros((size + _TILE, size + LANES)), np.zeros((2 * _ROWS_AT_ONCE, size + LANES))
    for base in range(0, len(rows), _ROWS_AT_ONCE):
        count = min(_ROWS_AT_ONCE, len(rows) - base)
        for k in range(count):
            head, tail = rows[base + k], rows[base + k, rows.shape[1] - size :]
            for t in range(size):
                ends[2 * k, t] = head[t]
            for t in range(size):
                ends[2 * k + 1, t] = tail[np.uint64(size - 1 - t)]
        for s in range(0, (size + 1) // 2, _TILE):
            for t in range(s, size - s, LANES):
                sum0 = sum1 = sum2 = sum3 = sum4 = sum5 = repeat(0.0)
                for k in range(2 * count):
                    later, u = load(ends, k, t), np.uint32(s)
                    sum0, sum1 = sum0 + ends[k, u] * later, sum1 + ends[k, u + 1] * later
                    sum2, sum3 = sum2 + ends[k, u + 2] * later, sum3 + ends[k, u + 3] * later
                    sum4, sum5 = sum4 + ends[k, u + 4] * later, sum5 + ends[k, u + 5] * later
                store(corner, s, t, load(corner, s, t) + sum0)
                store(corner, s + 1, t, load(corner, s + 1, t) + sum1)
                store(corner, s + 2, t, load(corner, s + 2, t) + sum2)
                store(corner, s + 3, t, load(corner, s + 3, t) + sum3)
                store(corner, s + 4, t, load(corner, s + 4, t) + sum4)
                store(corner, s + 5, t, load(corner, s + 5, t) + sum5)
    return corner


@kernel
def _complete(corner: Floats, other: Floats, size: int, whole: bool) -> None:
    """Average the two ends of both halves, clear what spilled over, and mirror the corner of a `whole` segment."""
    for s in range(min(size // 2 + _TILE, size)):
        for t in range(corner.shape[1]):
            corner[s, t] = (corner[s, t] + other[s, t]) / 2 if s <= t < size - s else 0.0
    if whole:
        for s in range(size):
            for t in range(max(s, size - s), size):
                corner[s, t] = corner[size - 1 - t, size - 1 - s]


def _diagonal_sums(corner: Floats) -> Floats:
    """Read in rows one longer, each diagonal is a column; what wraps round is from below the diagonal, and so is 0."""
    size, width = corner.shape
    return np.append(corner, np.zeros(size)).reshape(size, width + 1)[:, :size].sum(axis=0)


@dataclass(frozen=True, eq=False)
class Segments:
    """A record less `mean` and over `scale`, as whole segments in `rows` and the shorter `tail` left over."""

    rows: Floats
    tail: Floats
    mean: float
    scale: float
    has_gaps: bool

    @property
    def length(self) -> int:
        return self.rows.shape[1]

    @cached_property
    def spectra(self) -> Floats:
        """Each whole segment's Hann periodogram, unscaled."""
        return hann_power(self.rows)

    @cached_property
    def products(self) -> Products:
        """Of the whole segments, with missing samples as 0."""
        return Products(np.nan_to_num(self.rows) if self.has_gaps else self.rows)


# Each living record's latest cut, so that a fit, its surfaces and its covariance make one pass over the data.
_latest: WeakKeyDictionary[Record, tuple[tuple[int, float | None], Segments]] = WeakKeyDictionary()


def segment_length(record: Record, segment_duration: float | None) -> int:
    if record.channels > 1:
        raise ValueError(
            f"the record has {record.channels} channels of {record.samples} samples; "
            f"choose one, as in record.channel({record.names[0]!r})"
        )
    if segment_duration is None:
        return record.samples
    samples = positive("segment_duration", segment_duration) * record.sample_rate
    given = f"segment_duration={segment_duration} {record.time_unit}"
    if samples >= record.samples + 0.5:
        raise ValueError(
            f"{given} is longer than the record's {record.duration:g}; shorten it, or leave it out to take the whole"
        )
    length = min(round(samples), record.samples)
    if length < MIN_SEGMENT_SAMPLES:
        raise ValueError(
            f"{given} is {length} samples at {record.sample_rate:g} {record.frequency_unit}; "
            f"a segment needs at least {MIN_SEGMENT_SAMPLES}"
        )
    return length


def cut(record: Record, length: int, mean: float | None = None) -> Segments:
    """Segments of `length` samples about `mean`, which is by default the record's own."""
    latest = _latest.get(record)
    if latest is None or latest[0] != (length, mean):
        latest = _latest[record] = ((length, mean), _cut(record, length, mean))
    return latest[1]


def _cut(record: Record, length: int, mean: float | None) -> Segments:
    values = record.values.ravel()
    low, high = values.min(), values.max()
    if has_gaps := bool(np.isnan(low)):
        low, high = np.nanmin(values), np.nanmax(values)
    if mean is None:
        if has_gaps or low == high or values.size < MIN_SEGMENT_SAMPLES:
            check_varies(record)
        # One mean for the whole record: removing each segment's own mean biases zeta low.
        mean = float(np.nanmean(values) if has_gaps else values.mean())
    # Scaled to at most 1, so that squares neither overflow nor underflow in any units.
    scale = max(float(max(abs(high - finite("mean", mean)), abs(low - mean))) or 1.0, sys.float_info.min)
    scaled = values - mean
    scaled *= 1 / scale
    whole = len(scaled) // length * length
    return Segments(scaled[:whole].reshape(-1, length), scaled[whole:], mean, scale, has_gaps)


def check_varies(record: AnyRecord) -> None:
    values = record.values.ravel()
    present = values.size - np.count_nonzero(np.isnan(values))
    if present < MIN_SEGMENT_SAMPLES:
        raise RefusalError(
            f"the record is too short, with {present} measured samples", f"give at least {MIN_SEGMENT_SAMPLES}"
        )
    if (low := np.fmin.reduce(values)) == np.fmax.reduce(values):
        raise RefusalError(f"the record is constant at {low:g}, so it holds no vibration", "give one that varies")
