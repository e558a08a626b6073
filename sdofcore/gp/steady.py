"""The exact likelihood from sufficient statistics, at a cost that does not depend on the record's length.

Let P be the filter's steady spread, R = p11 + r, K its gain, F = A − KH and D = I − P. Started from zero, the
steady filter leaves residuals w = e + G s, where e is white with variance R, row t of G is HFᵗ, and s ~ N(0, D).
With W = GᵀG and b = Gᵀw, a segment of n samples has

    yᵀK⁻¹y = (|w|² − bᵀ(R·I + DW)⁻¹D b)/R        log det K = (n − 2) log R + log det(R·I + DW)

|w|² is a weighted sum of the lag sums Σ y_t y_{t+k}, less the energy that runs past the segment's end. That
energy and b depend only on the last and first L samples, where the reach L is the time in which Fᵗ dies away.
"""

import math

import numpy as np
from numpy.typing import NDArray

from sdofcore.checks import Floats
from sdofcore.compiled import kernel, summing_kernel
from sdofcore.dynamics import transition
from sdofcore.gp.kalman import STATIONARY, advance_spread, settled

_TRUNCATION = 1e-11
# Lag sums may exceed the result by this factor, which leaves it good to about 2e-10.
_MOST_CANCELLATION = 2e6


@kernel
def steady_filters(points: Floats, velocity: bool, length: int) -> tuple[Floats, NDArray[np.int64]]:
    """Each point's F, K, D and R, and its reach, which is 0 where it would exceed the segment's `length`."""
    filters = np.empty((len(points), 10))
    reach = np.zeros(len(points), np.int64)
    for i in range(len(points)):
        model = transition(points[i, 0], points[i, 1], velocity)
        spread = STATIONARY
        for _ in range(length):
            before = spread
            spread, k1, k2, precision = advance_spread(model, points[i, 2], spread, 1.0)
            if settled(before, spread):
                break
        else:
            continue
        f11, f12, f21, f22 = model[0] - k1, model[1], model[2] - k2, model[3]
        filters[i] = (f11, f12, f21, f22, k1, k2, 1 - spread[0], -spread[1], 1 - spread[2], 1 / precision)
        middle, gap = (f11 + f22) / 2, ((f11 - f22) / 2) ** 2 + f12 * f21
        radius = max(abs(middle) + math.sqrt(gap) if gap > 0 else math.sqrt(middle**2 - gap), 1e-3)
        if radius < 1:
            steps = 2 + math.log(_TRUNCATION * (1 - radius) / max(precision, 1.0)) / math.log(radius)
            reach[i] = int(steps) + 1 if steps < length else 0
    return filters, reach


@kernel
def corner_products(rows: Floats, size: int) -> Floats:
    """Σ y_s y_t for s + t < `size`, averaged over the segments' two ends.

    Not a matrix product, since BLAS's threads stall for tens of milliseconds when a server's cores are busy.
    """
    corner, ends = np.zeros((size, size)), np.empty((4, size))
    for i in range(0, len(rows), 2):
        for k in range(2):
            for t in range(size):
                ends[2 * k, t] = rows[i + k, t] if i + k < len(rows) else 0.0
                ends[2 * k + 1, t] = rows[i + k, -1 - t] if i + k < len(rows) else 0.0
        for s in range((size + 1) // 2):
            w0, w1, w2, w3 = ends[0, s] / 2, ends[1, s] / 2, ends[2, s] / 2, ends[3, s] / 2
            for t in range(size - s):
                corner[s, t] += w0 * ends[0, t] + w1 * ends[1, t] + w2 * ends[2, t] + w3 * ends[3, t]
    for s in range((size + 1) // 2, size):
        for t in range(size - s):
            corner[s, t] = corner[t, s]
    return corner


@summing_kernel
def _end_moments(a: Floats, b: Floats, reach: int, corner: Floats, rows: Floats) -> tuple[float, float, float]:
    """Σα², Σαβ and Σβ² over the segments, for α = Σ a_t y_t and β = Σ b_t y_t.

    A segment read backwards has the same likelihood, so its two ends are averaged and serve for both.
    """
    aa = ab = bb = 0.0
    if reach <= len(corner):
        for s in range(reach):
            alpha = beta = 0.0
            # Products of lags that add up to more than the reach have died away.
            for t in range(reach - s):
                alpha += corner[s, t] * a[t]
                beta += corner[s, t] * b[t]
            aa, ab, bb = aa + a[s] * alpha, ab + a[s] * beta, bb + b[s] * beta
        return aa, ab, bb
    last = rows.shape[1] - 1
    for i in range(len(rows)):
        head_a = head_b = tail_a = tail_b = 0.0
        for t in range(reach):
            head, tail = rows[i, t], rows[i, np.uint64(last - t)]
            head_a, head_b = head_a + head * a[t], head_b + head * b[t]
            tail_a, tail_b = tail_a + tail * a[t], tail_b + tail * b[t]
        aa += (head_a * head_a + tail_a * tail_a) / 2
        ab += (head_a * head_b + tail_a * tail_b) / 2
        bb += (head_b * head_b + tail_b * tail_b) / 2
    return aa, ab, bb


@kernel
def _form(matrix: tuple[float, float, float], u1: float, u2: float, v1: float, v2: float) -> float:
    """uᵀMv for a symmetric M."""
    return matrix[0] * u1 * v1 + matrix[1] * (u1 * v2 + u2 * v1) + matrix[2] * u2 * v2


@kernel
def _end_energy(
    matrix: tuple[float, float, float],
    moments: tuple[float, float, float],
    u1: float,
    u2: float,
    v1: float,
    v2: float,
) -> float:
    """Σ zᵀMz for z = αu + βv."""
    return (
        moments[0] * _form(matrix, u1, u2, u1, u2)
        + 2 * moments[1] * _form(matrix, u1, u2, v1, v2)
        + moments[2] * _form(matrix, v1, v2, v1, v2)
    )


@kernel
def statistic_terms(
    filters: Floats, reach: NDArray[np.int64], lag_sums: Floats, corner: Floats, rows: Floats
) -> Floats:
    """Each point's terms, or NaN where its reach is too long or its lag sums cancel."""
    count, length = rows.shape
    terms = np.full((len(filters), 2), np.nan)
    a, b = np.empty(reach.max()), np.empty(reach.max())
    for i in range(len(filters)):
        if reach[i] == 0:
            continue
        f11, f12, f21, f22, k1, k2, d11, d12, d22, variance = filters[i]
        # Fᵗ = a_t I + b_t N, where N = [[half, f12], [f21, −half]] squares to gap·I.
        middle, half = (f11 + f22) / 2, (f11 - f22) / 2
        gap = half * half + f12 * f21
        a_t, b_t, aa, ab, bb, a_lags, b_lags = 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for t in range(reach[i]):
            a[t], b[t] = a_t, b_t
            aa, ab, bb = aa + a_t * a_t, ab + a_t * b_t, bb + b_t * b_t
            a_lags, b_lags = a_lags + a_t * lag_sums[t + 1], b_lags + b_t * lag_sums[t + 1]
            a_t, b_t = middle * a_t + gap * b_t, a_t + middle * b_t
        w11, w12, w22 = w = aa + half * (2 * ab + half * bb), f12 * (ab + half * bb), f12 * f12 * bb

        # b = Σ y_t (Fᵀ)ᵗ v with v = Hᵀ − FᵀWK, and the weight of lag k is −vᵀFᵏ⁻¹K.
        v1, v2 = 1 - _form(w, f11, f21, k1, k2), -_form(w, f12, f22, k1, k2)
        nk1, nk2 = half * k1 + f12 * k2, f21 * k1 - half * k2
        nv1, nv2 = half * v1 + f21 * v2, f12 * v1 - half * v2
        power = (1 + _form(w, k1, k2, k1, k2)) * lag_sums[0]
        energy = power - 2 * (a_lags * (v1 * k1 + v2 * k2) + b_lags * (v1 * nk1 + v2 * nk2))

        # For 2 × 2 matrices, (R·I + DW)⁻¹D = (R·D + det D · adj W)/det(R·I + DW).
        det_d = d11 * d22 - d12 * d12
        det = variance * (variance + d11 * w11 + 2 * d12 * w12 + d22 * w22) + det_d * (w11 * w22 - w12 * w12)
        start = (variance * d11 + det_d * w22, variance * d12 - det_d * w12, variance * d22 + det_d * w11)
        moments = _end_moments(a, b, reach[i], corner, rows)
        energy -= _end_energy(w, moments, k1, k2, nk1, nk2) + _end_energy(start, moments, v1, v2, nv1, nv2) / det
        if power <= _MOST_CANCELLATION * energy:
            terms[i, 0] = energy / variance
            terms[i, 1] = count * ((length - 2) * math.log(variance) + math.log(det))
    return terms
