"""Whether a record rings down freely, and its modes if it does."""

import math
from dataclasses import replace

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.progress import Progress, stage
from sdofcore.modal import thresholds
from sdofcore.modal.candidates import ringing_peaks
from sdofcore.modal.doubts import Doubt
from sdofcore.modal.harmonics import lock_decays
from sdofcore.modal.preprocess import Cleaned
from sdofcore.modal.ring_peaks import describe, is_tone, summed_power
from sdofcore.modal.ringing import RingFit, Stretch
from sdofcore.modal.search import Pole, Span, grow, search
from sdofcore.modal.select import Findings
from sdofcore.modal.stretches import RingDown, Survey
from sdofcore.record import Record


def fit_decays(record: Record, cleaned: Cleaned, limits: Span, insist: bool, progress: Progress) -> Findings | None:
    """None unless the record rings down."""
    rings, first, noise = free_decays(cleaned, limits, insist)
    if not rings:
        return None
    stretches = [Stretch(cleaned.values[:, ring.start : ring.stop] / noise[:, None], limits) for ring in rings]
    main, scales, rate = stretches[0], noise * cleaned.scales, record.sample_rate
    seeds = ringing_peaks(main.values, main.lengths, limits)
    seeds = first + [seed for seed in seeds if not any(seed.repeats(pole, main.resolution) for pole in first)]
    fits = search(main, seeds, stage(progress, 0.0, 0.6))
    spans = [(record.start + ring.start / rate, record.start + ring.stop / rate) for ring in rings]
    peaks, tones = describe(record, fits, stretches, spans, scales, stage(progress, 0.6, 1.0))
    if len(rings) > 1 and not insist and len(tones) > len([peak for peak in peaks if not peak.objections]) + 1:
        # Most poles outlast the time between knocks, which only the whole record can resolve.
        return None
    rounding = np.where(noise < cleaned.steps / 2, cleaned.steps / noise, 0.0)
    for peak, (fit, index) in peaks.items():
        peak.objections += [Doubt.ROUNDING] * bool(np.all(np.abs(fit.poles[index].shape) < rounding / 2))
    lock_decays(peaks)
    spans.sort()
    listed = ", ".join(f"{start:.4g} to {stop:.4g}" for start, stop in spans[:6]) + ", …" * (len(spans) > 6)
    note = f"Fitted as {len(spans)} free decay{'s' * (len(spans) > 1)}: {listed} {record.time_unit}."
    return Findings("decay", list(peaks), tones, [note], *summed_power(main, scales, rate), tuple(spans))


def free_decays(cleaned: Cleaned, limits: Span, insist: bool = False) -> tuple[list[RingDown], list[Pole], Floats]:
    """The one test of a free decay: decaying sinusoids explain the record's strongest vibration where it falls.

    It gives the stretches, the most telling first, the poles that showed it, and each channel's noise. With
    `insist`, a record that fails is taken from its largest swing to its end.
    """
    survey = Survey(cleaned)
    peaks = survey.strongest_peaks(limits)
    for peak in peaks:
        if np.ptp(cleaned.values[peak.channel]) < thresholds.SILENCE or not (found := survey.ring_downs(peak)):
            continue
        # Under many knocks one mode may fall cleanly by chance, so its rivals must ring down as well.
        rivals = [
            each
            for each in peaks
            if each is not peak and thresholds.PLAINLY * min(each.omega / peak.omega, each.energy / peak.energy) > 1
        ]
        if len(found) > 1 and not (
            all(survey.is_steady(each) or survey.ring_downs(each) for each in rivals) or survey.is_struck(peaks[0])
        ):
            break
        values = cleaned.values[peak.channel, found[0].start : found[0].stop] / survey.noise[peak.channel]
        share, delay, poles = _once_free(values, peak.omega, limits)
        # A random force can seem to knock or to fade away, and a drift under a stronger vibration can seem to ring
        # down. Such records must be far cleaner to count as free than one that is plainly a single knock.
        alone = len(found) == 1 and found[0].sudden and all(map(survey.is_steady, peaks[: peaks.index(peak)]))
        if (
            share < thresholds.MODEL_ERROR
            or (share < 1 and (alone or survey.is_struck(peaks[0])))
            or (share < thresholds.PLAINLY and survey.leaps(peaks[0]))
        ):
            rings = [replace(each, start=each.start + min(delay, (each.stop - each.start) // 2)) for each in found]
            return rings, poles, survey.noise
    start = int(np.abs(cleaned.values[:, : -cleaned.seen.size // 2]).sum(axis=0).argmax())
    return [RingDown(start, cleaned.seen.size, True, 1.0)] * insist, [], survey.noise


def _once_free(values: Floats, omega: float, limits: Span) -> tuple[float, int, list[Pole]]:
    """What one channel leaves unexplained near `omega`, after how many samples it rings most freely, and its poles."""
    period, best = round(math.tau / omega), (math.inf, 0, list[Pole]())
    for delay in sorted({0, period, min(3 * period, values.size // 4), values.size // 16}):
        # A long wait loses the modes that die soonest, so it is only for a record that has failed so far.
        if best[0] < (1 if delay > 3 * period else thresholds.MODEL_ERROR**2) or delay > values.size // 4:
            break
        stretch = Stretch(values[None, delay:], limits)
        lengths = [length for length in stretch.lengths if length > 3 * period]
        seeds = ringing_peaks(stretch.values, lengths, (omega / 1.5, omega * 1.5)) or [Pole(omega * complex(-0.15, 1))]
        close = [pole for pole in seeds[1:3] if pole.apart(seeds[0], stretch.resolution) < 2 * thresholds.NEIGHBOURLY]
        fit = grow(stretch, [seeds[0], *close], [], [pole for pole in seeds[1:] if pole not in close])
        share = (
            _unexplained(fit) if fit and any(omega / 2 < pole.centre < 2 * omega for pole in fit.poles) else math.inf
        )
        if fit and share * thresholds.CLEANER_START < best[0]:
            best = share, delay, [pole.shapeless() for pole in fit.poles]
        # A few cycles leave no room for a later start, and in a long record they are mostly a drift.
        if values.size < 4 * period:
            break
    return best


def _unexplained(fit: RingFit) -> float:
    """What one channel's strongest pole leaves above the noise, over what a free decay may.

    Ambient vibration can also fall for a while, but not this cleanly for as far.
    """
    energies = [fit.energy(i) for i in range(len(fit.poles))]
    index = int(np.argmax(energies))
    if is_tone(fit, index):
        return math.inf
    pole = fit.poles[index]
    near = np.abs(fit.band.omega - pole.centre) < pole.sweep + thresholds.SEARCH_REACH * max(pole.width, fit.band.step)
    # The channel's noise is about 1 a bin. A floor taken from this band would hide an ambient mode's skirts.
    left = 2 * float(np.sum(np.abs(fit.residual[0, near] / fit.weights[0]) ** 2 - 2))
    fall = min(pole.width * fit.band.stretch.lengths[0] / 3, 1.0)
    # Each parameter beyond one pole's takes up some of a random force's work.
    spent = sum(len(each.law.terms) if each.law else 3 for each in fit.poles) / 3
    return max(left, 0.0) * spent / sum(energies) / (thresholds.MOST_UNEXPLAINED * fall**2)
