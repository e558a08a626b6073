"""Where residuals still ring: a score test for one more mode, at many frequencies and decay rates.

Each residual is correlated with a damped oscillation through those before it. For white residuals the score is about
N(0, 1), whatever the times.
"""

import math
from typing import NamedTuple

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.compiled import kernel
from sdofcore._numerics.simd import LANES, load, repeat, store
from sdofcore._numerics.threads import parallel_map
from sdofcore.gp.routes.kalman import lane_table
from sdofcore.gp.sums.samples import Samples

DAMPINGS = (0.5, 0.12, 0.03, 0.008)
# Worth its cost only where the others find nothing clear.
LIGHT_DAMPINGS = (0.002,)
# The frequencies' spacing, in half-widths of the peak.
_SPACING = 1.25
_PEAKS_EACH = 3
_MOST_ALIAS_POINTS = 2000


class Candidate(NamedTuple):
    score: float
    omega: float
    zeta: float


def scan(samples: Samples, residuals: Floats, dampings: tuple[float, ...] = DAMPINGS) -> list[Candidate]:
    """The highest few peaks at each damping, within the samples' range."""
    (low, high), peaks = samples.omega_range, []
    for zeta in dampings:
        # Below this the record is too short to tell the damping from the one before.
        first = min(max(low, 1 / (zeta * samples.duration)), high)
        omega = np.geomspace(first, high, int(math.log(high / first) / (_SPACING * zeta)) + 2)
        omega = np.sqrt(omega[1:] * omega[:-1])
        peaks += _peaks(samples, residuals, omega, zeta * omega)[:_PEAKS_EACH]
    return peaks


def scan_at_decay(samples: Samples, residuals: Floats, decay: float, high: float) -> list[Candidate]:
    """Every peak up to `high` at one decay rate, which a mode shares with its aliases; the highest first."""
    low = samples.omega_range[0]
    decay = min(max(decay, 0.2 * samples.count / samples.duration), (high - low) / 4)
    omega = low + decay * (0.5 + np.arange(min(int((high - low) / decay), _MOST_ALIAS_POINTS)))
    return _peaks(samples, residuals, omega, np.full(omega.size, decay))


def _peaks(samples: Samples, residuals: Floats, omega: Floats, decay: Floats) -> list[Candidate]:
    points = np.column_stack([omega, decay])
    parts = parallel_map(
        lambda part: _scores(lane_table(points[part]), samples.steps, residuals)[0], samples.shares(omega.size)
    )
    scores = np.concatenate([[-np.inf], np.concatenate(parts)[: omega.size], [-np.inf]])
    tops = np.flatnonzero((scores[1:-1] >= scores[:-2]) & (scores[1:-1] > scores[2:]))
    return [Candidate(scores[i + 1], omega[i], decay[i] / omega[i]) for i in tops[scores[tops + 1].argsort()[::-1]]]


@kernel
def _scores(table: Floats, steps: Floats, residuals: Floats) -> Floats:
    scores = np.empty((1, table.shape[1]))
    for column in range(0, table.shape[1], LANES):
        omega, decay, step = load(table, 0, column), load(table, 1, column), -1.0
        real = imaginary = cosine = sine = score = power = repeat(0.0)
        for t in range(residuals.size):
            if steps[t] != step:
                step = steps[t]
                kept = math.exp(-step * decay)
                cosine, sine = kept * math.cos(step * omega), kept * math.sin(step * omega)
            score, power = score + residuals[t] * real, power + real * real
            real += residuals[t]
            real, imaginary = cosine * real - sine * imaginary, sine * real + cosine * imaginary
        store(scores, 0, column, score / math.sqrt(power + 1e-9))
    return scores
