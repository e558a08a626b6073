"""A sum's signal at any times, given the samples: the Kalman filter forwards, and de Jong's pass backwards."""

import math
from dataclasses import dataclass

import numpy as np

from sdofcore._numerics.arrays import Floats, Mask
from sdofcore._numerics.compiled import inlined, kernel
from sdofcore._numerics.simd import LANES, largest, repeat
from sdofcore.gp.routes.kalman import (
    BACKGROUND_ZETA,
    advance_sum,
    carry,
    forecast_sum,
    lane_table,
    needs_precision,
    set_step,
    start_sum,
)
from sdofcore.gp.sums.samples import Samples
from sdofcore.simulation import draw_at_steps


@dataclass(frozen=True, eq=False)
class Timeline:
    """The samples merged in order with the times asked for, which are at `asked` and have NaN for their values."""

    steps: Floats
    values: Floats
    variances: Floats
    asked: np.ndarray
    velocity: bool

    @classmethod
    def merging(cls, samples: Samples, places: Floats, asked: Floats, rate: float) -> "Timeline":
        """`places` are the samples' times and `asked` the others, both multiplied by `rate`."""
        both = np.concatenate([asked, places])
        order = both.argsort(kind="stable")
        values = np.concatenate([np.full(asked.size, np.nan), samples.values])[order]
        variances = np.concatenate([np.zeros(asked.size), samples.variances])[order]
        steps, rank = np.diff(both[order], append=both.max()) / rate, np.empty_like(order)
        rank[order] = np.arange(order.size)
        return cls(steps, values, variances, rank[: asked.size], samples.velocity)

    def smooth(self, point: Floats, wanted: Mask, values: Floats | None = None) -> Floats:
        """Rows of the mean and the variance of the `wanted` components' sum, at the asked times."""
        centred = self.values - point[0] if values is None else values
        table, weights = lane_table(point[None]), wanted.astype(float)
        return _smooth(table, self.velocity, self.steps, centred, self.variances, weights)[:, self.asked]

    def error(self, point: Floats, wanted: Mask, generator: np.random.Generator) -> Floats:
        """A draw of the mean's error: a draw from the prior, less what its own samples would predict."""
        signals, size = np.zeros((wanted.size, self.steps.size)), self.steps.size
        for signal, (omega, zeta, variance) in zip(signals, point[2:].reshape(-1, 3), strict=True):
            velocity, normals = bool(self.velocity and zeta < BACKGROUND_ZETA / 2), generator.standard_normal((size, 2))
            signal[:] = math.sqrt(variance) * draw_at_steps(self.steps * omega, zeta, velocity, normals)
        measured = signals.sum(axis=0) + np.sqrt(point[1] + self.variances) * generator.standard_normal(size)
        measured[self.asked] = np.nan
        return signals[wanted].sum(axis=0)[self.asked] - self.smooth(point, wanted, measured)[0]


@kernel
def _smooth(table: Floats, velocity: bool, steps: Floats, values: Floats, variances: Floats, weights: Floats) -> Floats:
    """The backward pass inverts nothing, and so holds without noise."""
    count = weights.size
    # For each component: its transition, its gains, and its covariance with the wanted signal.
    kept, scalars = np.zeros((values.size, count, 8)), np.zeros((values.size, 2))
    smoothed, (models, states, blocks) = np.zeros((2, values.size)), start_sum(table, 0)
    precise, step = needs_precision(table, 0, 0.0), -1.0
    for t in range(values.size):
        if steps[t] != step:
            step = steps[t]
            set_step(models, table, 0, repeat(step), velocity, precise)
        signal, spread = forecast_sum(states)
        innovation, precision = values[t] - signal, 1 / (spread + table[1, 0] + variances[t])
        if math.isnan(values[t]):
            innovation = precision = repeat(0.0)
            _keep_wanted(states, blocks, weights, kept[t], smoothed[:, t])
        scalars[t, 0], scalars[t, 1] = largest(innovation), largest(precision)
        for i in range(count):
            for k in range(4):
                kept[t, i, k] = models[i, k * LANES]
            kept[t, i, 4], kept[t, i, 5] = states[i, 2 * LANES] * scalars[t, 1], states[i, 3 * LANES] * scalars[t, 1]
        advance_sum(models, states, blocks, innovation, precision)

    size = 2 * count
    r, n, pulled = np.zeros(size), np.zeros((size, size)), np.zeros(size)
    for t in range(values.size - 1, -1, -1):
        _step_back(kept[t], r, n)
        first = 6 if math.isnan(values[t]) else 4
        along = spread_along = 0.0
        for a in range(size):
            pulled[a] = 0.0
            for b in range(size):
                pulled[a] += n[a, b] * kept[t, b // 2, first + b % 2]
            along += r[a] * kept[t, a // 2, first + a % 2]
            spread_along += pulled[a] * kept[t, a // 2, first + a % 2]
        if math.isnan(values[t]):
            smoothed[0, t] += along
            smoothed[1, t] -= spread_along
            continue
        for a in range(0, size, 2):
            r[a] += scalars[t, 0] * scalars[t, 1] - along
            for b in range(size):
                n[a, b] -= pulled[b]
                n[b, a] -= pulled[b]
            for b in range(0, size, 2):
                n[a, b] += scalars[t, 1] + spread_along
    return smoothed


@inlined
def _keep_wanted(states: Floats, blocks: Floats, weights: Floats, kept: Floats, forecast: Floats) -> None:
    for i in range(weights.size):
        for j in range(weights.size):
            block, column = blocks[min(i, j)], 4 * LANES * max(i, j)
            kept[i, 6] += weights[j] * block[column]
            kept[i, 7] += weights[j] * block[column + (2 if i <= j else 1) * LANES]
        forecast[0] += weights[i] * states[i, 0]
        forecast[1] += weights[i] * kept[i, 6]


@inlined
def _step_back(kept: Floats, r: Floats, n: Floats) -> None:
    """r becomes Aᵀr, and N becomes AᵀNA."""
    for i in range(len(kept)):
        left, a = (kept[i, 0], kept[i, 2], kept[i, 1], kept[i, 3]), 2 * i
        r[a], r[a + 1] = left[0] * r[a] + left[1] * r[a + 1], left[2] * r[a] + left[3] * r[a + 1]
        for j in range(len(kept)):
            right, b = (kept[j, 0], kept[j, 2], kept[j, 1], kept[j, 3]), 2 * j
            block = carry(left, right, (n[a, b], n[a, b + 1], n[a + 1, b], n[a + 1, b + 1]))
            n[a, b], n[a, b + 1], n[a + 1, b], n[a + 1, b + 1] = block
