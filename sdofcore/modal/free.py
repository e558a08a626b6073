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
from sdofcore.modal.stretches import Octave, RingDown, Survey, Swing


@dataclass(frozen=True)
class Reading:
    """`rings` read as free, the most telling first. `poles` showed it in one `channel`, the strongest first.

    `unexplained` is what they left of the first. A `plausible` reading would be free but for a stronger vibration,
    or but for seeming `pushed` on its way. The channel is `alone` if a larger one shows the same peak and is not
    free, as a drive is not.
    """

    rings: list[RingDown]
    poles: list[Pole]
    unexplained: float
    is_free: bool
    plausible: bool
    pushed: bool
    noise: Floats
    channel: int
    alone: bool = False

    @property
    def fall(self) -> float:
        """The share of a slight fall that the first ring makes, up to 1."""
        ring = self.rings[0]
        return min(self.poles[0].width * (ring.stop - ring.start) / (3 * thresholds.SLIGHT_FALL), 1.0)


def free_reading(cleaned: Cleaned, limits: Span, insist: bool = False) -> Reading | None:
    """The strongest vibration that decaying sinusoids explain.

    Failing that, it is the one that they explain best, if that is plausible or we `insist`.
    """
    survey, tried = Survey(cleaned), list[Reading]()
    swing_of, random, judged = cache(partial(Swing, survey)), set[float](), set[float]()
    peaks = survey.strongest_peaks(limits)
    for peak in (each for each in peaks if each.energy not in judged):
        pieces = (swing := swing_of(peak)).pieces
        # A stronger vibration that is neither a tone nor repeated knocks speaks for a random force.
        weight = peak.energy / (peak.energy + sum(energy for energy in random if energy > peak.energy))
        if swing.is_random and (len(pieces) < 3 or not swing.starts_at_rest(*pieces[0])):
            random.add(peak.energy)
        if len(pieces) > 1 and not swing.edges.size and swing.is_one_knock:
            pieces = [(min(pieces)[0], swing.values.size)]
        # Where knocks overlap, only the whole record resolves the modes that outlast them.
        least = thresholds.MINOR * peaks[0].energy
        rivals = (swing_of(each) for each in peaks if each.channel == peak.channel and each.energy > least)
        overlap = len(pieces) > 1 and not swing.edges.size and any(each.overlap > thresholds.OVERLAP for each in rivals)
        own = thresholds.OVERLAPPED if overlap else 1.0
        if len(pieces) > 2:
            # Of many pieces, some fall cleanly by chance, so only a lone one is tried beside a stronger vibration.
            own, weight = own * weight, 1.0
        # The largest piece may be a drive, and the next one its free tail.
        for i in range(min(len(pieces), 2)):
            reading = _reading(survey, swing, [pieces[i], *pieces[:i], *pieces[i + 1 :]], limits, own, weight, insist)
            if reading and not _is_fading_source(reading, peak, peaks):
                tried.append(replace(reading, alone=peak.energy == peaks[0].energy and peak != peaks[0]))
                good = reading.unexplained < thresholds.CLEAN or (reading.is_free and len(reading.rings) > 1)
                if good and reading.fall == 1:
                    break
        if passed := [each for each in tried if each.is_free]:
            costs = [each.unexplained / each.fall**2 * thresholds.CLEANER ** bool(i) for i, each in enumerate(passed)]
            return passed[int(np.argmin(costs))]
        # Trying channel after channel would let one of them pass by chance.
        fitted = any(each.channel == peak.channel and each.unexplained < 1 for each in tried)
        if swing.is_random and (overlap or fitted):
            judged.add(peak.energy)
    return min((each for each in tried if insist or each.plausible), key=lambda each: each.unexplained, default=None)


def _is_fading_source(reading: Reading, peak: Octave, peaks: list[Octave]) -> bool:
    """Whether a brief tail ends a sound with harmonics, as a voice has and a driven oscillator has not."""
    ratios = (max(each.omega / peak.omega, peak.omega / each.omega) for each in peaks if each.channel == peak.channel)
    harmonic = any(ratio > 1.5 and abs(ratio / round(ratio) - 1) < thresholds.VOICED for ratio in ratios)
    return harmonic and reading.rings[0].share * len(reading.rings) < thresholds.MINOR


def _allowed(share: float, struck: bool = False) -> float:
    """The less of the record is free, the likelier it is that a random force merely let it seem so."""
    if struck and share > thresholds.MOST:
        return thresholds.KNOCK_UNEXPLAINED
    tail = thresholds.CLEAN * min(share / thresholds.TAIL + 1e-9, 1) ** 3
    return max(thresholds.MOST_UNEXPLAINED * min(share, 1) ** 3, tail)


def _reading(
    survey: Survey, swing: Swing, pieces: list[tuple[int, int]], limits: Span, own: float, weight: float, insist: bool
) -> Reading | None:
    """The best stretch of the first piece, and the other pieces that its poles explain as well.

    Their share of the swing counts by `own`, and beside the record's other vibrations by `weight` as well.
    """
    if not (whole := swing.whole(*pieces[0])):
        return None
    others = [ring for piece in pieces[1:] if (ring := swing.whole(*piece))]
    repeats = sum(ring.share for ring in others)
    from_rest = own * weight * (whole.share + repeats) > thresholds.MOST and swing.starts_at_rest(*pieces[0])
    duration = swing.force_duration(*pieces[0]) if from_rest and not swing.is_level(*pieces[0]) else 1.0
    struck = duration < thresholds.KNOCK
    if not insist and 5 * _allowed(own * (whole.share + repeats)) < thresholds.NEGLIGIBLE_ENERGY:
        return None
    parts = {ring: misfit for ring, misfit in swing.falling(*pieces[0]) if misfit < 1}
    hopes = [*parts.items(), (whole, swing.unpredictable(whole))]
    if not (struck or insist or any(misfit < 5 * _allowed(own * (ring.share + repeats)) for ring, misfit in hopes)):
        return None
    left, ring, poles = _best_stretch(swing, whole, parts, limits, struck, repeats)
    if not poles:
        return None
    # An unsteady clock spoils the phase, and leaves the envelope to show that the swing is free.
    envelopes = (misfit for part, misfit in parts.items() if part.share > max(0.9 * ring.share, thresholds.MOST))
    if (alone := thresholds.ENVELOPE_ONLY * min(envelopes, default=math.inf)) < thresholds.MOST_UNEXPLAINED:
        left = min(left, alone)
    # Whatever still acted at this start acts at the others.
    delay = 0 if ring in parts else ring.start - whole.start
    others = [replace(each, start=each.start + min(delay, (each.stop - each.start) // 2)) for each in others]
    rings = [ring, *(each for each in others if _left_by(poles, swing.samples(each), limits) < thresholds.HOPELESS)]
    share = own * sum(each.share for each in rings)
    plausible = left < _allowed(share, struck)
    pushed = plausible and _is_pushed(swing, ring, left, struck)
    is_free = left < _allowed(weight * share, struck) and not pushed
    if not plausible and duration < thresholds.DULL_KNOCK and left < 1 and share > thresholds.MOST:
        # However rough, a knock says more as a decay than as an ambient vibration with no mode.
        plausible = pushed = True
    return Reading(rings, poles, left, is_free, plausible, pushed, survey.noise, swing.peak.channel)


def _is_pushed(swing: Swing, ring: RingDown, left: float, struck: bool) -> bool:
    """A force that goes on acting, as in a burst, rules out all but a clean fit. A knock's echoes look like one."""
    return not struck and left > thresholds.CLEAN and swing.refilled(ring) > thresholds.REFILLED


def _best_stretch(
    swing: Swing, whole: RingDown, parts: dict[RingDown, float], limits: Span, struck: bool, repeats: float
) -> tuple[float, RingDown, list[Pole]]:
    """Of a piece and its `parts`, the one that leaves least for its share: what it leaves, itself, and its poles."""
    # A recording may be faded out, and a hand or a hammer may still be acting in the first cycles.
    main = (ring for ring in parts if ring.share > thresholds.MOST and parts[ring] < thresholds.MOST_UNEXPLAINED)
    rings = [whole, *(replace(whole, stop=ring.stop) for ring in main if ring.stop > whole.start)]
    starts = [replace(rings[-1], start=whole.start + round(cycles * math.tau / swing.peak.omega)) for cycles in (1, 3)]
    rings += [ring for ring in starts if 6 * (ring.start - whole.start) < ring.stop - whole.start]
    least, best = (True, math.inf), (math.inf, whole, list[Pole]())
    for ring in dict.fromkeys([*rings, *parts]):
        # A later start loses the modes that die soonest, so it must be cleaner, and far cleaner than a knock or a
        # clean fit. An end that the envelope rejects must be cleaner too, as it is where beats misled the envelope.
        share, later = ring.share + repeats, ring.start > whole.start
        enough = thresholds.KNOCK_UNEXPLAINED if struck and ring not in rings else thresholds.CLEAN
        settled = later and best[0] < enough
        handicaps = later + 2 * (settled or (ring == whole and rings[-1].stop < whole.stop))
        # One lobe of a beat is cleaner than the whole, and says nothing of either mode.
        lobe = later and not least[0] and ring.stop - ring.start < thresholds.LASTING * (best[1].stop - best[1].start)
        if lobe or (settled and parts.get(ring, 1) * thresholds.CLEANER > best[0]):
            continue
        left, poles = _fit_free(swing.samples(ring), swing.peak.omega, limits, share > thresholds.MOST)
        # Any that is free comes before all that are not.
        fails = left > _allowed(share, struck) or _is_pushed(swing, ring, left, struck)
        if (cost := (fails, thresholds.CLEANER**handicaps * left / _allowed(share))) < least:
            least, best = cost, (left, ring, poles)
    return best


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
    main, *_ = order = sorted(range(len(fit.poles)), key=fit.energy, reverse=True)
    if not fit.falls(main) or fit.poles[main].centre * values.size < math.tau * thresholds.FEWEST_CYCLES:
        return math.inf, []
    if fit.poles[main].width * values.size < thresholds.SLIGHT_FALL:
        # A source that is switched on or off seems to fall a little, but only at its ends.
        inner = Stretch(values[None, values.size // 10 : -values.size // 10], limits).band(fit.poles)
        if inner and RingFit(inner, fit.poles, []).poles[main].s.real > fit.poles[main].s.real / 2:
            return math.inf, []
    return _unexplained(fit, thresholds.SLIGHT_FALL * most), [fit.poles[i].shapeless() for i in order]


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
