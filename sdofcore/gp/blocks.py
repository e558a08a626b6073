"""Segments of one length, and the cheapest exact way to their likelihood."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sdofcore.checks import Floats
from sdofcore.cores import share_out, slices
from sdofcore.fourier import power_from_lags, row_chunks, summed_power
from sdofcore.gp.kalman import own_gain_terms, shared_gain_terms
from sdofcore.gp.products import all_products, corner_products, product_terms
from sdofcore.gp.steady import statistic_terms, steady_filters
from sdofcore.lanes import LANES

_CORNER_SIZES = np.array([32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024])
# One group of lanes spends as long on a sample as building a corner does on this many of its entries.
_ENTRIES_PER_SAMPLE = 80
_FEWEST_TO_SHARE_GAINS = 8
# About a third of a millisecond of work, which is worth handing to another core.
_POINTS_IN_A_PART, _STEPS_IN_A_PART = 1280, 1 << 20


def _in_parts(terms: Callable[[Floats], Floats], points: Floats, steps: int) -> Floats:
    """`terms(points)` on all cores, where a point takes about `steps` steps of a filter."""
    size = LANES * max(_STEPS_IN_A_PART // (steps * LANES), 1)
    return np.concatenate(share_out(lambda part: terms(points[part]), slices(len(points), size)))


class BrokenBlock:
    """Segments with missing samples, which only the filter can step over."""

    def __init__(self, rows: Floats, velocity: bool) -> None:
        self.rows = rows
        self.velocity = velocity

    def terms(self, points: Floats) -> Floats:
        return _in_parts(lambda part: own_gain_terms(part, self.velocity, self.rows), points, 4 * self.rows.size)

    def energy(self) -> float:
        return sum(float(np.nansum(chunk**2)) for chunk in row_chunks(self.rows))

    def power(self, size: int) -> Floats:
        return summed_power(self.rows, size)


class CompleteBlock:
    """Segments without gaps. Each statistic but their lag sums is computed once it has become worth its cost."""

    def __init__(self, rows: Floats, velocity: bool, lag_sums: Floats) -> None:
        self.rows = rows
        self.velocity = velocity
        self._lag_sums = lag_sums
        self._corner = self._products = np.empty((0, 0))
        self._spent = np.zeros(_CORNER_SIZES.size)
        self._filtered_points = 0

    def energy(self) -> float:
        return float(self._lag_sums[0])

    def power(self, size: int) -> Floats:
        return np.maximum(power_from_lags(self._lag_sums, size), 0.0)

    def terms(self, points: Floats) -> Floats:
        count, length = self.rows.shape
        parts = slices(len(points), _POINTS_IN_A_PART)
        found = share_out(lambda part: steady_filters(points[part], self.velocity, length), parts)
        filters, reach = (np.concatenate(each, axis=-1) for each in zip(*found, strict=True))
        order = np.argsort(-reach)
        corner = self._corner_for(reach[order[::LANES]])
        slow, steady = np.split(order, [np.count_nonzero(reach == length)])

        terms = np.full((len(points), 2), np.nan)

        def fill(chosen: NDArray[np.int64]) -> None:
            terms[chosen] = statistic_terms(filters, reach, chosen, self._lag_sums, corner, self.rows)

        share_out(fill, [steady[part] for part in slices(len(steady), _POINTS_IN_A_PART)])
        if slow.size and (products := self._products).size:
            terms[slow] = _in_parts(
                lambda part: product_terms(part, self.velocity, products, count), points[slow], products.size // 2
            )
        if (left := np.isnan(terms[:, 0])).any():
            terms[left] = self._filtered(points[left])
        return terms

    def _filtered(self, points: Floats) -> Floats:
        count, length = self.rows.shape
        if count < _FEWEST_TO_SHARE_GAINS:
            return BrokenBlock(self.rows, self.velocity).terms(points)
        self._filtered_points += max(len(points), LANES)
        # Compressing costs about as much as filtering `length` / 2 points, so it waits until that is spent.
        rows = self._compressed if count > length and self._filtered_points > length / 2 else self.rows
        return _in_parts(lambda part: shared_gain_terms(part, self.velocity, rows, count), points, rows.size)

    def _corner_for(self, reach: NDArray[np.int64]) -> Floats:
        """The corner of Σ y yᵀ, enlarged once reading the samples instead has cost as much as enlarging it."""
        count, length = self.rows.shape
        corner = self._corner
        # With few segments, their samples are always cheaper to read than their products.
        widest = min(length if length <= 2 * count else min(8 * count, length - 1), _CORNER_SIZES[-1])
        beyond = reach[(reach > corner.shape[1]) & (reach <= widest)]
        if beyond.size:
            self._spent += np.bincount(np.searchsorted(_CORNER_SIZES, beyond), beyond, _CORNER_SIZES.size)
            sizes = np.minimum(_CORNER_SIZES, length)
            saving = _ENTRIES_PER_SAMPLE * np.cumsum(self._spent) - sizes**2
            if saving.max() > 0:
                corner = self._corner = corner_products(self.rows, int(sizes[saving.argmax()]))
                self._spent[: saving.argmax() + 1] = 0
                if corner.shape[1] == length:
                    self._products = all_products(corner)
        return corner

    @cached_property
    def _compressed(self) -> Floats:
        """`length` stand-in segments with the same Σ y yᵀ; by QR, since forming that sum loses digits."""
        return np.ascontiguousarray(np.linalg.qr(self.rows, mode="r"))
