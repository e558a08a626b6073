"""The exact likelihood by the Kalman filter: linear in the samples, and able to step over missing ones.

A point's terms are yᵀK⁻¹y and log det K, summed over the rows of the data. The steps take plain numbers or lanes.

For one oscillator on a grid, a point is a row (θ, ζ, r), where θ = ω·dt, r is the noise variance and the clean
variance is 1. For a sum at any times, a point is the mean, the noise variance, and then (ω, ζ, σ²) of each component.
"""

import math

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.compiled import inlined, kernel
from sdofcore._numerics.simd import LANES, Lanes, largest, load, repeat, store
from sdofcore.oscillator import Transition, scaled_transition, transition

# p11, p12, p22 of the predicted state.
StateCovariance = tuple[float, float, float]
# A 2 × 2 matrix, row by row.
Block = tuple[float, float, float, float]

STATIONARY = (1.0, 0.0, 1.0)
# Precisions are multiplied, which is cheaper than adding logarithms, and checked for range this often.
LOG_EVERY = 8
# Sums of products may exceed the result by this factor, which leaves it good to about 2e-10.
MOST_CANCELLATION = 2e6
# With this damping and ω = 2ζ/T, the displacement kernel is exp(−|τ|/T) to within rounding. That is a sum's background.
BACKGROUND_ZETA = 1e8
# Noise of this share of the variance hides the rounding of I − AAᵀ.
_HIDES_ROUNDING = 1e-5


@inlined
def carry(left: tuple[float, ...], right: tuple[float, ...], block: Block) -> Block:
    """A·block·Bᵀ: the covariance between two oscillators' states, or of one with itself, a step later."""
    f11, f12, f21, f22 = block
    b11, b12 = left[0] * f11 + left[1] * f21, left[0] * f12 + left[1] * f22
    b21, b22 = left[2] * f11 + left[3] * f21, left[2] * f12 + left[3] * f22
    a11, a12, a21, a22 = right[0], right[1], right[2], right[3]
    return b11 * a11 + b12 * a12, b11 * a21 + b12 * a22, b21 * a11 + b22 * a12, b21 * a21 + b22 * a22


@inlined
def advance_covariance(
    model: Transition, r: float, covariance: StateCovariance, seen: float
) -> tuple[StateCovariance, float, float, float]:
    """The next covariance, and this sample's two gains and precision. `seen` is 1, or 0 for a missing sample."""
    a11, a12, a21, a22, q11, q12, q22 = model
    p11, p12, p22 = covariance
    precision = seen / (p11 + r)
    # Not 1 − p11·precision, which cancels without noise.
    kept = r * precision + (1 - seen)
    f11, f12, f22 = p11 * kept, p12 * kept, p22 - p12 * p12 * precision
    n11, n12, _, n22 = carry(model, model, (f11, f12, f12, f22))
    following = (n11 + q11, n12 + q12, n22 + q22)
    return following, (a11 * p11 + a12 * p12) * precision, (a21 * p11 + a22 * p12) * precision, precision


@inlined
def advance_state(
    model: tuple[float, ...], gain1: float, gain2: float, first: float, second: float, innovation: float
) -> tuple[float, float]:
    return (
        model[0] * first + model[1] * second + gain1 * innovation,
        model[2] * first + model[3] * second + gain2 * innovation,
    )


@inlined
def covariance_change(before: StateCovariance, after: StateCovariance) -> float:
    """Positive until the covariance has stopped changing."""
    return max(abs(after[0] - before[0]) - 1e-14 * after[0], abs(after[2] - before[2]) - 1e-14 * after[2])


@inlined
def stationary_lanes() -> StateCovariance:
    return repeat(STATIONARY[0]), repeat(STATIONARY[1]), repeat(STATIONARY[2])


@inlined
def set_filter(table: Floats, column: int, model: Transition, r: float) -> None:
    """Write one column of a table of filters, which has eight rows."""
    for row in range(7):
        table[row, column] = model[row]
    table[7, column] = r


@inlined
def load_filters(table: Floats, column: int) -> tuple[Transition, Lanes]:
    a11, a12, a21, a22 = load(table, 0, column), load(table, 1, column), load(table, 2, column), load(table, 3, column)
    q11, q12, q22, r = load(table, 4, column), load(table, 5, column), load(table, 6, column), load(table, 7, column)
    return (a11, a12, a21, a22, q11, q12, q22), r


@kernel
def filter_table(points: Floats, velocity: bool) -> Floats:
    """The points' filters, with the last repeated to fill the lanes."""
    table = np.empty((8, -(-len(points) // LANES) * LANES))
    for column in range(table.shape[1]):
        if column < len(points):
            model, r = transition(points[column, 0], points[column, 1], velocity), points[column, 2]
        set_filter(table, column, model, r)
    return table


@inlined
def take_logs(product: Lanes, log_det: Lanes) -> tuple[Lanes, Lanes]:
    """Move a product of precisions into the log determinant before it leaves the range of a float."""
    if largest(product) > 1e100 or largest(-product) > -1e-100:
        return repeat(1.0), log_det - math.log(product)
    return product, log_det


@kernel
def shared_gain_terms(points: Floats, velocity: bool, rows: Floats, count: int) -> Floats:
    """The terms of `rows`, which are or stand in for `count` complete segments, and so share their gains."""
    table, length = filter_table(points, velocity), rows.shape[1]
    terms, gains = np.empty((2, table.shape[1])), np.empty((length, 3 * LANES))
    for column in range(0, len(points), LANES):
        model, r = load_filters(table, column)
        covariance, product, log_det, energy = stationary_lanes(), repeat(1.0), repeat(0.0), repeat(0.0)
        for t in range(length):
            covariance, gain1, gain2, precision = advance_covariance(model, r, covariance, 1.0)
            store(gains, t, 0, gain1)
            store(gains, t, LANES, gain2)
            store(gains, t, 2 * LANES, precision)
            product *= precision
            if t % LOG_EVERY == 0:
                product, log_det = take_logs(product, log_det)
        for row in range(len(rows)):
            # Leading zeros, which are half of a triangular factor, leave the filter at rest.
            begin = 0
            while begin < length and rows[row, begin] == 0:
                begin += 1
            first = second = own = repeat(0.0)
            for t in range(begin, length):
                innovation = rows[row, t] - first
                own += innovation * innovation * load(gains, t, 2 * LANES)
                gain1, gain2 = load(gains, t, 0), load(gains, t, LANES)
                first, second = advance_state(model, gain1, gain2, first, second, innovation)
            energy += own
        store(terms, 0, column, energy)
        store(terms, 1, column, count * (log_det - math.log(product)))
    return terms.T[: len(points)]


@kernel
def own_gain_terms(points: Floats, velocity: bool, rows: Floats) -> Floats:
    """The terms of segments with gaps, or of too few to share their gains."""
    table = filter_table(points, velocity)
    terms = np.empty((2, table.shape[1]))
    for column in range(0, len(points), LANES):
        model, r = load_filters(table, column)
        product, log_det, energy = repeat(1.0), repeat(0.0), repeat(0.0)
        for row in range(len(rows)):
            covariance, first, second = stationary_lanes(), repeat(0.0), repeat(0.0)
            for t in range(rows.shape[1]):
                value, seen = (0.0, 0.0) if math.isnan(rows[row, t]) else (rows[row, t], 1.0)
                covariance, gain1, gain2, precision = advance_covariance(model, r, covariance, seen)
                innovation = value - first
                energy += innovation * innovation * precision
                first, second = advance_state(model, gain1, gain2, first, second, innovation)
                product *= precision + (1 - seen)
                if t % LOG_EVERY == 0:
                    product, log_det = take_logs(product, log_det)
        store(terms, 0, column, energy)
        store(terms, 1, column, log_det - math.log(product))
    return terms.T[: len(points)]


@kernel
def innovations(theta: float, zeta: float, r: float, velocity: bool, rows: Floats) -> Floats:
    """Each sample's prediction error over its standard deviation: white if the model is right."""
    model = transition(theta, zeta, velocity)
    scaled = np.empty(rows.shape)
    for row in range(len(rows)):
        covariance, first, second, steady = STATIONARY, 0.0, 0.0, False
        for t in range(rows.shape[1]):
            missing = math.isnan(rows[row, t])
            if missing or not steady:
                before = covariance
                covariance, gain1, gain2, precision = advance_covariance(model, r, covariance, 0.0 if missing else 1.0)
                weight, steady = math.sqrt(precision), not missing and covariance_change(before, covariance) <= 0
            innovation = 0.0 if missing else rows[row, t] - first
            scaled[row, t] = math.nan if missing else innovation * weight
            first, second = advance_state(model, gain1, gain2, first, second, innovation)
    return scaled


@kernel
def lane_table(points: Floats) -> Floats:
    """The points as columns, with the last repeated to fill the lanes."""
    table = np.empty((points.shape[1], -(-len(points) // LANES) * LANES))
    for column in range(table.shape[1]):
        for row in range(len(table)):
            table[row, column] = points[min(column, len(points) - 1), row]
    return table


@inlined
def load_block(table: Floats, row: int, column: int) -> Block:
    first, second = load(table, row, column), load(table, row, column + LANES)
    return first, second, load(table, row, column + 2 * LANES), load(table, row, column + 3 * LANES)


@inlined
def store_block(table: Floats, row: int, column: int, block: Block) -> None:
    for k in range(4):
        store(table, row, column + k * LANES, block[k])


@inlined
def start_sum(table: Floats, column: int) -> tuple[Floats, Floats, Floats]:
    """A sum's filter in its stationary state, as three tables of lanes with a row for each component.

    They hold its transition; its predicted state, and that state's covariance with the signal; and its blocks of the
    states' covariance, from the diagonal on.
    """
    count = len(table) // 3
    models, states = np.zeros((count, 7 * LANES)), np.zeros((count, 4 * LANES))
    blocks = np.zeros((count, 4 * LANES * count))
    for i in range(count):
        variance, zero = load(table, 4 + 3 * i, column), repeat(0.0)
        store_block(blocks, i, 4 * LANES * i, (variance, zero, zero, variance))
        store(states, i, 2 * LANES, variance)
    return models, states, blocks


@inlined
def needs_precision(table: Floats, column: int, least_variance: float) -> bool:
    total = repeat(0.0)
    for row in range(4, len(table), 3):
        total += load(table, row, column)
    return largest(_HIDES_ROUNDING * total - load(table, 1, column)) > least_variance


@inlined
def set_step(models: Floats, table: Floats, column: int, step: Lanes, velocity: bool, precise: bool) -> None:
    for i in range(len(models)):
        omega, zeta = load(table, 2 + 3 * i, column), load(table, 3 + 3 * i, column)
        is_velocity = velocity and table[3 + 3 * i, column] < BACKGROUND_ZETA / 2
        model = scaled_transition(omega * step, zeta, load(table, 4 + 3 * i, column), is_velocity, precise)
        store_block(models, i, 0, model[:4])
        for k in range(4, 7):
            store(models, i, k * LANES, model[k])


@inlined
def forecast_sum(states: Floats) -> tuple[Lanes, Lanes]:
    """The mean and variance of the next sample's signal."""
    mean = variance = repeat(0.0)
    for i in range(len(states)):
        mean, variance = mean + load(states, i, 0), variance + load(states, i, 2 * LANES)
    return mean, variance


@inlined
def advance_sum(models: Floats, states: Floats, blocks: Floats, innovation: Lanes, precision: Lanes) -> None:
    """`advance_covariance` and `advance_state` block by block. A missing sample has no precision."""
    count = len(states)
    for i in range(count):
        model, (first, second, link1, link2) = load_block(models, i, 0), load_block(states, i, 0)
        gain1, gain2 = link1 * precision, link2 * precision
        link1 = link2 = repeat(0.0)
        for j in range(i):
            link1, link2 = link1 + load(blocks, j, 4 * LANES * i), link2 + load(blocks, j, (4 * i + 1) * LANES)
        for j in range(i, count):
            p11, p12, p21, p22 = load_block(blocks, i, 4 * LANES * j)
            other1, other2 = load(states, j, 2 * LANES), load(states, j, 3 * LANES)
            filtered = (p11 - gain1 * other1, p12 - gain1 * other2, p21 - gain2 * other1, p22 - gain2 * other2)
            p11, p12, p21, p22 = carry(model, load_block(models, j, 0), filtered)
            if j == i:
                p11, p22 = p11 + load(models, i, 4 * LANES), p22 + load(models, i, 6 * LANES)
                p12 = p21 = p12 + load(models, i, 5 * LANES)
            store_block(blocks, i, 4 * LANES * j, (p11, p12, p21, p22))
            link1, link2 = link1 + p11, link2 + p21
        first, second = advance_state(model, 0.0, 0.0, first + gain1 * innovation, second + gain2 * innovation, 0.0)
        store_block(states, i, 0, (first, second, link1, link2))


@kernel
def sum_terms(
    table: Floats, alone: bool, velocity: bool, steps: Floats, values: Floats, variances: Floats, trace: Floats
) -> Floats:
    """The terms of a `lane_table` of sums. Each sample has its own extra variance, and a step to the next.

    A point that is `alone` leaves the lanes free to work out the transitions of several steps at once.
    A `trace` that has rows gets two for each sample: its innovation, and that innovation's precision.
    """
    terms, least_variance = np.empty((2, table.shape[1])), np.inf
    for variance in variances:
        least_variance = min(least_variance, variance)
    for column in range(0, table.shape[1], LANES):
        mean, noise = load(table, 0, column), load(table, 1, column)
        models, states, blocks = start_sum(table, column)
        precise, step = needs_precision(table, column, least_variance), -1.0
        ahead, upcoming = np.empty_like(models), np.empty((1, LANES))
        product, log_det, energy = repeat(1.0), repeat(0.0), repeat(0.0)
        first = second = repeat(0.0)
        covariance = (forecast_sum(states)[1], first, forecast_sum(states)[1])
        for t in range(values.size):
            if alone:
                if t % LANES == 0:
                    for k in range(LANES):
                        upcoming[0, k] = steps[min(t + k, steps.size - 1)]
                    set_step(ahead, table, column, load(upcoming, 0, 0), velocity, precise)
                for i in range(len(models)):
                    for k in range(0, 7 * LANES, LANES):
                        store(models, i, k, repeat(ahead[i, k + t % LANES]))
            elif steps[t] != step:
                step = steps[t]
                set_step(models, table, column, repeat(step), velocity, precise)
            if len(models) == 1:
                # A lone oscillator stays in registers, and keeps its precision without noise.
                a11, a12, a21, a22 = load_block(models, 0, 0)
                _, q11, q12, q22 = load_block(models, 0, 3 * LANES)
                model, innovation = (a11, a12, a21, a22, q11, q12, q22), values[t] - mean - first
                covariance, gain1, gain2, precision = advance_covariance(model, noise + variances[t], covariance, 1.0)
                first, second = advance_state(model, gain1, gain2, first, second, innovation)
            else:
                signal, spread = forecast_sum(states)
                innovation, precision = values[t] - mean - signal, 1 / (spread + noise + variances[t])
                advance_sum(models, states, blocks, innovation, precision)
            energy += innovation * innovation * precision
            product *= precision
            if t % LOG_EVERY == 0:
                product, log_det = take_logs(product, log_det)
            if len(trace):
                store(trace, 2 * t, column, innovation)
                store(trace, 2 * t + 1, column, precision)
        store(terms, 0, column, energy)
        store(terms, 1, column, log_det - math.log(product))
    return terms
