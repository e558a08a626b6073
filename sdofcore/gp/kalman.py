"""The exact likelihood by the Kalman filter: linear in the samples, and able to step over missing ones.

Everything here has unit clean variance. A point is a row (θ, ζ, r), where θ = ω·dt and r is the noise variance.
Its terms are yᵀK⁻¹y and log det K, summed over the rows of the data.
"""

import math

import numpy as np

from sdofcore.checks import Floats
from sdofcore.compiled import inlined, kernel, summing_kernel
from sdofcore.dynamics import Transition, transition

# p11, p12, p22 of the predicted state.
Spread = tuple[float, float, float]

STATIONARY = (1.0, 0.0, 1.0)
# Precisions are multiplied, which is cheaper than adding logarithms, and checked for range this often.
LOG_EVERY = 8
LANES = 16


@inlined
def advance_spread(model: Transition, r: float, spread: Spread, seen: float) -> tuple[Spread, float, float, float]:
    """The next spread, and this sample's two gains and precision. `seen` is 1, or 0 for a missing sample."""
    a11, a12, a21, a22, q11, q12, q22 = model
    p11, p12, p22 = spread
    precision = seen / (p11 + r)
    # Not 1 − p11·precision, which cancels without noise.
    kept = r * precision + (1 - seen)
    f11, f12, f22 = p11 * kept, p12 * kept, p22 - p12 * p12 * precision
    b11, b12 = a11 * f11 + a12 * f12, a11 * f12 + a12 * f22
    b21, b22 = a21 * f11 + a22 * f12, a21 * f12 + a22 * f22
    following = (b11 * a11 + b12 * a12 + q11, b11 * a21 + b12 * a22 + q12, b21 * a21 + b22 * a22 + q22)
    return following, (a11 * p11 + a12 * p12) * precision, (a21 * p11 + a22 * p12) * precision, precision


@inlined
def advance_state(
    model: Transition, gain1: float, gain2: float, first: float, second: float, innovation: float
) -> tuple[float, float]:
    return (
        model[0] * first + model[1] * second + gain1 * innovation,
        model[2] * first + model[3] * second + gain2 * innovation,
    )


@inlined
def settled(before: Spread, after: Spread) -> bool:
    return abs(after[0] - before[0]) <= 1e-14 * after[0] and abs(after[2] - before[2]) <= 1e-14 * after[2]


@summing_kernel
def shared_gain_terms(points: Floats, velocity: bool, columns: Floats, count: int) -> Floats:
    """The terms of `count` complete segments, held as columns. They share gains, so they run in vector lanes."""
    terms = np.zeros((len(points), 2))
    first, second = np.empty(columns.shape[1]), np.empty(columns.shape[1])
    for i in range(len(points)):
        model = transition(points[i, 0], points[i, 1], velocity)
        spread = STATIONARY
        first[:] = second[:] = 0.0
        for t in range(len(columns)):
            spread, gain1, gain2, precision = advance_spread(model, points[i, 2], spread, 1.0)
            energy = 0.0
            for j in range(columns.shape[1]):
                innovation = columns[t, j] - first[j]
                energy += innovation * innovation
                first[j], second[j] = advance_state(model, gain1, gain2, first[j], second[j], innovation)
            terms[i, 0] += energy * precision
            terms[i, 1] -= count * math.log(precision)
    return terms


# Lanes keep their filters in the rows of one array, so that the compiler can see that none overlap.
R, SPREAD, FIRST, SECOND, GAIN1, GAIN2, PRECISION, PRODUCT, LOG_DET, ENERGY = (
    7,
    8,
    11,
    12,
    13,
    14,
    15,
    16,
    17,
    18,
)
FIELDS = 19


@kernel
def start_lane(work: Floats, lane: int, model: Transition, r: float) -> None:
    for field in range(R):
        work[field, lane] = model[field]
    work[R, lane] = r
    restart_lane(work, lane)
    work[PRODUCT, lane], work[LOG_DET, lane], work[ENERGY, lane] = 1.0, 0.0, 0.0


@kernel
def restart_lane(work: Floats, lane: int) -> None:
    work[SPREAD, lane], work[SPREAD + 1, lane], work[SPREAD + 2, lane] = STATIONARY
    work[FIRST, lane] = work[SECOND, lane] = 0.0


@inlined
def lane_model(work: Floats, j: int) -> Transition:
    return work[0, j], work[1, j], work[2, j], work[3, j], work[4, j], work[5, j], work[6, j]


@inlined
def lane_spread(work: Floats, j: int) -> Spread:
    return work[SPREAD, j], work[SPREAD + 1, j], work[SPREAD + 2, j]


@inlined
def advance_lane_gains(work: Floats, j: int, seen: float) -> None:
    spread, gain1, gain2, precision = advance_spread(lane_model(work, j), work[R, j], lane_spread(work, j), seen)
    work[SPREAD, j], work[SPREAD + 1, j], work[SPREAD + 2, j] = spread
    work[GAIN1, j], work[GAIN2, j], work[PRECISION, j] = gain1, gain2, precision
    work[PRODUCT, j] *= precision + (1 - seen)


@inlined
def advance_lane_state(work: Floats, j: int, value: float) -> float:
    innovation = value - work[FIRST, j]
    work[FIRST, j], work[SECOND, j] = advance_state(
        lane_model(work, j), work[GAIN1, j], work[GAIN2, j], work[FIRST, j], work[SECOND, j], innovation
    )
    return innovation


@inlined
def take_logs(work: Floats, always: bool) -> None:
    """Move the lanes' products of precisions into their log determinants before they leave the range."""
    for j in range(work.shape[1]):
        if always or not 1e-100 < work[PRODUCT, j] < 1e100:
            work[LOG_DET, j] -= math.log(work[PRODUCT, j])
            work[PRODUCT, j] = 1.0


@kernel
def own_gain_terms(points: Floats, velocity: bool, rows: Floats) -> Floats:
    """The terms of segments with gaps, or of too few to share gains: the points run in vector lanes."""
    terms = np.empty((len(points), 2))
    work = np.empty((FIELDS, LANES))
    for base in range(0, len(points), LANES):
        for j in range(LANES):
            theta, zeta, r = points[min(base + j, len(points) - 1)]
            start_lane(work, j, transition(theta, zeta, velocity), r)
        for row in range(len(rows)):
            for j in range(LANES):
                restart_lane(work, j)
            for t in range(rows.shape[1]):
                value, seen = (0.0, 0.0) if math.isnan(rows[row, t]) else (rows[row, t], 1.0)
                for j in range(LANES):
                    advance_lane_gains(work, j, seen)
                    work[ENERGY, j] += advance_lane_state(work, j, value) ** 2 * work[PRECISION, j]
                if t % LOG_EVERY == 0:
                    take_logs(work, False)
        take_logs(work, True)
        for j in range(min(LANES, len(points) - base)):
            terms[base + j, 0], terms[base + j, 1] = work[ENERGY, j], work[LOG_DET, j]
    return terms


@kernel
def innovations(theta: float, zeta: float, r: float, velocity: bool, rows: Floats) -> Floats:
    """Each sample's prediction error over its standard deviation: white if the model is right."""
    model = transition(theta, zeta, velocity)
    scaled = np.empty(rows.shape)
    for row in range(len(rows)):
        spread, first, second, steady = STATIONARY, 0.0, 0.0, False
        for t in range(rows.shape[1]):
            missing = math.isnan(rows[row, t])
            if missing or not steady:
                before = spread
                spread, gain1, gain2, precision = advance_spread(model, r, spread, 0.0 if missing else 1.0)
                weight, steady = math.sqrt(precision), not missing and settled(before, spread)
            innovation = 0.0 if missing else rows[row, t] - first
            scaled[row, t] = math.nan if missing else innovation * weight
            first, second = advance_state(model, gain1, gain2, first, second, innovation)
    return scaled
