"""Array types, and the runs of a mask."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]
Mask = NDArray[np.bool_]


def runs(mask: Mask) -> NDArray[np.intp]:
    """The start and stop of each run of true values, one a row."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def interpolation_weights(places: Floats, nodes: Floats) -> Floats:
    """What each node's value adds to a linear interpolation at each place, as [node, place]."""
    return np.array([np.interp(places, nodes, unit) for unit in np.eye(nodes.size)])


def block_means(values: np.ndarray, block: int) -> np.ndarray:
    """The mean of each whole block of so many values."""
    return values[: values.size // block * block].reshape(-1, block).mean(axis=1)
