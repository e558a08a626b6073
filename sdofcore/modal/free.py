"""Whether a record rings down, and where: each proposed stretch is fitted as free, and the best fit is kept."""

import math
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore.modal import thresholds
from sdofcore.modal.candidates import ringing_peaks
from sdofcore.modal.preprocess import Cleaned
from sdofcore.modal.ringing import RingFit, Stretch
from sdofcore.modal.search import Pole, Span, grow
from sdofcore.modal.stretches import RingDown, Survey, Swing


@dataclass(frozen=True)
class Reading:
    """`rings` read as free, the most telling first. `poles` showed it.

    `unexplained` is what they left of the first, and a free decay may leave what is `allowed`.
    """

    rings: list[RingDown]
    poles: list[Pole]
    unexplained: float
    allowed: float
    noise: Floats


def free_reading(cleaned: Cleaned, limits: Span, insist: bool = False) -> Reading | None:
    """The strongest vibration that decaying sinusoids explain; with `insist`, the one that they explain best."""
    survey, tried, stronger = Survey(cleaned), list[Reading](), set[float]()
    peaks = [
        each for each in survey.strongest_peaks(limits) if np.ptp(cleaned.values[each.channel]) > thresholds.SILENCE
    ]
    swing_of = cache(partial(Swing, survey))
    for peak in peaks:
        swing = swing_of(peak)
        # A stronger vibration that is neither free nor a tone speaks for a random force.
        weight = peak.energy / (peak.energy + sum(energy for energy in stronger if energy > peak.energy))
        stronger |= {peak.energy} if swing.is_random else set()
        if not (pieces := swing.pieces):
            continue
        # The partials of one knock beat so irregularly that they can seem to be many knocks.
        whole = (min(pieces)[0], swing.values.size)
        if len(pieces) > 1 and swing.force_duration(*whole) < thresholds.KNOCK:
            pieces = [whole]
        # Where knocks overlap, only the whole record resolves the modes that outlast them.
        rivals = (each for each in peaks if each.energy > thresholds.MINOR * peaks[0].energy)
        overlap = len(pieces) > 1 and any(swing_of(each).overlap > thresholds.OVERLAP for each in rivals)
        weight *= thresholds.TAIL / 4 if overlap else 1
        readings = [_reading(survey, swing, pieces, limits, weight, insist)]
        if len(pieces) > 1 and not (readings[0] and readings[0].unexplained < thresholds.CLEAN):
            # The largest piece may be the drive, and the next one its free tail.
            readings.append(_reading(survey, swing, [pieces[1], pieces[0], *pieces[2:]], limits, weight, insist))
        tried += filter(None, readings)
        if passed := [each for each in tried if each.unexplained < each.allowed]:
            return min(passed, key=lambda each: each.unexplained * (1 if each is passed[0] else thresholds.CLEANER))
    return min(tried, key=lambda each: each.unexplained, default=None) if insist else None


def _allowed(share: float) -> float:
    """The less of the record is free, the likelier it is that a random force merely let it seem so."""
    return max(
        thresholds.MOST_UNEXPLAINED * min(share, 1) ** 3, thresholds.CLEAN * min(share / thresholds.TAIL + 1e-9, 1) ** 3
    )


def _reading(
    survey: Survey, swing: Swing, pieces: list[tuple[int, int]], limits: Span, weight: float, insist: bool
) -> Reading | None:
    """The best stretch of the first piece, and the other pieces that its poles explain as well."""
    (first, last), omega = pieces[0], swing.peak.omega
    if not (whole := swing.whole(first, last)):
        return None
    others = [ring for piece in pieces[1:] if (ring := swing.whole(*piece))]
    repeats = sum(ring.share for ring in others)
    struck = weight * (whole.share + repeats) > thresholds.MOST and swing.is_struck(first, last)
    parts = {ring: misfit for ring, misfit in swing.falling(first, last) if misfit < 1}
    hopes = [*parts.items(), (whole, swing.unpredictable(whole))]
    if not (struck or insist or any(misfit < 5 * _allowed(weight * (ring.share + repeats)) for ring, misfit in hopes)):
        return None

    def values(ring: RingDown) -> Floats:
        return swing.cleaned.values[swing.peak.channel, ring.start : ring.stop] / swing.noise

    # A recording may be faded out, and a hand or a hammer may still be acting in the first cycles.
    rings = [whole, *(replace(whole, stop=ring.stop) for ring in parts if ring.share > thresholds.MOST)]
    later = [replace(rings[-1], start=whole.start + round(cycles * math.tau / omega)) for cycles in (1, 3)]
    rings += [ring for ring in later if 4 * (ring.start - whole.start) < ring.stop - whole.start]
    early, fits = set(rings), list[tuple[float, float, RingDown, list[Pole]]]()
    for ring in dict.fromkeys([*rings, *parts]):
        # A later start loses the modes that die soonest, so it must be much cleaner.
        handicap = 1 if ring.start == whole.start else thresholds.CLEANER
        if handicap > 1 and min(fits)[1] < (
            thresholds.CLEAN if ring in early or not struck else thresholds.KNOCK_UNEXPLAINED
        ):
            continue
        left, poles = _fit_free(values(ring), omega, limits, ring.share + repeats > thresholds.MOST)
        # An end that the envelope rejects is kept only if the fit is far better with it, as it is for beats.
        handicap *= thresholds.CLEANER**2 if ring == whole and rings[-1].stop < whole.stop else 1
        fits.append((handicap * left / _allowed(ring.share + repeats), left, ring, poles))
        fits.sort(key=lambda each: each[0])
        del fits[1:]
    _, left, ring, poles = fits[0]
    if not poles:
        return None
    delay = ring.start - whole.start if ring in early else 0
    others = [replace(each, start=each.start + min(delay, (each.stop - each.start) // 2)) for each in others]
    alike = [each for each in others if _left_by(poles, values(each), limits) < thresholds.KNOCK_UNEXPLAINED]
    share = weight * (ring.share + sum(each.share for each in alike))
    allowed = thresholds.KNOCK_UNEXPLAINED if struck and share > thresholds.MOST else _allowed(share)
    return Reading([ring, *alike], poles, left, allowed, survey.noise)


def _left_by(poles: list[Pole], values: Floats, limits: Span) -> float:
    """What the poles of one stretch leave of another, where they may hardly move."""
    band = Stretch(values[None], limits).band(poles, brief=True)
    return _unexplained(RingFit(band, [Pole(pole.s) for pole in poles], [], steps=2), 0.0) if band else math.inf


def _fit_free(values: Floats, omega: float, limits: Span, most: bool) -> tuple[float, list[Pole]]:
    """What decaying sinusoids near `omega` leave unexplained of one channel, and their poles."""
    stretch, period = Stretch(values[None], limits), math.tau / omega
    lengths = [length for length in stretch.lengths if length > 3 * period]
    seeds = ringing_peaks(stretch.values, lengths, (omega / 1.5, omega * 1.5)) or [Pole(omega * complex(-0.15, 1))]
    close = [pole for pole in seeds[1:3] if pole.apart(seeds[0], stretch.resolution) < 2 * thresholds.NEIGHBOURLY]
    fit = grow(stretch, [seeds[0], *close], [], [pole for pole in seeds[1:] if pole not in close])
    if not fit or not any(omega / 2 < pole.centre < 2 * omega for pole in fit.poles):
        return math.inf, []
    if not fit.falls(max(range(len(fit.poles)), key=fit.energy)):
        return math.inf, []
    return _unexplained(fit, thresholds.SLIGHT_FALL * most), [each.shapeless() for each in fit.poles]


def _unexplained(fit: RingFit, least_fall: float) -> float:
    """What the strongest pole's peak is left with above the noise, over the square of its fall.

    Ambient vibration can also fall for a while, but not this cleanly for as far.
    """
    pole = fit.poles[max(range(len(fit.poles)), key=fit.energy)]
    near = np.zeros(fit.band.omega.size, bool)
    for each in fit.poles:
        reach = each.sweep + thresholds.SEARCH_REACH * max(each.width, 2 * fit.band.step)
        near |= np.abs(fit.band.omega - each.centre) < min(reach, max(each.centre / 2, reach / 3))
    # The channel's noise is about 1 a bin. A floor taken from this band would hide an ambient mode's skirts.
    left = 2 * max(
        float(np.sum(np.abs(fit.residual[0, near] / fit.weights[0]) ** 2 * (2 * near.size / fit.freedom) - 2)),
        math.sqrt(near.sum()),
    )
    # Each parameter beyond one pole's takes up some of a random force's work.
    spent = sum(len(each.law.terms) if each.law else 3 for each in fit.poles) / 3
    fall = min(max(-pole.s.real * fit.band.stretch.lengths[0] / 3, least_fall, 1e-9), 1.0)
    return left * spent / (2 * np.sum(np.abs(fit.band.data[near]) ** 2) + 1e-300) / fall**2 if near.any() else math.inf
