"""Segments of one length, and the cheapest exact way to their likelihood."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sdofcore.checks import Floats
from sdofcore.fourier import lag_sums
from sdofcore.gp.kalman import own_gain_terms, shared_gain_terms
from sdofcore.gp.steady import corner_products, statistic_terms, steady_filters

_CORNER_SIZES = np.array([32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024])
_FEWEST_TO_SHARE_GAINS = 8


class BrokenBlock:
    """Segments with missing samples, which only the filter can step over."""

    def __init__(self, rows: Floats, velocity: bool) -> None:
        self.rows = rows
        self.velocity = velocity

    def terms(self, points: Floats) -> Floats:
        return own_gain_terms(points, self.velocity, self.rows)


class CompleteBlock:
    """Segments without gaps. Each statistic is computed when a point first needs it."""

    def __init__(self, rows: Floats, velocity: bool) -> None:
        self.rows = rows
        self.velocity = velocity
        self._corner = np.empty((0, 0))
        self._spent = np.zeros(_CORNER_SIZES.size)
        self._filtered_points = 0

    def terms(self, points: Floats) -> Floats:
        filters, reach = steady_filters(points, self.velocity, self.rows.shape[1])
        terms = statistic_terms(filters, reach, self._lag_sums, self._corner_for(reach), self.rows)
        left = np.isnan(terms[:, 0])
        if left.any():
            terms[left] = self._filtered(points[left])
        return terms

    def _filtered(self, points: Floats) -> Floats:
        count, length = self.rows.shape
        if count < _FEWEST_TO_SHARE_GAINS:
            return own_gain_terms(points, self.velocity, self.rows)
        self._filtered_points += len(points)
        # Compressing costs about as much as filtering `length` / 4 points, so it waits until that is spent.
        compress = count > 1.5 * length and self._filtered_points > length / 4
        return shared_gain_terms(points, self.velocity, self._compressed if compress else self._columns, count)

    def _corner_for(self, reach: NDArray[np.int64]) -> Floats:
        """The corner of Σ y yᵀ, enlarged once reading the segments' ends has cost as much as enlarging it."""
        count, length = self.rows.shape
        corner = self._corner
        # Past four samples a segment, the ends are always cheaper to read than their products.
        beyond = reach[(reach > len(corner)) & (reach <= min(4 * count, _CORNER_SIZES[-1]))]
        if beyond.size:
            self._spent += np.bincount(np.searchsorted(_CORNER_SIZES, beyond), 6 * beyond, _CORNER_SIZES.size)
            saving = np.cumsum(self._spent) - _CORNER_SIZES**2
            if saving.max() > 0:
                corner = self._corner = corner_products(self.rows, min(_CORNER_SIZES[saving.argmax()], length))
                self._spent[: saving.argmax() + 1] = 0
        return corner

    @cached_property
    def _lag_sums(self) -> Floats:
        return np.append(lag_sums(self.rows), 0.0)

    @cached_property
    def _columns(self) -> Floats:
        return np.ascontiguousarray(self.rows.T)

    @cached_property
    def _compressed(self) -> Floats:
        """`length` stand-in segments with the same Σ y yᵀ; by QR, since forming that sum loses digits."""
        return np.ascontiguousarray(np.transpose(np.linalg.qr(self.rows, mode="r")))
