"""Records of a known oscillator."""

import math

import numpy as np
from scipy import linalg

from sdofcore.checks import Floats, noise_ratio, one_of, positive
from sdofcore.compiled import kernel
from sdofcore.dynamics import is_velocity, transition
from sdofcore.oscillator import Oscillator
from sdofcore.record import Record

MAX_SIMULATED_SAMPLES = 100_000_000
# The paper steps at 4096 Hz and keeps every eighth sample.
_HOLDS_PER_SAMPLE = 8
_CHUNK = 1 << 14

Seed = int | np.random.Generator | np.random.SeedSequence | None


def simulate(
    system: Oscillator,
    *,
    duration: float,
    sample_rate: float = 512.0,
    noise: float = 0.0,
    scheme: str = "exact",
    quantity: str = "displacement",
    rng: Seed = None,
) -> Record:
    """The stationary response to a white force, with `noise` as the share of white measurement noise.

    `scheme="exact"` samples the continuous process; `"zoh"` holds the force for an eighth of a sample, as the
    paper does. One seed gives the same draws whatever the parameters, and a longer record appends to a shorter.
    """
    count = positive("duration", duration) * positive("sample_rate", sample_rate)
    if not 0.5 < count <= MAX_SIMULATED_SAMPLES:
        raise ValueError(
            f"duration={duration} is {count:.3g} samples at sample_rate={sample_rate}; "
            f"simulate from 1 to {MAX_SIMULATED_SAMPLES:,}"
        )
    noise_deviation = math.sqrt(noise_ratio(noise))
    scheme_matrices = _held if one_of("scheme", scheme, ("exact", "zoh")) == "zoh" else _exact
    step, forcing, stationary = scheme_matrices(system.omega_n / sample_rate, system.zeta, is_velocity(quantity))

    generator = np.random.default_rng(rng)
    state = _lower_root(stationary) @ generator.standard_normal(2)
    values = np.empty(round(count))
    forcing_root = _lower_root(forcing)
    for first in range(0, values.size, _CHUNK):
        chunk = values[first : first + _CHUNK]
        _respond(step, forcing_root, noise_deviation, generator.standard_normal((chunk.size, 3)), state, chunk)
    values *= system.sigma_f
    return Record(values, sample_rate, quantity=quantity, name=quantity)


def _exact(theta: float, zeta: float, velocity: bool) -> tuple[Floats, Floats, Floats]:
    """The step from one sample to the next, the covariance that the force adds, and the stationary one."""
    a11, a12, a21, a22, q11, q12, q22 = transition(theta, zeta, velocity)
    return np.array([[a11, a12], [a21, a22]]), np.array([[q11, q12], [q12, q22]]), np.eye(2)


def _held(theta: float, zeta: float, velocity: bool) -> tuple[Floats, Floats, Floats]:
    """The same for a held force, with the steps between two kept samples summed into one."""
    hold, _, _ = _exact(theta / _HOLDS_PER_SAMPLE, zeta, velocity)
    # A constant force moves the point of rest along the displacement.
    push = (np.eye(2) - hold)[:, int(velocity)]
    pushes = np.array([np.linalg.matrix_power(hold, k) @ push for k in range(_HOLDS_PER_SAMPLE)])
    step, forcing = np.linalg.matrix_power(hold, _HOLDS_PER_SAMPLE), pushes.T @ pushes
    stationary = linalg.solve_discrete_lyapunov(step, forcing)
    return step, forcing / stationary[0, 0], stationary / stationary[0, 0]


def _lower_root(covariance: Floats) -> Floats:
    """A Cholesky factor that also takes a covariance made singular by rounding."""
    first = covariance[0] / math.sqrt(covariance[0, 0])
    return np.array([[first[0], 0.0], [first[1], math.sqrt(max(covariance[1, 1] - first[1] ** 2, 0.0))]])


@kernel
def _respond(step: Floats, forcing: Floats, noise: float, draws: Floats, state: Floats, out: Floats) -> None:
    first, second = state
    for t in range(out.size):
        out[t] = first + noise * draws[t, 2]
        first, second = (
            step[0, 0] * first + step[0, 1] * second + forcing[0, 0] * draws[t, 0],
            step[1, 0] * first + step[1, 1] * second + forcing[1, 0] * draws[t, 0] + forcing[1, 1] * draws[t, 1],
        )
    state[0], state[1] = first, second
