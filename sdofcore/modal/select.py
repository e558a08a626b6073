"""From the peaks that a model found, to the modes that we stand behind and an account of the rest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sdofcore._numerics.arrays import Complexes, Floats
from sdofcore.modal import thresholds
from sdofcore.modal.doubts import Doubt
from sdofcore.modal.results import Curve, FrequencyResponse, Harmonic, Identification, Mode, Tone
from sdofcore.modal.search import Span
from sdofcore.record import Record


@dataclass(eq=False)
class Peak:
    """A possible mode, its `energy` over all channels, and its part of the spectrum summed over them.

    Any `objections` keep it out of the modes. `locked` lists the peaks of which it is a harmonic, with their orders.
    """

    mode: Mode
    energy: float
    summed: Curve
    objections: list[Doubt]
    locked: list[tuple["Peak", int]] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Findings:
    """`power` is the summed spectral density at each multiple of `step`, from 0."""

    kind: str
    peaks: list[Peak]
    tones: list[Tone]
    notes: list[str]
    power: Floats
    step: float
    decays: tuple[Span, ...] = ()
    frf: FrequencyResponse | None = None


def unit_shape(shape: Complexes, scales: Floats) -> Complexes:
    """A shape of channels that were divided by `scales`, in their own units and with its largest entry 1."""
    shape = shape * (scales / scales.max())
    return shape / shape[np.abs(shape).argmax()] if shape.any() else np.ones(shape.size, complex)


def density_unit(scales: Floats, sample_rate: float) -> float:
    """What turns the power of values in units of the largest scale into a one-sided density that a float can hold."""
    return 2 * min(max(float(scales.max()), 1e-140), 1e140) ** 2 / sample_rate


def select(record: Record, found: Findings, band: Span | None, notes: Sequence[str]) -> Identification:
    peaks = sorted(found.peaks, key=lambda peak: peak.mode.frequency)
    own = [peak for peak in peaks if not peak.locked]
    strongest = max((peak.energy for peak in [each for each in own if not each.objections] or own), default=1.0)

    def finished(peak: Peak) -> Mode:
        doubts = (
            *peak.objections,
            *peak.mode.doubts,
            *[Doubt.ROUGH] * (peak.mode.zeta_error > thresholds.ROUGH_DAMPING),
        )
        return replace(peak.mode, strength=10 * math.log10(peak.energy / strongest + 1e-30), doubts=doubts)

    modes = {peak: finished(peak) for peak in peaks}
    harmonics = [
        Harmonic(modes[peak].frequency, modes[peak].strength, *(x for each, k in peak.locked for x in (modes[each], k)))  # type: ignore[arg-type]
        for peak in peaks
        if peak.locked
    ]
    low, high = band or (0.0, math.inf)
    tones = sorted((tone for tone in found.tones if low <= tone.frequency <= high), key=lambda tone: tone.frequency)
    spectrum, notes = _overview(found), [*record.notes, *notes, *found.notes]
    if top := _unaccounted(found, spectrum, low, high):
        notes.append(
            f"The strongest peak, at {top:.4g} {record.frequency_unit}, fits neither an oscillator nor a steady tone. "
            "Try a window in which it rings down freely, or in which the force is steady."
        )
    elif all(peak.objections for peak in own):
        notes.append("No resonance stands out. If you expect one, record for longer, or tap the structure.")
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
    )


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


def _unaccounted(found: Findings, spectrum: Curve, low: float, high: float) -> float | None:
    """The highest of the peaks that plainly stand out, unless it is one that was found."""
    if found.frf:
        return None
    frequency, level = spectrum.frequency, np.convolve(np.pad(spectrum.measured, 2, "edge"), np.ones(5) / 5, "valid")
    # A peak is the highest point of its octave, and both ends of that octave lie far below it.
    first, last = np.searchsorted(frequency, [frequency / 1.5, frequency * 1.5])
    tops = np.flatnonzero((level[1:-1] > level[:-2]) & (level[1:-1] >= level[2:])) + 1
    for top in tops[np.argsort(-level[tops])][:20]:
        sides = level[first[top] : top], level[top + 1 : last[top]]
        if low <= frequency[top] <= high and all(side.size and side.max() <= level[top] for side in sides):
            if level[top] < thresholds.CLEARANCE**2 * max(np.median(side) for side in sides):
                continue
            places = [(peak.mode.frequency, peak.mode.zeta) for peak in found.peaks]
            places += [(tone.frequency, 0.0) for tone in found.tones]
            slack = 3 * (frequency[top + 1] - frequency[top - 1])
            near = [abs(place - frequency[top]) < slack + (3 * zeta + 0.05) * place for place, zeta in places]
            swept = [peak.mode.backbone.frequency for peak in found.peaks if peak.mode.backbone]
            return (
                None if any(near) or any(each.min() < frequency[top] < each.max() for each in swept) else frequency[top]
            )
    return None
