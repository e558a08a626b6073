"""Whether a followed point oscillates, and its displacement along its own path."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft

from sdofcore._numerics.arrays import Complexes, Floats

FEWEST_CYCLES = 2.2
_FEWEST_SAMPLES = 24
_SMALLEST = 0.01  # reduced pixels
_DECAYS = np.array([0, 1, 2.5, 6, 15, 40])  # e-folds over the stretch


@dataclass(frozen=True, eq=False)
class Swing:
    """The damped cosine that best describes a path.

    `evidence` grows with the cycles seen and the share of the motion that they explain, and says whether there is an
    oscillation. `merit` grows with how cleanly, how long and how far it swings, and says which path shows it best.
    """

    frequency: float
    direction: complex
    amplitude: float
    evidence: float
    merit: float
    misfit: float


def judge(times: Floats, places: Complexes) -> Swing | None:
    seen = np.isfinite(places)
    if seen.sum() < _FEWEST_SAMPLES:
        return None
    moments = times[seen]
    step = float(np.median(np.diff(times)))
    grid = np.linspace(moments[0], moments[-1], min(round((moments[-1] - moments[0]) / step), 4 * moments.size) + 1)
    step, path = grid[1] - grid[0], np.interp(grid, moments, places[seen])
    # The swing may begin with the clip, or at a release. That is where it moves fastest, or just before.
    speed = np.abs(np.diff(path))
    speed = np.minimum(speed[1:], speed[:-1])
    starts = {0, int(np.argmax(speed >= 0.7 * np.quantile(speed, 0.98)))}
    fits = [(*_strongest(path[start:]), start) for start in starts if path.size - start >= _FEWEST_SAMPLES]
    evidence, pace, direction, amplitude, start = max(fits, key=lambda fit: fit[0])
    if amplitude < _SMALLEST or not evidence:
        return None
    misfit = _misfit((path[start:] / direction).real, pace)
    covered = seen.mean()
    merit = -math.log(misfit) + 4 * math.log(covered) + 0.5 * math.log(amplitude) + 0.5 * math.log(evidence)
    return Swing(
        pace / step,
        direction,
        amplitude,
        evidence * moments.size / (int(np.ptp(np.flatnonzero(seen))) + 1),
        merit,
        misfit,
    )


def _strongest(path: Complexes) -> tuple[float, float, complex, float]:
    """The evidence, cycles a sample, direction and amplitude of the damped cosine that explains most of a path."""
    count = path.size
    along = np.linspace(0, 1, count)
    trend = np.linalg.qr(np.vander(along, 2))[0]
    moves = np.array([path.real, path.imag])
    moves -= moves @ trend @ trend.T
    envelopes = np.exp(-np.outer(_DECAYS, along))
    size = fft.next_fast_len(4 * count, real=True)
    spectra = fft.rfft((envelopes[:, None] * moves).astype(np.float32), size)
    norms = np.sum(envelopes**2, axis=1)
    lasts = envelopes.sum(axis=1) ** 2 / norms
    paces = np.arange(spectra.shape[-1]) / size
    power = np.sum(spectra.real**2 + spectra.imag**2, axis=1)
    explained = 2 * power / norms[:, None]
    is_peak = (explained[:, 1:-1] > explained[:, :-2]) & (explained[:, 1:-1] >= explained[:, 2:])
    allowed = is_peak & (np.outer(lasts, paces[1:-1]) >= FEWEST_CYCLES) & (paces[1:-1] < 0.46)
    # A peak is weighed against the motion from a third of its frequency upwards, so that drift does not hide it.
    above = 2 * np.cumsum(power[0, ::-1])[::-1] / size
    shares = explained[:, 1:-1] / (above[np.arange(1, paces.size - 1) // 3] + 1e-12)
    k, at = np.unravel_index(np.argmax(allowed * shares * explained[:, 1:-1] ** 0.25), allowed.shape)
    if not allowed[k, at]:
        return 0.0, 0.0, 1, 0.0
    x, y = spectra[k, :, at + 1].astype(complex)
    direction = np.exp(0.5j * math.atan2(2 * (x * y.conjugate()).real, abs(x) ** 2 - abs(y) ** 2))
    # Motion across the swing says nothing against it.
    axis = np.array([direction.real, direction.imag], np.float32)
    own = 2 * np.abs(axis @ spectra[k, :, at + 1]) ** 2 / norms[k]
    share = own / (2 * np.sum(np.abs(axis @ spectra[0, :, (at + 1) // 3 :]) ** 2) / size + 1e-12)
    cycles = min(lasts[k] * paces[at + 1], 16)
    return -cycles * math.log(1 - min(share, 0.98)), paces[at + 1], direction, math.sqrt(2 * own / norms[k])


def _misfit(motion: Floats, pace: float) -> float:
    """The share of a motion's size that cosines leave unexplained, when each may have its own size and phase."""
    length = min(max(round(3 / pace), 16), motion.size)
    along, phase = np.linspace(-1, 1, length), 2 * np.pi * pace * np.arange(length)
    waves = [wave(phase) * along**power for wave in (np.cos, np.sin) for power in range(3)]
    basis = np.linalg.qr(np.column_stack([np.ones(length), along, *waves]))[0]
    starts = np.linspace(0, motion.size - length, 2 * motion.size // length).astype(int)
    pieces = motion[starts[:, None] + np.arange(length)]
    parts = pieces @ basis
    left = np.linalg.norm(pieces - parts @ basis.T, axis=1).sum()
    return float(np.clip(left / (np.linalg.norm(parts[:, 2:], axis=1).sum() + 1e-12), 1e-3, 10))


def displacement(places: Complexes, direction: complex) -> Floats:
    """Along the arc if the path is one, as a pendulum's is, and otherwise along `direction`. It has a mean of 0."""
    if abs(direction.imag) > abs(direction.real):
        direction *= -np.sign(direction.imag)  # up is positive, as is right
    path = (places - places.mean()) / direction
    x, y = path.real, path.imag
    # A circle, written so that it may also be a straight line.
    terms = np.c_[np.abs(path) ** 2, x, np.ones(x.size)]
    bend, slope, _ = coefficients = np.linalg.lstsq(terms, y)[0]
    if bend and np.var(y - terms @ coefficients) < 0.2 * np.var(y):
        centre = complex(-slope, 1) / (2 * bend)
        arms = (path - centre) / -centre
        x = np.sign(bend) * np.angle(arms) * np.abs(path - centre).mean()
    return x - x.mean()
