"""The modes of a record under a random force, each fitted on the widest band that its model describes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise

import numpy as np
from scipy import fft, optimize

from sdofcore._numerics.arrays import Complexes, Floats, Mask
from sdofcore._numerics.progress import Progress, stage
from sdofcore.modal import findings, screening, thresholds, uncertainty
from sdofcore.modal.bins import Bins, faded
from sdofcore.modal.candidates import ambient_peaks, dominant_peak
from sdofcore.modal.doubts import Doubt
from sdofcore.modal.findings import Findings, Peak
from sdofcore.modal.harmonics import lock_ambient
from sdofcore.modal.preprocess import Cleaned
from sdofcore.modal.results import Curve, Estimate, Mode, Track
from sdofcore.modal.search import MOST_POLES, Pole, Span, search
from sdofcore.modal.tones import line_around, periodic_source, remove_tones, remove_wandering
from sdofcore.modal.whittle import Band, BandFit, deviance_residual
from sdofcore.record import Record

_FEWEST_BINS, _FEW_BINS, _MOST_SEGMENTS = 12, 6, 16
# A track's segment lasts this many decay times, which gives the damping to about a third.
_SEGMENT_DECAY_TIMES = 12


@dataclass(frozen=True)
class Ambient:
    """The model that the search uses on a record's bins."""

    bins: Bins

    @property
    def resolution(self) -> float:
        return self.bins.resolution

    def fit(self, poles: Sequence[Pole], held: Sequence[Pole]) -> BandFit | None:
        # A narrow peak has few bins to prove itself with, and under knocks several count as one.
        wide = 3 * thresholds.SEARCH_REACH
        if len(poles) == 1 and poles[0].width < _FEW_BINS * self.bins.step and poles[0].zeta < thresholds.NARROW:
            return self.on_band(poles, held, wide, tolerant=True)
        fit = self.on_band(poles, held, thresholds.SEARCH_REACH, tolerant=True)
        if fit and len(poles) == 1 and thresholds.RETEST_SHARE < 1 + _margin(fit) / fit.penalty(0) < 2:
            wider = self.on_band(fit.poles if fit.holds(fit.poles[0]) else poles, held, wide, tolerant=True)
            return max(fit, wider or fit, key=_margin)
        return fit

    def on_band(
        self, poles: Sequence[Pole], held: Sequence[Pole], reach: float, tolerant: bool = False
    ) -> BandFit | None:
        band = Band(self.bins, poles, held, reach)
        return BandFit(band.prepare(), poles, tolerant) if band.index.size >= _FEWEST_BINS * len(poles) else None

    def is_clear_from_afar(self, fit: BandFit, held: Sequence[Pole]) -> bool:
        (pole,) = fit.poles
        wider = pole.zeta < thresholds.LIGHT and self.on_band([pole], held, thresholds.LADDER[2], tolerant=True)
        return bool(wider and _stayed(wider.poles[0], pole, self.bins.step) and wider.is_clear(0))

    def ladder(self, found: BandFit, held: Sequence[Pole], reaches: Sequence[float]) -> list[BandFit]:
        """The poles on ever wider bands, for as long as the band grows and the model can follow."""
        poles, fits, bands, middling = found.poles, list[BandFit](), list[Band](), 0
        for reach in reaches:
            band = Band(self.bins, poles, held, reach)
            # Past a neighbour, a still wider band mostly measures that one.
            last = bands[-1].index[[0, -1]] * self.bins.step if bands else (0, 0)
            if reach > thresholds.LADDER[2] and any(last[0] < each.centre < last[1] for each in held):
                break
            if band.index.size >= max(_FEWEST_BINS * len(poles), 1.2 * bands[-1].index.size if bands else 0):
                middling = len(bands) if reach <= thresholds.LADDER[2] else middling
                bands.append(band)
        if not bands:
            return []
        middle = bands[middling].prepare()
        trial = BandFit(middle, poles, tolerant=False, plain=True)
        plain = trial.gain_if_general() < thresholds.LAW_GAIN * len(poles) * found.dispersion(0)
        # Where the surroundings have a shape of their own, a still wider band would mostly measure that.
        for i, band in enumerate(bands[: None if plain else middling + 1]):
            if band is middle:
                fit = trial if plain else BandFit(middle, poles, tolerant=False)
            else:
                # A narrow band holds no neighbours, so it needs the background's slope for their skirts.
                fit = BandFit(band.prepare(), poles, tolerant=False, plain=plain and i > middling)
            if not all(_stayed(new, old, self.bins.step) for new, old in zip(fit.poles, poles, strict=True)):
                if fits:
                    break
                continue
            fits.append(fit)
            # A real fault only grows with the band, so two poor fits in a row are no chance.
            chances = (each.misfit(i, found.dispersion(i))[1] for each in fits[-2:] for i in range(len(poles)))
            if len(fits) > 1 and all(chance < thresholds.MISFIT_CHANCE for chance in chances):
                break
        return fits


def fit_ambient(record: Record, cleaned: Cleaned, limits: Span, progress: Progress) -> Findings:
    bins, hertz = Bins.of(cleaned.values, cleaned.seen, cleaned.bridged), record.sample_rate / math.tau
    relative = cleaned.scales / cleaned.scales.max()
    power = bins.power(relative**2) * findings.density_unit(cleaned.scales, record.sample_rate)
    source, lines = periodic_source(bins, relative**2), remove_tones(bins)
    bins.usable[: math.ceil(limits[0] / bins.step + 0.5)] = False
    bins.usable[math.floor(min(limits[1], 4) / bins.step + 0.5) :] = False
    progress(0.1)
    # Without noise to dither it, rounding makes a forest of faint lines and peaks.
    rounding = np.where(bins.levels() < thresholds.UNDITHERED * cleaned.steps**2, cleaned.steps, 0.0)
    lines = [line for line in lines if np.any(line.amplitudes > np.maximum(rounding / 2, thresholds.SILENCE))]
    only_rounding = bool(lines) and all(
        step and np.mean(np.abs(row) ** 2 * bins.usable) < thresholds.ONLY_ROUNDING * step**2
        for row, step in zip(bins.transform, rounding, strict=True)
    )
    weights = 1 / bins.levels()
    total = bins.power(weights)
    candidates = [] if only_rounding else remove_wandering(bins, ambient_peaks(bins, weights, total), lines, total)
    model = Ambient(bins)
    fits = search(model, candidates, stage(progress, 0.1, 0.7))

    # A record of few cycles has too few bins to prove even a peak that holds most of its motion.
    top = dominant_peak(bins, relative**2)
    known = [line.centre for line in lines] + [pole.centre for fit in fits for pole in fit.poles]
    unproven = None
    if top and all(abs(centre / top.centre - 1) > thresholds.SAME_PEAK for centre in known):
        unproven = model.on_band([top], [], thresholds.LADDER[2], tolerant=True)
        fits += [unproven] if unproven and unproven.holds(unproven.poles[0]) else []

    # Rounding as coarse as the motion sets each peak on a pedestal, which only a narrow band takes for level.
    # What gaps leak is modelled only from within the band, so that cannot be very wide either.
    reaches = thresholds.LADDER[
        : 2 if cleaned.steps.min() > 1 else None if 1 - cleaned.seen.mean() < thresholds.LEAKY else 3
    ]
    peaks: dict[Peak, Pole] = {}
    best = [list(fit.poles) for fit in fits]
    for i, fit in enumerate(fits):
        progress(0.7 + 0.3 * i / len(fits))
        others = [pole for group in best if group is not best[i] for pole in group]
        ladder = cache(partial(model.ladder, fit, others, reaches))
        for index, pole in enumerate(fit.poles):
            if fit is not unproven and screening.is_leakage(fit, index):
                continue
            if fit is unproven or not screening.is_tone(fit, index):
                # A lopsided peak's valleys may lie beyond the band that found it.
                clear = fit.is_clear(index) or (len(fit.poles) == 1 and model.is_clear_from_afar(fit, others))
                objections = screening.own_objections(pole, total, bins) if clear else [Doubt.FAINT]
                peak = _describe(record, cleaned, fit, index, [] if objections else ladder())
                peak.objections += objections
                if fit is unproven:
                    peak.mode = replace(peak.mode, doubts=(Doubt.UNPROVEN, *peak.mode.doubts))
                # A wider band has placed this pole better, which helps its neighbours too.
                s = peak.mode.frequency / hertz * complex(-peak.mode.zeta, math.sqrt(1 - peak.mode.zeta**2))
                peaks[peak] = best[i][index] = replace(pole, s=s)
            elif all(abs(line.centre - pole.centre) > pole.width + 3 * bins.step for line in lines):
                lines.append(line_around(bins, pole))
    lock_ambient(bins, peaks)
    energies = [float(np.sum((line.amplitudes * relative) ** 2)) * record.samples / 2 for line in lines]
    strongest = max([*energies, *(peak.energy for peak in peaks)], default=0.0)
    whole = float(relative**2 @ np.einsum("ij,ij->i", cleaned.values, cleaned.values))
    unexplained = whole - sum(energies) - sum(peak.energy for peak in peaks)
    unexplained = unexplained if unexplained > thresholds.MOST * whole else 0.0
    for peak, pole in peaks.items():
        # Some whole multiple of half a periodic source's pace: a stride is two steps.
        if source and math.floor(2 * pole.centre / source[0]) >= 2 * pole.centre / source[1]:
            peak.objections.append(Doubt.PERIODIC)
    for peak in peaks:
        peak.objections = peak.objections or screening.later_objections(
            peak, peaks, lines, strongest, unexplained, total, bins
        )
    tones = [line.tone(cleaned.scales, hertz) for line in lines]
    notes = [f"The search stopped at {MOST_POLES} peaks; choose a band to see others."] * (len(peaks) >= MOST_POLES)
    return Findings("ambient", list(peaks), tones, notes, power, bins.step * hertz)


def _estimate(fit: BandFit, index: int, sample_rate: float, dispersion: float) -> tuple[Estimate, float]:
    pole, own = fit.poles[index].s, [2 * index + 1, 2 * index]
    parts = np.array([pole.real, pole.imag])
    covariance = fit.covariance[own][:, own] * np.outer(parts, parts) * dispersion
    # The error is itself estimated from the peak's few bins, and so is their dispersion.
    freedom = 2 + 2 / (abs(covariance[0, 0] / pole.real**2) * dispersion + 1e-30)
    return uncertainty.estimate_of(pole, covariance, sample_rate, freedom)


def _margin(fit: BandFit) -> float:
    return fit.margin(0, fit.without(0))


def _stayed(new: Pole, old: Pole, step: float) -> bool:
    return new.apart(old, step) < 1 and abs(math.log(new.width / old.width)) < math.log(thresholds.SAME_POLE)


def _describe(record: Record, cleaned: Cleaned, found: BandFit, index: int, ladder: Sequence[BandFit]) -> Peak:
    rate, dispersion = record.sample_rate, found.dispersion(index)
    fits = ladder or [found]
    estimates = [_estimate(fit, index, rate, dispersion)[0] for fit in fits]
    sound = [
        i
        for i, fit in enumerate(fits)
        if fit.misfit(index, dispersion)[1] > thresholds.MISFIT_CHANCE
        and not any(uncertainty.disagree(narrow, estimates[i]) for narrow in estimates[:i])
    ]
    # A real fault only grows with the band, so a failure followed by a success was chance.
    widest = max(sound, default=0)
    chosen = widest if widest == len(fits) - 1 else max(widest - 1, min(widest, 1))
    fit, doubts = fits[chosen], []
    statistic, chance = fit.misfit(index, dispersion)
    if chance < thresholds.MISFIT_CHANCE:
        dispersion *= statistic
        doubts.append(Doubt.POOR_FIT)
    best, correlation = _estimate(fit, index, rate, dispersion)
    best = uncertainty.widened(best, [estimates[i] for i in (chosen - 1, chosen + 1) if 0 <= i < len(fits)])
    if any(
        abs(math.log(each.zeta / best.zeta)) > thresholds.DISAGREEMENT * best.zeta_error for each in estimates[chosen:]
    ):
        doubts.append(Doubt.BANDS_DISAGREE)

    band, hertz, relative = fit.band, rate / math.tau, cleaned.scales / cleaned.scales.max()
    shape = fits[min(chosen, 1)].shape(index)
    series, measured, fitted, peaks = fit.along(index)
    unit = findings.density_unit(cleaned.scales, rate)
    size = float(np.sum(np.abs(fit.poles[index].shape * relative) ** 2))
    summed = np.add.reduceat(relative**2 @ np.abs(band.channels) ** 2, band.starts) / band.counts
    # The sum over the channels holds other modes and noise in other proportions than the fitted combination does.
    terms = np.column_stack([fitted, *np.abs(peaks), np.ones(fitted.size)])
    whole = fitted * size if relative.size == 1 else summed
    for _ in range(2 * (relative.size > 1)):
        weights = np.sqrt(band.counts) / (whole + 1e-6 * summed.mean())
        whole = terms @ optimize.nnls(terms * weights[:, None], summed * weights)[0]
    bands = [(each.band.span[0] * hertz, each.band.span[1] * hertz) for each in fits]
    mode = Mode(
        **vars(best),
        complex_shape=findings.unit_shape(shape, cleaned.scales),
        band=bands[chosen],
        curve=_curve(band, hertz, measured * size * unit, fitted * size * unit),
        widening=uncertainty.widening(bands, estimates, chosen),
        time_unit=record.time_unit,
        frequency_unit=record.frequency_unit,
        doubts=tuple(doubts),
        _segments=_Baseband.of(record, fit, index, series),
        _correlation=correlation,
    )
    energy = record.samples * size * float(np.abs(peaks[index]).max()) * fit.poles[index].width
    return Peak(mode, energy, _curve(band, hertz, summed * unit, (whole + 1e-30) * unit), [])


def _curve(band: Band, hertz: float, measured: Floats, fitted: Floats) -> Curve:
    # Centred on 0: the deviance residual of a mean of few bins lies below it.
    residual = deviance_residual(measured / fitted, band.counts / band.bins.dispersion) + 1 / (3 * np.sqrt(band.counts))
    return Curve(band.centres * hertz, measured, fitted, residual)


@dataclass(frozen=True, eq=False)
class _Baseband:
    """A mode's band as a complex `swing` along the record, whose frequencies start at the bin `first`."""

    swing: Complexes
    whole: Mask
    first: int
    usable: Mask
    step: float
    poles: list[Pole]
    start: float
    sample_rate: float

    @classmethod
    def of(cls, record: Record, fit: BandFit, index: int, series: Complexes) -> "_Baseband":
        band = fit.band
        spread = band.spread(series)
        others = [pole for i, pole in enumerate(fit.poles) if i != index]
        poles = [Pole(pole.s) for pole in (fit.poles[index], *others, *band.held)]
        swing, whole = band.bins.in_time(spread)
        return cls(
            swing, whole, int(band.index[0]), spread != 0, band.bins.step, poles, record.start, record.sample_rate
        )

    def track(self, progress: Progress) -> Track:
        own, *others = self.poles
        samples = math.tau / self.step
        count = min(max(int(own.width * samples / _SEGMENT_DECAY_TIMES), 1), _MOST_SEGMENTS)
        length = self.swing.size // count
        ratio = self.swing.size / length
        # Each segment's bins must fall on multiples of its own step.
        first = math.floor(self.first / ratio)
        turn = np.exp(2j * np.pi * (self.first / ratio - first) * np.arange(length) / length)
        within = np.round((first + np.arange(length)) * ratio).astype(int) - self.first
        estimates: list[Estimate | None] = []
        for i in range(count):
            progress(i / count)
            part, fit = slice(i * length, (i + 1) * length), None
            if self.whole[part].mean() > 0.4:
                taper = faded(np.ones(length, bool))
                transform = np.pad(fft.fft(self.swing[part] * turn * taper), (first, 1))[None]
                bins = Bins(transform, self.step * ratio, taper, gaps=False)
                bins.usable[:first] = False
                bins.usable[first:-1] &= (
                    (within >= 0) & self.usable.take(within, mode="clip") & (within < self.usable.size)
                )
                fit = Ambient(bins).on_band([own], others, thresholds.LADDER[-1])
            seen = fit and fit.holds(fit.poles[0]) and fit.covariance[1, 1] < 2
            estimates.append(_estimate(fit, 0, self.sample_rate, fit.band.bins.dispersion)[0] if fit and seen else None)
        times = self.start + np.linspace(0, round(samples), count + 1) / self.sample_rate
        return uncertainty.track(list(pairwise(times)), estimates)
