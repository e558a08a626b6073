"""A record of either kind as the Kalman filter takes it, and the frequencies that its times can tell apart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.checks import pair
from sdofcore._numerics.segments import MIN_SEGMENT_SAMPLES, check_varies, segment_length
from sdofcore._numerics.simd import LANES
from sdofcore._numerics.threads import parallel_map, slices
from sdofcore.errors import RefusalError
from sdofcore.gp.routes.kalman import lane_table, sum_terms
from sdofcore.oscillator import is_velocity
from sdofcore.record import AnyRecord, UnevenRecord

# A step after which nothing is remembered, as between two segments.
_RESTART = 1e100
_NO_TRACE = np.empty((0, 0))
# Filter steps that are worth a thread's while.
_WORK_AT_ONCE = 1 << 19
# A second sample at one time is given at least this variance, or no noise would make the covariance singular.
_REPEAT_VARIANCE = 1e-14
# At random times, about one step in fifty is under half a period at this multiple of the mean rate.
_MOST_RATES = 25
# Steps lie on a grid if the mean cosine of their phases at its rate is above this: a jitter of about 2% of a step.
_ON_GRID = 0.98
_STEPS_TESTED = 400


@dataclass(frozen=True, eq=False)
class Samples:
    """The measured values less `centre` and over `scale`, each with its own error's variance and a step to the next.

    `omega_range` is where modes are sought. `grid_rate` is that of a grid which the times lie on, if it set the range.
    """

    steps: Floats
    values: Floats
    variances: Floats
    velocity: bool
    centre: float
    scale: float
    omega_range: tuple[float, float] = (0.0, math.inf)
    grid_rate: float | None = None

    @property
    def count(self) -> int:
        return self.values.size

    @cached_property
    def duration(self) -> float:
        return float(self.steps.sum())

    @cached_property
    def has_errors(self) -> bool:
        return bool(self.variances.max() > _REPEAT_VARIANCE)

    @property
    def unscaling(self) -> float:
        """What turns an NLML of the scaled values into one in the record's units."""
        return self.count * math.log(self.scale)

    def part(self, first: int, count: int) -> "Samples":
        kept = slice(first, first + count)
        return replace(self, steps=self.steps[kept], values=self.values[kept], variances=self.variances[kept])

    def terms(self, points: Floats) -> Floats:
        """Rows of yᵀK⁻¹y and log det K."""
        parts = parallel_map(lambda part: self._filter(points[part], _NO_TRACE), self.shares(len(points)))
        return np.hstack(parts)[:, : len(points)]

    def shares(self, points: int) -> list[slice]:
        """So many points, in parts that fill the lanes and are each worth a thread."""
        return slices(points, LANES * (_WORK_AT_ONCE // (LANES * self.count) + 1))

    def nlml(self, terms: Floats) -> Floats:
        return (terms[0] + terms[1] + self.count * math.log(math.tau)) / 2

    def traced(self, points: Floats) -> tuple[float, Floats]:
        """The first point's NLML, and for each sample a row of the points' innovations and one of their precisions."""
        trace = np.empty((2 * self.count, -(-len(points) // LANES) * LANES))
        return float(self.nlml(self._filter(points, trace)[:, 0])), trace

    def _filter(self, points: Floats, trace: Floats) -> Floats:
        table, alone = lane_table(points), len(points) == 1
        return sum_terms(table, alone, self.velocity, self.steps, self.values, self.variances, trace)


def one_piece(record: AnyRecord, segment_duration: float | None) -> None:
    """Check that the record has one channel, and that nobody asks for segments of an uneven one."""
    if not isinstance(record, UnevenRecord):
        segment_length(record, None)
    elif segment_duration is not None:
        raise ValueError(f"segment_duration={segment_duration} needs even times; leave it out for an UnevenRecord")


def check_repeats(record: AnyRecord, noise: float) -> None:
    """Two exact samples at one time have no likelihood."""
    if isinstance(record, UnevenRecord) and noise == 0:
        exact = record.times if record.errors is None else record.times[record.errors == 0]
        for time in exact[1:][np.diff(exact) == 0][:1]:
            raise ValueError(f"the time {time:.12g} is repeated, which noise=0 does not allow; give noise or errors")


def takes_velocity(record: AnyRecord) -> bool:
    """An acceleration has no kernel, and at uneven times no Fourier bins either. The velocity's is the nearest."""
    is_stand_in = isinstance(record, UnevenRecord) and record.quantity == "acceleration"
    return is_stand_in or is_velocity(record.quantity)


def read_samples(
    record: AnyRecord, velocity: bool, centre: float, scale: float, segment_duration: float | None = None
) -> Samples:
    one_piece(record, segment_duration)
    if isinstance(record, UnevenRecord):
        values, steps = record.values, np.diff(record.times, append=record.times[-1])
        variances = np.zeros(values.size) if record.errors is None else (record.errors / scale) ** 2
        repeats = np.flatnonzero(steps[:-1] == 0) + 1
        variances[repeats] = np.maximum(variances[repeats], _REPEAT_VARIANCE)
    else:
        places = np.flatnonzero(~np.isnan(record.values.ravel()))
        values, variances = record.values.ravel()[places], np.zeros(places.size)
        steps = np.diff(places, append=places[-1]) / record.sample_rate
        steps[:-1][np.diff(places // segment_length(record, segment_duration)) > 0] = _RESTART
    return Samples(steps, (values - centre) / scale, variances, velocity, centre, scale)


def searchable(record: AnyRecord, band: Sequence[float] | None, velocity: bool | None = None) -> Samples:
    """The samples in units of their own spread, with the range to search: `band`, or what the times justify."""
    one_piece(record, None)
    check_varies(record)
    centre = float(np.nanmean(record.values))
    reach = float(np.nanmax(np.abs(record.values - centre)))
    scale = reach * float(np.nanstd((record.values - centre) / reach))
    samples = read_samples(record, takes_velocity(record) if velocity is None else velocity, centre, scale)
    if not samples.duration:
        raise RefusalError(f"every sample is at the time {record.start:g}", "give samples at different times")
    samples = _without_copies(samples)
    lowest = 0.02 / samples.duration
    if band is not None:
        low, high = pair("band", band)
        if low < 0 or math.tau * high <= 2 * lowest:
            raise ValueError(
                f"band=({low:g}, {high:g}) is out of range; start at 0 or more, and end above {lowest / math.pi:.3g}"
            )
        return replace(samples, omega_range=(max(math.tau * low, lowest), math.tau * high))
    if not isinstance(record, UnevenRecord):
        return replace(samples, omega_range=(lowest, math.pi * record.sample_rate))
    steps = samples.steps[samples.steps > 0]
    # The median, so that long gaps do not lower it. At random times this is the mean rate.
    ceiling = _MOST_RATES * math.log(2) / float(np.median(steps))
    rate = grid_rate(steps, 2 * ceiling)
    return replace(samples, omega_range=(lowest, math.tau * (rate / 2 if rate else ceiling)), grid_rate=rate)


def _without_copies(samples: Samples) -> Samples:
    """If every repeated time has the same value again, those are copies. They would pass for proof of no noise."""
    is_repeated = np.append(samples.steps[:-1] == 0, False)
    is_copied = is_repeated & (samples.values == np.roll(samples.values, -1))
    if samples.has_errors or not is_copied.any() or (is_copied != is_repeated).any():
        return samples
    kept = ~is_copied
    if kept.sum() < MIN_SEGMENT_SAMPLES:
        raise RefusalError(
            f"only {kept.sum()} samples are not copies of another", f"give at least {MIN_SEGMENT_SAMPLES}"
        )
    return replace(samples, steps=samples.steps[kept], values=samples.values[kept], variances=0 * samples.steps[kept])


def grid_rate(steps: Floats, highest: float) -> float | None:
    """The lowest rate, up to `highest`, of a grid whose spacing divides nearly all the steps."""
    steps = np.sort(steps)[:: steps.size // _STEPS_TESTED + 1]
    short = steps[steps.size // 10]
    short = float(np.median(steps[(steps >= short) & (steps < 1.3 * short)]))
    rates = np.arange(1, max(int(highest * short), 1) + 1)[:, None] / short
    # A long step's count of spacings is known only once shorter ones have fixed the spacing.
    for reach in (1.5, 6, 40):
        near = steps[(steps > short / 1.5) & (steps < reach * short)]
        rates = np.rint(rates * near).sum(axis=1, keepdims=True) / near.sum()
    fitting = rates[np.cos(math.tau * rates * steps).mean(axis=1) > _ON_GRID]
    return float(fitting[0, 0]) if fitting.size else None
