"""Peaks that are no modes, since their phase is locked to a multiple or a sum of other modes' phases."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import permutations

import numpy as np
from scipy import fft

from sdofcore._numerics.arrays import Complexes, Floats
from sdofcore.modal import backbone, thresholds
from sdofcore.modal.bins import Bins
from sdofcore.modal.doubts import Doubt
from sdofcore.modal.findings import Peak
from sdofcore.modal.ringing import RingFit
from sdofcore.modal.search import Pole, penalty

_HIGHEST_ORDER, _MOST_PARENTS, _AMPLITUDE_CLASSES, _FIRST_PARTIALS = 9, 6, 6, 6.5
_CARRIERS = np.unique([math.tau * (turns / period) for period in range(2, 11) for turns in range(1, period)])

# The poles whose phases are summed, each with its order.
Recipe = list[tuple[Pole, int]]


def _lock(peaks: Mapping[Peak, Pole], resolution: float, is_locked: Callable[[Peak, Recipe, bool], bool]) -> None:
    """Give each peak the first recipe that explains it. Lower peaks go first, so a harmonic is never a parent."""
    for peak, pole in sorted(peaks.items(), key=lambda item: item[1].centre):
        parents = sorted(
            (each for each in peaks if each is not peak and not each.locked), key=lambda each: -each.energy
        )
        for orders in _orders(peak, [each for each in parents if not each.objections][:_MOST_PARENTS]):
            recipe = [(peaks[parent], order) for parent, order in orders]
            width = sum(abs(order) * (each.width + each.sweep) for each, order in recipe)
            slack = width + pole.sweep + 2 * resolution
            strong = peak.energy > thresholds.STRONG_HARMONIC * orders[0][0].energy
            # Only the strongest swing's own harmonics are likely to show from beyond the Nyquist frequency.
            shows = abs(sum(each.centre * k for each, k in recipe)) < math.pi or [parents[0]] == [
                each for each, _ in orders
            ]
            gap, (parent, order) = abs(abs(_folded(recipe)) - pole.centre), recipe[0]
            smeared = len(recipe) == 1 and orders[0][0] is parents[0] and peak.energy < parents[0].energy
            smeared = smeared and _is_smeared(pole, parent, order, resolution)
            if smeared or (shows and gap < slack and is_locked(peak, recipe, strong)):
                peak.locked = orders
                break
    for base, pole in peaks.items():
        series = [peak for peak, each in peaks.items() if _is_multiple(each.centre / pole.centre)]
        first = [peak for peak in series if peaks[peak].centre < _FIRST_PARTIALS * pole.centre]
        free = [peak for peak in first if not (peak.locked or peak.objections)]
        # A string or a pipe has modes at whole multiples, some of which keep step with the others by chance.
        if not base.locked and sum(peak.energy > thresholds.STRONG_HARMONIC * base.energy for peak in free) > 1:
            for peak in series:
                peak.locked = []
    _mark_images(peaks, resolution)


def _is_smeared(pole: Pole, parent: Pole, order: int, resolution: float) -> bool:
    """A swing that sweeps through several bins smears its first harmonics, which no fixed pole then describes."""
    sweeps = parent.sweep > max(parent.width, 2 * resolution / order)
    within = abs(pole.centre / order - parent.centre) < 2 * parent.sweep + parent.width
    return sweeps and within and order < _FIRST_PARTIALS and 2 * pole.width > parent.width


def _mark_images(peaks: Mapping[Peak, Pole], resolution: float) -> None:
    """Holding or interpolating samples in a repeating pattern copies a mode, with its decay rate, to either side."""
    if not (modes := [peak for peak in peaks if peak.is_mode]):
        return
    source = max(modes, key=lambda peak: peak.energy)
    parent = peaks[source]
    for peak in modes:
        pole, mode = peaks[peak], peak.mode
        doubt = math.hypot(mode.frequency_error * pole.centre, source.mode.frequency_error * parent.centre)
        gaps = np.abs(np.abs(pole.centre + np.array([[-1], [1]]) * parent.centre) - _CARRIERS)
        ratio = abs(math.log(pole.width / parent.width))
        if (
            peak.energy < thresholds.IMAGE_ENERGY * source.energy
            and gaps.min() < min(thresholds.DISAGREEMENT * doubt, thresholds.IMAGE_PLACE * parent.centre) + parent.sweep
            and ratio < math.log(thresholds.IMAGE_DECAY) + math.hypot(mode.zeta_error, source.mode.zeta_error)
        ):
            peak.objections.append(Doubt.IMAGE)


def _is_multiple(ratio: float) -> bool:
    return round(ratio) > 1 and abs(ratio / round(ratio) - 1) < thresholds.INHARMONICITY


def _orders(peak: Peak, parents: list[Peak]) -> Iterator[list[tuple[Peak, int]]]:
    """The weaker a parent, the lower its orders, or some recipe would fit any peak by chance."""
    for rank, parent in enumerate(parents):
        # A sensor across the swing sees twice its frequency, and may see that most.
        highest = 2 if peak.energy > parent.energy else 3 if rank else _HIGHEST_ORDER
        yield from ([(parent, order)] for order in range(2, highest + 1))
    for first, second in permutations(parents, 2):
        # A weak mode also puts sidebands on the strongest one.
        share = 1 if first is parents[0] else thresholds.STRONG_HARMONIC
        if peak.energy < min(thresholds.STRONG_HARMONIC * first.energy, share * second.energy):
            multiples = (1, 2) if first is parents[0] else (1,)
            yield from ([(first, order), (second, sign)] for order in multiples for sign in (1, -1))


def _folded(recipe: Recipe) -> float:
    """The recipe's frequency as sampling shows it, negative where it turns backwards."""
    return math.remainder(sum(pole.centre * order for pole, order in recipe), math.tau)


def lock_ambient(bins: Bins, peaks: Mapping[Peak, Pole]) -> None:
    def swing(pole: Pole, carrier: int, reach: int, size: int) -> Complexes:
        index = np.arange(max(carrier - reach, 0), min(carrier + reach + 1, bins.count))
        spread = np.zeros(size, complex)
        spread[index - carrier] = pole.shape.conj() @ bins.transform[:, index]
        return fft.ifft(spread)

    def is_locked(peak: Peak, recipe: Recipe, strong: bool) -> bool:
        pole, size = peaks[peak], bins.taper.size
        # Phases add, and so do their wanderings: a harmonic is never narrower than its parents.
        if pole.width < max(each.width for each, _ in recipe) / 2:
            return False
        reaches = [math.ceil(thresholds.SEARCH_REACH * max(each.width / bins.step, 2)) for each, _ in recipe]
        own = math.ceil(thresholds.NEIGHBOURLY * max(pole.width / bins.step, 2))
        length = fft.next_fast_len(4 * max(*reaches, own))
        carriers = [round(each.centre / bins.step) for each, _ in recipe]
        swings = [
            swing(each, carrier, reach, length)
            for (each, _), carrier, reach in zip(recipe, carriers, reaches, strict=True)
        ]
        phase = sum(order * np.angle(each) for each, (_, order) in zip(swings, recipe, strict=True))
        carrier = round(math.remainder(sum(k * order for k, (_, order) in zip(carriers, recipe, strict=True)), size))
        target = swing(pole, abs(carrier), own, length)
        target = (target if carrier > 0 else target.conj()) * np.exp(-1j * phase)
        # Clipping and rounding make a harmonic's size any function of its parent's.
        classes = np.array_split(target[np.argsort(np.abs(swings[0]))], _AMPLITUDE_CLASSES)
        share = sum(part.size * abs(part.mean()) ** 2 for part in classes) / (np.vdot(target, target).real + 1e-300)
        return share > thresholds.LOCKED_AMBIENT and share * own > penalty(1, _AMPLITUDE_CLASSES)

    _lock(peaks, bins.resolution, is_locked)


def lock_decays(fits: Mapping[Peak, tuple[RingFit, int]]) -> None:
    def is_locked(peak: Peak, recipe: Recipe, strong: bool) -> bool:
        fit, index = fits[peak]
        band, omega = fit.band, _folded(recipe)
        times, sizes, phase = band.times(abs(omega)), [], np.zeros(1)
        for parent, order in recipe:
            amplitude, angle = backbone.course(parent.parameters, times)
            sizes.append(amplitude)
            phase = phase + order * angle
        phase = math.copysign(1, omega) * (phase + (omega - sum(each.centre * k for each, k in recipe)) * times)
        smooth: Floats = np.prod([size ** abs(order) for size, (_, order) in zip(sizes, recipe, strict=True)], axis=0)
        # A smooth distortion grows as a power of the swing; a kink grows with it, and friction not at all.
        envelopes: list[np.ndarray] = (
            [smooth] if strong else [smooth, smooth * sizes[0] ** 2, sizes[0], 1.0 * (sizes[0] > 0)]
        )
        own, _, usual, count = fit.near(index)
        left = min(fit.left_by(index, band.transformed(each, phase, abs(omega))) for each in envelopes)
        return 1 - (left - usual * count) / own > (thresholds.LOCKED_EXACTLY if strong else thresholds.LOCKED_DECAY)

    resolution = max((fit.band.stretch.resolution for fit, _ in fits.values()), default=0.0)
    _lock({peak: fit.poles[index] for peak, (fit, index) in fits.items()}, resolution, is_locked)
