"""Stretches in which a record might ring down. They are proposed generously, since a fit decides."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from sdofcore._numerics.arrays import Floats, block_means, runs
from sdofcore.modal import thresholds
from sdofcore.modal.preprocess import NOISE_FLOOR, Cleaned
from sdofcore.modal.search import Span

_FREQUENCIES_TRIED, _CHANNELS_TRIED, _MOST_PIECES, _FEWEST_SAMPLES = 3, 3, 32, 16
# The least ring-down, in cycles; and the cycles over which a rise is sudden, and over which a beat is not.
_FEWEST_CYCLES, _RISE_CYCLES, _BEAT_CYCLES = 3, 2, 6
_BLOCKS, _FEWEST_BLOCKS, _ORDER, _MOST_ROWS, _BRIEF_CYCLES, _LIFE = 40, 6, 24, 2000, 30, 18
# The losses that are tried together on an envelope: friction, viscous damping and drag.
_LOSSES = ([1], [2], [3], [1, 2], [2, 3])


class Octave(NamedTuple):
    """The `energy` around a peak at `omega`, in one `channel`."""

    omega: float
    channel: int
    energy: float


@dataclass(frozen=True)
class RingDown:
    """The samples from `start` to `stop`, and their `share` of the vibration."""

    start: int
    stop: int
    share: float


class Survey:
    """A record's untapered spectrum, since a decay is strongest at the very start; and each channel's `noise`."""

    def __init__(self, cleaned: Cleaned) -> None:
        self.cleaned, samples = cleaned, cleaned.seen.size
        # Padded, so that the record's end does not ring on into its start.
        self.size = fft.next_fast_len(samples + min(samples, 4096 + samples // 16), real=True)
        self.transform = fft.rfft(cleaned.values.astype(np.float32), self.size)
        sample = self.transform[:, :: self.size // 10_000 + 1]
        self.noise = np.maximum(np.median(np.abs(sample), axis=1) / math.sqrt(samples), NOISE_FLOOR).astype(float)

    def strongest_peaks(self, limits: Span) -> list[Octave]:
        """The peaks with the most energy, an octave or so apart; then the first again, in other channels."""
        count, step = self.transform.shape[1], math.tau / self.size
        # Under two cycles in the record is a drift.
        first = max(math.ceil(1.5 * self.size / self.cleaned.seen.size), math.floor(limits[0] / step))
        last = min(count, math.ceil(min(limits[1], 4) / step) + 1)
        edges = np.unique(np.geomspace(first, last, max(round(12 * math.log2(last / first)), 3)).astype(int))
        if edges.size < 3:
            return []
        power = self.transform.real[:, :last] ** 2 + self.transform.imag[:, :last] ** 2
        own = np.add.reduceat(power, edges[:-1], axis=1)
        energies = own * (self.cleaned.scales / self.cleaned.scales.max())[:, None] ** 2
        total = energies.sum(axis=0)
        level = total / np.diff(edges)
        lowest = np.minimum.accumulate(np.append(level[0], level[:-1]))
        whole = last - first < 100 or limits[0] > 0
        tops = np.flatnonzero(
            (level == ndimage.maximum_filter1d(level, 13)) & ((level > thresholds.VALLEY * lowest) | whole)
        )
        around = np.convolve(np.pad(total, 3), np.ones(7), "valid")
        tops = tops[np.argsort(-around[tops])][:_FREQUENCIES_TRIED]
        # Of two coupled swings, the one that was let go goes further, and shows where the motion starts.
        reach = np.ptp(self.cleaned.values, axis=1) * self.cleaned.scales
        largest = np.argmax((energies > energies.max(axis=0) / 2) * reach[:, None], axis=0)
        places = [(top, largest[top]) for top in tops if around[top] > thresholds.FAINT * around[tops[0]]]
        # The largest channel may be a drive, or in another unit, so those that show the peak best are tried too.
        for top, main in places[:1]:
            places += [(top, each) for each in np.argsort(-own[:, top])[:_CHANNELS_TRIED] if each != main]
        return [
            Octave(float(edges[top] + power[i, edges[top] : edges[top + 1]].argmax()) * step, int(i), around[top])
            for top, i in places
            if reach[i] > thresholds.SILENCE * self.cleaned.scales[i]
        ]


class Swing:
    """One channel's complex motion within an octave of a peak. Its `values` are `step` samples apart."""

    def __init__(self, survey: Survey, peak: Octave) -> None:
        self.cleaned, self.peak, self.noise = survey.cleaned, peak, survey.noise[peak.channel]
        centre = peak.omega * survey.size / math.tau
        first, last = math.ceil(centre / 2), min(int(2 * centre), survey.size // 2)
        # A smooth window, since sharp edges would ring on before and after each knock.
        window = np.cos(np.pi / 2 * np.log2(np.arange(first, last + 1) / centre))
        length = fft.next_fast_len(2 * window.size)
        swing = fft.ifft(survey.transform[peak.channel, first : last + 1] * window, length) * (2 * length / survey.size)
        self.step = survey.size / length
        self.values = swing[: math.ceil(self.cleaned.seen.size / self.step)]
        self.cycle = max(round(math.tau / (peak.omega * self.step)), 1)
        self.power = np.abs(self.values) ** 2
        self.envelope = _smoothed(self.power, self.cycle)
        # What is there all the time is noise, unless the swing never gets far below its top.
        self.floor = _smoothed(self.power, max(4 * self.cycle, self.power.size // _BLOCKS)).min()
        if self.floor > thresholds.FAINT * self.envelope.max():
            self.floor = min(self.floor, 4 * self.noise**2 * (window @ window) / survey.size)
        self._arrived = np.append(0, np.cumsum(np.maximum(self.envelope - thresholds.ABOVE_FLOOR * self.floor, 0)))

    @cached_property
    def is_random(self) -> bool:
        """Whether it comes and goes over many cycles, as neither a drive nor a drift does."""
        return not self.is_level(0, self.envelope.size) and self.power.size > _BEAT_CYCLES * self.cycle

    def is_level(self, first: int, last: int) -> bool:
        """Whether most of a piece's energy comes at one level, as that of a source which is switched on and off."""
        sample = self.envelope[first : last : (last - first) // _MOST_ROWS + 1]
        low, high = np.quantile(sample, [0.25, 0.75], weights=sample + 1e-300, method="inverted_cdf")
        return bool(low > thresholds.LEVEL_DRIVE * high)

    def samples(self, ring: RingDown) -> Floats:
        """In units of the channel's noise."""
        return self.cleaned.values[self.peak.channel, ring.start : ring.stop] / self.noise

    def share(self, first: int, last: int) -> float:
        return float((self._arrived[last] - self._arrived[max(first, 0)]) / (self._arrived[-1] + 1e-300))

    @cached_property
    def edges(self) -> np.ndarray:
        """The places just before and after the swing's middle steps to another level, as under a square wave."""
        period = math.tau / self.peak.omega
        cycle = round(period / (block := max(round(period / 16), 1)))
        level = ndimage.uniform_filter1d(block_means(self.cleaned.values[self.peak.channel], block), cycle)
        change = np.pad(np.abs(level[cycle:] - level[:-cycle])[cycle // 2 : -cycle // 2], cycle)
        tops = np.flatnonzero((change == ndimage.maximum_filter1d(change, 3 * cycle)) & (change > change.max() / 2))
        if not 1 < tops.size < _MOST_PIECES or change.max() < thresholds.LEAST_STEP * math.sqrt(self.envelope.max()):
            return tops[:0]
        # After a knock the middle comes back, and a drift goes on.
        held = np.abs(np.diff([np.median(part) for part in np.split(level, tops)])) / change[tops]
        tops = tops[: tops.size * np.all(np.abs(held - 1) < thresholds.HELD_LEVEL)]
        return np.round(np.append(tops - cycle / 3, tops + cycle / 3) * block / self.step).astype(int)

    @cached_property
    def pieces(self) -> list[tuple[int, int]]:
        """The places between gaps and sudden changes, from the most telling."""
        swing, cycle, envelope = self.values, self.cycle, self.envelope
        # A knock that adds no energy still breaks the swing's course.
        turn = np.vdot(swing[:-cycle], swing[cycle:]) / (self.power[:-cycle].sum() + 1e-300)
        surprise = _smoothed(np.pad(np.abs(swing[cycle:] - turn * swing[:-cycle]) ** 2, (cycle, 0), "edge"), cycle)
        least = np.maximum(thresholds.FAINT * envelope, thresholds.FAINT / 3 * envelope.max())
        usual = np.maximum(least, thresholds.SURPRISE * np.median(surprise))
        # The record's own end is a surprise too.
        usual[-_FEWEST_CYCLES * cycle :] = np.inf
        onsets = runs(_risen(envelope, cycle, least) | _risen(surprise, cycle, usual))[:, 0]
        gaps = np.round(runs(~self.cleaned.seen) / self.step).astype(int).ravel()
        cuts = np.unique(
            np.clip([0, *(self.edges if self.edges.size else onsets), *gaps, swing.size], 0, swing.size)
        ).tolist()
        pieces = [(first, last) for first, last in pairwise(cuts) if last - first > _FEWEST_CYCLES * cycle]
        pieces = sorted(pieces, key=lambda piece: -self.share(*piece))[:_MOST_PIECES]
        pieces = [each for each in pieces if self.share(*each) > thresholds.FAINT]

        def worth(piece: tuple[int, int]) -> float:
            """One that the next touch cuts short shows little of its damping, however strong it is."""
            part = envelope[slice(*piece)]
            return self.share(*piece) * (1.1 - part[-max(part.size // 8, cycle) :].mean() / (part.max() + 1e-300)) ** 2

        return sorted(pieces, key=worth, reverse=True)

    def whole(self, first: int, last: int) -> RingDown | None:
        """A piece from its first high crest, by when a knock has ended."""
        return self._ring(self._crest(first, last), last, first)

    def _crest(self, first: int, last: int) -> int:
        part = self.envelope[first:last]
        top = int(np.argmax(part >= thresholds.FIRST_CREST * part.max()))
        crest = part[top : top + _RISE_CYCLES * self.cycle]
        return first + top + int(np.argmax(crest >= 0.95 * crest.max()))

    def _ring(self, top: int, last: int, first: int) -> RingDown | None:
        """From the largest swing near `top`, or from the record's start if it is moving there already."""
        period, seen = math.tau / self.peak.omega, self.cleaned.seen
        start = max(round(top * self.step - 1.5 * period), round(first * self.step))
        swings = self.cleaned.values[self.peak.channel, start : round(top * self.step + period / 2) + 1] ** 2
        if swings.size and (start or swings[: max(round(period / 16), 1) + 1].max() < swings.max() / 30):
            start += int(swings.argmax())
        stop = start + int(np.argmin(np.append(seen[start : round(last * self.step)], False)))
        share = self.share(max(top - _RISE_CYCLES * self.cycle, first), last)
        return RingDown(start, stop, share) if stop - start >= max(_FEWEST_SAMPLES, period) else None

    def falling(self, first: int, last: int) -> list[tuple[RingDown, float]]:
        """The parts of a piece whose envelope best follows a law of loss, each with its misfit over its fall squared.

        One has fallen far, as after a drive is switched off. The other holds most of the piece, however it falls.
        """
        top = self._crest(first, last)
        end = top + 1 + np.flatnonzero(self.envelope[top:last] >= thresholds.NEGLIGIBLE_ENERGY * self.envelope[top])[-1]
        found = []
        for deep in (False, True):
            start, stop, misfit = top, end, math.inf
            if best := self._best_fall(top, end, deep):
                start, stop, misfit = best
            # A short part of a long piece is looked at again, in finer blocks.
            back = max(start - 3 * (end - top) // _BLOCKS, top)
            if 2 * (stop - back) < end - top and (best := self._best_fall(back, stop, deep)):
                start, stop, misfit = best
            ring = self._ring(start, last if stop == end else stop, first if start == top else start)
            # A small part that is followed by more motion is one lobe of a beat.
            rises = self.envelope[stop:end].max(initial=0) > thresholds.SUDDEN_RISE * self.envelope[stop - 1]
            if ring and (
                ring.share > thresholds.MOST or stop - start > thresholds.LASTING * (last - first) or not rises
            ):
                found.append((ring, misfit))
        return found

    def _best_fall(self, start: int, stop: int, deep: bool) -> tuple[int, int, float] | None:
        """Integrated once, a′ = −(c₀ + c₁a + c₂a²) is linear, so running sums fit it between every two blocks."""
        count = min((stop - start) * 2 // self.cycle, _BLOCKS)
        if count < _FEWEST_BLOCKS:
            return None
        edges = np.linspace(start, stop, count + 1).astype(int)
        power = np.add.reduceat(_smoothed(self.power[start:stop], 2 * (stop - start) // count), edges[:-1] - start)
        size = np.sqrt(np.maximum(power / np.maximum(np.diff(edges), 1) - self.floor, 0) / self.envelope.max())
        losses = size ** np.arange(3)[:, None]
        terms = np.vstack([losses[0], losses / 2 - losses.cumsum(axis=1), size]).T
        sums = np.cumsum(np.vstack([np.zeros((1, 5, 5)), terms[:, :, None] * terms[:, None]]), axis=0)
        i, j = np.triu_indices(count + 1, _FEWEST_BLOCKS)
        gram = sums[j] - sums[i]
        energy, fall = gram[:, 4, 4] + 1e-30, 1 - size[j - 1] / (size[i] + 1e-30)
        # Take the mean off, which leaves the first amplitude out of the equations.
        gram -= gram[:, :, :1] * gram[:, :1] / gram[:, :1, :1]
        left = gram[:, 4, 4].copy()
        for own in _LOSSES:
            rates = np.linalg.solve(gram[:, own][:, :, own] + 1e-9 * np.eye(len(own)), gram[:, own, 4:])[..., 0]
            fitted = gram[:, 4, 4] - np.sum(rates * gram[:, own, 4], axis=1)
            left = np.where(rates.min(axis=1) > 0, np.minimum(left, fitted), left)
        share = energy / (size @ size + 1e-30)
        misfit = np.abs(left) / energy * (j - i) / (j - i - 3) + thresholds.NEGLIGIBLE_ENERGY
        ringing = np.append(0, np.cumsum(np.minimum(size / thresholds.STILL_RINGING, 1)))
        lasting = (ringing[j] - ringing[i]) / (ringing[-1] + 1e-30)
        score = np.log(np.minimum(misfit, 1)) ** 2 * np.sqrt(lasting)
        score *= fall > thresholds.DEEP_FALL if deep else share * (lasting > thresholds.LASTING)
        if score[best := score.argmax()] <= 0:
            return None
        first, last = i[best], j[best]
        # No loss speeds up as a swing dies, or reverses. The end is kept unless it does one of these.
        back = max((last - first) // 3, 1)
        slope = thresholds.FADE * (size[last - 1 - back] - size[last - 1]) / back
        lowest = size[last - 1] / thresholds.FADE - slope * np.arange(1, count - last + 1)
        if np.all((lowest <= size[last:]) & (size[last:] < thresholds.FADE * size[last - 1] + 0.01)):
            last = count
        # Whatever was cut off reaches a little further than the blocks show.
        first, last = first + (first > 0), last - (last < count)
        return edges[first], edges[last], misfit[best] / max(fall[best], 1e-9) ** 2

    def unpredictable(self, ring: RingDown) -> float:
        """The share of a stretch's peak that its own distant past does not foretell, as it does for beats."""
        bins = fft.fft(self.values[round(ring.start / self.step) : round(ring.stop / self.step)])
        swing = fft.ifft(np.roll(bins, 32 - np.abs(bins).argmax())[:64])
        lag = max(swing.size // 12, 1)
        if swing.size < 12:
            return 0.0
        rows = sliding_window_view(swing, 3 * lag + 1)[:, ::lag]
        left = rows[:, 3] - rows[:, :3] @ np.linalg.lstsq(rows[:, :3], rows[:, 3])[0]
        return float(np.vdot(left, left).real / (np.vdot(rows[:, 3], rows[:, 3]).real + 1e-300))

    def refilled(self, ring: RingDown) -> float:
        """The share of a stretch's motion that a force puts into it on the way: 0 when free, and 1 when ambient.

        The force is what a linear predictor fails to foretell, beyond the noise.
        """
        first, last = round(ring.start / self.step), min(round(ring.stop / self.step), self.values.size)
        motion = max(_duration(self._arrived[first : last + 1]), self.cycle)
        if motion < _BRIEF_CYCLES * self.cycle:
            values = self.samples(ring)[: round(_LIFE * motion * self.step)]
            block = max(int(self.cycle * self.step / 10), 1)
        else:
            values = self.values[first + self.cycle : last - self.cycle][: _LIFE * motion]
            values = values * np.exp(-1j * np.angle(np.vdot(values[:-1], values[1:])) * np.arange(values.size))
            block = max(values.size // 150, 3)
        values = block_means(values, block)
        if (order := min(16, values.size // 6)) < 2:
            return 0.0
        rows = sliding_window_view(values, order + 1)[:, ::-1]
        whitener = np.append(1, -np.linalg.lstsq(rows[:, 1:], rows[:, 0])[0])
        force = np.abs(rows @ whitener) ** 2
        noise = min(part.mean() for part in np.array_split(force, 4))
        # What the force goes on to move, within the stretch.
        gain = np.mean(np.abs(fft.fft(whitener * np.exp(-np.arange(order + 1) / force.size), 4 * force.size)) ** -2)
        return float(np.sum(force - noise) * gain / (np.sum(np.abs(rows[:, 0]) ** 2) + 1e-300))

    def force_duration(self, first: int, last: int) -> float:
        """How long the force acts, over how long the motion lasts: 0 for a knock, and 1 for a steady random force.

        The force is what a linear predictor of the swing fails to foretell.
        """
        top, motion = self._crest(first, last), _duration(self._arrived[first:last])
        values, pace = self.values, 1.0
        if motion < _BRIEF_CYCLES * self.cycle:
            # An octave blurs a few cycles, so a brief motion is judged on the channel itself.
            block = max(int(self.cycle * self.step / 8), 1)
            values, pace = block_means(self.cleaned.values[self.peak.channel], block), self.step / block
        start, crest, stop = (min(round(place * pace), values.size) for place in (first, top, last - self.cycle))
        if (order := min(_ORDER, (stop - crest) // 6)) < 2:
            return 1.0
        rows = sliding_window_view(values[crest:stop], order + 1)
        rows = rows[:: len(rows) // _MOST_ROWS + 1]
        gram = rows.conj().T @ rows
        ridge = (1e-4 * gram[0, 0].real + 1e-300) * np.eye(order)
        whitener = np.append(-np.linalg.solve(gram[:-1, :-1] + ridge, gram[:-1, -1]), 1)
        force = _smoothed(np.abs(np.convolve(values[start:stop], whitener[::-1])[: stop - start]) ** 2, order // 3)
        quiet = _smoothed(force, force.size // 8 + 1).min()
        acting = _duration(np.cumsum(np.maximum(force - thresholds.ABOVE_FLOOR * quiet, 0))) / pace
        # A drive that builds the swing up is foretold as well, but it acts until the crest.
        return max(acting, top - first - 2 * _RISE_CYCLES * self.cycle) / max(motion, 1)

    @property
    def is_one_knock(self) -> bool:
        """The partials of one knock beat so irregularly that they can seem to be many knocks, but never from rest."""
        first, *later = sorted(self.pieces)
        high = thresholds.FIRST_CREST * self.envelope[slice(*first)].max()
        again = any(self.starts_at_rest(*each) and self.envelope[slice(*each)].max() > high for each in later)
        return not again and self.force_duration(first[0], self.values.size) < thresholds.KNOCK

    def starts_at_rest(self, first: int, last: int) -> bool:
        before = self.envelope[max(first - _BEAT_CYCLES * self.cycle, 0) : first + 1].mean()
        return bool(before < thresholds.MINOR * self.envelope[first : (2 * first + last) // 3].mean())

    @cached_property
    def overlap(self) -> float:
        """The share of the vibration whose knock comes while the last one still rings. A bounce is no knock."""
        return sum(
            self.share(first, last)
            for (before, _), (first, last) in pairwise(sorted(self.pieces))
            if 8 * (first - before) > last - first
            and np.median(self.envelope[(before + 3 * first) // 4 : first]) - self.floor
            > thresholds.FAINT * self.envelope[first:last].max()
        )


def _duration(arrived: Floats) -> int:
    """How long the bulk of a running sum takes to arrive."""
    return int(np.ptp(np.searchsorted(arrived, arrived[0] + (arrived[-1] - arrived[0]) * np.array([0.05, 0.75]))))


def _smoothed(values: Floats, length: int) -> Floats:
    return np.maximum(ndimage.uniform_filter1d(values, max(length, 1), mode="nearest"), 0)


def _risen(power: Floats, cycle: int, least: Floats) -> np.ndarray:
    """Where the power two cycles on is far above all of the last six."""
    before = ndimage.maximum_filter1d(power, _BEAT_CYCLES * cycle + 1, origin=_BEAT_CYCLES * cycle // 2, mode="nearest")
    later = power[_RISE_CYCLES * cycle :]
    return (later > thresholds.SUDDEN_RISE * before[: later.size]) & (later > least[_RISE_CYCLES * cycle :])
