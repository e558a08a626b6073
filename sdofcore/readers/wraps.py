"""Angles and counts that run off one end of their range and come back at the other."""

import math
import re
from dataclasses import replace

import numpy as np

from sdofcore.readers.contents import Column, quoted
from sdofcore.readers.labels import folded, has_word

_TURNS = (math.tau, 360.0)
_COUNTS = tuple(2.0**bits for bits in (8, 10, 12, 14, 16, 24, 32))
_ANGLE_UNIT = r"rad(?:ians?)?|deg(?:rees?)?|°"
_ANGLE = r"ang(?:le|ulo|olo)|winkel|heading|yaw|pitch|roll|azimuth|theta|phi|θ|φ"
# As shares of the range: a step over the first goes round the back, and one under the second plainly does not.
_LEAP, _STEP = 0.7, 0.3


def unwrapped(column: Column) -> tuple[Column, list[str]]:
    """The column running on where it wraps, and a note if it does."""
    low, high = column.extremes
    has_angle_unit = re.fullmatch(_ANGLE_UNIT, folded(column.unit)) is not None
    if not has_angle_unit and folded(column.unit) not in ("", "counts", "raw", "lsb"):
        return column, []
    for period in _TURNS + (() if has_angle_unit else _COUNTS):
        # The margin is for a rounded π.
        fits = (low >= 0 and high <= 1.002 * period) or max(-low, high) <= 0.502 * period
        if not fits or high - low < _LEAP * period or (period in _COUNTS and (column.head % 1).any()):
            continue
        is_unsigned = period >= 2**16 and low >= 0
        is_angle = period in _TURNS and (has_angle_unit or has_word(column.name, _ANGLE))
        values = column.values.astype(float)
        known = np.isfinite(values)
        if _wraps(values[known], period, is_expected=is_unsigned or is_angle):
            values[known] = np.unwrap(values[known], period=period)
            if is_unsigned:
                values -= period * np.rint(np.median(values[known]) / period)
            how = "read as signed" if is_unsigned else "unwrapped"
            note = f"{quoted(column.name)} wraps round every {period:,.{3 if period < 10 else 10}g}, and was {how}."
            return replace(column, values=values), [note]
    return column, []


def _wraps(values: np.ndarray, period: float, is_expected: bool) -> bool:
    steps = np.diff(values)
    leaps = np.flatnonzero(np.abs(steps) > _LEAP * period)
    # A fast vibration that fills the range takes steps of every size.
    if not leaps.size or np.count_nonzero(np.abs(steps) > _STEP * period) > 1.05 * leaps.size:
        return False
    # A code for a missing sample is one value, as is each side of a clean square wave.
    is_upper = values > (values.min() + values.max()) / 2
    if min(len(np.unique(values[side])) for side in (is_upper, ~is_upper)) < 3:
        return False
    # Motion carries on through a wrap at the same pace, while a noisy square wave is at rest on both sides.
    steps = np.pad((steps + period / 2) % period - period / 2, 1)
    through, beside = steps[leaps + 1], (steps[leaps] + steps[leaps + 2]) / 2
    return is_expected or bool(through @ beside > 0.5 * through @ through)
