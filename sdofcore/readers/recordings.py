"""The separate recordings in one table: runs side by side or stacked, and sensors at different rates."""

import itertools
from collections import defaultdict
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sdofcore._numerics.arrays import Mask
from sdofcore.readers.contents import GLANCE, Block, Column, listed
from sdofcore.readers.labels import RUN, has_word, run_label, words
from sdofcore.readers.roles import Roles, assign_roles, spare_notes, with_steps_summed, with_time_joined

Rows = NDArray[np.intp]

_MAX_PARTS = 100


def recordings(block: Block) -> list[Roles]:
    """The roles of each set of columns that were sampled together."""
    found = [assign_roles(with_steps_summed(with_time_joined(block)))]
    for split in (_stacked, _side_by_side, _by_run_label, _by_rate) if block.tabular else ():
        found = [part for roles in found for part in ([assign_roles(b) for b in split(roles)] or [roles])]
    return [_with_lag_noted(roles) for roles in found]


def _stacked(roles: Roles) -> list[Block]:
    """Rows of several sensors or runs, told apart by a column that names them."""
    block = roles.block
    for key in block.columns:
        is_run = has_word(key.name, f"^(?:{RUN})(?: id| no| number)?$")
        is_source = key.categories or has_word(key.name, "^(?:sensor|channel|device|node)(?: id| no| number)?$")
        if not (is_run or is_source) or (not key.categories and (key.head % 1).any()):
            continue
        codes = np.unique(key.values[np.isfinite(key.values)])
        if len(key.categories) == 1:
            return [block.part(key.categories[0], [column for column in block.columns if column is not key])]
        if not 1 < len(codes) <= min(_MAX_PARTS, 0.2 * block.rows):
            continue
        changes = np.flatnonzero(np.diff(key.values))
        # A label that merely changes along one recording leaves its time running on.
        restarts = roles.time is not None and (np.diff(roles.time.values)[changes] < 0).any()
        takes_turns = len(changes) > 0.1 * block.rows and (key.categories or _recurs(key.values, len(codes)))
        if restarts or takes_turns or (is_run and len(changes) < len(codes)):
            others = [column for column in block.columns if column is not key]
            titles = [key.categories[int(code)] if key.categories else f"{key.name} {code:g}" for code in codes]
            parts = [block.part(title, others, key.values == code) for title, code in zip(titles, codes, strict=True)]
            return [replace(p, columns=[c for c in p.columns if c.head.size]) for p in parts if p.rows > 1]
    return []


def _recurs(codes: np.ndarray, count: int) -> bool:
    """Whether numbers come round in turn, as those of sensors do and a coarse signal called 'sensor' does not."""
    return bool(np.mean(codes[count:] == codes[:-count]) > 0.8)


def _side_by_side(roles: Roles) -> list[Block]:
    """Tables that each begin, or each end, with their own time column."""
    block, time = roles.block, roles.time
    if time is None or not roles.other_times:
        return []
    clocks = [time, *(other for other in roles.other_times if other.rises and _is_like(time, other))]
    starts = [i for i, column in enumerate(block.columns) if column in clocks]
    ends_with_time = starts[0] > 0 and starts[-1] == len(block.columns) - 1
    cuts = [start + 1 for start in starts[:-1]] if ends_with_time else starts[1:]
    tables = [block.columns[start:stop] for start, stop in itertools.pairwise([0, *cuts, None])]
    parts = [assign_roles(replace(block, columns=columns)) for columns in tables]
    if len(parts) < 2 or not all(part.time and part.signals for part in parts):
        return []
    names = [[column.name for column in columns if column not in clocks] for columns in tables]
    repeats = any(names[0]) and names[0] == names[1]
    if not (repeats or any(_differ(time, other) for other in clocks[1:])):
        return []
    blocks = []
    for i, (columns, start) in enumerate(zip(tables, starts, strict=True), 1):
        rows = slice(np.flatnonzero(np.isfinite(block.columns[start].values))[-1] + 1)
        blocks.append(block.part(f"table {i}" if repeats or not any(names[0]) else "", columns, rows))
    return blocks


def _is_like(time: Column, other: Column) -> bool:
    """Whether two columns are the same kind of time, unlike 'Time' and 'Time in gate'."""
    own, others = ({word for word in words(c.name) if not word.isdigit()} for c in (time, other))
    is_sparse = np.isnan(other.values[: len(other.head)]).mean() > 0.5
    return time.dated == other.dated and not is_sparse and (time.unit == other.unit or own == others)


def _lags(time: Column, other: Column) -> np.ndarray:
    """How far apart the two are in each row, in steps; NaN where only one has a time."""
    lags = np.abs(other.values - time.values.astype(float)) / (abs(np.median(time.steps)) or np.inf)
    return lags[np.isfinite(time.values) | np.isfinite(other.values)]


def _differ(time: Column, other: Column) -> bool:
    """Sensors that are read in turn keep within a step of each other, but for a late reading or a last row."""
    return bool(np.mean(_lags(time, other) < 0.99) < 0.98)


def _with_lag_noted(roles: Roles) -> Roles:
    if not (time := roles.time) or not time.steps.size:
        return roles
    alike = (other for other in roles.other_times if other.rises and _is_like(time, other))
    lag = max((float(np.median(np.nan_to_num(_lags(time, other), nan=1))) for other in alike), default=0.0)
    if not 0.05 < lag < 0.99 or len(roles.signals) < 2:
        return roles
    note = f"The channels were sampled up to {lag:.2f} of a step apart, which shifts their phases in a mode's shape."
    return replace(roles, block=replace(roles.block, notes=[*roles.block.notes, note]))


def _by_run_label(roles: Roles) -> list[Block]:
    """Columns named for different runs, even if their times agree."""
    block = roles.block
    labels = dict.fromkeys(filter(None, (run_label(column.name) for column in roles.signals)))
    if len(labels) < 2:
        return []
    runs = [[column for column in block.columns if run_label(column.name) in (label, "")] for label in labels]
    ends = [max((_last_row(c) for c in run if run_label(c.name) and c.head.size), default=0) for run in runs]
    return [block.part("", run, slice(end + 1)) for run, end in zip(runs, ends, strict=True)]


def _last_row(column: Column) -> int:
    return int(np.flatnonzero(np.isfinite(column.values))[-1])


def _by_rate(roles: Roles) -> list[Block]:
    """Sensors that fill only some rows, or that repeat their last value until they have a new one."""
    block = roles.block
    sparse = [signal for signal in roles.signals if _is_sparse(signal.values[:GLANCE])]
    held = [signal for signal in roles.signals if signal not in sparse and _is_held(signal, roles.time)]
    if not (sparse or held):
        return []
    # A quiet axis shows no leaps, but changes only when its lively neighbours do.
    held += [s for s in roles.signals if s not in sparse + held and any(_changes_with(s, other) for other in held)]
    sensors: dict[int, list[Column]] = defaultdict(list)
    fresh: list[Mask] = []
    for signal in roles.signals:
        own = np.isfinite(signal.values)
        if signal in held:
            own[1:] &= np.diff(signal.values) != 0
        kin = (i for i, mask in enumerate(fresh) if _one_sensor(mask, own, sensors[i][0] in held, signal in held))
        if (index := next(kin, len(fresh))) == len(fresh):
            fresh.append(own)
        elif signal in held:
            fresh[index] |= own
        sensors[index].append(signal)

    blocks = []
    for index, signals in sensors.items():
        rows, is_held = np.flatnonzero(fresh[index]), signals[0] in held
        if len(rows) < 2 or (roles.time is None and signals[0] not in sparse + held):
            rows = np.arange(block.rows)
        rows = _with_equal_samples(rows) if is_held else rows
        columns = [replace(signal, values=_nearest(signal.values, rows)) for signal in signals]
        clocks = [replace(roles.time, values=roles.time.values[rows])] if roles.time else []
        notes = block.notes + spare_notes(roles)
        if signals[0] in sparse + held:
            how = "repeated until the next reading" if is_held else "given in only some rows"
            notes.append(f"Read at their own rate, as they are {how}: {listed(signal.name for signal in signals)}.")
        stride = (rows[-1] - rows[0]) / (len(rows) - 1)
        blocks.append(replace(block, columns=clocks + columns, notes=notes, rows_per_sample=stride))
    return blocks


def _is_sparse(values: np.ndarray) -> bool:
    """Whether most values stand alone between empty cells."""
    known = np.isfinite(values)
    return bool(np.count_nonzero(known[:-1] & ~known[1:]) > max(0.45 * np.count_nonzero(known), 3))


def _is_held(signal: Column, time: Column | None) -> bool:
    """Whether values repeat and then leap. A slow or coarse signal repeats too, but moves on in its least steps."""
    moved = signal.steps != 0
    if signal.quantity == "force" or not 20 <= np.count_nonzero(moved) <= 0.85 * moved.size:
        return False
    if time and time.steps.shape == moved.shape and np.mean((time.steps != 0) == moved) > 0.95:
        # Whole rows were written twice, which the time base mends.
        return False
    changes = np.flatnonzero(moved)
    levels, jumps = signal.head[changes[1:]], np.abs(signal.steps[changes])
    # A clipped signal rests at its extremes.
    lengths = np.diff(changes)[(levels > signal.head.min()) & (levels < signal.head.max())]
    # So does a square wave, whatever its noise: it keeps coming back to one level.
    if np.unique(levels, return_counts=True)[1].max() > len(levels) / 7 or not lengths.size:
        return False
    # Levels that were computed differ in their last digits, or leave the converter's steps while the signal is lively.
    spacings, small = np.diff(np.unique(signal.head)), np.percentile(jumps, 10)
    is_quantum = np.mean(np.abs(jumps - small) < 0.01 * small) > 0.25
    least_step = small if is_quantum else np.percentile(spacings[spacings > 1e-3 * small], 10)
    return bool(np.mean(lengths > 1) > max(0.2, 3 * np.mean(jumps < 3.5 * least_step)))


def _changes_with(signal: Column, held: Column) -> bool:
    if signal.steps.shape != held.steps.shape:
        return False
    return bool(np.count_nonzero(held.steps[signal.steps != 0]) > 0.9 * np.count_nonzero(signal.steps))


def _one_sensor(first: Mask, second: Mask, first_is_held: bool, second_is_held: bool) -> bool:
    """Whether two columns have their new values in the same rows, or take turns at one rate."""
    counts = np.count_nonzero(first), np.count_nonzero(second)
    if first_is_held or second_is_held:
        return first_is_held == second_is_held and bool(np.count_nonzero(first & second) > 0.85 * min(counts))
    if np.count_nonzero(first & second) > 0.7 * max(counts):
        return True
    # Taking turns, neither ever gets far ahead of the other.
    return bool(np.abs(np.cumsum(first.astype(int) - second)).max() <= 2 + 0.002 * max(counts))


def _with_equal_samples(rows: Rows) -> Rows:
    """The rows of a held sensor's readings, with those restored that happened to equal the one before."""
    lengths = np.diff(rows)
    usual = lengths[lengths <= 2 * np.median(lengths)].mean()
    readings = np.where(lengths >= usual + 1, np.rint(lengths / usual), 1)
    counts = np.r_[0, np.cumsum(readings)]
    return np.interp(np.arange(counts[-1] + 1), counts, rows).astype(np.intp)


def _nearest(values: np.ndarray, rows: Rows) -> np.ndarray:
    """The values in these rows or, for a sensor that takes turns with others, in its own turn beside each."""
    own = np.flatnonzero(np.isfinite(values))
    if np.isfinite(values[rows]).mean() > 0.7:
        return values[rows]
    # Each turn runs from one of the rows to the next, or from one back to the last if this sensor goes first.
    turns = np.searchsorted(rows, own) if own[0] < rows[0] else np.searchsorted(rows, own, side="right") - 1
    picked = np.full(len(rows), np.nan)
    picked[turns[turns < len(rows)]] = values[own[turns < len(rows)]]
    return picked
