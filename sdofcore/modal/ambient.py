"""The modes of a record under a random force, each fitted on the widest band that its model describes."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from sdofcore.checks import Floats
from sdofcore.gp.surface import Surface
from sdofcore.modal import summaries
from sdofcore.modal.bands import Band, Pole, TooFewBinsError
from sdofcore.modal.bins import Bins
from sdofcore.modal.cleaning import Cleaned
from sdofcore.modal.results import Curve, Estimate, Mode, Tone, Track
from sdofcore.modal.search import MOST_MODES, Search
from sdofcore.modal.summaries import LADDER, Findings, Progress, Span
from sdofcore.modal.tones import remove_tones
from sdofcore.modal.whittle import SLOPES, BandFit, Slope, deviance_residual
from sdofcore.record import Record

_MISFIT_CHANCE = 0.004
_BURSTS, _WIDEST_WITH_BURSTS = 2.0, LADDER.index(13)
_FEW_RING_DOWNS = 10
_MOST_SEGMENTS = 16


def fit_ambient(record: Record, cleaned: Cleaned, band: Span, progress: Progress) -> Findings:
    bins = Bins(cleaned.values, cleaned.seen, cleaned.bridged)
    step = record.sample_rate / bins.size
    measured = bins.power(_relative_scales(cleaned) ** 2)
    lines = remove_tones(bins)
    frequency = np.arange(bins.count) * step
    bins.usable &= (frequency >= band[0]) & (frequency <= band[1])
    hums = [100 / step, 120 / step] if record.time_unit == "s" else []
    search = Search(bins, SLOPES.get(record.quantity, SLOPES[None]), lines, hums, lambda done: progress(0.7 * done))
    # Rounding a sine leaves a forest of faint lines, which would pass for modes.
    if lines and all(np.var(cleaned.values, axis=1) < cleaned.steps**2 / 8):
        search.lines = [line for line in lines if any(np.abs(line.amplitudes) > cleaned.steps / 2)]
    else:
        search.run()

    modes, fits, doubted = [], [], []
    for i, pole in enumerate(sorted(search.poles, key=lambda pole: pole.centre)):
        progress(0.7 + 0.3 * i / len(search.poles))
        mode, fit, doubts = _describe(record, cleaned, search, pole)
        modes.append(mode)
        fits.append(fit)
        doubted += [(doubt, mode.frequency) for doubt in doubts]
    notes = summaries.doubt_notes(doubted, record.frequency_unit)
    if len(modes) >= MOST_MODES:
        notes.append(f"The search stopped at {MOST_MODES} modes; choose a band to see others.")
    lines = search.lines
    tones = [Tone(float(line.centre * step), float(np.abs(line.amplitudes * cleaned.scales).max())) for line in lines]
    peaks = [(fit.poles[0].centre, fit.poles[0].width) for fit in fits] + [(line.centre, 1.0) for line in lines]
    return Findings(modes, tones, notes, _overview(record, cleaned, bins, measured, fits, peaks))


def _relative_scales(cleaned: Cleaned) -> Floats:
    return cleaned.scales / cleaned.scales.max()


def _fit_among(bins: Bins, pole: Pole, reach: float, others: list[Pole], slope: Slope) -> BandFit:
    """Close neighbours are fitted too, so that doubt about them enters this pole's errors."""
    band = Band(bins, pole, reach, others)
    close = [other for other in band.neighbours if pole.apart(other) < 5 and band.low < other.centre < band.high]
    close = close if pole.weights is None else []
    fit = BandFit(band, [pole, *close], [other for other in band.neighbours if other not in close], slope)
    if close and not _stayed(fit, pole):
        return BandFit(band, [pole], band.neighbours, slope)
    return fit


def _stayed(fit: BandFit, pole: Pole) -> bool:
    found = fit.poles[0]
    return abs(found.centre - pole.centre) < 1.5 * pole.width + 1 and 1 / 4 < found.zeta / pole.zeta < 4


def _estimate(fit: BandFit, step: float) -> Estimate:
    pole = fit.poles[0]
    frequency_error, zeta_error = np.sqrt(np.abs(np.diag(fit.covariance)[:2]) * fit.dispersion).tolist()
    return Estimate(pole.centre * step, pole.zeta, frequency_error, zeta_error, 2 + 2 / zeta_error**2)


def _climb(search: Search, pole: Pole, step: float) -> tuple[list[BandFit], int]:
    """Fits on ever wider bands, and which to trust: one short of the last that agrees with the narrower ones."""
    others = [other for other in search.poles if other is not pole]
    fits: list[BandFit] = []
    for reach in LADDER:
        with suppress(TooFewBinsError):
            fit = _fit_among(search.bins, pole, reach, others, search.slope)
            if not fits or (fit.band.low, fit.band.high) != (fits[-1].band.low, fits[-1].band.high):
                fits.append(fit)
    fits = [fit for fit in fits if _stayed(fit, pole)] or fits[:1]
    estimates = [_estimate(fit, step) for fit in fits]
    sound = [
        i
        for i, fit in enumerate(fits)
        if fit.misfit[1] > _MISFIT_CHANCE and not any(_disagree(narrow, estimates[i]) for narrow in estimates[:i])
    ]
    # Knocks colour the force, and blunt the very tests that would show it.
    if fits[0].dispersion > _BURSTS * fits[0].band.bins.dispersion:
        sound = [i for i in sound if i <= _WIDEST_WITH_BURSTS]
    # A real fault only grows with the band, so a failure followed by a success was chance.
    widest = max(sound, default=0)
    return fits, widest if widest == len(fits) - 1 else max(widest - 1, 0)


def _disagree(narrow: Estimate, wide: Estimate) -> bool:
    """Hausman's test: a narrow band is part of a wide one, so their difference has the difference of variances."""
    spread = math.sqrt(max(narrow.zeta_error**2 - wide.zeta_error**2, (0.3 * narrow.zeta_error) ** 2))
    return abs(math.log(narrow.zeta / wide.zeta)) > 3.7 * spread


def _describe(record: Record, cleaned: Cleaned, search: Search, pole: Pole) -> tuple[Mode, BandFit, list[str]]:
    step = record.sample_rate / search.bins.size
    fits, chosen = _climb(search, pole, step)
    # A free slope costs precision, so a background that could be white noise is taken to be.
    level = BandFit(fits[chosen].band, fits[chosen].poles, fits[chosen].held, search.slope, white=True)
    if level.value - fits[chosen].value < 1.5 and _stayed(level, pole):
        fits[chosen] = level
    estimates = [_estimate(fit, step) for fit in fits]
    fit, estimate, doubts = fits[chosen], summaries.with_band_doubt(estimates, chosen), []

    widen = 1.0
    if fit.misfit[1] < _MISFIT_CHANCE:
        widen = math.sqrt(fit.misfit[0])
        doubts.append("One oscillator fits the peak poorly, so the intervals are widened")
    errors = widen * np.array([estimate.frequency_error, estimate.zeta_error])
    for pair in [pair for single, pair in search.rivals if single.apart(pole) < 0.3][-1:]:
        nearer = min(pair, key=pole.apart)
        errors = np.hypot(errors, np.log([nearer.centre / pole.centre, nearer.zeta / pole.zeta]) / 2)
        doubts.append("A longer record may show two close modes, so the intervals are widened")
    if math.tau * pole.width < _FEW_RING_DOWNS:
        doubts.append("The record is short beside the ring-down, so the damping is rough")
    if any(abs(math.log(each.zeta / estimate.zeta)) > 3 * errors[1] for each in estimates[chosen:]):
        doubts.append("Wider bands give another damping, so this one describes only the peak itself")
    estimate = replace(estimate, frequency_error=float(errors[0]), zeta_error=float(errors[1]))

    bands = [(each.band.low * step, each.band.high * step) for each in fits]
    mode = Mode(
        **vars(estimate),
        shape=summaries.unit_shape(_shape_products(fit), fit.band.scales * cleaned.scales),
        band=bands[chosen],
        curve=_curve(
            fit,
            step,
            summaries.density_unit(cleaned.scales.max(), record.sample_rate)
            / np.sum((fit.band.weights / _relative_scales(cleaned)) ** 2),
        ),
        widening=summaries.widening(bands, estimates, chosen),
        frequency_unit=record.frequency_unit,
        _surface=partial(_surface, fit, estimate, step, record.omega_unit),
        _track=partial(_track, record, fit, search.slope),
    )
    return mode, fit, doubts


def _shape_products(fit: BandFit) -> Floats:
    """φφᵀ of the scaled channels."""
    band, pole = fit.band, fit.poles[0]
    if pole.weights is None:
        return _channel_terms(fit)[0]
    # Overlapping peaks cannot be told apart by frequency, but this pole's own series holds it alone.
    shape = band.products(pole.centre, pole.width, band.scales) @ (band.weights * band.scales)
    return np.outer(shape, shape)


def _channel_terms(fit: BandFit) -> Floats:
    """For each term of the model, the matrix across the scaled channels that multiplies it."""
    band = fit.band
    if len(band.channels) == 1:
        return np.ones((len(fit.terms(fit.x)[0]), 1, 1))
    scaled = band.channels / band.scales[:, None]
    products = np.array([band.mean((row * scaled.conj()).real) for row in scaled]).reshape(len(scaled) ** 2, -1)
    weights = np.sqrt(band.counts) / (fit.model + 1)
    design = fit.terms(fit.x)[0] * weights
    norms = np.linalg.norm(design, axis=1, keepdims=True)
    solution = np.linalg.lstsq((design / norms).T, (products * weights).T, rcond=1e-6)[0] / norms
    return solution.reshape(-1, len(scaled), len(scaled))


def _curve(fit: BandFit, step: float, unit: float) -> Curve:
    band = fit.band
    residual = deviance_residual(band.power / fit.model, band.counts / band.bins.dispersion)
    return Curve(band.centres * step, band.power * unit, fit.model * unit, residual + 1 / (3 * np.sqrt(band.counts)))


def _overview(
    record: Record, cleaned: Cleaned, bins: Bins, measured: Floats, fits: list[BandFit], peaks: list[Span]
) -> Curve:
    edges = summaries.overview_edges(bins.count, peaks)
    counts, centres = np.diff(edges), (edges[:-1] + edges[1:] - 1) / 2
    power = np.add.reduceat(measured, edges[:-1]) / counts
    fitted, nearest = np.full(power.size, np.nan), np.full(power.size, np.inf)
    for fit in fits:
        band = fit.band
        heights = np.einsum("kcc,c->k", _channel_terms(fit), (band.scales * _relative_scales(cleaned)) ** 2)
        model = np.maximum(heights @ fit.terms(fit.x)[0], 1e-300)
        distance = np.abs(centres - fit.poles[0].centre)
        own = (centres >= band.low) & (centres <= band.high) & (distance < nearest)
        fitted[own], nearest[own] = np.exp(np.interp(centres[own], band.centres, np.log(model))), distance[own]
    residual = deviance_residual(power / fitted, counts / bins.dispersion) + 1 / (3 * np.sqrt(counts))
    residual[np.add.reduceat(bins.usable, edges[:-1], dtype=int) < counts] = np.nan
    unit = summaries.density_unit(cleaned.scales.max(), record.sample_rate)
    return Curve(centres * record.sample_rate / bins.size, power * unit, fitted * unit, residual)


def _surface(fit: BandFit, estimate: Estimate, step: float, omega_unit: str) -> Surface:
    def nlml(frequency: float, zeta: float) -> float:
        return fit.profile(Pole(frequency / step, zeta)) / fit.dispersion

    return summaries.surface(estimate, _estimate(fit, step), nlml, omega_unit)


def _track(record: Record, fit: BandFit, slope: Slope) -> Track:
    whole, pole = fit.band.bins, fit.poles[0]
    count = min(max(int(math.tau * pole.width / _FEW_RING_DOWNS), 1), _MOST_SEGMENTS)
    edges = np.linspace(0, record.samples, count + 1).astype(int)
    estimates: list[Estimate | None] = [None] * count
    for i, part in enumerate(map(slice, edges[:-1], edges[1:])):
        if whole.seen[part].mean() < 0.5:
            continue
        bins = Bins(np.einsum("c,ct->t", fit.band.weights, whole.values[:, part])[None], whole.seen[part])
        ratio = bins.size / whole.size
        within = np.round(np.arange(bins.count) / ratio).astype(int)
        bins.usable &= (
            whole.usable[np.minimum(within, whole.count - 1)] & (within >= fit.band.low) & (within <= fit.band.high)
        )
        own, *others = (Pole(each.centre * ratio, each.zeta) for each in (*fit.poles, *fit.held))
        with suppress(TooFewBinsError):
            band = Band(bins, own, LADDER[-1], others)
            found = BandFit(band, [own], band.neighbours, (fit.slope, slope[1] / 3))
            if band.low < found.poles[0].centre < band.high and found.covariance[1, 1] < 2:
                estimates[i] = _estimate(found, record.sample_rate / bins.size)
    times = record.start + edges / record.sample_rate
    return summaries.track(list(pairwise(times)), estimates)
