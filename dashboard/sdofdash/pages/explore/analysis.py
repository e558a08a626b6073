"""The library's results for one record, and for the part of it that the visitor is looking at."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from sdofcore import (
    Bound,
    Covariance,
    Descent,
    KernelFit,
    KernelMode,
    KernelSum,
    Oscillator,
    Record,
    SegmentFits,
    Spectrum,
    Surface,
    UnevenRecord,
    cramer_rao,
    descend,
    fit_kernel,
    fit_kernel_sum,
    fit_segments,
    likelihood_surface,
    measure_covariance,
    measure_spectrum,
    profile_surface,
)
from sdofdash.pages.explore.sources import Experiment
from sdofdash.plots.axes import peak_span, tighten
from sdofdash.plots.view import Span

PARAMETERS = ("omega_n", "zeta")
WHOLE_GRID = (96, 48)
PEAK_GRID = (55, 45)
ALIASED_GRID = (200, 64)  # a surface that reaches past Nyquist has many narrow optima
GAPPED_COARSENING = 0.6  # with missing samples, each point costs a pass over the record
UNEVEN_GRIDS = {WHOLE_GRID: (64, 32), ALIASED_GRID: (84, 26), PEAK_GRID: (26, 20)}  # where a point costs more still
SEARCHED = (0.0, 256.0)  # Hz, at random times
# Past critical damping the likelihood flattens out, so an unbounded interval is shown only this far.
PEAK_ZETA_LIMIT = 3.0
BAND_ZETAS = 5  # how far a band's whole surface reaches, in estimates of ζ


@dataclass(frozen=True, eq=False)
class Analysis:
    experiment: Experiment
    fit: KernelFit | KernelSum
    estimate: KernelFit | KernelMode  # of the mode that the page is about
    intervals: dict[str, Span]
    segments: SegmentFits | None = None  # at random times and for two kernels there are none
    bound: Bound | None = None  # for one segment; about the truth, or else about the pooled fit

    @property
    def system(self) -> Oscillator:
        return self.estimate.system if isinstance(self.estimate, KernelFit) else self.estimate

    @property
    def modes(self) -> Sequence[Oscillator]:
        return self.fit.modes if isinstance(self.fit, KernelSum) else [self.system]

    @property
    def record(self) -> Record:
        return self.experiment.record

    @property
    def extent(self) -> Span:
        return self.record.start, self.record.start + self.record.duration


def fit_whole(experiment: Experiment) -> tuple[KernelFit | KernelSum, KernelFit | KernelMode]:
    """The fit of the whole record, and the estimate in it of the mode that the page is about."""
    uneven, truth = experiment.uneven, experiment.truth
    if truth and experiment.kernels > 1:
        both = fit_kernel_sum(uneven or experiment.record, count=experiment.kernels, band=SEARCHED if uneven else None)
        return both, min(both.modes, key=lambda mode: abs(mode.omega_n - truth.omega_n))
    if uneven:
        fit: KernelFit = fit_kernel(uneven, band=SEARCHED)
    else:
        fit = fit_kernel(experiment.record, segment_duration=experiment.pooled_duration, band=experiment.band)
    return fit, fit


def analyse(experiment: Experiment, earlier: Analysis | None = None) -> Analysis:
    """An `earlier` analysis lends its pooled fit, if that is the same, as a measured record's is for any segments."""
    record, band = experiment.record, experiment.band
    terms = attrgetter("band", "pooled_duration")
    if earlier and earlier.record is record and terms(earlier.experiment) == terms(experiment):
        fit, estimate, intervals = earlier.fit, earlier.estimate, earlier.intervals
    else:
        fit, estimate = fit_whole(experiment)
        intervals = _intervals(estimate)
    if experiment.uneven or isinstance(fit, KernelSum):
        return Analysis(experiment, fit, estimate, intervals)
    segments = fit_segments(record, segment_duration=experiment.segment_duration, band=band)
    if band:
        return Analysis(experiment, fit, fit, intervals, segments, fit.bound(segments.duration))
    bound = cramer_rao(
        experiment.truth or fit.system,
        duration=segments.duration,
        sample_rate=record.sample_rate,
        noise=fit.noise if experiment.true_noise is None else experiment.true_noise,
        quantity=record.quantities[0] or "displacement",
    )
    return Analysis(experiment, fit, fit, intervals, segments, bound)


def _intervals(fit: KernelFit | KernelMode) -> dict[str, Span]:
    return {name: fit.interval(name) for name in PARAMETERS}


@dataclass(frozen=True, eq=False)
class Focus:
    """What the surfaces and curves describe: the whole record, or one segment of it."""

    record: Record
    system: Oscillator
    noise: float
    nlml: float
    intervals: dict[str, Span]
    omega_limit: float
    segment: int | None = None
    segment_duration: float | None = None
    mean: float | None = None  # None for the record's own, which shares the fit's pass over the data
    has_gaps: bool = False
    band: Span | None = None

    @property
    def _terms(self) -> dict[str, Any]:
        """The arguments that say which likelihood is meant."""
        return {"record": self.record, "segment_duration": self.segment_duration, "mean": self.mean, "band": self.band}

    def surface(self, omega_n: ArrayLike, zeta: ArrayLike) -> Surface:
        return likelihood_surface(omega_n=omega_n, zeta=zeta, noise=self.noise, **self._terms)

    def whole_surface(self, truth: Oscillator | None) -> Surface:
        # The range grows only to keep an estimate at its edge in sight.
        omega_end = max(self.omega_limit, 1.04 * self.system.omega_n)
        # An alias decays as fast as the truth but turns faster, so the aliases crowd towards ζ = 0.
        usual = min(2 * max(truth.zeta, self.system.zeta), 1) if truth and truth.omega_n > self.nyquist else 1
        highest = max(self.system.zeta, truth.zeta if truth else 0)
        zeta_end = float(np.clip(1.25 * highest, usual, PEAK_ZETA_LIMIT))
        columns, rows = self._affordable(ALIASED_GRID if self.omega_limit > self.nyquist else WHOLE_GRID)
        return self.surface(
            np.linspace(omega_end / 400, omega_end, columns), np.linspace(zeta_end / 400, zeta_end, rows)
        )

    @property
    def nyquist(self) -> float:
        """In radians."""
        return np.pi * self.record.sample_rate

    def _affordable(self, grid: tuple[int, int]) -> tuple[int, int]:
        share = GAPPED_COARSENING if self.has_gaps else 1
        return round(share * grid[0]), round(share * grid[1])

    def peak_surface(self, truth: Oscillator | None) -> Surface:
        omega_n = peak_span(self.system.omega_n, self.intervals["omega_n"], self.omega_limit)
        zeta = peak_span(self.system.zeta, self.intervals["zeta"], PEAK_ZETA_LIMIT)
        surface = self._grid(omega_n, zeta)
        # An unbounded interval, or one that spans a rival optimum, can leave the peak a speck.
        inside = surface.nlml <= surface.nlml.min() + surface.threshold()
        marked = [self.system] if truth is None else [self.system, truth]
        closer = (
            tighten(surface.omega_n, inside.any(axis=1), [system.omega_n for system in marked]),
            tighten(surface.zeta, inside.any(axis=0), [system.zeta for system in marked]),
        )
        return surface if closer == (omega_n, zeta) else self._grid(*closer)

    def _grid(self, omega_n: Span, zeta: Span) -> Surface:
        columns, rows = self._affordable(PEAK_GRID)
        return self.profile(np.linspace(*omega_n, columns), np.linspace(*zeta, rows))

    def profile(self, omega_n: ArrayLike, zeta: ArrayLike) -> Surface:
        return profile_surface(omega_n=omega_n, zeta=zeta, per_axis=True, **self._terms)

    def spectrum(self) -> Spectrum:
        return measure_spectrum(self.record, segment_duration=self.segment_duration, mean=self.mean)

    def covariance(self) -> Covariance:
        return measure_covariance(self.record, segment_duration=self.segment_duration, mean=self.mean)

    def try_guess(self, omega_n: float, zeta: float) -> tuple[Oscillator, float]:
        """The guessed system and its NLML.

        It takes the fitted amplitude: the most likely one for a poor guess would put its curves off the axes.
        """
        nlml = self.surface([omega_n], [zeta]).nlml[0, 0]
        return Oscillator(omega_n, zeta, self.system.sigma_f), float(nlml)

    def descend_from(self, guess: Oscillator) -> Descent:
        return descend(guess=guess, noise=self.noise, **self._terms)


@dataclass(frozen=True, eq=False, kw_only=True)
class BandFocus(Focus):
    """The same on one band, outside which nothing is known."""

    fit: KernelFit
    resolution: float | None  # the duration that the curves resolve

    def whole_surface(self, truth: Oscillator | None) -> Surface:
        low, high = np.multiply(math.tau, cast(Span, self.band))
        zeta_end, (columns, rows) = min(BAND_ZETAS * self.system.zeta, PEAK_ZETA_LIMIT), WHOLE_GRID
        return self.surface(
            np.linspace(max(low, high / 400), high, columns), np.linspace(zeta_end / 40, zeta_end, rows)
        )

    def spectrum(self) -> Spectrum:
        return self.fit.spectrum(self.resolution)

    def covariance(self) -> Covariance:
        return self.fit.covariance(self.resolution)


@dataclass(frozen=True, eq=False, kw_only=True)
class UnevenFocus(Focus):
    """The same at random times. The curves are of the record with its gaps, and the likelihood of its `samples`."""

    samples: UnevenRecord
    mean_rate: float

    @property
    def _terms(self) -> dict[str, Any]:
        return {"record": self.samples, "band": SEARCHED}

    @property
    def nyquist(self) -> float:
        """What it would be if the samples were evenly spaced."""
        return np.pi * self.mean_rate

    def _affordable(self, grid: tuple[int, int]) -> tuple[int, int]:
        return UNEVEN_GRIDS[grid]


def focus_on(analysis: Analysis, segment: int | None) -> Focus:
    experiment, fit, fits, record = analysis.experiment, analysis.fit, analysis.segments, analysis.record
    band, limit = experiment.band, experiment.omega_limit
    if fits is None or segment is None:
        found = record, analysis.system, fit.noise, fit.nlml, analysis.intervals, limit, None
        if experiment.uneven:
            rate = experiment.sample_rate
            return UnevenFocus(*found, experiment.segment_duration, samples=experiment.uneven, mean_rate=rate)
        if band and fits and isinstance(fit, KernelFit):
            return BandFocus(*found, band=fit.band, fit=fit, resolution=fits.duration)
        return Focus(*found, experiment.pooled_duration, has_gaps=bool(np.isnan(record.values).any()))
    record = record.window(fits.start[segment], fits.start[segment] + fits.duration)
    own = fit_kernel(record, band=band)
    frame = _intervals(own), limit, segment
    if band:
        return BandFocus(record, own.system, own.noise, own.nlml, *frame, band=own.band, fit=own, resolution=None)
    # The dot's own fit, which is about the whole record's mean. The intervals only frame the zoomed surface.
    system = Oscillator(fits.omega_n[segment], fits.zeta[segment], fits.sigma_f[segment])
    return Focus(record, system, float(fits.noise[segment]), float(fits.nlml[segment]), *frame, mean=fit.mean)
