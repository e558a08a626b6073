"""From the peaks that a model found, to the modes that we stand behind and an account of the rest."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sdofcore.modal import thresholds
from sdofcore.modal.doubts import Doubt
from sdofcore.modal.findings import Findings, Peak
from sdofcore.modal.results import Curve, Harmonic, Identification, Mode
from sdofcore.modal.search import Span
from sdofcore.record import Record


def select(record: Record, found: Findings, band: Span | None, notes: Sequence[str]) -> Identification:
    peaks = sorted(found.peaks, key=lambda peak: peak.mode.frequency)
    own = [peak for peak in peaks if not peak.locked]
    strongest = max((peak.energy for peak in [each for each in own if not each.objections] or own), default=1.0)

    def finished(peak: Peak) -> Mode:
        doubts = (*peak.objections, *peak.mode.doubts)
        if peak.mode.zeta_error > thresholds.ROUGH_DAMPING:
            doubts += (Doubt.ROUGH,)
        mode = _with_distortion(peak.mode, record, found)
        return replace(mode, strength=10 * math.log10(peak.energy / strongest + 1e-30), doubts=doubts)

    modes = {peak: finished(peak) for peak in peaks}
    harmonics = [
        Harmonic(modes[peak].frequency, modes[peak].strength, *(x for each, k in peak.locked for x in (modes[each], k)))  # type: ignore[arg-type]
        for peak in peaks
        if peak.locked
    ]
    low, high = band or (0.0, math.inf)
    tones = sorted((tone for tone in found.tones if low <= tone.frequency <= high), key=lambda tone: tone.frequency)
    spectrum, notes = _overview(found), [*record.notes, *notes, *found.notes]
    if not (found.has_modes or found.steady or found.time_fit):
        notes.append("No resonance stands out. If you expect one, record for longer, or set it moving and let it go.")
    return Identification(
        kind=found.kind,
        modes=tuple(modes[peak] for peak in own if not peak.objections),
        uncertain=tuple(modes[peak] for peak in own if peak.objections),
        harmonics=tuple(harmonics),
        tones=tuple(tones),
        notes=tuple(notes),
        record=record,
        band=band,
        decays=found.decays,
        spectrum=spectrum,
        frf=found.frf,
        steady=found.steady,
        time_fit=found.time_fit,
    )


def _with_distortion(mode: Mode, record: Record, found: Findings) -> Mode:
    """A gain that changes with the swing passes for damping. The first two e-folds of a decay carry its weight."""
    if not (record.distortion and found.decays):
        return mode
    folds = mode.zeta * mode.omega_n * max(stop - start for start, stop in found.decays)
    return replace(mode, zeta_error=math.hypot(mode.zeta_error, record.distortion / min(max(folds, 0.01), 2)))


def _overview(found: Findings) -> Curve:
    """The whole spectrum in groups that widen as they rise, with each fitted peak's own groups in their place."""
    count = found.power.size
    parts: list[np.ndarray] = [np.geomspace(1, count, 500), np.linspace(1, count, 250)]
    parts += [tone.frequency / found.step + np.arange(-3, 5) for tone in found.tones]
    edges = np.unique(np.clip(np.concatenate(parts).round(), 1, count).astype(int))
    frequency = (edges[:-1] + edges[1:] - 1) / 2 * found.step
    blank = np.full(frequency.size, np.nan)
    rows = np.array([frequency, np.add.reduceat(found.power, edges[:-1]) / np.diff(edges), blank, blank])
    shown = [peak for peak in found.peaks if not (peak.objections or peak.locked)]
    centres = np.array([peak.mode.frequency for peak in shown])
    tones = np.array([tone.frequency for tone in found.tones])
    free, pieces = np.ones(frequency.size, bool), []
    for i, peak in enumerate(shown):
        own = np.array(list(vars(peak.summed).values()))
        own = own[:, np.abs(own[0, :, None] - centres).argmin(axis=1) == i]
        if own.size:
            free &= (frequency < own[0, 0]) | (frequency > own[0, -1])
            pieces.append(own)
    free |= (np.abs(frequency[:, None] - tones) < 3 * found.step).any(axis=1)
    rows = np.hstack([rows[:, free], *pieces])
    return Curve(*rows[:, np.unique(rows[0], return_index=True)[1]])
