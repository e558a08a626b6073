"""The modes of a record that rings down."""

import math
from dataclasses import replace

import numpy as np

from sdofcore._numerics.arrays import Floats, block_means
from sdofcore._numerics.progress import Progress, stage
from sdofcore.modal import backbone, thresholds, uncertainty
from sdofcore.modal.candidates import ringing_peaks
from sdofcore.modal.doubts import Doubt
from sdofcore.modal.findings import Findings, decays_note, unit_shape
from sdofcore.modal.free import Reading
from sdofcore.modal.harmonics import lock_decays
from sdofcore.modal.preprocess import Cleaned
from sdofcore.modal.results import TimeFit
from sdofcore.modal.ring_peaks import describe, summed_power
from sdofcore.modal.ringing import Band, RingFit, Stretch
from sdofcore.modal.search import Pole, Span, search
from sdofcore.record import Record

_MOST_POINTS, _POINTS_A_CYCLE, _MOST_DRAWN, _MOST_POOLED, _MANY_CYCLES = 50_000, 16, 8, 10, 15


def fit_decays(record: Record, cleaned: Cleaned, reading: Reading, limits: Span, progress: Progress) -> Findings:
    rings, noise = reading.rings[:_MOST_POOLED], reading.noise
    every, rate = cleaned.values / noise[:, None], record.sample_rate
    whole = Stretch(every[:, rings[0].start : rings[0].stop], limits)
    used: slice | list[int] = slice(None)
    main, fits = whole, [] if reading.alone else _search(whole, reading.poles, stage(progress, 0.0, 0.4))
    if len(noise) > 1 and not _keeps(fits, reading.poles[0]):
        # A drive, or a minor axis that picks up other motions, must not overrule the channel that showed the decay.
        used = [reading.channel]
        fits = _search(main := Stretch(whole.values[used], limits), reading.poles, stage(progress, 0.4, 0.6))
    stretches = [main, *(Stretch(every[used, ring.start : ring.stop], limits) for ring in rings[1:])]
    scales = (noise * cleaned.scales)[used]
    spans = [(record.start + ring.start / rate, record.start + ring.stop / rate) for ring in rings]
    peaks, tones = describe(record, fits, stretches, spans, scales, stage(progress, 0.6, 1.0))
    for peak, (fit, index) in peaks.items():
        peak.energy *= (scales.max() / cleaned.scales.max()) ** 2
        if main is not whole:
            shape = (
                RingFit(Band(whole, fit.band.length, fit.band.index), fit.poles, fit.held, steps=0).poles[index].shape
            )
            peak.mode = replace(peak.mode, complex_shape=unit_shape(shape, noise * cleaned.scales))
        if len(noise) > 1 and fit.poles[index].repeats(own := reading.poles[0], main.resolution / 4):
            # Where the channel that showed the decay differs from them all, the interval says so.
            mode, pole = peak.mode, fit.poles[index]
            moved = replace(mode, frequency=mode.frequency * abs(own.s / pole.s), zeta=mode.zeta * own.zeta / pole.zeta)
            peak.mode = uncertainty.widened(mode, [moved, mode, mode])
    lock_decays(peaks)
    for peak, (fit, index) in peaks.items():
        if peak.is_mode and _came_before(cleaned, reading, fit.poles[index], peak.energy):
            peak.objections.append(Doubt.SLOW_MOTION)
    strongest = max((peak.energy for peak in peaks if peak.is_mode), default=0.0)
    for peak in peaks:
        if (
            peak.is_mode
            and peak.energy < thresholds.FAINT * strongest
            and peak.mode.zeta_error > thresholds.ROUGH_DAMPING
        ):
            peak.objections.append(Doubt.WEAK)
    drawn = sorted((peak for peak in peaks if not peak.objections), key=lambda peak: -peak.energy)[:_MOST_DRAWN]
    poles = [peaks[peak][0].poles[peaks[peak][1]] for peak in drawn]
    channel = int(np.abs(drawn[0].mode.complex_shape).argmax()) if drawn else 0
    curve = time_fit(record, cleaned, channel, rings[0].start, rings[0].stop, poles) if drawn else None
    if curve and _is_rectified(curve, poles[0], rate):
        drawn[0].mode = replace(drawn[0].mode, doubts=(*drawn[0].mode.doubts, Doubt.DOUBLED))
    return Findings(
        "decay",
        list(peaks),
        tones,
        [decays_note(sorted(spans), record.time_unit)],
        *summed_power(main, scales, rate),
        tuple(sorted(spans)),
        time_fit=curve,
    )


def _search(stretch: Stretch, known: list[Pole], progress: Progress) -> list[RingFit]:
    seeds = ringing_peaks(stretch.values, stretch.lengths, stretch.limits)
    fresh = [seed for seed in seeds if not any(seed.repeats(pole, stretch.resolution) for pole in known)]
    return search(stretch, known + fresh, progress)


def _keeps(fits: list[RingFit], known: Pole) -> bool:
    """Whether the largest pole in a known one's place still decays as that did."""
    near = [
        (fit.energy(i), pole.width)
        for fit in fits
        for i, pole in enumerate(fit.poles)
        if pole.apart(known, fit.band.step / 8) < 1
    ]
    return bool(near and 1 / thresholds.SAME_DECAY < max(near)[1] / known.width < thresholds.SAME_DECAY)


def _came_before(cleaned: Cleaned, reading: Reading, pole: Pole, energy: float) -> bool:
    """Whether a pole is far slower than the swing that was free, and such motion was there before that began."""
    ring, quarter = reading.rings[0], max(round(math.pi / 2 / pole.centre), 1)
    slow = thresholds.FASTER_MODE * pole.centre < reading.poles[0].centre
    # One that keeps its phase over many cycles has proved itself.
    if not slow or min(ring.stop - ring.start, 3 / pole.width) > 4 * quarter * _MANY_CYCLES or ring.start < 3 * quarter:
        return False
    rows = cleaned.values[:, : ring.start][:, -16 * quarter :] * (cleaned.scales / cleaned.scales.max())[:, None]
    before = sum(block_means(row, quarter).var() for row in rows)
    return bool(before * (ring.stop - ring.start) > thresholds.MINOR * energy)


def _is_rectified(curve: TimeFit, pole: Pole, rate: float) -> bool:
    """Whether the swing's middle sinks with its amplitude, as that of a pendulum's height or its string's pull does."""
    times, seen = (curve.times - curve.times[0]) * rate, ~np.isnan(curve.measured)
    amplitude, phase = backbone.course(pole.parameters, times)
    rows = np.array([amplitude, amplitude * np.cos(phase), amplitude * np.sin(phase), times / times[-1], times**0])[
        :, seen
    ]
    inverse = np.linalg.pinv(rows @ rows.T)
    sizes = inverse @ rows @ curve.measured[seen]
    doubt = thresholds.BEYOND_NOISE * math.sqrt(inverse[0, 0]) * np.std(curve.measured[seen] - sizes @ rows)
    middle, swing, drift = abs(sizes[0]), np.hypot(*sizes[1:3]), abs(sizes[3])
    # The height's middle is the whole amplitude off its rest, and the pull's a third of it. A drift can mimic either.
    sinks = max(doubt, swing / 5) < middle < 1.5 * swing and drift < middle * np.ptp(amplitude) / 4
    return bool(sinks and pole.zeta < thresholds.LIGHT)


def time_fit(record: Record, cleaned: Cleaned, channel: int, start: int, stop: int, poles: list[Pole]) -> TimeFit:
    """One channel's samples, and these poles' motion about a line. The first pole is the strongest."""
    stride = max(int(math.tau / poles[0].centre / _POINTS_A_CYCLE), 1) if stop - start > _MOST_POINTS / 10 else 1
    times = np.arange(0.0, min(stop - start, stride * _MOST_POINTS), stride)
    measured = cleaned.with_trend(channel)[start + times.astype(int)] * cleaned.scales[channel]
    rows: list[Floats] = [np.ones(times.size), times / times[-1]]
    for pole in poles:
        amplitude, phase = backbone.course(pole.parameters, times)
        rows += [amplitude * np.cos(phase), amplitude * np.sin(phase)]
    design = np.array(rows) * ~np.isnan(measured)
    sizes = np.linalg.lstsq(design @ design.T, design @ np.nan_to_num(measured))[0]
    return TimeFit(record.start + (start + times) / record.sample_rate, measured, sizes @ rows, channel)
