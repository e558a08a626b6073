"""Channels made ready for a fit: spikes, placeholders and clipped samples count as missing, and gaps are bridged."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import linalg

from sdofcore._numerics.arrays import Floats, Mask, runs
from sdofcore.modal import thresholds
from sdofcore.placeholders import placeholders
from sdofcore.record import Record

MIN_SAMPLES = 32
_ORDER, _ROWS, _ROUNDS = 24, 4000, 5
# Noise this far down changes no mode, and keeps a noise-free record's rounding errors from looking like one.
NOISE_FLOOR = 1e-7

_NOTES = {
    "placeholder": "Placeholders and stuck readings, taken as missing: {}.",
    "clipped": "Clipped samples, taken as missing: {}.",
    "spike": "Spikes replaced from the samples around them: {}.",
    "bridged": "Missing samples in short gaps, bridged from the samples around them: {}.",
}


@dataclass(frozen=True, eq=False)
class Cleaned:
    """`values[channel]` is in units of `scales[channel]`, and is 0 in the long gaps, where `seen` is false.

    `steps` are what the channels were rounded to, in those units, and `bridged` is the share of samples made up.
    `trends[channel]` are the line that was taken off, at the first and the last sample.
    """

    values: Floats
    scales: Floats
    steps: Floats
    seen: Mask
    bridged: float
    notes: list[str]
    trends: Floats

    def with_trend(self, channel: int) -> Floats:
        """A channel as it was measured, but for its faults and its scale; NaN in the long gaps."""
        first, last = self.trends[channel]
        return np.where(self.seen, self.values[channel] + np.linspace(first, last, self.seen.size), np.nan)


def clean(record: Record, *, despike: bool = True) -> Cleaned:
    values = np.array(record.values.reshape(record.samples, -1).T, order="C")
    seen, tally = np.ones(record.samples, bool), Counter[str]()
    steps, scales, trends, holes = np.empty(len(values)), np.empty(len(values)), np.empty((len(values), 2)), []
    for i, channel in enumerate(values):
        steps[i] = _rounding_step(channel)
        tally["placeholder"] += _mark_placeholders(channel, steps[i])
        clipped = _clipped(channel)
        tally["clipped"] += clipped.size
        missing = np.isnan(channel)
        scales[i], trends[i] = _detrend(channel, missing)
        gaps = runs(missing)
        longest = max(thresholds.LONGEST_BRIDGE, _period(channel, missing)) if gaps.size else 0
        for start, stop in gaps[gaps[:, 1] - gaps[:, 0] > longest]:
            seen[start:stop] = False
        missing[clipped] = True
        holes.append((np.flatnonzero(missing), clipped))
    if seen.sum() < MIN_SAMPLES:
        raise ValueError(
            f"only {seen.sum()} samples lie outside the gaps of all {record.channels} channels; choose fewer channels"
        )
    # A fixed seed, so that one record always gives one answer.
    rng, most = np.random.default_rng(0), 0
    for channel, (where, clipped) in zip(values, holes, strict=True):
        where = where[seen[where]]
        _bridge(channel, where, clipped, seen, rng)
        tally["spike"] += _despike(channel, seen, rng) if despike else 0
        tally["bridged"], most = max(tally["bridged"], where.size - clipped.size), max(most, where.size)
    values[:, ~seen] = 0.0
    notes = [text.format(tally[kind]) for kind, text in _NOTES.items() if tally[kind] > 0]
    if scales.max() < (step := steps[scales.argmax()]) < np.ptp(values[scales.argmax()]) * scales.max() / 1.5:
        notes.append(f"The samples are rounded to steps of {step:.3g}, which is coarse beside the motion.")
    if not seen.all():
        notes.append(f"Long gaps take {1 - seen.mean():.1%} of the record; the fits allow for them.")
    return Cleaned(values, scales, steps / scales, seen, min(most / seen.sum(), 0.9), notes, trends)


def _rounding_step(channel: Floats) -> float:
    """The usual distance between the values that occur, if they recur as rounded ones do; otherwise 0."""
    sample = channel[:: channel.size // 20_000 + 1]
    levels = np.unique(sample[~np.isnan(sample)])
    return float(np.median(np.diff(levels))) if 1 < levels.size < sample.size / 4 else 0.0


def _mark_placeholders(channel: Floats, step: float) -> int:
    """Turn values such as 9999, and runs of one value amid lively samples, into NaN; and count them."""
    before = np.count_nonzero(np.isnan(channel))
    stuck = runs(channel[1:] == channel[:-1])
    for start, stop in stuck[stuck[:, 1] - stuck[:, 0] >= thresholds.STUCK_SAMPLES][:10_000]:
        around = channel[max(start - 16, 0) : start + 1], channel[stop : stop + 17]
        # A loud record has too many levels to show its rounding, which its quiet end does.
        least = np.fmin.reduce(np.diff(np.unique(np.concatenate(around))), initial=np.inf)
        sides, lively = [np.diff(side) for side in around], 2 * max(step, least)
        # Silence before a knock or after a fade has only one lively side, and is no gap.
        if all(side.size and np.median(np.abs(side)) > lively for side in sides) and not _on_rail(channel, start):
            channel[start : stop + 1] = np.nan
    for extreme in (np.fmax, np.fmin):
        channel[placeholders(channel, extreme.reduce(channel))] = np.nan
    return int(np.count_nonzero(np.isnan(channel)) - before)


def _on_rail(channel: Floats, index: int) -> bool:
    """Whether nothing near a sample goes beyond it, as in a clipped crest."""
    around = channel[max(index - 2000, 0) : index + 2000]
    return channel[index] in (np.fmin.reduce(around), np.fmax.reduce(around))


def _clipped(channel: Floats) -> NDArray[np.intp]:
    """The samples at a rail: the highest or lowest value, if far more samples have it than have the next."""
    found = [np.empty(0, np.intp)]
    for extreme in (np.fmax, np.fmin):
        rail = channel == extreme.reduce(channel)
        if thresholds.RAIL_CROWDING < (count := np.count_nonzero(rail)) < channel.size / 2:
            rest = channel[~rail]
            # A crest is brief. A level on which the channel rests for long was measured.
            longest = max(round(thresholds.SETTLED_SHARE * channel.size), 1)
            settled = np.add.reduceat(rail, np.arange(0, rail.size, longest), dtype=int).max() > 0.8 * longest
            if not settled and count > thresholds.RAIL_CROWDING * np.count_nonzero(rest == extreme.reduce(rest)):
                found.append(np.flatnonzero(rail))
    return np.sort(np.concatenate(found))


def _detrend(channel: Floats, missing: Mask) -> tuple[float, Floats]:
    """Take the line through the samples off in place, and scale what is left to about 1. Return both."""
    times, present = np.linspace(-1, 1, channel.size), ~missing if missing.any() else slice(None)
    mean, middle = channel[present].mean(), times[present].mean()
    channel -= mean
    times -= middle
    channel[missing] = times[missing] = 0.0
    peak = max(float(channel.max()), -float(channel.min())) or 1.0
    channel /= peak
    slope = np.einsum("i,i", times, channel) / np.einsum("i,i", times, times)
    channel -= slope * times
    # A straight line leaves only rounding, which must not be scaled up into a signal.
    spread = max(float(np.sqrt(np.einsum("i,i", channel, channel) / channel.size)), 1e-6)
    channel /= spread
    return peak * spread, (mean / peak + slope * (np.array([-1, 1]) - middle)) / spread


def _period(channel: Floats, missing: Mask) -> int:
    """The samples in a cycle of the main vibration: four times the lag at which it first stops resembling itself."""
    part, present = channel[:200_000], ~missing[:200_000]
    lags = np.unique(np.geomspace(1, part.size / 16, 40).astype(int))
    for lag in lags:
        if part[lag:] @ part[:-lag] <= 0 < np.count_nonzero(present[lag:] & present[:-lag]):
            return int(3 * lag)
    return 0


def _whitener(rows: Floats, trusted: Mask) -> tuple[Floats, float]:
    """A least-squares predictor of each row's next sample, as a filter that leaves its errors, and their usual size.

    It learns from trusted samples alone where enough of them stand in a row.
    """
    order = min(_ORDER, rows.shape[1] // 6)
    windows, whole = sliding_window_view(rows, order + 1, axis=1), sliding_window_view(trusted, order + 1, axis=1)
    picked = np.unravel_index(np.unique(np.linspace(0, whole[..., 0].size - 1, _ROWS).astype(int)), whole.shape[:2])
    windows, sound = windows[picked], np.all(whole[picked], axis=1)
    windows = windows[sound] if sound.sum() > 10 * order and sound.mean() > 0.05 else windows
    # Forwards and backwards, which keeps the predictor of a decay from favouring either side of a gap.
    gram = windows.T @ windows
    gram = gram + gram[::-1, ::-1] + (1e-12 * gram[0, 0] + NOISE_FLOOR**2) * np.eye(order + 1)
    whitener = np.append(1.0, -np.linalg.solve(gram[1:, 1:], gram[1:, 0]))
    # A high quantile, since coarse integers are mostly equal.
    return whitener, max(float(np.quantile(np.abs(windows @ whitener), 0.9) / 1.645), NOISE_FLOOR)


def _bridge(
    channel: Floats, where: NDArray[np.intp], clipped: np.ndarray, seen: Mask, rng: np.random.Generator
) -> None:
    """Redraw the samples `where` in place. Long runs are bridged on every k-th sample, which the predictor spans."""
    if not where.size:
        return
    known = np.ones(channel.size, bool)
    known[where] = False
    lost = np.setdiff1d(where, clipped, assume_unique=True)
    channel[lost] = np.interp(lost, np.flatnonzero(known), channel[known])
    gaps = runs(~known)
    for stride, chosen in _by_stride(gaps, channel.size):
        rows, trusted = _dealt(channel, stride), _dealt(known & seen, stride)
        open_ = _dealt(np.isin(np.arange(channel.size), chosen), stride)
        # Each round's predictor is fitted to the last round's repair, so many gaps need several.
        for _ in range(1 if where.size < channel.size / 500 else _ROUNDS):
            _redraw_from_both_ends(rows, open_, *_whitener(rows, trusted), rng)
        channel[:] = rows.T.ravel()[: channel.size]


def _dealt(values: np.ndarray, stride: int) -> np.ndarray:
    """Every `stride`-th value in a row, from each possible first one."""
    return np.pad(values, (0, -values.size % stride), mode="edge").reshape(-1, stride).T.copy()


def _by_stride(gaps: NDArray[np.intp], samples: int) -> list[tuple[int, NDArray[np.intp]]]:
    """The samples of the gaps, grouped by the stride that makes each short; the longest gaps first."""
    lengths = gaps[:, 1] - gaps[:, 0]
    strides = np.minimum(2 ** np.ceil(np.log2(np.maximum(lengths / thresholds.LONGEST_BRIDGE, 1))), samples // 24 + 1)
    every = np.repeat(gaps[:, 0] - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    return [(int(stride), every[np.repeat(strides == stride, lengths)]) for stride in np.unique(strides)[::-1]]


def _redraw_from_both_ends(
    rows: Floats, open_: Mask, whitener: Floats, typical: float, rng: np.random.Generator
) -> None:
    """The first samples have no past to be predicted from and could take any size, so they are drawn backwards."""
    order, place = whitener.size - 1, np.arange(rows.shape[1])
    _redraw(rows, open_ & (place >= order), whitener, typical, rng)
    if open_[:, :order].any():
        start = np.s_[:, 4 * order :: -1]
        _redraw(rows[start], (open_ & (place < 3 * order))[start], whitener, typical, rng)


def _redraw(rows: Floats, open_: Mask, whitener: Floats, typical: float, rng: np.random.Generator) -> None:
    """One draw given the other samples. Their mean would be too smooth, and would read as too little damping."""
    order, length = whitener.size - 1, rows.shape[1]
    for row, mask in zip(rows, open_, strict=True):
        if not (where := np.flatnonzero(mask)).size:
            continue
        # The errors that each sample enters, of those whose whole window lies within the row.
        entered = where[:, None] + np.arange(order + 1)
        weights = whitener * ((entered >= order) & (entered < length))
        banded = np.zeros((min(order + 1, where.size), where.size))
        for k in range(len(banded)):
            shift = np.minimum(where[k:] - where[: where.size - k], order + 1)
            shifted = np.take_along_axis(
                np.pad(weights[: where.size - k], ((0, 0), (0, order + 1))), shift[:, None] + np.arange(order + 1), 1
            )
            banded[k, : where.size - k] = np.einsum("ij,ij->i", shifted, weights[k:])
        banded[0] += 1e-9 * (whitener @ whitener)
        wanted = typical * rng.standard_normal(length + order) - np.convolve(row, whitener)
        pull = np.einsum("ij,ij->i", wanted[entered], weights)
        row[where] += linalg.cho_solve_banded((linalg.cholesky_banded(banded, lower=True), True), pull)


def _despike(channel: Floats, seen: Mask, rng: np.random.Generator) -> int:
    """Redraw samples that their neighbours on both sides contradict, and that alone explain the errors around them."""
    total = 0
    for _ in range(3):
        whitener, typical = _whitener(channel[None], seen[None])
        order, norm = whitener.size - 1, np.linalg.norm(whitener)
        surprise = np.abs(np.convolve(channel, np.convolve(whitener, whitener[::-1] / norm), "same"))
        # Where one predictor suits only part of a record, its errors are not white, and usual surprises are larger.
        usual = max(typical, float(np.median(surprise[:: surprise.size // _ROWS + 1])) / 0.6745)
        suspects = np.flatnonzero(surprise > thresholds.BEYOND_NOISE * usual)
        suspects = suspects[(suspects >= 2 * order) & (suspects < surprise.size - 2 * order)]
        spikes = np.zeros(channel.size, bool)
        for part in np.array_split(suspects, suspects.size // 20_000 + 1):
            part = part[surprise[part] >= surprise[part[:, None] + np.arange(-order, order + 1)].max(axis=1)]
            around = part[:, None] + np.arange(-2 * order, order + 1)
            errors = sliding_window_view(channel[around], order + 1, axis=1) @ whitener[::-1]
            alone = surprise[part] ** 2 > thresholds.SPIKE_SHARE * (errors**2).sum(axis=1)
            # A knock's first instant is as sudden, but the motion after it is far larger than before.
            before, after = (channel[side].var(axis=1) for side in (around[:, order : 2 * order], around[:, -order:]))
            alone &= after < thresholds.KNOCK_JUMP * before + typical**2
            spikes[part[alone & seen[around].all(axis=1)]] = True
        if not spikes.any():
            break
        total += int(spikes.sum())
        _redraw(channel[None], spikes[None], *_whitener(channel[None], (seen & ~spikes)[None]), rng)
    return total
