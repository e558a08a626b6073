"""Segments of one length, and the cheapest exact way to their likelihood."""

from functools import cached_property

import numpy as np

from sdofcore.checks import Floats
from sdofcore.fourier import lag_sums
from sdofcore.gp.kalman import own_gain_terms, shared_gain_terms
from sdofcore.gp.steady import statistic_terms, steady_filters

_LARGEST_CORNER = 1024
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
        self._filtered_points = 0

    def terms(self, points: Floats) -> Floats:
        filters, reach = steady_filters(points, self.velocity, self.rows.shape[1])
        terms = statistic_terms(filters, reach, self._lag_sums, self._corner_for(int(reach.max())), self.rows)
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
        return shared_gain_terms(
            points, self.velocity, self._compressed if compress else self._columns, count
        )

    def _corner_for(self, reach: int) -> Floats:
        """Σ y yᵀ over the first samples of each segment, averaged with the same read from the other end."""
        count, length = self.rows.shape
        # Past four samples a segment, the ends themselves are cheaper to read than their products.
        size = min(1 << max(reach - 1, 0).bit_length(), length, 4 * count, _LARGEST_CORNER)
        corner = self._corner
        if size > len(corner):
            head, tail = self.rows[:, :size], self.rows[:, -size:]
            products = head.T @ head
            corner = self._corner = (
                products + (products if size == length else tail.T @ tail)[::-1, ::-1]
            ) / 2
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
        return np.ascontiguousarray(np.linalg.qr(self.rows, mode="r").T)
