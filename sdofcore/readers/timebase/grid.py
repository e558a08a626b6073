"""From rows with time stamps to evenly spaced samples, with NaN in the gaps."""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy

from sdofcore._numerics.arrays import Floats, Mask
from sdofcore.readers.contents import Samples, counted
from sdofcore.readers.limits import check_samples
from sdofcore.readers.timebase.clock import Ticks, assign_ticks, fit_clock, round_rates, steady_rate
from sdofcore.readers.timebase.jitter import jitter_is_in_sampling, resampled
from sdofcore.readers.timebase.rounding import clock_behind, stamp_resolution

# Rows further than this from their place in time were not merely swapped.
_NEIGHBOURS = 41
# A record may be this many times longer than the rows that fill it.
_MAX_STRETCH = 10
_MAX_RESTARTS = 20
_MAX_UPSAMPLING = 5

_Repair = Callable[[Floats, Floats, list[str]], tuple[Floats, Floats]]


class StampError(ValueError):
    """The time stamps do not describe one run of a clock."""


def on_even_grid(stamps: Floats, values: Floats, every_run: bool = False) -> Samples:
    """The rate and the start are in the stamps' own unit. With `every_run`, like runs are an error and not a choice."""
    if len(stamps) > 1 and (rate := steady_rate(stamps)):
        return Samples(values, rate, float(stamps[0]))
    notes: list[str] = []
    stamps, values = _repaired(stamps, values, notes, _with_times, partial(_main_run, every_run), _in_order)
    if (resolution := stamp_resolution(stamps)) is not None:
        if clock_found := clock_behind(stamps, resolution):
            ticks, rate = clock_found
            if np.abs((stamps - stamps[0]) * rate - ticks).max() > 0.1:
                notes.append("The time stamps are rounded; the samples are taken as evenly spaced and left unchanged.")
            return Samples(_at_ticks(ticks, values), rate, float(stamps[0]), notes + _gap_notes(ticks))
        if resolution.max() > 1.5 * np.ptp(stamps) / len(stamps):
            raise StampError(f"the times are uneven, and rounded to {resolution.max():g}, which is more than a step")
    stamps, values = _repaired(stamps, values, notes, _without_repeats, _without_far_jump)

    origin, stamps = stamps[0], stamps - stamps[0]
    ticks = assign_ticks(stamps)
    even = _at_ticks(ticks, values)
    clock = fit_clock(stamps, ticks)
    jitter = f"The time stamps stray up to {np.abs(clock.lateness).max():,.2f} steps from an even clock"
    rate = clock.rate
    if clock.wanders or (not clock.coarse and jitter_is_in_sampling(clock.lateness, ticks, values)):
        change = _rate_change(stamps)
        if change and not clock.coarse:
            # On a slower grid, what only the fast part can show would fold down into false modes.
            rate = float(np.clip(_fastest_rate(stamps), rate, _MAX_UPSAMPLING * rate))
            check_samples(round(stamps[-1] * rate) * values.shape[1])
        positions = ticks + clock.lateness - clock.lateness[0] if clock.coarse else stamps * rate
        even = resampled(positions, ticks, values)
        notes.append(f"{change or jitter}, so the samples were interpolated onto an even grid.")
        if clock.wanders and ticks[-1] >= len(ticks) and (filled := np.flatnonzero(~np.isnan(even).all(axis=1))).size:
            # Ticks that wander are no measure of the gaps on the grid.
            ticks = filled - filled[0]
    elif np.abs(clock.lateness).max() > 0.1 or clock.coarse:
        cause = "Rows share time stamps" if clock.coarse else jitter
        notes.append(f"{cause}; the samples are taken as evenly spaced and left unchanged.")
    return Samples(even, rate, float(origin), notes + _gap_notes(ticks))


def _repaired(stamps: Floats, values: Floats, notes: list[str], *repairs: _Repair) -> tuple[Floats, Floats]:
    for repair in repairs:
        stamps, values = repair(stamps, values, notes)
        if len(stamps) < 2 or stamps.min() == stamps.max():
            raise StampError("the time column does not advance")
    return stamps, values


def _at_ticks(ticks: Ticks, values: Floats) -> Floats:
    length = int(ticks[-1]) + 1
    if length == len(values):
        return values
    if length > _MAX_STRETCH * len(ticks):
        raise StampError(f"the time column leaves {1 - len(ticks) / length:.0%} of the record in gaps")
    check_samples(length * values.shape[1])
    even = np.full((length, values.shape[1]), np.nan)
    even[ticks] = values
    return even


def _spells(stamps: Floats) -> Floats:
    """The steps between the stamps, a few dozen in each row."""
    steps = np.diff(stamps)
    return steps[: len(steps) // _NEIGHBOURS * _NEIGHBOURS].reshape(-1, _NEIGHBOURS)


def _fastest_rate(stamps: Floats) -> float:
    periods = _spells(stamps).mean(axis=1)
    fastest = periods[periods <= 1.1 * periods.min()]
    # The median passes over the one spell in which the rate changes.
    return round_rates(1 / float(np.median(fastest)), 0.002)[0]


def _rate_change(stamps: Floats) -> str:
    """Phones slow their sensors when the screen goes dark."""
    usual = np.median(_spells(stamps), axis=1)
    is_changed = usual.size and usual.max() > 1.3 * usual.min() > 0
    return f"The rate changes along the record, by a factor of {usual.max() / usual.min():.2g}" if is_changed else ""


def _gap_notes(ticks: Ticks) -> list[str]:
    gaps, lost = np.count_nonzero(np.diff(ticks) > 1), ticks[-1] + 1 - len(ticks)
    return [f"The time stamps show {counted(gaps, 'gap')}, of {counted(lost, 'sample')} in all."] if gaps else []


def _keep(kept: Mask, stamps: Floats, values: Floats, notes: list[str], why: str) -> tuple[Floats, Floats]:
    if kept.all():
        return stamps, values
    notes.append(f"Left out {counted(np.count_nonzero(~kept), 'row')} {why}.")
    return stamps[kept], values[kept]


def _with_times(stamps: Floats, values: Floats, notes: list[str]) -> tuple[Floats, Floats]:
    known = np.isfinite(stamps)
    if known.all():
        return stamps, values
    used = known | np.isfinite(values).any(axis=1)
    if known.sum() < 0.6 * used.sum():
        raise StampError(f"only {known.sum():,} of {used.sum():,} rows have a time")
    stamps, values = stamps[used], values[used]
    # A lone row with no time has its place if the rows around it leave one free, or if it is the first.
    step = np.median(np.diff(stamps[np.isfinite(stamps)])) if known.sum() > 1 else np.nan
    before, after = np.r_[stamps[1:2] - 2 * step, stamps[:-1]], np.r_[stamps[1:], np.nan]
    placed = ~np.isfinite(stamps) & (np.abs(after - before - 2 * step) < 0.5 * step)
    # Above the data, a row of gains or offsets has a word and numbers too.
    below = values[1:100]
    placed[0] &= not (
        np.abs(values[0] - below[0]) > 2 * np.fmax.reduce(np.abs(np.diff(below, axis=0)), initial=0)
    ).any()
    if placed.any():
        notes.append(f"Placed {counted(np.count_nonzero(placed), 'row')} with no time by the rows beside it.")
        stamps = np.where(placed, (before + after) / 2, stamps)
    return _keep(np.isfinite(stamps), stamps, values, notes, "with no time")


def _main_run(every_run: bool, stamps: Floats, values: Floats, notes: list[str]) -> tuple[Floats, Floats]:
    """Where the clock starts afresh, keep the longest run: the others are repeats, load steps or a false start."""
    steps = np.diff(stamps)
    step = np.median(steps[steps > 0]) if (steps > 0).any() else np.inf
    backs = np.flatnonzero(steps[:-1] < -2.5 * step) + 1
    earliest = np.minimum.accumulate(stamps)
    # A single wild stamp is followed by a leap back to where the clock was.
    restarts = backs[(stamps[backs] <= earliest[backs - 1] + 2 * step) & (stamps[backs + 1] < stamps[backs - 1])]
    if not 0 < len(restarts) <= _MAX_RESTARTS:
        return stamps, values
    runs = np.split(np.arange(len(stamps)), restarts)
    main = max(runs, key=len)
    main_step, k = np.ptp(stamps[main]) / len(main), restarts[0]
    back = f"goes back from {stamps[k - 1]:.12g} to {stamps[k]:.12g} at data row {k + 1:,}"
    for run in runs if every_run else []:
        if run is not main and len(run) > 0.2 * len(main) and 0.8 < np.ptp(stamps[run]) / len(run) / main_step < 1.25:
            raise StampError(f"the time {back}, as if several recordings were joined")
    kept = np.zeros(len(stamps), bool)
    kept[main] = True
    return _keep(kept, stamps, values, notes, f"of another run, as the time {back}")


def _in_order(stamps: Floats, values: Floats, notes: list[str]) -> tuple[Floats, Floats]:
    steps = np.diff(stamps)
    if not (steps < 0).any():
        return stamps, values
    if np.count_nonzero(steps > 0) < 0.1 * np.count_nonzero(steps < 0):
        notes.append("The rows run backwards in time and were reversed.")
        return _in_order(stamps[::-1], values[::-1], notes)

    trend = scipy.ndimage.median_filter(stamps, _NEIGHBOURS, mode="nearest")
    step = np.median(np.abs(steps[steps != 0]))
    # Across a gap the median can be a row off, so a wild stamp must also be out of order.
    disordered = np.r_[steps < 0, False] | np.r_[False, steps < 0]
    wild = disordered & (np.abs(stamps - trend) > 2 * _NEIGHBOURS * step)
    restarts = (np.diff(trend[~wild][_NEIGHBOURS // 2 : -_NEIGHBOURS // 2]) < -5 * step).any()
    # A clock that comes round again and again would be sorted into nonsense.
    is_cyclic = np.mean(np.abs(np.argsort(stamps[~wild], kind="stable") - np.arange(np.sum(~wild))) > _NEIGHBOURS) > 0.5
    if restarts or is_cyclic or wild.mean() > 0.1 or np.mean(steps < 0) > 0.3:
        row = int(np.argmin(steps))
        raise StampError(
            f"the time goes back from {stamps[row]:.12g} to {stamps[row + 1]:.12g} at data row {row + 2:,}"
        )
    stamps, values = _keep(~wild, stamps, values, notes, "with a time far from its neighbours'")
    order = np.argsort(stamps, kind="stable")
    if moved := np.count_nonzero(order != np.arange(len(order))):
        notes.append(f"Sorted {counted(moved, 'row')} that were out of order in time.")
    return stamps[order], values[order]


def _without_repeats(stamps: Floats, values: Floats, notes: list[str]) -> tuple[Floats, Floats]:
    steps = np.diff(stamps)
    repeats = np.flatnonzero(steps == 0) + 1
    if not repeats.size:
        return stamps, values
    kept = np.ones(len(stamps), bool)
    same = np.isclose(values[repeats], values[repeats - 1], rtol=0, atol=0, equal_nan=True).all(axis=1)
    if repeats.size < 0.02 * len(stamps):
        # A sample with its neighbour's stamp has left its own place free; an extra row has none.
        around = stamps[np.minimum(repeats + 1, len(stamps) - 1)] - stamps[np.maximum(repeats - 2, 0)]
        kept[repeats[same | (around < 2.5 * np.median(steps))]] = False
        if spread := np.count_nonzero(kept[repeats]):
            notes.append(f"Moved {counted(spread, 'row')} with a repeated time to the free place beside it.")
    elif same.mean() > 0.95:
        # Under a coarse clock a few equal rows are equal samples, but nearly all are rows written twice.
        kept[repeats[same]] = False
    return _keep(kept, stamps, values, notes, "with a repeated time")


def _without_far_jump(stamps: Floats, values: Floats, notes: list[str]) -> tuple[Floats, Floats]:
    steps = np.diff(stamps)
    moves = steps[steps > 0]
    jumps = np.flatnonzero(steps > (_MAX_STRETCH - 1) * len(moves) * np.median(moves)) + 1
    if not jumps.size:
        return stamps, values
    piece = np.searchsorted(jumps, np.arange(len(stamps)), side="right")
    kept = piece == np.bincount(piece).argmax()
    jump = f"from {stamps[jumps[0] - 1]:.12g} to {stamps[jumps[0]]:.12g}"
    if kept.mean() < 0.9:
        raise StampError(f"the time jumps {jump} at data row {jumps[0] + 1:,}, far more than the record lasts")
    return _keep(kept, stamps, values, notes, f"beyond a jump in time {jump}")
