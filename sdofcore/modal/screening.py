"""Why a peak in ambient vibration may be no mode: leakage, a machine's line, a filter, or the force's own colour."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from sdofcore._numerics.arrays import Complexes, Floats, Mask
from sdofcore.modal import thresholds
from sdofcore.modal.bins import Bins
from sdofcore.modal.candidates import height
from sdofcore.modal.doubts import Doubt
from sdofcore.modal.findings import Peak
from sdofcore.modal.search import Pole
from sdofcore.modal.tones import Line, shows_skirts
from sdofcore.modal.whittle import BandFit

# In half-widths from a peak.
_SKIRT_RINGS = (2.5, 4, 6, 9, 14)


def is_leakage(fit: BandFit, index: int) -> bool:
    """Whether a peak in an empty part of the spectrum comes from the record's faded ends, or from rounding."""
    swing, whole = _swing(fit, index, 2)
    strength = np.abs(swing) ** 2
    edges = strength[whole & np.roll(whole, 2) & np.roll(whole, -2)].sum() <= thresholds.MINOR * strength.sum()
    return edges or np.abs(fit.band.channels).max() < thresholds.SILENCE


def is_tone(fit: BandFit, index: int) -> bool:
    """Whether the pole is too narrow for the record to resolve, or too steady for a random force."""
    if fit.poles[index].zeta > thresholds.NARROW and fit.poles[index].width > thresholds.SETTLED * fit.band.bins.step:
        return False
    decay_times = fit.poles[index].width * fit.band.bins.taper.size
    # A record of few decay times shows less of a random amplitude's coming and going.
    least = thresholds.STEADY * decay_times / (decay_times + thresholds.SETTLED)
    strengths = (np.abs(swing[whole]) ** 2 for swing, whole in (_swing(fit, index, reach) for reach in (4, 9)))
    pole = fit.poles[index]
    unproven = pole.zeta < thresholds.LINE_ZETA / 2 and not shows_skirts(fit.band.bins, pole)
    return (
        unproven
        or decay_times < thresholds.FEWEST_DECAY_TIMES
        or any(each.var() < least * each.mean() ** 2 for each in strengths)
    )


def _swing(fit: BandFit, index: int, reach: float) -> tuple[Complexes, Mask]:
    """The motion within `reach` half-widths of a pole along the record, and where the taper leaves it whole."""
    band, pole = fit.band, fit.poles[index]
    near = np.abs(band.index * band.bins.step - pole.centre) < reach * max(pole.width, 2 * band.bins.step)
    chosen = band.index[near]
    series = np.zeros(2 * (chosen[-1] - chosen[0] + 1) if chosen.size else 2, complex)
    series[chosen - chosen[:1]] = fit.along(index)[0][near]
    return band.bins.in_time(series)


def own_objections(pole: Pole, total: Floats, bins: Bins) -> list[Doubt]:
    """What speaks against a peak that stands clear, in the channels' `total` spectrum."""
    if pole.width > bins.step and any(
        side and max(side) < thresholds.LEAST_SKIRT for side in _skirts(pole, total, bins)
    ):
        return [Doubt.FILTER_EDGE]
    if pole.zeta < 2 * thresholds.LINE_ZETA and not shows_skirts(bins, pole):
        return [Doubt.MACHINE_LINE]
    return []


def later_objections(
    peak: Peak,
    peaks: Mapping[Peak, Pole],
    lines: Sequence[Line],
    strongest: float,
    unexplained: float,
    total: Floats,
    bins: Bins,
) -> list[Doubt]:
    """What speaks against a peak once all `peaks` are fitted. `strongest` is the most energy of any peak or line,
    and `unexplained` is what they all leave of the record's."""
    pole, mode = peaks[peak], peak.mode
    own = height(total, pole, bins)
    near = {
        other: height(total, each, bins)
        for other, each in peaks.items()
        if pole.apart(each, bins.resolution) < thresholds.SEARCH_REACH
    }
    edge = max((near[other] for other in near if Doubt.FILTER_EDGE in other.objections), default=0.0)
    cut_off = any(side and side[-1] < thresholds.CUT_SKIRT for side in _skirts(pole, total, bins))
    tones = sum(abs(line.centre / pole.centre - 1) < thresholds.WANDERING for line in lines)
    if abs(pole.s) * (1 + pole.zeta) > math.pi:
        return [Doubt.PAST_NYQUIST]
    if own < thresholds.STRONGER * edge or (cut_off and thresholds.STRONGER * own < max(near.values())):
        return [Doubt.PASS_BAND]
    if pole.zeta < thresholds.NARROW and tones > 1:
        return [Doubt.TONE_CLUSTER]
    # The weaker a peak, the better its damping must be known.
    beside = (other for other, each in peaks.items() if abs(each.centre - pole.centre) < pole.centre / 2)
    driven = (other.energy for other in beside if Doubt.PERIODIC in other.objections)
    least = max(thresholds.DYNAMIC_RANGE * strongest, thresholds.FAINT * unexplained, *driven)
    bars = (
        (thresholds.MINOR * strongest, thresholds.UNKNOWN_DAMPING),
        (least, thresholds.ROUGH_DAMPING),
    )
    error = math.inf if Doubt.UNPROVEN in mode.doubts else mode.zeta_error
    if any(peak.energy < energy and error > most for energy, most in bars):
        return [Doubt.WEAK]
    if Doubt.POOR_FIT in mode.doubts and mode.zeta_error > thresholds.UNKNOWN_DAMPING and error < math.inf:
        return [Doubt.NO_OSCILLATOR]
    rough = mode.zeta_error > thresholds.ROUGH_DAMPING and peak.energy < max(strongest, unexplained)
    if mode.zeta > thresholds.BROAD and (Doubt.POOR_FIT in mode.doubts or rough):
        return [Doubt.BROAD_MISFIT]
    return []


def _skirts(pole: Pole, power: Floats, bins: Bins) -> list[list[float]]:
    """On each side and at each distance: the spectrum over the thinnest skirt that a resonance can have.

    That is a displacement's upper skirt, or an acceleration's lower one. An anti-resonance makes only a dip in it.
    """
    centre, zeta = pole.centre / bins.step, max(pole.zeta, bins.step / pole.centre)
    top, sides = height(power, pole, bins), []
    for side in (-1, 1):
        ends = np.clip(np.round(centre * np.exp(side * zeta * np.array(_SKIRT_RINGS))).astype(int), 2, power.size - 1)
        rings = [np.arange(*sorted(pair)) for pair in pairwise(ends) if pair[0] != pair[1]]
        skirts = [top * (2 * zeta / (np.maximum(ring / centre, centre / ring) ** 2 - 1 + 1e-30)) ** 2 for ring in rings]
        sides.append([float(power[ring].sum() / skirt.sum()) for ring, skirt in zip(rings, skirts, strict=True)])
    return sides
