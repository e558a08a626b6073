"""Rows or samples marked true or false."""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def runs(mask: Mask) -> NDArray[np.intp]:
    """The start and stop of each run of true values, one a row."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
