"""Values that a logger writes in place of a reading, such as 9999."""

import re

import numpy as np

from sdofcore._numerics.arrays import Mask

# A placeholder is further from all other values than this many times their whole range.
_RANGES = 3.0
_INTEGER_LIMITS = (-(2**31), -(2**15), 2**15 - 1, 2**16 - 1, 2**31 - 1, 2**32 - 1)


def is_usual_code(value: float) -> bool:
    """Such as 9999, -999.25, an integer type's limit, or the 9.9e37 of instruments."""
    is_nines = re.fullmatch(r"-?9{3,}(?:\.9+|\.25)?|-?99\.9+", f"{value:.10g}") is not None
    return is_nines or value in _INTEGER_LIMITS or 1e30 <= abs(value) < np.inf


def placeholders(values: np.ndarray, extreme: float) -> Mask:
    """Where `values` hold `extreme`, their least or greatest, if it is a placeholder; otherwise nowhere.

    No signal leads up to a placeholder, as one does to a peak or to clipping. A usual code may stand once, or in most
    places. Any other value must recur, unlike a spike, and fill less than half the record, unlike a level of rest.
    """
    found = values == extreme
    count, is_code = np.count_nonzero(found), is_usual_code(extreme)
    if not (0 < count < 0.9 * len(values) if is_code else 1 < count < 0.5 * len(values)):
        return np.zeros_like(found)
    # A file may have a code at each end.
    rest = values[np.isfinite(values) & ~found & ~(is_code & (values == -extreme))]
    low, high = (float(rest.min()), float(rest.max())) if rest.size else (extreme, extreme)
    return found & (max(extreme - high, low - extreme) > _RANGES * (high - low) > 0)
