"""The best sum with no first guess: components are added where the residuals ring, and kept if they pay."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sdofcore._numerics.arrays import Floats, Mask
from sdofcore.gp.optimum import CLEAR_GAIN
from sdofcore.gp.sums.samples import Samples
from sdofcore.gp.sums.scan import LIGHT_DAMPINGS, Candidate, scan, scan_at_decay
from sdofcore.gp.sums.scoring import (
    MEAN,
    NOISE,
    Optimum,
    background_row,
    components,
    descend,
    has_background,
    mode_count,
    standardised,
    to_points,
)

MOST_MODES, SAMPLES_PER_MODE = 12, 8
# An alias fits as well if its NLML is within this of the best.
ALIAS_MARGIN = 4.0
_BACKGROUND_PENALTY = 4.0
# Splitting a peak into two like modes involves no search over frequency, so it need only pass χ² of 3 degrees at 1%.
_SPLIT_PENALTY = 5.7
# Two modes are alike if these bound the ratios of their frequencies and variances, and each dies away this often.
_LIKE_FREQUENCY, _LIKE_VARIANCE, _LIKE_DECAYS = 1.6, 8.0, 10.0
_BROAD = 0.3
# Shares of the unexplained variance with which a new component starts.
_SHARES = (0.02, 0.15, 0.5, 0.95)
# Rivals are compared after descents with this tolerance and this many steps at most.
_ROUGH, _ROUGH_STEPS = 0.02, 25
# An alias is tried if its score is this share of the best one's.
_ALIAS_SCORE, _MOST_ALIASES = 0.75, 8
# A longer record is searched on a stretch of this many samples first.
_PILOT_SAMPLES = 8192


@dataclass(frozen=True, eq=False)
class Found:
    """The `best` sum, with its modes by rising frequency; and for each mode, the sums that have an alias in its place.

    A mode is `weak` if chance alone could have made it.
    """

    samples: Samples
    best: Optimum
    aliases: tuple[tuple[Optimum, ...], ...]
    weak: tuple[bool, ...]
    fits_mean: bool


class Search:
    def __init__(self, samples: Samples, fits_mean: bool, most_modes: int = MOST_MODES) -> None:
        self.samples, self.fits_mean, self.most_modes = samples, fits_mean, most_modes
        low, high = samples.omega_range
        # The best of this many independent frequencies gains about its logarithm by chance.
        frequencies = min((high - low) * samples.duration / math.tau, 10 * samples.count)
        self.mode_penalty = math.log(max(frequencies, 20)) + 4

    def held(self, x: Floats) -> Mask:
        return (np.arange(x.size) == MEAN) & (not self.fits_mean)

    def rough(self, x: Floats, most_steps: int = _ROUGH_STEPS) -> Optimum:
        return descend(self.samples, x, self.held(x), _ROUGH, most_steps)

    def polish(self, x: Floats) -> Optimum:
        return descend(self.samples, x, self.held(x))

    def cost(self, optimum: Optimum) -> float:
        x = optimum.x
        modes = components(x)[: mode_count(x)]
        modes = modes[modes[:, 0].argsort()]
        is_damped = np.exp(modes[:, 0] + modes[:, 1]) * self.samples.duration > _LIKE_DECAYS
        is_damped &= modes[:, 1] < math.log(_BROAD)
        is_near = (np.abs(np.diff(modes[:, ::2], axis=0)) < np.log([_LIKE_FREQUENCY, _LIKE_VARIANCE])).all(axis=1)
        splits = np.count_nonzero(is_near & is_damped[1:] & is_damped[:-1])
        penalty = self.mode_penalty * (len(modes) - splits) + _SPLIT_PENALTY * splits
        return optimum.value + penalty + _BACKGROUND_PENALTY * has_background(x)

    def white(self) -> Optimum:
        return self.rough(np.array([0.0, 1.0]))

    def pilot(self) -> "Search | None":
        if self.samples.count < 2 * _PILOT_SAMPLES:
            return None
        stretch = self.samples.part((self.samples.count - _PILOT_SAMPLES) // 2, _PILOT_SAMPLES)
        return Search(stretch, self.fits_mean) if stretch.duration and np.ptp(stretch.values) else None

    def with_mode(self, base: Optimum) -> list[Optimum]:
        """The optima that the residuals' peaks lead to, the best first. Each has a new mode in front."""
        residuals, unexplained = standardised(self.samples, base.x)
        peaks = scan(self.samples, residuals)
        if max(peak.score for peak in peaks) ** 2 / 2 < CLEAR_GAIN:
            peaks += scan(self.samples, residuals, LIGHT_DAMPINGS)
        rows = [np.log([peak.omega, peak.zeta, 1.0]) for peak in peaks]
        found: list[Optimum] = []
        tries = 2 if mode_count(base.x) else 5
        for start, value in self._starts(base.x, rows, unexplained, 2):
            gain = base.value - found[0].value if found else 0.0
            if len(found) == tries or (gain > CLEAR_GAIN and base.value - value < gain / 4):
                break
            if not any(_leads_to(start[2:4], known.x[2:4]) for known in found):
                found = sorted([*found, self.rough(start)], key=_value)
        return found

    def with_split(self, base: Optimum) -> list[Optimum]:
        """The optimum that is reached by splitting a mode's peak in two, from the most promising such start."""
        starts = []
        for index, row in enumerate(components(base.x)[: mode_count(base.x)]):
            reach = min(math.exp(row[1]), 0.5)
            for offset, narrowing in ((0.4, 0.6), (0.7, 0.3)):
                halves = row + np.log([1, narrowing, 0.5]) + np.outer([-1, 1], [offset * reach, 0, 0])
                starts.append(np.concatenate([base.x[: 2 + 3 * index], *halves, base.x[5 + 3 * index :]]))
        if not starts:
            return []
        values = self.samples.nlml(self.samples.terms(to_points(np.array(starts))))
        return [self.rough(starts[np.nan_to_num(values, nan=np.inf).argmin()])]

    def with_background(self, x: Floats) -> Optimum:
        samples = self.samples
        shortest = float(np.quantile(samples.steps[samples.steps > 0], 0.25))
        rows = [background_row(time, 1.0) for time in np.geomspace(shortest, samples.duration / 3, 6)]
        return self.rough(self._starts(x, rows, standardised(samples, x)[1], x.size)[0][0])

    def _starts(self, x: Floats, rows: Sequence[Floats], unexplained: float, place: int) -> list[tuple[Floats, float]]:
        """x with each row put in at `place` at its best size, and that start's NLML; the best first."""
        # Beside a strong mode, a large one may add little to the innovations. The values' own variance is 1.
        sizes = [*(share * max(unexplained, 1e-3 * self.samples.variances.mean(), 1e-15) for share in _SHARES), 0.2]
        starts = np.empty((len(rows), len(sizes), x.size + 3))
        starts[..., :place], starts[..., place + 3 :] = x[:place], x[place:]
        starts[..., place : place + 3] = np.array(rows)[:, None]
        starts[..., place + 2] = np.log(sizes)
        starts[..., NOISE] *= 1 - np.array([*_SHARES, 0.0])
        terms = self.samples.terms(to_points(starts.reshape(-1, x.size + 3))).reshape(2, len(rows), -1)
        if not self.samples.has_errors:
            factors = np.maximum(terms[0] / self.samples.count, 1e-100)
            starts[..., NOISE] *= factors
            starts[..., 4::3] += np.log(factors)[..., None]
            terms = np.array([terms[0] / factors, terms[1] + self.samples.count * np.log(factors)])
        values = np.nan_to_num(self.samples.nlml(terms), nan=np.inf)
        return [(starts[i, values[i].argmin()], values[i].min()) for i in values.min(axis=1).argsort()]

    def grow(self, best: Optimum, count: int | None) -> Optimum:
        """Add a background and modes while they pay, or until there are `count` modes; and drop what no longer pays."""
        most = min(self.most_modes, self.samples.count // SAMPLES_PER_MODE) if count is None else count
        for _ in range(3 * MOST_MODES):
            if not has_background(best.x):
                best = min(best, self.with_background(best.x), key=self.cost)
            if mode_count(best.x) < most:
                larger = min([*self.with_mode(best), *self.with_split(best)], key=_value if count else self.cost)
                if count or self.cost(larger) < self.cost(best):
                    best = self._without_idle_background(larger)
                    continue
            smaller = min([best, *self.simpler(best)] if count is None else [best], key=self.cost)
            if smaller is best:
                break
            best = smaller
        return best

    def _without_idle_background(self, best: Optimum) -> Optimum:
        if not has_background(best.x):
            return best
        return min(best, self.rough(without(best.x, mode_count(best.x)), 8), key=self.cost)

    def simpler(self, best: Optimum) -> list[Optimum]:
        """The sum without each mode, and with a background in place of each broad one."""
        simpler = []
        for index in range(mode_count(best.x)):
            rest = without(best.x, index)
            is_broad = components(best.x)[index, 1] > math.log(_BROAD) and not has_background(rest)
            simpler.append(self.with_background(rest) if is_broad else self.rough(rest, 8))
        return simpler

    def aliases(self, best: Optimum, index: int) -> list[Optimum]:
        """The optima with mode `index` at other frequencies that the times make look like its own."""
        samples, (omega, zeta, _) = self.samples, np.exp(components(best.x)[index])
        if zeta > 0.7:
            return []
        residuals = standardised(samples, without(best.x, index))[0]
        peaks = scan_at_decay(samples, residuals, zeta * omega, samples.omega_range[1])
        taken = np.exp(components(best.x)[: mode_count(best.x), 0])
        peaks = [
            peak
            for peak in peaks[: _MOST_ALIASES + taken.size]
            if peak.score > _ALIAS_SCORE * peaks[0].score and np.abs(taken - peak.omega).min() > peak.zeta * peak.omega
        ]
        return [self.rough(_moved(best.x, index, peak)) for peak in peaks]

    def mirror(self, best: Optimum, index: int) -> list[Optimum]:
        """On a grid, the first alias above the range that was searched."""
        (omega, zeta, _), rate = np.exp(components(best.x)[index]), self.samples.grid_rate
        if rate is None or zeta >= 1:
            return []
        above = Search(replace(self.samples, omega_range=(math.pi * rate, 2 * math.tau * rate)), self.fits_mean)
        alias = math.hypot(math.tau * rate - omega * math.sqrt(1 - zeta**2), zeta * omega)
        start = _moved(best.x, index, Candidate(0.0, alias, zeta * omega / alias))
        others = np.arange(start.size) % 3 == 2
        others[2 + 3 * index] = False
        return [descend(above.samples, start, self.held(start) | others, _ROUGH, _ROUGH_STEPS)]

    def finish(self, best: Optimum, weak: Sequence[bool], seeks_aliases: bool, rivals: Sequence[Optimum] = ()) -> Found:
        """Move each mode to its best alias, polish, and keep the aliases that fit as well. `rivals` vary mode 0."""
        modes = range(mode_count(best.x))
        rows: list[list[tuple[Floats, float]]] = []
        for index in modes:
            options = [best, *(rivals if index == 0 else ())]
            if seeks_aliases and not weak[index]:
                options += self.aliases(best, index)
            best = min(options, key=_value)
            options += self.mirror(best, index)
            rows.append([(components(option.x)[index], option.value - best.value) for option in options])
        order = components(best.x)[: len(modes), 0].argsort()
        x = best.x.copy()
        components(x)[: len(modes)] = components(best.x)[order]
        best = self.polish(x)
        aliases = [() if weak[old] else self._close(best, index, rows[old]) for index, old in enumerate(order)]
        return Found(self.samples, best, tuple(aliases), tuple(weak[old] for old in order), self.fits_mean)

    def _close(self, best: Optimum, index: int, rows: Sequence[tuple[Floats, float]]) -> tuple[Optimum, ...]:
        """The sum with mode `index` replaced by each distinct row whose NLML rose little."""
        kept, seen = [], list(components(best.x)[: mode_count(best.x)])
        for row, rise in sorted(rows, key=lambda each: each[1]):
            if rise < ALIAS_MARGIN and not any(_same_peak(row, other, self.samples.duration) for other in seen):
                x = best.x.copy()
                components(x)[index] = row
                seen.append(row)
                kept.append(replace(best, x=x, value=best.value + rise))
        return tuple(kept)


def _value(optimum: Optimum) -> float:
    return optimum.value


def _leads_to(start: Floats, optimum: Floats) -> bool:
    """Whether a start (log ω, log ζ) lies on the optimum's own peak."""
    distance, own, other = abs(start[0] - optimum[0]), math.exp(start[1]), math.exp(optimum[1])
    return distance < max(1.5 * own, min(other, 0.5)) and own > min(other, 0.5) / 6


def _same_peak(first: Floats, second: Floats, duration: float) -> bool:
    width = math.exp(min(first[1], second[1])) + math.exp(-first[0]) / duration
    return abs(first[0] - second[0]) < width


def _moved(x: Floats, index: int, peak: Candidate) -> Floats:
    moved = x.copy()
    components(moved)[index, :2] = math.log(peak.omega), math.log(peak.zeta)
    # A start off the peak's centre needs room for its misfit.
    moved[NOISE] += 0.02 * math.exp(components(x)[index, 2])
    return moved


def without(x: Floats, index: int) -> Floats:
    """x less one component, whose variance goes to the noise."""
    rest = np.concatenate([x[: 2 + 3 * index], x[5 + 3 * index :]])
    rest[NOISE] += min(math.exp(components(x)[index, 2]), 1.0)
    return rest


def best_oscillator(samples: Samples) -> Found:
    """One oscillator in noise. The mean is fitted too, except on an unbroken grid, where the plain mean is as good."""
    steps = samples.steps[:-1]
    search = Search(samples, fits_mean=samples.has_errors or bool(np.ptp(steps) > 1e-6 * steps.max()))
    white, found = search.white(), []
    if pilot := search.pilot():
        noise = pilot.white()
        found = [search.rough(each.x) for each in pilot.with_mode(noise) if noise.value - each.value > CLEAR_GAIN]
    best, *rivals = sorted(found or search.with_mode(white), key=_value)
    return search.finish(best, [white.value - best.value < search.mode_penalty - 2], True, rivals)


def best_sum(samples: Samples, count: int | None, seeks_aliases: bool) -> Found:
    search = Search(samples, fits_mean=True)
    pilot = search.pilot()
    best = search.grow(search.rough(pilot.grow(pilot.white(), count).x) if pilot else search.white(), count)
    weak = [False] * mode_count(best.x)
    if count:
        weak = [search.cost(simpler) < search.cost(best) for simpler in search.simpler(best)]
    return search.finish(best, weak, seeks_aliases)
