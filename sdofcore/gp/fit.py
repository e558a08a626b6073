"""One estimate from the whole record, pooled over its segments, with intervals from the profile likelihood."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import overload

from sdofcore._numerics.checks import confidence, one_of
from sdofcore._numerics.segments import MIN_SEGMENT_SAMPLES, segment_length
from sdofcore.formatting import Printed, Table, estimate_rows, to_figures
from sdofcore.gp.adequacy import find_problems
from sdofcore.gp.band.curves import band_covariance, band_spectrum
from sdofcore.gp.band.likelihood import BandLikelihood, prepare_band
from sdofcore.gp.band.periodogram import shortest_length
from sdofcore.gp.band.segments import least_variances
from sdofcore.gp.coordinates import at_boundary, from_points, to_points
from sdofcore.gp.dependence import estimate_inflation
from sdofcore.gp.information import Bound, cramer_rao
from sdofcore.gp.intervals import allowed_rise, reach_of_rise
from sdofcore.gp.likelihood import Likelihood, prepare
from sdofcore.gp.newton import Minimum
from sdofcore.gp.optimum import descend, optima, optimal_point, optimum, stands_out
from sdofcore.gp.sums.fit import KernelSum, describe, warnings_of
from sdofcore.gp.sums.likelihood import search_once
from sdofcore.oscillator import Oscillator
from sdofcore.record import AnyRecord, Record, UnevenRecord
from sdofcore.spectra import Covariance, Spectrum, measure_covariance, measure_spectrum

# The mean, σ_f, ω, ζ and the noise.
_FITTED = 5
# The paper's segments last 25 decay times. Under 8 their fits are much biased, and under 30 of them make no histogram.
_AMPLE_DECAY_TIMES, _LEAST_DECAY_TIMES, _AMPLE_SEGMENTS = 25, 8, 30


@dataclass(frozen=True, repr=False)
class KernelFit(Printed):
    """The most likely oscillator.

    `nlml` is that of the values less `mean`. `converged` is false if the search failed or ended at a boundary.
    `problems` says in plain words where the model does not describe the data. With a `band`, `system.sigma_f` and
    `noise` describe only what lies within it.
    """

    system: Oscillator
    mean: float
    noise: float
    nlml: float
    converged: bool
    problems: tuple[str, ...]
    record: Record = field(compare=False)
    segment_duration: float | None
    band: tuple[float, float] | None = None

    @property
    def omega_n(self) -> float:
        return self.system.omega_n

    @property
    def frequency(self) -> float:
        return self.system.frequency

    @property
    def zeta(self) -> float:
        return self.system.zeta

    @property
    def adequate(self) -> bool:
        return not self.problems

    def interval(self, name: str, level: float = 0.95) -> tuple[float, float]:
        """The profile likelihood interval, which allows for the other parameters and the noise being unknown.

        An end that the data do not fix is 0 or infinity.

        Args:
            name: "omega_n", "frequency" or "zeta".
            level: The probability, such as 0.95.
        """
        rate = self.record.sample_rate
        axes = {"omega_n": (0, rate), "frequency": (0, rate / math.tau), "zeta": (1, 1.0)}
        axis, factor = axes[one_of("name", name, tuple(axes))]
        if self.band:
            low, high = prepare_band(self.record, self.band).interval(axis, confidence(level))
        else:
            low, high = profile_interval(prepare(self.record, self.segment_duration), axis, confidence(level))
        return low * factor, high * factor

    @property
    def shortest_segment(self) -> float:
        """The least `segment_duration` that `fit_segments` takes for this record and band."""
        length = shortest_length(prepare_band(self.record, self.band).band) if self.band else 0
        return min(max(length, MIN_SEGMENT_SAMPLES), self.record.samples) / self.record.sample_rate

    @property
    def suggested_segment(self) -> float:
        """A `segment_duration` that gives many segments, each of enough decay times for a fair fit of its own."""
        decay_time, record = 1 / (self.omega_n * min(self.zeta, 0.5 / self.zeta)), self.record
        duration = min(_AMPLE_DECAY_TIMES * decay_time, record.duration / _AMPLE_SEGMENTS)
        duration = min(max(duration, _LEAST_DECAY_TIMES * decay_time, 2 * self.shortest_segment), record.duration)
        return round(duration * record.sample_rate) / record.sample_rate

    def spectrum(self, segment_duration: float | None = None) -> Spectrum:
        """The measured spectrum of what was fitted, whose `expected(system, noise)` is the model's.

        Args:
            segment_duration: The reciprocal of its resolution; by default the fit's own, or else the whole record.
        """
        duration = segment_duration or self.segment_duration
        if self.band:
            return band_spectrum(prepare_band(self.record, self.band), self.record, self._length(duration))
        return measure_spectrum(self.record, segment_duration=duration)

    def covariance(self, segment_duration: float | None = None) -> Covariance:
        """The measured covariance of what was fitted, whose `expected(system, noise)` is the model's.

        Args:
            segment_duration: The longest lag; by default the fit's own segments', or else the whole record's.
        """
        duration = segment_duration or self.segment_duration
        if self.band:
            return band_covariance(prepare_band(self.record, self.band), self.record, self._length(duration))
        return measure_covariance(self.record, segment_duration=duration)

    def bound(self, segment_duration: float) -> Bound:
        """The Cramér–Rao bound on one segment's estimates, if this fit is the truth.

        Args:
            segment_duration: The segment's length.
        """
        record = self.record
        if self.band:
            variances = least_variances(prepare_band(record, self.band), record, self._length(segment_duration))
            omega_n, zeta = (math.sqrt(variance) if variance > 0 else math.inf for variance in variances)
            return Bound(self.system, omega_n * self.omega_n, zeta * self.zeta)
        sampling = {"duration": segment_duration, "sample_rate": record.sample_rate}
        return cramer_rao(self.system, **sampling, noise=self.noise, quantity=record.quantity, segments=1)

    def _length(self, segment_duration: float | None) -> int:
        return segment_length(self.record, segment_duration)

    def table(self) -> Table:
        record = self.record
        units = {"omega_n": record.omega_unit, "frequency": record.frequency_unit, "zeta": ""}
        rows = estimate_rows(self, units)
        rows.append(("sigma_f", to_figures(self.system.sigma_f, 4), "", record.units[0]))
        rows.append(("noise", to_figures(100 * self.noise), "", f"% of the {'band' if self.band else 'variance'}"))
        cut = "" if self.segment_duration is None else f" in segments of {self.segment_duration:g} {record.time_unit}"
        if self.band:
            cut = f" on {to_figures(self.band[0], 4)} to {to_figures(self.band[1], 4)} {record.frequency_unit}"
        return Table(
            f"Kernel fit to {record.samples} samples{cut}",
            [("", "estimate", "95% interval", "unit"), *rows],
            warnings_of(self),
        )


@dataclass(frozen=True, repr=False)
class UnevenFit(KernelFit):
    """The most likely oscillator at uneven times. What needs a rate, such as `spectrum`, is refused.

    `aliases` are other frequencies that fit as well, and `notes` name them. `searched` is the range of frequency.
    """

    record: UnevenRecord = field(compare=False)  # type: ignore[assignment]
    _sum: KernelSum = field(kw_only=True)

    @property
    def aliases(self) -> tuple[float, ...]:
        return self._sum.modes[0].aliases

    @property
    def searched(self) -> tuple[float, float]:
        return self._sum.searched

    @property
    def notes(self) -> tuple[str, ...]:
        return self._sum.notes

    def interval(self, name: str, level: float = 0.95) -> tuple[float, float]:
        return self._sum.modes[0].interval(name, level)

    def table(self) -> Table:
        title = f"Kernel fit to {self.record.samples} samples at uneven times"
        return replace(super().table(), title=title, notes=self.notes)


@overload
def fit_kernel(
    record: Record, *, segment_duration: float | None = None, band: Sequence[float] | None = None
) -> KernelFit: ...
@overload
def fit_kernel(
    record: UnevenRecord, *, segment_duration: None = None, band: Sequence[float] | None = None
) -> UnevenFit: ...
def fit_kernel(
    record: AnyRecord, *, segment_duration: float | None = None, band: Sequence[float] | None = None
) -> KernelFit:
    """Minimise the NLML, summed over segments, in frequency, damping, amplitude and noise. It needs no first guess.

    One mean is removed from the whole record, and samples left over count as one more segment. Newton steps start
    from the periodogram's peaks, with ω up to Nyquist and ζ up to 50. Calls on one record with one `segment_duration`
    share their pass over the data.

    On a `band`, the spectrum is multiplied by a fitted power of frequency, which allows for the quantity, a gentle
    filter or a coloured force, and the background is another such power. A line is removed and the ends are faded
    against leakage. Gaps are filled with the slow motion only, and the model is blurred to match. Intervals widen for
    the fade and for a force that comes in bursts. The band must resolve ten frequencies, and the record must last
    three decay times.

    Args:
        record: One channel of ambient vibration. A velocity takes the velocity kernel, and an unknown quantity the
            displacement kernel. An acceleration needs a `band`.
        segment_duration: The length of the segments, which count as independent. By default there is one.
        band: A range (low, high) of frequency to fit alone, which leaves out other modes, filters and drift. Its
            Fourier bins are pooled over the uncut record, so the estimate is the same for any `segment_duration`.
            At uneven times it is the range to search, as in `fit_kernel_sum`, and every sample still counts.
    """
    if isinstance(record, UnevenRecord):
        whole = describe(search_once(record, segment_duration, band), record)
        system = Oscillator(whole.modes[0].omega_n, whole.modes[0].zeta, whole.modes[0].sigma_f)
        shared = {name: getattr(whole, name) for name in ("mean", "noise", "nlml", "converged", "problems", "record")}
        ends = None if band is None else (float(band[0]), float(band[1]))
        return UnevenFit(system, **shared, segment_duration=None, band=ends, _sum=whole)
    if band is not None:
        return _band_fit(prepare_band(record, band, segment_duration), record, segment_duration, band)
    likelihood = prepare(record, segment_duration)
    best, point = optimum(likelihood), optimal_point(likelihood)
    theta, zeta, ratio = map(float, point)
    sigma_f = likelihood.profiled(point[None])[1][0] * likelihood.segments.scale
    return KernelFit(
        system=Oscillator(theta * record.sample_rate, zeta, sigma_f),
        mean=likelihood.segments.mean,
        noise=ratio / (1 + ratio),
        nlml=best.value + likelihood.unscaling,
        converged=best.converged and not at_boundary(best.x, likelihood.bounds()),
        problems=find_problems(likelihood),
        record=record,
        segment_duration=segment_duration,
    )


def _band_fit(
    likelihood: BandLikelihood, record: Record, segment_duration: float | None, band: Sequence[float]
) -> KernelFit:
    return KernelFit(
        system=Oscillator(
            math.exp(likelihood.x[0]) * record.sample_rate, math.exp(likelihood.x[1]), likelihood.sigma_f
        ),
        mean=likelihood.mean,
        noise=likelihood.noise,
        nlml=likelihood.nlml + likelihood.unscaling,
        converged=likelihood.converged,
        problems=likelihood.problems,
        record=record,
        segment_duration=segment_duration,
        band=(float(band[0]), min(float(band[1]), record.sample_rate / 2)),
    )


def profile_interval(likelihood: Likelihood, axis: int, level: float) -> tuple[float, float]:
    """The span of θ (axis 0) or ζ (axis 1) that the likelihood ratio does not reject, the rest refitted.

    An end that the data do not fix within the search is 0 or infinity.
    """
    if not stands_out(likelihood):
        return 0.0, math.inf
    found = optima(likelihood)
    rise = allowed_rise(likelihood.samples, _FITTED, likelihood.samples * math.exp(found[0].x[0]) / math.tau, level)
    rise *= estimate_inflation(likelihood, axis)
    # Among many optima the best is partly luck, so a close rival gets its whole span and a wider margin.
    rivals = [minimum for minimum in found if minimum.value - found[0].value < 2 * rise]
    ends = [_profile_end(likelihood, minimum, axis, rise, side) for minimum in rivals for side in (-1, 1)]
    return math.exp(min(ends)), math.exp(max(ends))


def _profile_end(likelihood: Likelihood, best: Minimum, axis: int, rise: float, side: int) -> float:
    bounds = likelihood.bounds()
    room = abs(bounds[int(side > 0), axis] - best.x[axis])
    inside = best.x

    def rise_at(distance: float) -> float:
        nonlocal inside
        held = bounds.copy()
        held[:, axis] = best.x[axis] + side * distance
        # Carry the noise ratio over, not u, whose meaning shifts with θ and ζ.
        point = to_points(inside[None], likelihood.velocity)
        found = descend(likelihood, from_points(point, likelihood.velocity, held)[0], held, tolerance=1e-3)
        if found.value - best.value < rise:
            inside = found.x
        return found.value - best.value

    return best.x[axis] + side * reach_of_rise(rise_at, rise, best.hessian[axis, axis], room)
