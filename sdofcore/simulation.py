"""Records of a known oscillator: sampled exactly, or in small steps where a fault leaves no exact one."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, overload

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy import linalg

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.checks import noise_ratio, not_negative, one_of, positive
from sdofcore._numerics.compiled import kernel
from sdofcore._numerics.threads import slices
from sdofcore.oscillator import Oscillator, is_velocity, transition
from sdofcore.record import Record, UnevenRecord, checked_times

MAX_SIMULATED_SAMPLES = 100_000_000
# The paper steps at 4096 Hz and keeps every eighth sample.
_HOLDS_PER_SAMPLE = 8
_CHUNK = 1 << 14
_MOST_REMEMBERED = 1 << 19
_GAP = 4
DERIVATIVES = ("displacement", "velocity", "acceleration")

Seed = int | np.random.Generator | np.random.SeedSequence | None
FILTER_ORDER = 8
_MOST_STEPS = 2_000_000_000
_CHUNK_STEPS = 1 << 16


@overload
def simulate(system: Oscillator, *, duration: float, **options: Any) -> Record: ...
@overload
def simulate(system: Oscillator, *, times: ArrayLike, **options: Any) -> UnevenRecord: ...
@overload
def simulate(system: Oscillator, **options: Any) -> Record: ...
def simulate(  # type: ignore[misc]
    system: Oscillator,
    *,
    duration: float | None = None,
    times: ArrayLike | None = None,
    sample_rate: float = 512.0,
    noise: float = 0.0,
    scheme: str = "exact",
    quantity: str = "displacement",
    rng: Seed = None,
    second_mode: Oscillator | None = None,
    tone: tuple[float, float] | None = None,
    force_memory: float = 0.0,
    cubic: float = 0.0,
    anti_alias: float | None = None,
    missing: float = 0.0,
) -> Record | UnevenRecord:
    """The stationary response to a white force. Each keyword from `second_mode` on breaks one of the assumptions.

    One seed gives the same draws whatever the parameters, and a longer record appends to a shorter.

    Args:
        system: The oscillator.
        duration: The record's length in seconds.
        times: In place of a duration and a rate, any times. They give an `UnevenRecord`, sampled exactly, and so
            without `force_memory`, `cubic` or `anti_alias`.
        sample_rate: Samples per second.
        noise: White measurement noise, as a share of the measured variance.
        scheme: "exact" samples the continuous process; "zoh" holds the force for an eighth of a sample, as the paper
            does.
        quantity: "displacement", "velocity" or "acceleration".
        rng: A seed or a NumPy generator.
        second_mode: Another oscillator, which is added with a force of its own.
        tone: A sinusoid's (frequency, amplitude).
        force_memory: The force's correlation time.
        cubic: Makes the spring ω²(x + cubic·x³), with x in units of the linear response's standard deviation.
        anti_alias: The cut-off of an eighth-order low-pass before sampling. An accelerometer always has one, by default
            at 0.45 of the rate.
        missing: The share of samples lost, four at a time.
    """
    if (duration is None) == (times is None):
        raise ValueError("give either duration or times")
    moments = None if times is None else np.sort(checked_times(times))
    count = positive("duration", duration) * positive("sample_rate", sample_rate) if moments is None else moments.size
    if not 0.5 < count <= MAX_SIMULATED_SAMPLES:
        raise ValueError(
            f"duration={duration} is {count:.3g} samples at sample_rate={sample_rate}; "
            f"simulate from 1 to {MAX_SIMULATED_SAMPLES:,}"
        )
    one_of("scheme", scheme, ("exact", "zoh"))
    derivative = DERIVATIVES.index(one_of("quantity", quantity, DERIVATIVES))
    memory, cubic = not_negative("force_memory", force_memory), not_negative("cubic", cubic)
    cutoff = _cutoff(anti_alias, sample_rate, derivative)
    frequency, amplitude = _checked_tone(tone)
    if not not_negative("missing", missing) < 1:
        raise ValueError(f"missing={missing} is out of range; give a share from 0 to below 1")
    if moments is not None:
        stepped = {
            "force_memory": memory,
            "cubic": cubic,
            "anti_alias": anti_alias,
            "scheme": scheme != "exact" and scheme,
        }
        for name, value in stepped.items():
            if value:
                raise ValueError(f"{name}={value!r} needs even steps; leave it out, or give duration in place of times")
    others = (second_mode.sigma_f if second_mode else 0.0, amplitude / math.sqrt(2))
    noise_deviation = math.sqrt(noise_ratio(noise)) * math.hypot(system.sigma_f, *others)

    def respond(mode: Oscillator, draws: np.random.Generator, deviation: float, cubic: float) -> Floats:
        if moments is not None:
            phases, normals_at = np.diff(moments) * mode.omega_n, draws.standard_normal((moments.size, 3))
            clean = draw_at_steps(phases, mode.zeta, is_velocity(quantity), normals_at)
            return mode.sigma_f * clean + deviation * normals_at[:, 2]
        theta = mode.omega_n / sample_rate
        if not (memory or cubic or cutoff):
            matrices = (_held_matrices if scheme == "zoh" else exact_matrices)(theta, mode.zeta, derivative == 1)
            remember = draws is generator and isinstance(rng, int) and count <= _MOST_REMEMBERED
            normals = _remembered_normals(rng, round(count)) if remember else _normals(draws, round(count))
            response = _linear_response(*matrices, round(count), deviation / mode.sigma_f, normals)
            response *= mode.sigma_f
            return response
        added = deviation * draws.spawn(1)[0].standard_normal(round(count))
        stepped = stepped_response(
            theta, mode.zeta, round(count), derivative, memory * mode.omega_n, cubic, cutoff, draws
        )
        return mode.sigma_f * stepped + added

    generator = np.random.default_rng(rng)
    # Each fault has draws of its own, so that adding one leaves the rest of the record as it was.
    second_draws, tone_draws, gap_draws = generator.spawn(3)
    values = respond(system, generator, noise_deviation, cubic)
    if second_mode:
        values += respond(second_mode, second_draws, 0.0, 0.0)
    if amplitude:
        passed = 1 / math.hypot(1, (frequency / (cutoff * sample_rate)) ** FILTER_ORDER) if cutoff else 1.0
        cycles = frequency / sample_rate * np.arange(values.size) if moments is None else frequency * moments
        values += passed * amplitude * np.sin(math.tau * (cycles + tone_draws.random()))
    if missing:
        values[(gap_draws.random(-(-values.size // _GAP)) < missing).repeat(_GAP)[: values.size]] = np.nan
    if moments is not None:
        return UnevenRecord(moments, values, quantity=quantity, name=quantity)
    return Record(values, sample_rate, quantity=quantity, name=quantity)


def _cutoff(anti_alias: float | None, sample_rate: float, derivative: int) -> float | None:
    """In cycles a sample."""
    if anti_alias is None:
        return 0.45 if derivative == 2 else None
    if not 1e-4 <= (cutoff := positive("anti_alias", anti_alias) / sample_rate) <= 0.5:
        raise ValueError(
            f"anti_alias={anti_alias} is out of range; give a cut-off from {sample_rate / 1e4:g} to {sample_rate / 2:g}"
        )
    return cutoff


def _checked_tone(tone: tuple[float, float] | None) -> tuple[float, float]:
    if tone is None:
        return 0.0, 0.0
    if np.shape(tone) != (2,):
        raise ValueError(f"tone={tone!r} is not a pair; give (frequency, amplitude)")
    return positive("the tone's frequency", tone[0]), not_negative("the tone's amplitude", tone[1])


def _normals(generator: np.random.Generator, count: int) -> Iterator[Floats]:
    """Two draws for the first state, then three a sample, a chunk at a time."""
    yield generator.standard_normal(2)
    for first in range(0, count, _CHUNK):
        yield generator.standard_normal((min(_CHUNK, count - first), 3))


@lru_cache(maxsize=1)
def _remembered_normals(seed: int, count: int) -> list[Floats]:
    """Drawing is most of a simulation's time, and a sweep over parameters repeats one seed."""
    return list(_normals(np.random.default_rng(seed), count))


def _linear_response(
    step: Floats, forcing: Floats, stationary: Floats, count: int, noise: float, normals: Iterable[Floats]
) -> Floats:
    draws = iter(normals)
    state, forcing_root, values = _lower_root(stationary) @ next(draws), _lower_root(forcing), np.empty(count)
    for part, chunk in zip(slices(count, _CHUNK), draws, strict=True):
        run_recursion(step, forcing_root, noise, chunk, state, values[part])
    return values


def exact_matrices(theta: float, zeta: float, velocity: bool) -> tuple[Floats, Floats, Floats]:
    """The step from one sample to the next, the covariance that the force adds, and the stationary one."""
    a11, a12, a21, a22, q11, q12, q22 = transition(theta, zeta, velocity)
    return np.array([[a11, a12], [a21, a22]]), np.array([[q11, q12], [q12, q22]]), np.eye(2)


def _held_matrices(theta: float, zeta: float, velocity: bool) -> tuple[Floats, Floats, Floats]:
    """The same for a held force, with the steps between two kept samples summed into one."""
    hold, _, _ = exact_matrices(theta / _HOLDS_PER_SAMPLE, zeta, velocity)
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
def run_recursion(step: Floats, forcing: Floats, noise: float, draws: Floats, state: Floats, out: Floats) -> None:
    first, second = state[0], state[1]
    for t in range(out.size):
        out[t] = first + noise * draws[t, 2]
        # The push is summed first, since it need not wait for the last step.
        push1, push2 = forcing[0, 0] * draws[t, 0], forcing[1, 0] * draws[t, 0] + forcing[1, 1] * draws[t, 1]
        first, second = (
            push1 + step[0, 0] * first + step[0, 1] * second,
            push2 + step[1, 0] * first + step[1, 1] * second,
        )
    state[0], state[1] = first, second


@kernel
def draw_at_steps(phases: Floats, zeta: float, velocity: bool, normals: Floats) -> Floats:
    """A stationary signal of unit variance, with ω·dt of `phases` between its samples, from two `normals` a sample."""
    signal = np.empty(len(normals))
    signal[0], second = normals[0, 0], normals[0, 1]
    for t in range(1, signal.size):
        a11, a12, a21, a22, q11, q12, q22 = transition(phases[t - 1], zeta, velocity)
        root = math.sqrt(max(q11, 0.0))
        shared = q12 / root if root > 0 else 0.0
        own = math.sqrt(max(q22 - shared**2, 0.0))
        signal[t] = a11 * signal[t - 1] + a12 * second + root * normals[t, 0]
        second = a21 * signal[t - 1] + a22 * second + shared * normals[t, 0] + own * normals[t, 1]
    return signal


def stepped_response(
    theta: float, zeta: float, count: int, derivative: int, memory: float, cubic: float, cutoff: float | None,
    generator: np.random.Generator,
) -> Floats:  # fmt: skip
    """`count` samples of x's `derivative`, for ẍ + 2ζẋ + x + cubic·x³ = force, with unit variance if linear.

    Time is in radians of the natural frequency, `theta` a sample. The force's correlation time is `memory`, and
    `cutoff`, in cycles a sample, is a Butterworth low-pass filter's before sampling.
    """
    steps = 8 * math.ceil(theta * math.sqrt(max(cubic, 1.0)) / (0.8 if cubic else 2.5))
    settling = min(math.ceil(6 * (1 / zeta + 2 * zeta + memory) / theta + 10 / (cutoff or 1)), 1_000_000)
    if steps * (count + settling) > _MOST_STEPS:
        raise ValueError(
            f"{count:,} samples of {steps:,} steps each are too many to simulate; shorten the record or lower cubic"
        )
    step = theta / steps
    strength = 1 / _linear_deviation(zeta, 0, memory, None)
    keep = math.exp(-step / memory) if memory else 0.0
    sections = None if cutoff is None else scipy.signal.butter(FILTER_ORDER, 2 * cutoff / steps, output="sos")
    state, filter_state = np.zeros(3), np.zeros((FILTER_ORDER // 2, 2))

    # Settling has draws of its own, so that its length does not shift the record's.
    for draws, length in ((generator.spawn(1)[0], settling), (generator, count)):
        values, chunk = np.empty(length), max(_CHUNK_STEPS // steps, 1)
        for first in range(0, length, chunk):
            fine = draws.standard_normal(min(chunk, length - first) * steps) * (strength * (1 - keep) / math.sqrt(step))
            _advance(step, zeta, keep, cubic, derivative, state, fine)
            if sections is not None:
                fine, filter_state = scipy.signal.sosfilt(sections, fine, zi=filter_state)
            values[first : first + chunk] = fine[::steps]
    # Only acceleration owes its size to the filter: without one its variance is infinite.
    corner = math.tau * cutoff / theta if cutoff and derivative == 2 else None
    return values / (strength * _linear_deviation(zeta, derivative, memory, corner))


def _linear_deviation(zeta: float, derivative: int, memory: float, corner: float | None) -> float:
    """The standard deviation of the linear response to a force of unit density."""
    near = 1 + zeta * np.sinh(np.linspace(-12, 12, 2000))
    omega = np.union1d(np.geomspace(1e-7, 1e7, 6000), near[near > 0])
    density = omega ** (2 * derivative) / ((1 - omega**2) ** 2 + (2 * zeta * omega) ** 2) / (1 + (memory * omega) ** 2)
    if corner:
        density /= 1 + (omega / corner) ** (2 * FILTER_ORDER)
    return math.sqrt(np.trapezoid(density, omega) / math.pi)


@kernel
def _advance(
    step: float, zeta: float, keep: float, cubic: float, derivative: int, state: Floats, values: Floats
) -> None:
    """Replace each step's random push with the response. The linear part is exact under a held force."""
    a11, a12, a21, a22 = transition(step, zeta, False)[:4]
    x, v, force = state
    for t in range(values.size):
        force = keep * force + values[t]
        # Half the spring's excess before and half after; held like the force, it would feed energy in.
        v -= step / 2 * cubic * x**3
        x, v = force + a11 * (x - force) + a12 * v, a21 * (x - force) + a22 * v
        v -= step / 2 * cubic * x**3
        values[t] = x if derivative == 0 else v if derivative == 1 else force - x - 2 * zeta * v - cubic * x**3
    state[0], state[1], state[2] = x, v, force
