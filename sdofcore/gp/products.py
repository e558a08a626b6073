"""S = Σ y yᵀ over complete segments: the sufficient statistic, and the exact likelihood from it.

A segment read backwards has the same likelihood, so S is averaged with its reverse. Its corner s + t < n then holds
all of it, and a smaller corner serves a filter that forgets quickly.
"""

import math

import numpy as np

from sdofcore.checks import Floats
from sdofcore.compiled import kernel
from sdofcore.cores import share_out, slices
from sdofcore.dynamics import transition
from sdofcore.gp.kalman import STATIONARY, advance_spread
from sdofcore.lanes import LANES, load, repeat, store

# Sums may exceed the result by this factor, which leaves it good to about 2e-10.
MOST_CANCELLATION = 2e6
_ROWS_AT_ONCE = 32


def corner_products(rows: Floats, size: int) -> Floats:
    """U such that S = U + Uᵀ where s + t < `size`. It is upper triangular, so its first half of rows is all."""
    halves = slices(len(rows), (len(rows) + 1) // 2 if len(rows) * size**2 > 4e6 else len(rows))
    corner = np.triu(sum(share_out(lambda part: _end_products(rows[part], size), halves))[: size // 2 + 2, :size] / 2)
    np.fill_diagonal(corner, corner.diagonal() / 2)
    return corner


@kernel
def _end_products(rows: Floats, size: int) -> Floats:
    """Not a matrix product, since BLAS's threads stall for tens of milliseconds when a server's cores are busy."""
    width = size + LANES
    corner, ends = np.zeros((size // 2 + 4, width)), np.zeros((2 * _ROWS_AT_ONCE, width))
    for base in range(0, len(rows), _ROWS_AT_ONCE):
        count = min(_ROWS_AT_ONCE, len(rows) - base)
        for k in range(count):
            for t in range(size):
                ends[2 * k, t], ends[2 * k + 1, t] = rows[base + k, t], rows[base + k, -1 - t]
        for s in range(0, (size + 1) // 2, 4):
            for t in range(s, size - s, LANES):
                sum0 = sum1 = sum2 = sum3 = repeat(0.0)
                for k in range(2 * count):
                    later = load(ends, k, t)
                    sum0, sum1 = sum0 + ends[k, s] * later, sum1 + ends[k, s + 1] * later
                    sum2, sum3 = sum2 + ends[k, s + 2] * later, sum3 + ends[k, s + 3] * later
                for i, total in enumerate((sum0, sum1, sum2, sum3)):
                    store(corner, s + i, t, load(corner, s + i, t) + total)
    return corner


@kernel
def all_products(corner: Floats) -> Floats:
    """S's upper triangle from a corner as wide as a segment, padded to fill the lanes."""
    length = corner.shape[1]
    products = np.zeros((length, length + LANES))
    for s in range((length + 1) // 2):
        for t in range(s, length - s):
            products[s, t] = products[length - 1 - t, length - 1 - s] = corner[s, t] * (2 if s == t else 1)
    return products


@kernel
def product_terms(points: Floats, velocity: bool, products: Floats, count: int) -> Floats:
    """Each point's terms, or NaN where the products cancel.

    This is the Kalman filter x′ = Fx + Ky, carrying in place of each segment's x the sums M = Σ x xᵀ and, for every
    later sample, Σ x y.
    """
    length = len(products)
    terms, cross = np.full((len(points), 2), np.nan), np.empty((2, length + LANES))
    for i in range(len(points)):
        model, spread = transition(points[i, 0], points[i, 1], velocity), STATIONARY
        m11 = m12 = m22 = energy = power = log_det = 0.0
        cross[:] = 0.0
        for t in range(length):
            spread, k1, k2, precision = advance_spread(model, points[i, 2], spread, 1.0)
            f11, f12, f21, f22 = model[0] - k1, model[1], model[2] - k2, model[3]
            own, c1, c2 = products[t, t], cross[0, t], cross[1, t]
            energy += precision * (own - 2 * c1 + m11)
            power += precision * (own + m11)
            log_det -= math.log(precision)
            # Σ x′xᵀ and Σ x′y, and from them Σ x′x′ᵀ.
            b11, b12 = f11 * m11 + f12 * m12 + k1 * c1, f11 * m12 + f12 * m22 + k1 * c2
            b21, b22 = f21 * m11 + f22 * m12 + k2 * c1, f21 * m12 + f22 * m22 + k2 * c2
            d1, d2 = f11 * c1 + f12 * c2 + k1 * own, f21 * c1 + f22 * c2 + k2 * own
            m11, m12 = b11 * f11 + b12 * f12 + d1 * k1, b11 * f21 + b12 * f22 + d1 * k2
            m22 = b21 * f21 + b22 * f22 + d2 * k2
            for later in range(t - t % LANES, length, LANES):
                first, second, sample = load(cross, 0, later), load(cross, 1, later), load(products, t, later)
                store(cross, 0, later, f11 * first + f12 * second + k1 * sample)
                store(cross, 1, later, f21 * first + f22 * second + k2 * sample)
        # A slow filter carries its rounding along the whole segment.
        if power * math.sqrt(length) <= MOST_CANCELLATION * energy:
            terms[i, 0], terms[i, 1] = energy, count * log_det
    return terms
