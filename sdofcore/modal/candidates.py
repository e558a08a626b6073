"""Where poles might be. Candidates are proposed generously, since a likelihood decides."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import fft

from sdofcore._numerics.arrays import Floats, Mask
from sdofcore.modal import thresholds
from sdofcore.modal.bins import Bins
from sdofcore.modal.search import MOST_POLES, Pole, Span, penalty

# Convolved with this, blocks give the sums of a flank: four of them, one away from a peak of two.
_FLANK = np.array([0.0, 0, 1, 1, 1, 1, 0, 0])
_MOST_CHANNELS_ALONE, _MOST_SKIRTS = 8, 8
# Below this share of the highest line, a window's own leakage makes the floor.
_DEEPEST = 1e-7


def ambient_peaks(bins: Bins, weights: Floats, total: Floats) -> list[Pole]:
    """Peaks of the channels' `total` with these `weights`, and of each channel, which may be alone in seeing a mode."""
    heights: dict[Pole, float] = {}

    def add(peaks: list[tuple[float, float, float]], apart: float = 1.0) -> None:
        for _, centre, width in sorted(peaks, reverse=True):
            pole = Pole(complex(-min(width, 0.4 * centre), centre) * bins.step)
            near = (each for each in heights if pole.apart(each, bins.resolution) < apart)
            if not any(pole.on_scale_of(each, bins.resolution) for each in near):
                heights[pole] = height(total, pole, bins)

    channels, fine = len(weights), bins.count // 8192 + 1
    rise = min(_MOST_CHANNELS_ALONE / channels, 1) / 2
    found = _spectral_peaks(total, bins.usable, bins.dispersion / min(channels, 2), rise=rise)
    for row in np.diag(weights) if 1 < channels <= _MOST_CHANNELS_ALONE else ():
        found += _spectral_peaks(bins.power(row), bins.usable, bins.dispersion, fine)
    add(found)
    # A weak peak on a strong one's skirt stands out once that is divided away.
    omega, highest = (
        np.arange(0, bins.count, fine, dtype=float) * bins.step,
        sorted(heights, key=heights.__getitem__)[-_MOST_SKIRTS:],
    )
    skirts = sum((heights[pole] * pole.profile(omega, bins.step) for pole in highest), np.full(omega.size, channels))
    levelled = total / np.repeat(skirts, fine)[: bins.count]
    add(_spectral_peaks(levelled, bins.usable, bins.dispersion, fine), thresholds.NEIGHBOURLY)

    def is_outline(broad: Pole) -> bool:
        """Whether it is only the outline of several narrower peaks."""
        within = (each for each in heights if abs(each.centre - broad.centre) < 2 * broad.width > 4 * each.width)
        return sum(heights[each] > heights[broad] for each in within) > 1

    least = thresholds.AMBIENT_RANGE * max(heights.values(), default=0.0)
    return [pole for pole in heights if heights[pole] > least and not is_outline(pole)]


def dominant_peak(bins: Bins, weights: Floats) -> Pole | None:
    """The highest peak, if it holds much of the motion and stands far above both its sides."""
    power = bins.power(weights) * bins.usable
    top = 4 + int(np.convolve(power[4:], np.ones(3), "same").argmax())
    below, own, above = np.split(power[top // 3 : 2 * top], [top - top // 4 - top // 3, top + top // 4 + 1 - top // 3])
    clear = top > 8 and above.size and own.max() > thresholds.DOMINANT_HEIGHT * max(np.median(below), np.median(above))
    return Pole(complex(-1, top) * bins.step) if clear and own.sum() > thresholds.DOMINANT * power[4:].sum() else None


def height(power: Floats, pole: Pole, bins: Bins) -> float:
    """The mean of a spectrum within a pole's half-width."""
    return float(power[bins.around(pole.centre, pole.width)].mean())


def _spectral_peaks(
    power: Floats, usable: Mask, dispersion: float, finest: int = 1, rise: float = 0.5
) -> list[tuple[float, float, float]]:
    """(score, centre, half-width) in bins of the places where a periodogram stands above both sides, at any width.

    `dispersion` is how many bins count as one. Peaks under `finest` bins wide are not sought, nor
    those that `rise` by less than this share of their flanks.
    """
    starts = np.arange(0, power.size, finest)
    sums, counts, block = np.add.reduceat(power * usable, starts), np.add.reduceat(usable, starts, dtype=float), finest
    peaks: list[tuple[float, float, float]] = []
    known: list[tuple[float, float]] = []
    while sums.size >= 5:
        levels, least = sums / np.maximum(counts, 1e-300), (math.log(sums.size) + 1) * max(dispersion, 1)
        tops, scores, floors = _scored_tops(sums, counts, rise)
        chosen = scores > least
        found = zip(scores[chosen].tolist(), tops[chosen].tolist(), floors[chosen].tolist(), strict=True)
        for score, top, floor in sorted(found, reverse=True)[:MOST_POLES]:
            half = (levels[top] + levels[top + 1] + 2 * floor) / 4
            first, last = _extent(levels, top, top + 1, half, 4 * half)
            excess = [max(level - floor, 1e-300) for level in levels[first : last + 1].tolist()]
            centre = (first + 0.5 + sum(i * each for i, each in enumerate(excess)) / sum(excess)) * block - 0.5
            energy, reach = sum(excess) * block, (last - first + 2) * block / 2
            width, within = energy / max(excess) / 2, sum(each for at, each in known if abs(at - centre) < reach)
            # A broader peak is new only if the narrower ones within it hold little of its energy.
            if within < energy / 4:
                peaks.append((score, centre, width))
                known.append((centre, energy))
        pairs = sums.size // 2 * 2
        sums, counts, block = sums[:pairs:2] + sums[1:pairs:2], counts[:pairs:2] + counts[1:pairs:2], 2 * block
    return peaks


def _scored_tops(sums: Floats, counts: Floats, rise: float) -> tuple[np.ndarray, Floats, Floats]:
    """Pairs of blocks above their flanks, their likelihood ratio against the slope between those, and its level."""
    count = counts[:-1] + counts[1:]
    level = (sums[:-1] + sums[1:]) / np.maximum(count, 1)
    tops = 1 + np.flatnonzero((level[1:-1] >= level[:-2]) & (level[1:-1] > level[2:]))
    count, level, sides = count[tops], level[tops], np.array([tops, tops + _FLANK.size])
    sizes = np.convolve(counts, _FLANK)[sides]
    flanks = np.convolve(sums, _FLANK)[sides] / np.maximum(sizes, 1) + 1e-150
    floor, many = np.sqrt(flanks[0] * flanks[1]), sizes.min(axis=0)
    pooled = (level * count + floor * many) / (count + many)
    scores = count * np.log(pooled / level) + many * np.log(pooled / floor)
    return tops, scores * (level > np.maximum(flanks.max(axis=0), (1 + rise) * floor)), floor


def ringing_peaks(values: Floats, lengths: Sequence[int], limits: Span) -> list[Pole]:
    """Lines in a ring-down's first so many samples, for each of `lengths`; the strongest first.

    A line is highest in the window that matches its life, and stands out best there.
    """
    found: dict[Pole, float] = {}
    for length in lengths:
        # A quick rise and a slow fall keep a strong line's leakage off the weak ones, and lose little of either.
        phase = (np.arange(length, dtype=np.float32) + 0.5) / length
        window = (np.sin(np.pi / 2 * np.minimum(8 * phase, 1)) * np.cos(np.pi / 2 * phase)) ** 2
        transform = fft.rfft(values[:, :length].astype(np.float32) * window, norm="ortho")
        power, step = (transform.real**2 + transform.imag**2).sum(axis=0).astype(float), math.tau / length
        floor = _running_median(power) + power.max() * _DEEPEST
        tops = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
        tops = tops[(power[tops] > penalty(power.size, 0) * floor[tops]) & (tops > 1)]
        tops = tops[(tops * step >= limits[0]) & (tops * step <= limits[1])]
        for top in tops[np.argsort(-power[tops])][:MOST_POLES]:
            first, last = _extent(power, top, top, power[top] / 10, power[top])
            pole = Pole(complex(-2 / length, (first + last) / 2 * step), sweep=max(last - first - 4, 0) / 2 * step)
            same = [other for other in found if pole.apart(other, step / 2) < 1.5]
            if not same:
                found[pole] = power[top]
            elif len(same) == 1 and power[top] > found[old := same[0]]:
                # The longer window told the frequency better; this one tells the decay.
                del found[old]
                found[replace(old, s=complex(pole.s.real, old.centre))] = power[top]
    return sorted(found, key=lambda pole: -found[pole])


def _running_median(power: Floats) -> Floats:
    """Over about 64 bins, or a sixteenth of the frequency where that is more, so that a swept line stands clear."""
    edges = [0]
    while edges[-1] < power.size:
        edges.append(edges[-1] + max(64, edges[-1] // 16))
    parts = (power[max(min(a, power.size - 32), 0) : b : max((b - a) // 100, 1)] for a, b in pairwise(edges))
    medians = [np.partition(part, part.size // 2)[part.size // 2] for part in parts]
    return np.repeat(medians, np.diff(edges))[: power.size]


def _extent(power: Floats, first: int, last: int, low: float, high: float) -> tuple[int, int]:
    """A run of bins, widened for as long as they stay between two levels."""
    while first > 0 and low < power[first - 1] <= high:
        first -= 1
    while last + 1 < power.size and low < power[last + 1] <= high:
        last += 1
    return first, last
