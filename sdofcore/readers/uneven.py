"""`read_uneven`: a table's samples at their own times, with their errors."""

import os
import re
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from sdofcore._numerics.progress import Progress
from sdofcore.readers.choice import Channels
from sdofcore.readers.contents import Column, counted, listed, quoted
from sdofcore.readers.labels import has_word, words
from sdofcore.readers.read import Chosen, read_chosen
from sdofcore.readers.roles import ERROR_WORDS, Roles, keeps_pace
from sdofcore.readers.timebase.rate import counts_years, seconds_in_column
from sdofcore.record import UnevenRecord

_DAY = 86400.0
# Errors this many times the values' own scatter cannot be in their unit.
_TOO_LARGE = 3.0


def read_uneven(
    path: str | os.PathLike[str] | BinaryIO,
    *,
    channel: Channels = None,
    quantity: str | None = None,
    progress: Progress | None = None,
) -> UnevenRecord:
    """One signal of a file at its own times, with nothing interpolated. The record's `notes` say what was used.

    Errors come from a column named as one, such as 'err' or 'dy', or from the third of three unnamed columns if that
    is small and positive. Times are in seconds, unless the file counts days or years, or names no unit.

    Args:
        path: A file's path, or an open binary file, which stays open.
        channel: A name, or a position from 0. By default the first signal, or the strongest in its unit.
        quantity: What it measures, in place of what its name and unit say.
        progress: Called with the share done, from 0 to 1. It may raise to cancel.
    """
    return at_own_times(read_chosen(path, channel, quantity, None, progress))


def at_own_times(chosen: Chosen, first_notes: Sequence[str] = (), in_row_order: bool = False) -> UnevenRecord:
    """With `in_row_order`, each row keeps its place, and the rows are evenly spaced over the same span of time."""
    roles, columns, notes = chosen.roles, chosen.columns, [*first_notes, *chosen.roles.block.notes]
    time = roles.time or roles.counter
    if time is None:
        if not roles.block.tabular or len(roles.signals) < 2 or roles.signals[0] in columns[-1:]:
            raise ValueError("the file has no time column; save each sample's time in the first column")
        time = roles.signals[0]
        notes.append(f"The first column, {quoted(time.name)}, was read as the time.")
    signals = [column for column in columns if column is not time and not keeps_pace(column, time)] or columns
    first = signals[0]
    alike = [
        c for c in signals if (first.unit or first.quantity) and (c.unit, c.quantity) == (first.unit, first.quantity)
    ]
    signal = max(alike, key=lambda column: column.head.std(), default=first)
    bar = _error_column(roles, time, signal)
    if others := [
        column.name for column in signals if column is not signal and (not bar or column.values is not bar.values)
    ]:
        notes.append(f"Read {quoted(signal.name)}. The file also holds {listed(others)}; name one as the channel.")

    factor, time_unit = _time_unit(time)
    if time_unit == "unit":
        notes.append("The times are in no known unit, so frequencies are in cycles per that unit.")
    rows = np.column_stack([time.values, signal.values * signal.scale, *([bar.values] if bar else [])]).astype(float)
    measured = np.isfinite(rows[:, :2]).all(axis=1)
    if not measured.any():
        raise ValueError(f"no row has both a time and a value of {quoted(signal.name)}; choose another channel")
    if not measured.all():
        notes.append(f"Left out {counted(np.count_nonzero(~measured), 'row')} with no time or no value.")
    rows = rows[measured]
    # A row that was written twice would pass for proof that there is no noise.
    firsts = np.sort(np.unique(rows[:, 0] + 1j * rows[:, 1], return_index=True)[1])
    if firsts.size < len(rows):
        notes.append(f"Left out {counted(len(rows) - firsts.size, 'row')} with another's time and value.")
    times, values, *rest = rows[firsts].T
    errors = _usable_errors(rest[0], values, bar.name, notes) if bar else None
    chosen.progress(1.0)
    return UnevenRecord(
        factor * (np.linspace(times.min(), times.max(), times.size) if in_row_order else times),
        values,
        errors=errors,
        quantity=chosen.quantity or signal.quantity,
        name=signal.name,
        unit=signal.unit,
        time_unit=time_unit,
        notes=notes,
    )


def _time_unit(time: Column) -> tuple[float, str]:
    """The factor on the file's times, and the unit that it gives them."""
    seconds = seconds_in_column(time)
    if counts_years(time):
        return 1.0, "year"
    if seconds == _DAY or any(re.fullmatch(r"[bhm]?jd", word) for word in words(time.name)):
        return 1.0, "day"
    return (seconds, "s") if seconds else (1.0, "unit")


def _error_column(roles: Roles, time: Column, signal: Column) -> Column | None:
    """A column named as the signal's error, or as any error if no other signal is nearer; or a small third one."""
    columns = roles.block.columns
    place = next((i for i, column in enumerate(columns) if column.values is signal.values), -2)
    bars = [c for i, c in enumerate(columns) if i != place and c.values is not time.values and c.extremes[0] >= 0]
    following = [column for column in columns[place + 1 : place + 2] if column in bars and place >= 0]
    if not any(column.name for column in columns):
        is_small = len(columns) == 3 and following and np.median(following[0].head) < signal.head.std()
        return following[0] if is_small and following[0].extremes[0] > 0 else None
    own = re.escape("".join(words(signal.name)))
    pattern = rf"(?:d|e|{ERROR_WORDS}){own}|{own}(?:{ERROR_WORDS})"
    named = [column for column in bars if re.fullmatch(pattern, "".join(words(column.name)))]
    if len(roles.signals) == 1:
        following = bars
    return next(iter(named + [column for column in following if has_word(column.name, ERROR_WORDS)]), None)


def _usable_errors(errors: np.ndarray, values: np.ndarray, name: str, notes: list[str]) -> np.ndarray | None:
    called, known = quoted(name) if name else "the third column", np.isfinite(errors)
    if not known.any() or np.median(errors[known]) > _TOO_LARGE * values.std():
        notes.append(f"The errors in {called} far exceed the values' scatter, as if in another unit, and are not used.")
        return None
    missing = f" {counted(np.count_nonzero(~known), 'row')} with none took the largest." if not known.all() else ""
    notes.append(f"Each sample's error is taken from {called}.{missing}")
    return np.where(known, errors, errors[known].max())
