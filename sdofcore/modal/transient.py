"""Steps and other brief motions, fitted in time: a level and one oscillator of any damping, or a mere relaxation.

They make no peak in a spectrum. Poles are searched, and the level and the amplitudes are solved for.
"""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft, ndimage, optimize

from sdofcore._numerics.arrays import Floats, block_means
from sdofcore.modal import thresholds, uncertainty
from sdofcore.modal.preprocess import Cleaned
from sdofcore.modal.results import Estimate
from sdofcore.modal.search import Span

_CHANNELS_TRIED, _MOST_STEPS, _POINTS, _FEWEST_POINTS = 8, 8, 400, 12
# In rise times: a dozen cycles, and the time for which a step must follow calm.
_LONGEST, _CALM = 128, 4
# A motion is fitted for this many of its longest time constants.
_LIFE = 8


def basis(x: Floats, times: Floats) -> Floats:
    """Rows of the free motions and the level. `x` is (log rate), or (log ω, ζ), or (log ω, ζ, log rate)."""
    rows = []
    x = _bounded(x)
    if x.size > 1:
        omega = math.exp(x[0])
        root = cmath.sqrt(x[1] ** 2 - 1) or 1e-8
        slow, fast = (
            np.exp((min(pole.real, 10 / times[-1]) + 1j * pole.imag) * times)
            for pole in (omega * (root - x[1]), -omega * (root + x[1]))
        )
        rows += [(slow + fast).real / 2, ((slow - fast) / (2 * root)).real]
    if x.size != 2:
        rows.append(np.exp(-math.exp(x[-1]) * times))
    return np.array([*rows, np.ones(times.size)])


class Motion:
    """The best fit of one channel's samples from `start` to `stop`, as means over equal blocks."""

    def __init__(self, row: Floats, start: int, stop: int, block: int, guess: Floats | int) -> None:
        """`guess` is where the search begins, or else the order of the equation."""
        self.row, self.start, self.stop, self.block = row, start, stop, block
        values = block_means(row[start:stop], block)
        known = np.flatnonzero(~np.isnan(values))
        self.times, self.values = (known + 0.5) * block - 0.5, values[known]
        self.energy = float(self.values.var() * self.values.size) + 1e-300
        x = self._first_guess(guess) if isinstance(guess, int) else guess
        # Where the equation itself explains next to nothing, no descent is worth its time.
        if not isinstance(guess, int) or np.sum(self._misfit(x) ** 2) < (1 - thresholds.MINOR) * self.energy:
            x = optimize.leastsq(self._misfit, x, ftol=1e-4, maxfev=40, full_output=True)[0]
        self.x = _bounded(x)
        self.residual = self._misfit(self.x)
        self.cost = float(self.residual @ self.residual) + 1e-20 * self.values.size
        self.variance = self.cost / (self.values.size - 2 * self.x.size - 1)

    def _first_guess(self, order: int) -> Floats:
        """Integrated `order` times, the equation is linear in its coefficients."""
        span = self.times[-1] - self.times[0]
        times, integrals = np.linspace(0, 1, self.times.size), []
        values = integral = np.interp(self.times[0] + span * times, self.times, self.values - self.values.mean())
        for _ in range(order):
            integrals.append(integral := (np.cumsum(integral) - integral / 2) * times[1])
        design = np.column_stack([*integrals, np.vander(times, order + 1)])
        roots = np.roots([1, *-np.linalg.lstsq(design, values)[0][:order]]) / span
        roots = roots[np.argsort(-np.abs(roots.imag))]
        sizes = np.log(np.abs(roots) + 0.1 / span)
        if order == 1:
            return sizes
        return np.array(
            [sizes[:2].mean(), min(np.abs(roots[:2].real).mean() / math.exp(sizes[:2].mean()), 5), *sizes[2:]]
        )

    def _misfit(self, x: Floats) -> Floats:
        rows = basis(x, self.times)
        self.amplitudes = np.linalg.lstsq(rows.T, self.values, rcond=1e-10)[0]
        return self.values - self.amplitudes @ rows

    def again(self, start: int, guess: Floats | int | None = None) -> "Motion":
        return Motion(self.row, start, self.stop, self.block, self.x if guess is None else guess)

    def has_room(self, start: int) -> bool:
        return start >= 0 and _has_points(self.row[start : self.stop], self.block)

    @property
    def rate(self) -> float:
        """The slowest decay, a sample."""
        if self.x.size == 1:
            return math.exp(self.x[0])
        zeta = self.x[1]
        return math.exp(self.x[0]) * (1 / (zeta + math.sqrt(zeta**2 - 1)) if zeta > 1 else zeta)

    @property
    def cycles(self) -> float:
        """How many it makes before it has died or the stretch ends."""
        if self.x.size == 1 or abs(self.x[1]) >= 1:
            return 0.0
        return math.exp(self.x[0]) * min(self.stop - self.start, 3 / max(self.rate, 1e-30)) / math.tau

    @property
    def unexplained(self) -> float:
        """The share of the motion that is left, beyond white noise."""
        white = np.mean(np.diff(self.residual, 2) ** 2) / 6 * self.residual.size
        return (max(self.cost - white, 0.0) + white / math.sqrt(self.residual.size)) / self.energy

    def estimate(self, sample_rate: float) -> tuple[Estimate, float]:
        """With errors that allow for a residual that is not white; and how the two errors correlate."""
        steps = np.eye(self.x.size) * 1e-6
        jacobian = np.array([self._misfit(self.x + step) - self._misfit(self.x - step) for step in steps]) / 2e-6
        self._misfit(self.x)
        size = 2 * self.residual.size
        power = ndimage.uniform_filter1d(np.abs(fft.fft(self.residual, size)) ** 2, 25, mode="wrap")
        level = np.maximum(power / self.residual.size, self.variance)
        spectra, inverse = fft.fft(jacobian, size), np.linalg.pinv(jacobian @ jacobian.T)
        covariance = inverse @ ((spectra * level) @ spectra.conj().T).real @ inverse / size
        errors = np.sqrt(np.abs(np.diag(covariance)[:2])) + 1e-12
        # A swing that does not fall has a damping of about its own error.
        zeta, frequency = max(self.x[1], min(errors[1], 1)), math.exp(self.x[0]) * sample_rate / math.tau
        estimate = Estimate(
            frequency, float(zeta), float(errors[0] * thresholds.CHOSEN_START), float(errors[1] / zeta), 20.0
        )
        return estimate, float(np.clip(covariance[0, 1] / errors.prod(), -0.95, 0.95))


@dataclass(frozen=True, eq=False)
class Transient:
    """One `channel`'s `motions`, the largest first. Each goes on undisturbed until its place in `ends`.

    `rivals` are the first motion's fits from other starts and in other channels.
    """

    channel: int
    motions: list[Motion]
    ends: list[int]
    rivals: tuple[Motion, ...] = ()

    @property
    def oscillates(self) -> bool:
        return self.motions[0].x.size > 1

    @property
    def is_brief(self) -> bool:
        return self.motions[0].cycles < thresholds.BRIEF

    @cached_property
    def falls(self) -> bool:
        main = self.motions[0]
        if main.rate * (main.stop - main.start) < thresholds.LEAST_FALL:
            return False
        return main.cycles < thresholds.FEWEST_CYCLES or main.estimate(1.0)[0].zeta_error < 1 / thresholds.SIGNIFICANT

    def estimates(self, sample_rate: float) -> list[Estimate]:
        """One for each motion. The first one's errors are widened by how far its rivals move it."""
        first, *rest = (each.estimate(sample_rate)[0] for each in self.motions)
        others = [each.estimate(sample_rate)[0] for each in self.rivals]
        return [uncertainty.widened(first, [each for each in others if uncertainty.disagree(each, first)]), *rest]


def find_transient(cleaned: Cleaned, limits: Span, insist: bool = False) -> Transient | None:
    """The channel whose changes are best explained as brief free motions. None if none is, unless we `insist`."""
    trials = []
    for channel in np.argsort(-cleaned.scales)[:_CHANNELS_TRIED]:
        steps = _Steps(cleaned.with_trend(channel))
        if steps.share > thresholds.MOST or insist:
            fits = filter(None, (steps.rough(*piece, 2) for piece in steps.pieces[:2]))
            misfit = min((each.unexplained for each in fits), default=math.inf)
            trials.append((misfit / (steps.share + 1e-30), int(channel), steps))
        # A drive and its set-point may be hopeless, but a third such channel shows that the structure rings on.
        if len(trials) == 3 and min(trial[0] for trial in trials) > thresholds.HOPELESS:
            break
    found = []
    for misfit, channel, steps in sorted(trials, key=lambda trial: trial[0])[:3]:
        # The largest piece may be cut short, or run into a change too near the end to be seen.
        for _ in steps.pieces[: 2 if misfit < thresholds.HOPELESS or insist else 0]:
            best = steps.fitted(*steps.pieces[0], insist)
            if best and limits[0] < math.exp(best.x[0]) < min(limits[1], math.pi):
                left = best.unexplained / (steps.share + 1e-30)
                if insist or left < _allowed(best):
                    found.append((left, channel, steps, best))
                    break
            steps.pieces[:2] = steps.pieces[1::-1]
    # A small motion, or one that needs a third pole, is likelier to be a drive's edge or another motion's image.
    sizes = {channel: best.energy * best.block * cleaned.scales[channel] ** 2 for _, channel, _, best in found}
    found.sort(key=lambda each: each[0] * thresholds.CLEANER ** each[3].x.size / sizes[each[1]])
    # One in which the oscillator's second pole hardly shows looks like a relaxation.
    for misfit, channel, steps, best in sorted(found, key=lambda each: each[3].x.size == 1):
        motions, ends, unexplained = steps.repeats(best)
        # Otherwise it was only the click that began some larger motion.
        if insist or unexplained < sum(each.energy * each.block for each in motions):
            others = [each[3] for each in found if each[3] is not best and each[3].x.size > 1 and each[0] < 10 * misfit]
            return Transient(channel, motions, ends, (*others, *steps.other_starts(best)))
    return None


def _allowed(motion: Motion) -> float:
    """A random force can mimic a motion that is cut short, and a drift one that never swings back."""
    fall = motion.rate * (motion.stop - motion.start) / 3
    # A fit can follow a random walk's course, but not its steps.
    left, steps = (np.diff(block_means(each, each.size // 48 + 1)) for each in (motion.residual, motion.values))
    if motion.cycles < thresholds.FEWEST_CYCLES and (fall < 1 or left @ left > thresholds.HOPELESS * (steps @ steps)):
        return 0.0
    return thresholds.MOST_UNEXPLAINED * min(max(fall, thresholds.SLIGHT_FALL), 1) ** 2


class _Steps:
    """A channel's sharp changes. `pieces` run from each to the next, the largest first, and hold a `share` of them."""

    def __init__(self, row: Floats) -> None:
        self.row = row
        self.rise, change = _rise_time(row)
        # The changes are two to a rise time.
        block, calm = self.rise // 2, 2 * _CALM
        before = ndimage.maximum_filter1d(np.pad(change, (4, 0)), calm + 1, origin=calm // 2, mode="constant")
        tops = (change == ndimage.maximum_filter1d(change, 7)) & (change > thresholds.LEAST_STEP * change.max())
        tops = np.flatnonzero(tops & (change > thresholds.AFTER_CALM * before[: change.size]))
        tops = np.union1d(tops[np.diff(tops, prepend=-9) > 8], np.zeros(int(not tops.size or tops[0] > 8), int))
        arrived = np.append(0, np.cumsum(np.maximum(change**2 - (3 * np.quantile(change, 0.1)) ** 2, 0)))
        ends = np.append(tops[1:] - 4, change.size)
        energies = arrived[np.minimum(ends, tops + 2 * _LONGEST)] - arrived[np.maximum(tops - 4, 0)]
        stops = np.append(ends[:-1] * block, row.size)
        order = np.argsort(-energies)[: _MOST_STEPS * 8]
        self.pieces = [(int(tops[i] + 1) * block, int(stops[i])) for i in order]
        alike = energies[order] > thresholds.MINOR * energies.max()
        self.share = float(energies[order][alike].sum() / (arrived[-1] + 1e-300))

    def repeats(self, first: Motion) -> tuple[list[Motion], list[int], float]:
        """The pieces that the first one's equation explains, where they end, and the energy of the others."""
        motions, ends, unexplained = [first], [self.pieces[0][1]], 0.0
        if first.cycles < thresholds.BRIEF:
            # What goes on after it has died is not explained either.
            unexplained = self._energy(first.stop, ends[0])
        for piece in self.pieces[1:_MOST_STEPS]:
            if (energy := self._energy(*piece)) < thresholds.FAINT * first.energy * first.block:
                continue
            if (other := self.fitted(*piece, guess=first.x)) and other.unexplained < _allowed(other):
                motions, ends = [*motions, other], [*ends, piece[1]]
            else:
                unexplained += energy
        return motions, ends, unexplained

    def other_starts(self, first: Motion) -> list[Motion]:
        """Its fits from a little later, and from the step's very start, where they are tolerable."""
        starts = first.start + round(0.3 * math.exp(-first.x[0])), min(self.pieces[0][0] - self.rise // 2, first.start)
        fits = (first.again(start) for start in starts if first.has_room(start))
        return [each for each in fits if each.unexplained < max(thresholds.MOST_UNEXPLAINED, 2 * first.unexplained)]

    def _energy(self, steepest: int, end: int) -> float:
        part = self.row[steepest + self.rise : end]
        return float(np.nanvar(part) * part.size) if _has_points(part, 1) else 0.0

    def rough(self, steepest: int, end: int, guess: Floats | int) -> Motion | None:
        """From just after the steepest change, where the step itself is over."""
        # A switch may spark or ring for a few samples.
        start = steepest + max(self.rise, min((end - steepest) // 100, _FEWEST_POINTS))
        if not _has_points(self.row[start:end], 1):
            return None
        rise = _rise_time(self.row[start:end])[0]
        stop = min(end, start + _LONGEST * rise)
        block = (stop - start) // _POINTS + 1
        return Motion(self.row, start, stop, block, guess) if _has_points(self.row[start:stop], block) else None

    def fitted(self, steepest: int, end: int, insist: bool = False, guess: Floats | None = None) -> Motion | None:
        """The simplest equation that explains a piece, from where it begins to."""
        if not (rough := self.rough(steepest, end, 2 if guess is None else guess)):
            return None
        stop = min(end, rough.start + max(round(_LIFE / max(rough.rate, 1e-9)), 4 * self.rise, 48))
        stop = min(
            stop,
            rough.stop
            if rough.cycles > 1
            else rough.start + _LONGEST // 4 * max(self.rise, _rise_time(self.row[rough.start : end])[0]),
        )
        block = (stop - rough.start) // _POINTS + 1
        if rough.energy < thresholds.IDLE * rough.values.size * np.nanvar(self.row):
            return None
        if not _has_points(self.row[rough.start : stop], block):
            return None
        late = Motion(self.row, rough.start, stop, block, rough.x)
        if guess is not None:
            return self._earliest(late, steepest)[1]
        if late.unexplained > thresholds.POOR_TRANSIENT:
            # A carriage on a motor also creeps up to its speed.
            third = late.again(late.start, 3)
            if third.unexplained < late.unexplained / thresholds.CLEANER and 0 < third.x[1] < thresholds.MOST_ZETA:
                late = third
        cost, best = self._earliest(late, steepest)
        if best.cycles > 1:
            return best
        simpler_cost, simpler = self._earliest(late.again(late.start, 1), steepest)
        # An oscillator that starts at rest, or with a kick, has two exponentials of opposite signs.
        level, kick = best.amplitudes[:2]
        zeta, root = best.x[1], math.sqrt(max(best.x[1] ** 2 - 1, 0))
        opposed = abs(kick) > abs(level) * root
        earns = simpler_cost - cost > thresholds.SECOND_POLE * late.variance
        # A second pole within a sample or two is the instrument's own.
        resolved = zeta < 1 or (zeta < thresholds.MOST_OVERDAMPED and math.exp(best.x[0]) * (zeta + root) < 0.5)
        if earns and opposed and resolved:
            return best
        # The oscillator that is nearest to a first-order response has the same slow pole.
        return simpler.again(simpler.start, np.array([simpler.x[0] + math.log(20), 10])) if insist else simpler

    def _earliest(self, late: Motion, steepest: int) -> tuple[float, Motion]:
        """The start that explains most. Before it the channel is held still, or else each block pays a fixed price."""
        first = max(steepest - 3 * self.rise, 0)
        held = block_means(self.row[first : late.start + self.rise + late.block], late.block)
        level = np.nanmedian(self.row[max(first - self.rise, 0) : first + 1]) if not np.isnan(held[0]) else np.nan
        price = max(
            thresholds.OUTLIER**2 * late.variance,
            (thresholds.START_MISFIT * np.nanmax(np.abs(held - late.values[-1]))) ** 2,
        )
        paid = np.append(0, np.cumsum(np.fmin((held - level) ** 2, price)))
        tried: dict[int, tuple[float, Motion]] = {}
        centre, reach, spacing = (late.start - first) // late.block, held.size, max(held.size // 8, 1)
        while spacing:
            for place in range(
                max(centre - reach, 0) // spacing * spacing, min(centre + reach + 1, held.size), spacing
            ):
                if place not in tried and late.has_room(start := first + place * late.block):
                    near = min(tried.values(), key=lambda each: each[0], default=(0, late))[1]
                    motion = late.again(start, near.x if near.x.size != 2 or near.x[1] < 1 else 2)
                    # The block in which the motion begins is neither held nor free.
                    tried[place] = motion.cost + paid[max(place - 1, 0)], motion
            centre = min(tried, key=lambda place: tried[place][0], default=centre)
            reach, spacing = spacing // 2, spacing // 2
        return tried.get(centre, (math.inf, late))


def _bounded(x: Floats) -> Floats:
    """Rates from far below any record's to far above its sampling, and damping up to where one pole is left."""
    return np.clip(x, -25, 10)


def _has_points(values: Floats, block: int) -> bool:
    return int(np.count_nonzero(~np.isnan(block_means(values, block)))) >= _FEWEST_POINTS


def _rise_time(row: Floats) -> tuple[int, Floats]:
    """The samples in which a channel makes half of its largest change, and its changes over each such time."""
    levels, reaches = [], []
    noise = np.nanmedian(np.abs(np.diff(row[:4000], 2))) / 1.65 if _has_points(np.diff(row[:4000], 2), 1) else 0.0
    while row.size > 4:
        levels.append(np.nan_to_num(np.abs(row[2:] - row[:-2])))
        reaches.append(levels[-1].max() - 6 * noise)
        row, noise = (row[:-1:2] + row[1::2]) / 2, noise / math.sqrt(2)
    level = int(np.argmax(np.array(reaches) > max(reaches) / 2))
    return 2 << level, levels[level]
