"""Steady sinusoids: found, listed, and taken out of the bins before any mode is fitted."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft, optimize

from sdofcore._numerics.arrays import Complexes, Floats
from sdofcore.modal import thresholds
from sdofcore.modal.bins import FADE, Bins
from sdofcore.modal.results import Tone
from sdofcore.modal.search import Pole, Span, penalty

# In bins: a line's own, those that give its background, and those from which it is subtracted.
_CORE, _REACH, _SUBTRACTED = 4, 24, 1000
_MOST_TONES, _MOST_ORDER = 200, 4


class Line(NamedTuple):
    """A tone's frequency in radians a sample, its amplitude in each channel, and the half-width that it may have."""

    centre: float
    amplitudes: Floats
    width: float

    def tone(self, scales: Floats, hertz: float) -> Tone:
        share = float(self.width / self.centre)
        return Tone(float(self.centre * hertz), float((self.amplitudes * scales).max()), share / 2, share)


def remove_tones(bins: Bins) -> list[Line]:
    """Subtract the tones from `bins`, and mark the bins that they spoil as unusable."""
    lines: list[Line] = []
    weights, response = 1 / bins.levels(), None
    power = bins.power(weights)
    # A strong tone hides its weaker neighbours until it is gone.
    for _ in range(3):
        before = len(lines)
        for top in _sharp_tops(power, bins.usable)[: _MOST_TONES - len(lines)]:
            response = response or _taper_response(bins)
            if bins.usable[top] and (found := _fit_line(bins, int(top), response)):
                centre, amplitudes = found
                near = np.arange(max(top - _SUBTRACTED, 0), min(top + _SUBTRACTED, bins.count))
                bins.transform[:, near] -= np.outer(amplitudes, response(near - centre))
                # The line's image at negative frequency.
                bins.transform[:, near] -= np.outer(amplitudes.conj(), response(near + centre))
                power[near] = weights @ np.abs(bins.transform[:, near]) ** 2
                height = weights @ np.abs(amplitudes * response(np.zeros(1))) ** 2
                _spoil(bins, centre, height / np.median(power[max(top - 200, 1) : top + 200]))
                lines.append(Line(centre * bins.step, 2 * np.abs(amplitudes), bins.resolution))
        if len(lines) == before:
            break
    return lines


def periodic_source(bins: Bins, weights: Floats) -> Span | None:
    """The range of the pace of a walker, a voice or a motor, if the strongest peak is one of its harmonics.

    Under a random force a swing's size changes as fast as its phase. A source keeps its size while its pace wanders.
    """
    # As a velocity, so that a drift is no peak.
    power = bins.power(weights) * np.minimum(np.arange(bins.count), bins.count / 16) ** 2 * bins.usable
    top = int(power.argmax())
    for centre in (top / order for order in range(_MOST_ORDER, 0, -1)):
        near = slice(round(0.75 * centre), round(1.3 * centre) + 1)
        if centre < _REACH or power[near].max() < thresholds.FAINT * power[top] * (centre / top) ** 2:
            continue
        rows = bins.transform[:, near]
        row = rows[np.argmax(weights * np.sum(np.abs(rows) ** 2, axis=1))]
        arrived = np.cumsum(np.abs(row) ** 2)
        low, first, last, high = np.searchsorted(arrived, arrived[-1] * np.array([0.02, 0.25, 0.75, 0.98]))
        size = np.abs(bins.in_time(np.pad(row, (0, row.size)))[0]) + 1e-300
        # The time in which its phase is lost.
        lag = math.ceil(size.size / (math.pi * max(last - first, 2)))
        change = np.abs(np.log(size[lag:] / size[:-lag]))
        if (
            np.quantile(change, 0.5, weights=size[lag:] * size[:-lag] + 1e-300, method="inverted_cdf")
            < thresholds.SOURCE
        ):
            reach = 2 * (last - first) + 1
            return (near.start + max(low - 1, first - reach)) * bins.step, (
                near.start + min(high + 1, last + reach)
            ) * bins.step
    return None


def remove_wandering(bins: Bins, candidates: Sequence[Pole], lines: list[Line], total: Floats) -> list[Pole]:
    """The candidates that may be modes. The others join `lines`, and their bins are marked as unusable.

    A machine whose speed wanders makes very narrow peaks. They lack a resonance's skirts, and often come in clusters.
    `total` is the spectrum in which the candidates were found.
    """
    narrow = {pole: _contrast(bins, pole) for pole in candidates if pole.zeta < thresholds.LINE_ZETA}
    places = np.array([pole.centre for pole in narrow] + [line.centre for line in lines])
    kept, found = [pole for pole in candidates if pole not in narrow], []
    for pole, height in narrow.items():
        cluster = np.count_nonzero(np.abs(places / pole.centre - 1) < thresholds.WANDERING) > 2
        if not cluster and (pole.zeta > thresholds.LINE_ZETA / 2 or shows_skirts(bins, pole)):
            kept.append(pole)
        elif (height - 1) * max(2 * pole.width / bins.step, 1) > 2 * penalty(bins.count, len(bins.transform)):
            found.append(pole)
    for pole in sorted(found, key=lambda each: -narrow[each]):
        if all(abs(pole.centre / line.centre - 1) > thresholds.WANDERING / 2 for line in lines):
            lines.append(line_around(bins, pole))
        bins.usable[_around(bins, pole, 2 + math.log(narrow[pole]))] = False

    def is_outline(pole: Pole) -> bool:
        """Whether a peak was made mostly of the lines that have just gone."""
        around = _around(bins, pole, 2)
        return bool(total[around] @ bins.usable[around] < total[around].sum() / 2)

    return [pole for pole in candidates if pole in kept and not (found and is_outline(pole))]


def _contrast(bins: Bins, pole: Pole) -> float:
    """A narrow peak's power over the usual power far around it, in the channel that shows it best."""
    return float(np.max(_mean_power(bins, pole, 1) / _floor(bins, pole)))


def shows_skirts(bins: Bins, pole: Pole) -> bool:
    """Whether a narrow peak is plainly a resonance: it towers over the floor, or its skirts are seen above that."""
    top, floor = _mean_power(bins, pole, 1), _floor(bins, pole)
    best = int(np.argmax(top / floor))
    # From 3 to 6 half-widths out, a resonance keeps a fifteenth of its power within the first.
    skirts = (2 * _mean_power(bins, pole, 6) - _mean_power(bins, pole, 3) - floor)[best] * 15
    # The narrowest lines have skirts of their own, from the machine's jitter.
    seen = pole.zeta > thresholds.LINE_ZETA / 2 and skirts > thresholds.LEAST_SKIRT * top[best]
    return bool(top[best] / floor[best] > (thresholds.SKIRTS_SHOWN if seen else thresholds.TOWERING))


def _mean_power(bins: Bins, pole: Pole, reach: float) -> Floats:
    return np.mean(np.abs(bins.transform[:, _around(bins, pole, reach)]) ** 2, axis=1)


def _floor(bins: Bins, pole: Pole) -> Floats:
    around = bins.transform[:, _around(bins, pole, 100)]
    return np.median(np.abs(around[:, :: around.shape[1] // 400 + 1]), axis=1) ** 2 / math.log(2) + 1e-300


def line_around(bins: Bins, pole: Pole) -> Line:
    """The tone with the power of a narrow peak."""
    power = np.abs(bins.transform[:, _around(bins, pole, 4)]) ** 2
    return Line(pole.centre, 2 * np.sqrt(power.sum(axis=1) / bins.taper.size), 2 * max(pole.width, bins.resolution))


def _around(bins: Bins, pole: Pole, reach: float) -> slice:
    return bins.around(pole.centre, reach * max(pole.width, bins.step))


def _sharp_tops(power: Floats, usable: np.ndarray) -> np.ndarray:
    """Bins far above the median of the bins on either side, the highest first."""
    padded = np.pad(power, 9, mode="reflect")
    # A cheap first sieve, for records of millions of bins.
    nearby = sum(padded[9 + k : 9 + k + power.size] for k in (-9, -7, -5, 5, 7, 9))
    tops = np.flatnonzero((power > 0.7 * nearby) & (power > padded[8:-10]) & (power >= padded[10:-8]) & usable)
    sides = [
        np.median(power[np.clip(tops[:, None] + sign * np.arange(_CORE, _REACH), 1, power.size - 1)], axis=1)
        for sign in (-1, 1)
    ]
    contrast = power[tops] / (np.maximum(*sides) + 1e-300)
    return tops[np.argsort(-contrast)][: np.count_nonzero(contrast > math.log(power.size) + 2)]


def _taper_response(bins: Bins) -> Callable[[Floats], Complexes]:
    """The transform of a unit complex sinusoid, by the distance in bins from its frequency."""
    from scipy.interpolate import CubicSpline  # slow to import, and most records have no tone

    size, finer = bins.taper.size, 16
    block = -(-size // (8 * _SUBTRACTED))
    sums = np.add.reduceat(bins.taper, np.arange(0, size, block))
    length = fft.next_fast_len(finer * sums.size)
    reach = min(finer * (_SUBTRACTED + 2), length)
    distance = np.arange(-reach, reach + 1) * size / (block * length)
    response = fft.fft(sums, length)[np.arange(-reach, reach + 1) % length]
    spline = CubicSpline(distance, response * np.exp(-1j * np.pi * distance * (block - 1) / size))
    return lambda offset: np.where(np.abs(offset) < distance[-1], spline(offset), 0)


def _fit_line(bins: Bins, top: int, response: Callable[[Floats], Complexes]) -> tuple[float, Complexes] | None:
    """The best sinusoid near `top`, if it leaves no skirts: a mode, however light its damping, has them."""
    index = np.arange(max(top - _REACH, 1), min(top + _REACH + 1, bins.count))
    index = index[bins.usable[index]]
    data, core = bins.transform[:, index], np.abs(index - top) <= _CORE
    if core.sum() < _CORE or (~core).sum() < _CORE:
        return None
    weights = (np.abs(bins.transform[:, top]) / (np.median(np.abs(data) ** 2, axis=1) + 1e-60)) ** 2

    def fitted(offset: float) -> tuple[Complexes, Floats]:
        shape = response(index - np.float64(top + offset))
        amplitudes = data @ shape.conj() / np.vdot(shape, shape)
        return amplitudes, weights @ np.abs(data - np.outer(amplitudes, shape)) ** 2

    for tolerance in (1e-2, 1e-7):
        best = optimize.minimize_scalar(lambda x: fitted(x)[1].sum(), bounds=(-1, 1), options={"xatol": tolerance})
        amplitudes, left = fitted(best.x)
        # A closer look mends only a line that is nearly all explained.
        if left.sum() > thresholds.FAINT * (weights @ np.abs(data) ** 2).sum():
            break
    strength = (weights @ np.abs(data) ** 2).sum() - left.sum()
    # The line's own parameters have used up one and a half bins.
    near, far = left[core].sum() / (core.sum() - 1.5), left[~core].mean()
    level, terms = (near, core.sum() - 1.5) if near > 1.5 * far else (left.mean(), index.size - 1.5)
    # The chance that noise puts such a line in any bin, from the F distribution.
    gain = terms * math.log1p(strength / (level * terms)) / bins.dispersion
    bare = near < thresholds.ABOVE_NOISE * far or near < strength * thresholds.MODEL_ERROR**2 / _CORE
    return (top + best.x, amplitudes) if bare and gain > penalty(bins.count, len(data)) else None


def _spoil(bins: Bins, centre: float, contrast: float) -> None:
    """Drop the line's own bins, and those where a small error in subtracting it would show."""
    excess = thresholds.TONE_LEFT_OVER * contrast / np.pi**2
    # The taper's side lobes fall as the distance squared, and past 1/FADE bins as its sixth power.
    reach = max(min(excess ** (1 / 2), (excess / FADE**4) ** (1 / 6)), 1.5)
    bins.usable[max(math.ceil(centre - reach), 0) : math.floor(centre + reach) + 1] = False
