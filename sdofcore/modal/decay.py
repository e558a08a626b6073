"""The modes of a record of free decays, single or repeated."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import scipy
from scipy import fft, special

from sdofcore.checks import Floats
from sdofcore.fourier import power
from sdofcore.gp.surface import Surface
from sdofcore.modal import summaries
from sdofcore.modal.cleaning import Cleaned
from sdofcore.modal.peaks import Peak, find_peaks
from sdofcore.modal.results import Curve, Estimate, Mode, Tone
from sdofcore.modal.ring_search import REACH, RingSearch, unexplained
from sdofcore.modal.ringing import RingFit, Stretch, TooShortError
from sdofcore.modal.stretches import find_stretches
from sdofcore.modal.summaries import LADDER, Findings, Progress, Span
from sdofcore.record import Record

_FREQUENCIES_TRIED = 3
_MOST_UNEXPLAINED = 0.08


def fit_decays(record: Record, cleaned: Cleaned, band: Span, progress: Progress) -> Findings | None:
    """None unless decaying sinusoids explain the record's strongest vibration."""
    limits = (math.tau * band[0] / record.sample_rate, math.tau * band[1] / record.sample_rate)
    noise, frequencies = _strongest_frequencies(cleaned, limits)
    for frequency in frequencies:
        progress(0.0)
        if not (slices := find_stretches(cleaned, 1 / noise**2, frequency)):
            continue
        search = RingSearch([Stretch(cleaned.values[:, each] / noise[:, None]) for each in slices], limits)
        omega = math.tau * frequency
        if not (first := search.start(omega)):
            continue
        search.extend(lambda _: progress(0.0), near=(omega / 1.5, omega * 1.5))
        if _rings_freely(search, min(search.amplitudes, key=lambda pole: abs(pole - first.poles[0]))):
            search.extend(lambda done: progress(0.7 * done))
            spans = [
                (record.start + each.start / record.sample_rate, record.start + each.stop / record.sample_rate)
                for each in slices
            ]
            found = _findings(record, search, spans, noise * cleaned.scales, lambda done: progress(0.7 + 0.3 * done))
            if found.modes:
                return found
    return None


def _strongest_frequencies(cleaned: Cleaned, limits: Span) -> tuple[Floats, list[float]]:
    """Each channel's noise level, and the peaks with the most energy, an octave or more apart."""
    size = fft.next_fast_len(cleaned.seen.size, real=True)
    # Untapered, since a decay is strongest at the very start.
    total, noise = np.zeros(size // 2 + 1), np.empty(len(cleaned.values))
    for i, channel in enumerate(cleaned.values):
        spectrum = power(channel, size) / size
        noise[i] = math.sqrt(np.median(spectrum[:: spectrum.size // 20_000 + 1]))
        total += spectrum / noise[i] ** 2
    omega = math.tau * np.arange(total.size) / size
    inside = (omega >= max(limits[0], omega[2])) & (omega <= limits[1])
    peaks = [peak for peak in find_peaks(total, 2.0 * inside) if peak.score > 3 or total.size < 200]
    # A heavily damped decay has a smooth spectrum, whose top would be too faint for a peak of noise.
    if (highest := int((total * inside).argmax())) > inside.argmax() + 1:
        peaks.append(Peak(highest, 0.0, 0.0))
    tops = {}
    for peak in peaks:
        span = slice(max(round(peak.centre - peak.width), 2), round(peak.centre + peak.width) + 1)
        top = span.start + int(total[span].argmax())
        tops[top] = total[max(round(0.8 * top), 1) : round(1.25 * top) + 1].sum()
    chosen: list[int] = []
    for top in sorted(tops, key=lambda top: (-tops[top], -total[top])):
        if tops[top] > 0.01 * max(tops.values()) and all(not 0.6 < top / other < 1.7 for other in chosen):
            chosen.append(top)
    # The tallest bin nearby, since neighbouring peaks hold much the same energy.
    tallest = [
        round(0.8 * top) + int(total[round(0.8 * top) : round(1.25 * top) + 1].argmax())
        for top in chosen[:_FREQUENCIES_TRIED]
    ]
    return noise, [min(max(top / size, limits[0] / math.tau), limits[1] / math.tau) for top in tallest]


def _rings_freely(search: RingSearch, pole: complex) -> bool:
    """Ambient vibration can also fall for a while, but not this cleanly for as far."""
    with suppress(TooShortError), search.restored(pole) as group:
        fit = RingFit(search.stretches, group, REACH, search.limits)
        fall = -fit.poles[0].real * search.longest.length
        # The channels' noise is about 1 a bin. A floor taken from this band would hide an ambient mode's skirts.
        left = fit.energy - 2 * sum(residual.size for residual in fit.residuals)
        explained = float(np.sum(fit.misfit([]) ** 2)) - fit.energy
        return not _is_tone(fit, search) and left < _MOST_UNEXPLAINED * min(fall / 3, 1.0) ** 2 * explained
    return False


def _is_tone(fit: RingFit, search: RingSearch) -> bool:
    rate = -fit.poles[0].real
    return rate < 3 * math.sqrt(fit.covariance[0, 0]) or rate * search.longest.length < 0.05


def _findings(record: Record, search: RingSearch, spans: list[Span], scales: Floats, progress: Progress) -> Findings:
    modes, tones, doubted = [], [], []
    for i, pole in enumerate(sorted(search.amplitudes, key=abs)):
        progress(i / len(search.amplitudes))
        with suppress(TooShortError), search.restored(pole) as group:
            fit = RingFit(search.stretches, group, REACH, search.limits)
            amplitudes = np.array(search.amplitudes[pole])
            if not _is_tone(fit, search):
                mode, doubt = _describe(record, search, fit, spans, scales)
                modes.append(mode)
                doubted += [(doubt, mode.frequency)] * bool(doubt)
            # One that close to a mode only stands in for the mode's departure from a linear decay.
            elif all(abs(other.imag - pole.imag) > 2 * search.resolution for other in group[1:]):
                strength = np.linalg.norm(amplitudes, axis=1).mean(axis=0) * scales
                tones.append(Tone(pole.imag * record.sample_rate / math.tau, float(strength.max())))
    listed = ", ".join(f"{start:.4g} to {stop:.4g}" for start, stop in spans[:6]) + ", …" * (len(spans) > 6)
    notes = summaries.doubt_notes(doubted, record.frequency_unit)
    notes.insert(0, f"Fitted as {len(spans)} free decay{'s' * (len(spans) > 1)}: {listed} {record.time_unit}.")
    return Findings(modes, tones, notes, _overview(record, search, scales, modes), tuple(spans))


def _describe(record: Record, search: RingSearch, fit: RingFit, spans: list[Span], scales: Floats) -> tuple[Mode, str]:
    rate, longest = record.sample_rate, search.stretches.index(search.longest)
    ladder = {}
    for reach in LADDER[:-1]:
        other = fit if reach == REACH else _refit(search.stretches, fit, reach, search.limits)
        if other and (other is fit or other.bands[longest] != fit.bands[longest]):
            ladder[tuple((search.longest.omega[other.bands[longest]][[0, -1]] * rate / math.tau).tolist())] = other
    bands, chosen = [(low, high) for low, high in ladder], list(ladder.values()).index(fit)
    estimates = [each.estimate(rate) for each in ladder.values()]
    singles = (
        [fit] if len(spans) == 1 else [_refit([stretch], fit, REACH, search.limits) for stretch in search.stretches]
    )
    each = [single.estimate(rate) if single else None for single in singles]

    estimate, doubt = summaries.with_band_doubt(estimates, chosen), ""
    if unexplained(fit, fit.poles[0]) > 0.002:
        doubt = "The decay is not quite a linear oscillator's, so the intervals are widened"
    if scattered := _with_scatter(estimate, [single for single in each if single]):
        estimate, doubt = scattered, "The decays disagree, so the intervals are widened"
    amplitudes = np.concatenate([values[:2] for values in fit.amplitudes])
    track = summaries.track(spans, each)
    mode = Mode(
        **vars(estimate),
        shape=summaries.unit_shape(amplitudes.T @ amplitudes, scales),
        band=bands[chosen],
        curve=_curve(fit, longest, scales, rate),
        widening=summaries.widening(bands, estimates, chosen),
        frequency_unit=record.frequency_unit,
        _surface=partial(_surface, fit, estimate, rate, record.omega_unit),
        _track=partial(replace, track),
    )
    return mode, doubt


def _refit(stretches: list[Stretch], fit: RingFit, reach: float, limits: Span) -> RingFit | None:
    """The same poles on another band or fewer stretches, unless the first is lost there."""
    with suppress(TooShortError):
        other, pole = RingFit(stretches, fit.poles, reach, limits), fit.poles[0]
        resolution = math.tau / max(stretch.length for stretch in stretches)
        if (
            abs(other.poles[0].imag - pole.imag) < 2 * abs(pole.real) + resolution
            and 0.1 < other.poles[0].real / pole.real < 10
        ):
            return other
    return None


def _with_scatter(estimate: Estimate, singles: list[Estimate]) -> Estimate | None:
    """Errors from the scatter between decays, where that is more than their own errors explain."""
    if len(singles) < 2:
        return None
    values = np.log([(single.frequency, single.zeta) for single in singles])
    weights = np.array([(single.frequency_error, single.zeta_error) for single in singles]) ** -2.0
    excess = np.sum(weights * (values - np.average(values, axis=0, weights=weights)) ** 2, axis=0)
    if special.chdtrc(len(singles) - 1, excess.max()) > 0.005:
        return None
    between = np.sqrt(excess / (len(singles) - 1) / weights.sum(axis=0))
    frequency, zeta = np.maximum(between, [estimate.frequency_error, estimate.zeta_error]).tolist()
    return replace(estimate, frequency_error=frequency, zeta_error=zeta, freedom=len(singles) + 1)


def _curve(fit: RingFit, index: int, scales: Floats, rate: float) -> Curve:
    """One stretch's band, in the channel where the pole is clearest; the residual is the part along the model."""
    stretch, band = fit.stretches[index], fit.bands[index]
    channel = int(np.sum(fit.amplitudes[index][:2] ** 2, axis=0).argmax())
    chosen = slice(None, None, len(fit.residuals[index]) // 1000 + 1)
    measured, left = stretch.transform[band, channel][chosen], fit.residuals[index][chosen, channel]
    model, unit = measured - left, summaries.density_unit(scales[channel], rate)
    level = np.mean(np.abs(np.concatenate(fit.residuals)[:, channel]) ** 2) + 1e-300
    along = (left * np.exp(-1j * np.angle(model))).real / math.sqrt(level / 2)
    frequency = stretch.omega[band][chosen] * rate / math.tau
    return Curve(frequency, np.abs(measured) ** 2 * unit, (np.abs(model) ** 2 + level) * unit, along)


def _overview(record: Record, search: RingSearch, scales: Floats, modes: list[Mode]) -> Curve:
    relative, step = scales / scales.max(), record.sample_rate / search.longest.length
    peaks = [(mode.frequency / step, mode.frequency * mode.zeta / step) for mode in modes]
    edges = summaries.overview_edges(len(search.longest.omega) + 1, peaks) - 1
    counts = np.diff(edges)
    measured, ringing, left = (
        np.add.reduceat(search.mean_power([part(stretch) * relative for stretch in search.stretches]), edges[:-1])
        / counts
        for part in (
            lambda each: each.transform,
            lambda each: each.transform - each.residual,
            lambda each: each.residual,
        )
    )
    frequency = (edges[:-1] + edges[1:] + 1) / 2 * step
    floor = scipy.ndimage.median_filter(left, 31, mode="mirror")
    covered = np.any([(frequency >= mode.band[0]) & (frequency <= mode.band[1]) for mode in modes], axis=0)
    unit = np.where(covered, summaries.density_unit(scales.max(), record.sample_rate), np.nan)
    residual = (measured - ringing - floor) / np.sqrt(floor * (floor + 2 * ringing) / counts)
    return Curve(
        frequency, measured * np.nanmax([*unit, 0.0]), (ringing + floor) * unit, np.where(covered, residual, np.nan)
    )


def _surface(fit: RingFit, estimate: Estimate, rate: float, omega_unit: str) -> Surface:
    def nlml(frequency: float, zeta: float) -> float:
        pole = math.tau * frequency / rate * complex(-zeta, math.sqrt(max(1 - zeta**2, 1e-6)))
        return float(np.sum(fit.misfit([pole, *fit.poles[1:]]) ** 2)) / fit.noise

    return summaries.surface(estimate, fit.estimate(rate), nlml, omega_unit)
