"""What kind of record a response is. The readings are tried from the one that explains most with least."""

import math
from dataclasses import replace

import numpy as np

from sdofcore._numerics.progress import Progress
from sdofcore.modal import thresholds
from sdofcore.modal.ambient import fit_ambient
from sdofcore.modal.decay import fit_decays, time_fit
from sdofcore.modal.findings import Findings
from sdofcore.modal.free import free_reading
from sdofcore.modal.preprocess import Cleaned
from sdofcore.modal.ring_peaks import tone_of
from sdofcore.modal.ringing import Stretch
from sdofcore.modal.search import Pole, Span
from sdofcore.modal.steps import describe_transient
from sdofcore.modal.transient import Transient, find_transient
from sdofcore.record import Record


def fit_unforced(record: Record, cleaned: Cleaned, limits: Span, kind: str | None, progress: Progress) -> Findings:
    """A brief transient, or else a ring-down, or else ambient vibration."""
    if kind == "ambient":
        return _with_steady(record, cleaned, fit_ambient(record, cleaned, limits, progress))
    insist = kind == "decay"
    transient = find_transient(cleaned, limits)
    if transient and transient.is_brief and transient.falls and (transient.oscillates or not insist):
        return _with_rest(record, cleaned, transient, limits, progress)
    reading = free_reading(cleaned, limits, insist)
    found = fit_decays(record, cleaned, reading, limits, progress) if reading and (reading.is_free or insist) else None
    if found and found.has_modes:
        return _with_steady(record, cleaned, found)
    if insist:
        transient = find_transient(cleaned, limits, insist=True)
    if transient and (transient.falls or insist):
        return describe_transient(record, cleaned, transient)[0]
    if not (found and (found.tones or insist)):
        found = fit_ambient(record, cleaned, limits, progress)
    modes = [peak.mode for peak in found.peaks if peak.is_mode and peak.mode.zeta < thresholds.BROAD]
    known = any(mode.zeta_error < thresholds.UNKNOWN_DAMPING / 2 for mode in modes)
    if reading and not (reading.is_free or insist or known or (reading.pushed and modes)):
        # What spoke for a random force has led to no mode.
        free = fit_decays(record, cleaned, reading, limits, progress)
        found = free if free.has_modes else found
    return _with_steady(record, cleaned, found, transient)


def _with_rest(record: Record, cleaned: Cleaned, transient: Transient, limits: Span, progress: Progress) -> Findings:
    """A transient, with any modes that ring on top of it and are not merely its misfit."""
    found, energy, rest = describe_transient(record, cleaned, transient)
    least = thresholds.FAINT * energy
    left = (cleaned.scales / cleaned.scales.max()) ** 2 @ np.sum(rest.values**2, axis=1)
    # A drive's edge is outweighed by what it sets ringing, and a relaxation is no mode.
    aside = left > energy or not found.peaks
    limits = max(limits[0], 0.0 if aside else thresholds.FASTER_MODE * math.exp(transient.motions[0].x[0])), limits[1]
    if left < least or limits[0] > min(limits[1], math.pi) / 2:
        return found
    if (reading := free_reading(rest, limits)) and reading.is_free:
        more = fit_decays(record, rest, reading, limits, progress)
    elif aside:
        more = fit_ambient(record, rest, limits, progress)
    else:
        return found
    peaks = [peak for peak in more.peaks if peak.is_mode and peak.energy > least]
    if aside and sum(peak.energy for peak in peaks) > energy * len(found.peaks):
        return replace(more, peaks=peaks, notes=[*more.notes, *found.notes[1:]])
    return found if aside else replace(found, peaks=[*found.peaks, *peaks])


def _with_steady(record: Record, cleaned: Cleaned, found: Findings, transient: Transient | None = None) -> Findings:
    """With the tone that holds most of the motion, if one does, measured as a swing that might be free."""
    tones, rate = sorted(found.tones, key=lambda tone: tone.amplitude), record.sample_rate
    spans = [(round((a - record.start) * rate), round((b - record.start) * rate)) for a, b in found.decays]
    start, stop = max(spans, key=lambda span: span[1] - span[0], default=(0, record.samples))
    if transient and transient.oscillates:
        omega = math.exp(transient.motions[0].x[0])
    elif tones and tones[-1].amplitude > cleaned.scales.max() / 2:
        omega = math.tau * tones[-1].frequency / rate
    else:
        return found
    stretch = Stretch(cleaned.values[:, start:stop], (0.0, math.inf))
    if not (fit := stretch.plain_fit(Pole(complex(-0.01 / record.samples, omega)))):
        return found
    relative = cleaned.scales / cleaned.scales.max()
    steady, total = tone_of(fit, 0, cleaned.scales, rate), relative**2 @ np.sum(stretch.values**2, axis=1)
    same = [tone for tone in tones if abs(tone.frequency - steady.frequency) < 3 * rate / (stop - start)]
    # One pole holds only part of a tone that wanders.
    gain = max([1.0, *(tone.amplitude / steady.amplitude for tone in same)])
    energy, steady = fit.energy(0, relative) * gain**2, replace(steady, amplitude=steady.amplitude * gain)
    if energy < max([thresholds.MOST * total, *(peak.energy for peak in found.peaks if peak.is_mode)]):
        return found
    channel = int(np.abs(fit.poles[0].shape * relative).argmax())
    others = [tone for tone in tones if tone not in same]
    curve = time_fit(record, cleaned, channel, start, stop, fit.poles)
    return replace(found, tones=[*others, steady], steady=steady, time_fit=curve)
