"""The modes of a record that rings down."""

import math

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.progress import Progress, stage
from sdofcore.modal import backbone
from sdofcore.modal.candidates import ringing_peaks
from sdofcore.modal.doubts import Doubt
from sdofcore.modal.findings import Findings, decays_note
from sdofcore.modal.free import Reading
from sdofcore.modal.harmonics import lock_decays
from sdofcore.modal.preprocess import Cleaned
from sdofcore.modal.results import TimeFit
from sdofcore.modal.ring_peaks import describe, summed_power
from sdofcore.modal.ringing import Stretch
from sdofcore.modal.search import Pole, Span, search
from sdofcore.record import Record

_MOST_POINTS, _POINTS_A_CYCLE, _MOST_DRAWN = 50_000, 16, 8


def fit_decays(record: Record, cleaned: Cleaned, reading: Reading, limits: Span, progress: Progress) -> Findings:
    rings, noise = reading.rings, reading.noise
    stretches = [Stretch(cleaned.values[:, ring.start : ring.stop] / noise[:, None], limits) for ring in rings]
    main, scales, rate = stretches[0], noise * cleaned.scales, record.sample_rate
    seeds = ringing_peaks(main.values, main.lengths, limits)
    seeds = [seed for seed in seeds if not any(seed.repeats(pole, main.resolution) for pole in reading.poles)]
    fits = search(main, reading.poles + seeds, stage(progress, 0.0, 0.6))
    spans = [(record.start + ring.start / rate, record.start + ring.stop / rate) for ring in rings]
    peaks, tones = describe(record, fits, stretches, spans, scales, stage(progress, 0.6, 1.0))
    rounding = np.where(noise < cleaned.steps / 2, cleaned.steps / noise, 0.0)
    for peak, (fit, index) in peaks.items():
        peak.energy *= (scales.max() / cleaned.scales.max()) ** 2
        if np.all(np.abs(fit.poles[index].shape) < rounding / 2):
            peak.objections.append(Doubt.ROUNDING)
    lock_decays(peaks)
    drawn = sorted((peak for peak in peaks if not peak.objections), key=lambda peak: -peak.energy)[:_MOST_DRAWN]
    poles = [peaks[peak][0].poles[peaks[peak][1]] for peak in drawn]
    channel = int(np.abs(drawn[0].mode.complex_shape).argmax()) if drawn else 0
    return Findings(
        "decay",
        list(peaks),
        tones,
        [decays_note(sorted(spans), record.time_unit)],
        *summed_power(main, scales, rate),
        tuple(sorted(spans)),
        time_fit=time_fit(record, cleaned, channel, rings[0].start, rings[0].stop, poles) if drawn else None,
    )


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
