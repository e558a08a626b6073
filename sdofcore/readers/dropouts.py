"""Numbers that loggers write in place of a missing sample."""

import numpy as np

from sdofcore._numerics.arrays import Mask
from sdofcore.placeholders import is_usual_code, placeholders
from sdofcore.readers.contents import SHORTEST_ZERO_FILL, Column, counted, quoted


def dropouts(column: Column) -> tuple[Mask | None, list[str]]:
    """Which values are no measurements, if any, and notes that say why."""
    found, notes = None, []
    zero = [0.0] if column.survey.has_zeros or 0 in column.extremes else []
    for code in dict.fromkeys([*filter(is_usual_code, column.extremes), *zero]):
        missing = placeholders(column.values, code) if code else _zero_fill(column)
        if count := np.count_nonzero(missing):
            found = missing if found is None else found | missing
            notes.append(f"Took {counted(count, 'value')} of {code:g} in {quoted(column.name)} as missing.")
    return found, notes


def _zero_fill(column: Column) -> Mask:
    """Zeros far from all other values, or in a run that cuts into a lively signal."""
    is_zero, others = column.values == 0, column.head[column.head != 0]
    if column.quantity == "force" or others.size < 16 or not 0 < np.count_nonzero(is_zero) < 0.3 * len(is_zero):
        return np.zeros_like(is_zero)
    if 0 in column.extremes:
        # The signal keeps to one side of zero, and may come down to it, but not in one leap.
        return is_zero & (np.abs(others).min() > 6 * np.diff(others).std() > 0)
    missing = np.zeros_like(is_zero)
    zeros = np.flatnonzero(is_zero)
    firsts = np.flatnonzero(np.diff(zeros, prepend=-2) > 1)
    lengths = np.diff(firsts, append=len(zeros))
    is_long = lengths >= SHORTEST_ZERO_FILL
    least_step = np.diff(np.unique(others)).min(initial=np.inf) if is_long.any() else np.inf
    for start, length in zip(zeros[firsts[is_long]], lengths[is_long], strict=True):
        stop = start + length
        sides = [column.values[max(start - 8, 0) : start], column.values[stop : stop + 8]]
        lively = [side.size == 8 and side.all() and side.std() > 10 * least_step for side in sides]
        missing[start:stop] = all(lively)
    return missing
