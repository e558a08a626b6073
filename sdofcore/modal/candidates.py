"""Where poles might be. Candidates are proposed generously, since a likelihood decides."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from scipy import fft, linalg, ndimage

from sdofcore._numerics.arrays import Complexes, Floats, Mask
from sdofcore.modal import thresholds
from sdofcore.modal.bins import Bins, burstiness
from sdofcore.modal.search import MOST_POLES, Pole, Span, penalty

# In blocks: the gap between a peak of two blocks and its flanks, and the flanks' length.
_FLANKS = ((1, 4), (0, 2))
_SUBSPACE_GROUPS, _MOST_CHANNELS_ALONE, _MOST_BURST_BINS, _MOST_SKIRTS = 96, 8, 4096, 8


def ambient_peaks(bins: Bins, weights: Floats, total: Floats) -> list[Pole]:
    """Peaks of the channels' `total` with these `weights`, and of each channel, which may be alone in seeing a mode."""

    @cache
    def octave(number: int, memory: int) -> float:
        first = min(2**number, bins.count // 2)
        part = bins.transform[:, first : first + min(first, _MOST_BURST_BINS)]
        row = part[(np.abs(part).mean(axis=1) ** 2 * weights).argmax()]
        # The phases alone show when the force acted, with no model to whiten by. They show 0.62 of it.
        return max(1 + (burstiness(row / (np.abs(row) + 1e-300), 2**memory) - 1) / 0.62, bins.dispersion)

    def dispersion(centre: float, width: float) -> float:
        return octave(max(int(math.log2(centre)), 5), max(int(math.log2(width)), 0))

    heights: dict[Pole, float] = {}

    def add(peaks: list[tuple[float, float, float]], apart: float = 1.0) -> None:
        for _, centre, width in sorted(peaks, reverse=True):
            pole = Pole(complex(-min(width, 0.4 * centre), centre) * bins.step)
            # Only a pole this close can be on its scale and within its reach.
            reach = apart * (1 + thresholds.OTHER_SCALE) * max(pole.width, bins.resolution)
            near = [each for each in heights if abs(each.s.imag - pole.s.imag) < reach]
            if not any(
                pole.apart(each, bins.resolution) < apart and pole.on_scale_of(each, bins.resolution) for each in near
            ):
                heights[pole] = height(total, pole, bins)

    channels, fine, places = len(weights), bins.count // 8192 + 1, np.arange(1.0, bins.count + 1)
    rise = min(_MOST_CHANNELS_ALONE / channels, 1) / 2
    found = _spectral_peaks(total, bins.usable, lambda *place: dispersion(*place) / min(channels, 2), rise=rise)
    for row in np.diag(weights) if 1 < channels <= _MOST_CHANNELS_ALONE else ():
        found += _spectral_peaks(bins.power(row), bins.usable, dispersion, fine)
    add(found)
    # A weak peak on a strong one's skirt stands out once that is divided away.
    skirts = np.full(places[::fine].size, float(weights.size))
    for pole in sorted(heights, key=heights.__getitem__)[-_MOST_SKIRTS:]:
        skirts += heights[pole] * pole.profile((places[::fine] - 1) * bins.step, bins.step)
    add(
        _spectral_peaks(total / np.repeat(skirts, fine)[: bins.count], bins.usable, dispersion, fine),
        thresholds.NEIGHBOURLY,
    )
    # A heavily damped mode peaks only as a velocity.
    for tilt in (places**2, places**-2):
        tilted = _spectral_peaks(total * tilt, bins.usable, dispersion, bins.count // 2048 + 1)
        add([peak for peak in tilted if peak[2] > peak[1] / 8])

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
    # A heartbeat has as strong a peak at twice its pace.
    clear = clear and power[2 * top - top // 4 : 2 * top + top // 4].max(initial=0) < own.max() / thresholds.STRONGER
    return Pole(complex(-1, top) * bins.step) if clear and own.sum() > thresholds.DOMINANT * power[4:].sum() else None


def height(power: Floats, pole: Pole, bins: Bins) -> float:
    """The mean of a spectrum within a pole's half-width."""
    return float(power[bins.around(pole.centre, pole.width)].mean())


def _spectral_peaks(
    power: Floats, usable: Mask, dispersion: Callable[[float, float], float], finest: int = 1, rise: float = 0.5
) -> list[tuple[float, float, float]]:
    """(score, centre, half-width) in bins of the places where a periodogram stands above both sides, at any width.

    `dispersion(centre, width)` is how many bins count as one there. Peaks under `finest` bins wide are not sought, nor
    those that `rise` by less than this share of their flanks.
    """
    starts = np.arange(0, power.size, finest)
    sums, counts, block = np.add.reduceat(power * usable, starts), np.add.reduceat(usable, starts, dtype=float), finest
    peaks: list[tuple[float, float, float]] = []
    centres, energies = list[float](), list[float]()
    while sums.size >= 5:
        levels, least = sums / np.maximum(counts, 1e-300), math.log(sums.size) + 1
        tops, scores, floors = _scored_tops(sums, counts)
        scores[levels[tops] + levels[tops + 1] < 2 * (1 + rise) * floors] = 0
        for i in np.argsort(-scores)[: min(np.count_nonzero(scores > least), MOST_POLES)]:
            first, last, half = tops[i], tops[i] + 1, (levels[tops[i] : tops[i] + 2].mean() + floors[i]) / 2
            while first > 0 and half < levels[first - 1] < 4 * half:
                first -= 1
            while last + 1 < sums.size and half < levels[last + 1] < 4 * half:
                last += 1
            excess = np.maximum(levels[first : last + 1] - floors[i], 1e-300)
            centre = (first + 0.5 + excess @ np.arange(excess.size) / excess.sum()) * block - 0.5
            width, energy = excess.sum() / excess.max() * block / 2, excess.sum() * block
            within = np.abs(np.array(centres) - centre) < (last - first + 2) * block / 2
            # A broader peak is new only if the narrower ones within it hold little of its energy.
            if np.dot(within, energies) < energy / 4 and scores[i] > least * dispersion(centre, width):
                peaks.append((float(scores[i]), centre, width))
                centres.append(centre)
                energies.append(energy)
        pairs = sums.size // 2 * 2
        sums, counts, block = sums[:pairs:2] + sums[1:pairs:2], counts[:pairs:2] + counts[1:pairs:2], 2 * block
    return peaks


def _scored_tops(sums: Floats, counts: Floats) -> tuple[np.ndarray, Floats, Floats]:
    """Pairs of blocks above their flanks, their likelihood ratio against the slope between those, and its level."""
    total, count = sums[:-1] + sums[1:] + 1e-300, counts[:-1] + counts[1:] + 1e-300
    level = np.where(count > 0.5, total / count, 0)
    tops = 1 + np.flatnonzero((level[1:-1] >= level[:-2]) & (level[1:-1] > level[2:]))
    total, count, level = total[tops], count[tops], level[tops]
    margin = max(map(sum, _FLANKS))
    padded = np.zeros((2, sums.size + 2 * margin))
    padded[:, margin:-margin] = sums, counts
    scores, floors = np.zeros((2, tops.size))
    for gap, length in _FLANKS:
        offsets = np.add.outer(np.arange(length), np.array([margin - gap - length, margin + 2 + gap]))
        flanks, sizes = padded.take(offsets[:, :, None] + tops, axis=1).sum(axis=1) + 1e-150
        floor, many = np.sqrt(np.multiply(*(flanks / sizes))), sizes.min(axis=0)
        pooled = (total + floor * many) / (count + many)
        ratio = count * np.log(pooled / level) + many * np.log(pooled / floor)
        better = (ratio > scores) & (many > 0.5) & (level > (flanks / sizes).max(axis=0))
        scores[better], floors[better] = ratio[better], floor[better]
    return tops, scores, floors


def ringing_peaks(values: Floats, lengths: Sequence[int], limits: Span) -> list[Pole]:
    """Lines in a ring-down's first so many samples, for each of `lengths`; the strongest first.

    A line is highest in the window that matches its life, and stands out best there.
    """
    found: list[tuple[float, Pole]] = []
    for length in lengths:
        # A quick rise and a slow fall keep a strong line's leakage off the weak ones, and lose little of either.
        phase = (np.arange(length, dtype=np.float32) + 0.5) / length
        window = (np.sin(np.pi / 2 * np.minimum(8 * phase, 1)) * np.cos(np.pi / 2 * phase)) ** 2
        transform = fft.rfft(values[:, :length].astype(np.float32) * window, norm="ortho")
        power, step = (transform.real**2 + transform.imag**2).sum(axis=0).astype(float), math.tau / length
        floor = _running_median(power) + power.max() * thresholds.DYNAMIC_RANGE / 100
        tops = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
        tops = tops[(power[tops] > penalty(power.size, 0) * floor[tops]) & (tops > 1)]
        tops = tops[(tops * step >= limits[0]) & (tops * step <= limits[1])]
        for top in tops[np.argsort(-power[tops])][:MOST_POLES]:
            first, last = _extent(power, top)
            pole = Pole(complex(-2 / length, (first + last) / 2 * step), sweep=max(last - first - 4, 0) / 2 * step)
            same = [i for i, (_, other) in enumerate(found) if pole.apart(other, step / 2) < 1.5]
            if not same:
                found.append((float(power[top]), pole))
            elif len(same) == 1 and power[top] > found[same[0]][0] and found[same[0]][1].width < pole.width:
                # The longer window told the frequency better; this one tells the decay.
                old = found[same[0]][1]
                found[same[0]] = float(power[top]), Pole(complex(pole.s.real, old.centre), sweep=old.sweep)
    found.sort(key=lambda each: -each[0])
    return [pole for height, pole in found if height > found[0][0] * thresholds.DYNAMIC_RANGE / 10]


def _running_median(power: Floats) -> Floats:
    """Over about 64 bins, or a sixteenth of the frequency where that is more, so that a swept line stands clear."""
    edges = [0]
    while edges[-1] < power.size:
        edges.append(edges[-1] + max(64, edges[-1] // 16))
    parts = (power[max(min(a, power.size - 32), 0) : b : max((b - a) // 100, 1)] for a, b in pairwise(edges))
    medians = [np.partition(part, part.size // 2)[part.size // 2] for part in parts]
    lowest = ndimage.minimum_filter1d(medians, 3, mode="nearest")
    return np.repeat(np.sqrt(lowest * medians), np.diff(edges))[: power.size]


def _extent(power: Floats, top: int) -> tuple[int, int]:
    """The bins around `top` that stay within 10 dB of it, and below it."""
    first = last = top
    while first > 1 and power[top] / 10 < power[first - 1] <= power[top]:
        first -= 1
    while last + 1 < power.size and power[top] / 10 < power[last + 1] <= power[top]:
        last += 1
    return first, last


def subspace_poles(bins: Complexes, span: Span) -> list[Pole]:
    """Canonical-variate subspace identification on a band's `bins[channel, bin]`, whose outer edges are `span`."""
    channels, count = bins.shape
    rows = min(max(count // (24 * channels), 2), 3 + 5 // channels)
    size = max(count // _SUBSPACE_GROUPS, 1)
    groups = bins[:, : count // size * size].reshape(channels, -1, size).swapaxes(0, 1)
    if len(groups) < 4 * rows * channels:
        return []
    lags = fft.ifft(groups @ groups.conj().swapaxes(1, 2), axis=0)
    order = np.arange(2 * rows)
    toeplitz = lags[order[:, None] - order].swapaxes(1, 2).reshape(2 * rows * channels, -1)
    toeplitz += thresholds.CANCELLATION / 10 * np.diag(np.diag(toeplitz).real + 1e-300)
    half = rows * channels
    past, future = np.linalg.cholesky([toeplitz[:half, :half], toeplitz[half:, half:]])
    cross = np.linalg.solve(past, np.linalg.solve(future, toeplitz[half:, :half]).conj().T).conj().T
    vectors, correlations, _ = np.linalg.svd(cross)
    least = max(thresholds.SUBSPACE_ORDER * math.sqrt(half / count), thresholds.LEAST_CORRELATION)
    states = min(np.count_nonzero(correlations > least), half - channels)
    if not states:
        return []
    observability = future @ vectors[:, :states]
    roots, modes = linalg.eig(np.linalg.lstsq(observability[:-channels], observability[channels:])[0])
    used = (span[1] - span[0]) * len(groups) * size / count
    places = (np.angle(roots) / math.tau + 0.5 / len(groups)) % 1
    widths = np.abs(np.log(np.abs(roots) + 1e-300)) / math.tau
    # The band's two ends meet in its inverse transform, and make poles of their own there.
    return [
        Pole(complex(-widths[i] * used, span[0] + places[i] * used), observability[:channels] @ modes[:, i])
        for i in np.argsort(widths)
        if 0.1 < places[i] < 0.9 and widths[i] < 0.12
    ]
