"""Whether a followed point oscillates, when it does, and its displacement along its own path."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from sdofcore._numerics.arrays import Complexes, Floats, runs

_FEWEST_CYCLES = 2.2  # in the whole stretch
_FEWEST_LASTING = 1.2  # before it dies away, which is a damping ratio of about a quarter
_MANY_CYCLES = 10
_FEWEST_SAMPLES = 32
_SMALLEST = 0.01  # reduced pixels
_DECAYS = np.array([0, 2.5, 7, 20, 60])  # e-folds over the stretch


@dataclass(frozen=True, eq=False)
class Swing:
    """The damped cosine that best describes a path.

    `evidence` grows with the cycles seen and the share of the motion that they explain, and says whether there is an
    oscillation. `merit` grows with how cleanly, how long and how far it swings, and says which path shows it best.
    """

    start: float
    frequency: float
    decay_rate: float
    direction: complex
    amplitude: float
    evidence: float
    misfit: float
    merit: float


def judge(times: Floats, places: Complexes) -> Swing | None:
    seen = np.flatnonzero(np.isfinite(places))
    if seen.size < _FEWEST_SAMPLES:
        return None
    moments = times[seen]
    count = min(round((moments[-1] - moments[0]) / np.median(np.diff(times))), 4 * seen.size) + 1
    grid, step = np.linspace(moments[0], moments[-1], count, retstep=True)
    path = np.interp(grid, moments, places[seen])
    # The swing begins with the clip, or else at a release, soon after which it moves fastest.
    speed = np.abs(np.diff(path))
    speed = np.minimum(speed[1:], speed[:-1])
    release = int(np.argmax(speed >= 0.7 * np.sort(speed)[-1 - speed.size // 50]))
    starts = [0, release] if 0.04 * count < release < count - _FEWEST_SAMPLES else [0]
    evidence, pole, direction, amplitude, start = max(((*_strongest(path[i:]), i) for i in starts), key=lambda x: x[0])
    is_passing = abs(path[-1] - path[start]) > 40 + 10 * amplitude  # as a walker's bobbing head is
    if amplitude < _SMALLEST or is_passing or not evidence:
        return None
    # Only what was measured counts, and not the straight lines across gaps.
    is_used, frequency = moments >= grid[start], float(pole.imag / math.tau / step)
    cycles, motion = (moments[is_used] - grid[start]) * frequency, (places[seen][is_used] / direction).real
    # A second mode spoils only the long windows, and a slip of the tracker spoils both.
    (misfit, lasting), (jitter, _) = _misfit(cycles, motion, 3, degree=2), _misfit(cycles, motion, 0.75, degree=1)
    if lasting >= _MANY_CYCLES:
        # No one cosine describes a swing whose pace changes with its size, or which is started again and again.
        evidence = max(evidence, 20 * math.log(0.33 / misfit))
    evidence *= seen.size / int(seen[-1] - seen[0] + 1) * math.sqrt(min(1.5 * seen.size / times.size, 1))
    merit = math.log((seen.size / times.size) ** 3 * math.sqrt(amplitude * evidence / misfit / jitter))
    return Swing(grid[start], frequency, float(-pole.real / step), direction, amplitude, evidence, misfit, merit)


def _strongest(path: Complexes) -> tuple[float, complex, complex, float]:
    """The evidence, pole per sample, direction and amplitude of the damped cosine that explains most of a path."""
    count = path.size
    along = np.linspace(0, 1, count)
    path = path - path.mean()
    path -= (along - 0.5) * (path @ (along - 0.5)) / np.sum((along - 0.5) ** 2)
    envelopes = np.exp(-np.outer(_DECAYS, along))
    size = fft.next_fast_len(3 * count, real=True)
    spectra = fft.rfft((envelopes[:, None] * [path.real, path.imag]).astype(np.float32), size)
    norms = np.sum(envelopes**2, axis=1)
    paces = np.arange(1, spectra.shape[-1] - 1) / size
    power = np.sum(spectra.real**2 + spectra.imag**2, axis=1)
    explained = power[:, 1:-1] / norms[:, None]
    allowed = (power[:, 1:-1] > power[:, :-2]) & (power[:, 1:-1] >= power[:, 2:])
    allowed &= np.outer(envelopes.sum(axis=1) ** 2 / norms, paces) >= _FEWEST_LASTING
    allowed &= (paces * count >= _FEWEST_CYCLES) & (paces < 0.46)
    # A peak is weighed against the motion from a third of its frequency upwards, so that drift does not hide it.
    above = np.cumsum(power[0, ::-1])[::-1][np.arange(1, paces.size + 1) // 3] + 1e-9
    k, at = np.unravel_index(np.argmax(allowed * explained**1.25 / above), allowed.shape)
    if not allowed[k, at]:
        return 0.0, 0.0, 1, 0.0
    x, y = spectra[k, :, at + 1].astype(complex)
    direction = complex(np.exp(0.5j * math.atan2(2 * (x * y.conjugate()).real, abs(x) ** 2 - abs(y) ** 2)))
    motion = (path / direction).real
    pole, wave, rest = _damped_cosine(motion, complex(-_DECAYS[k], math.tau * paces[at] * (count - 1)))
    cycles, envelope = pole.imag / math.tau, np.exp(min(pole.real, 0) * along)
    lasting = cycles * envelope.mean() ** 2 / np.mean(envelope**2)
    if cycles < _FEWEST_CYCLES or lasting < _FEWEST_LASTING:
        return 0.0, 0.0, 1, 0.0
    left, whole = np.sum(np.abs(fft.rfft([rest, rest + wave])[:, math.ceil(cycles / 3) :]) ** 2, axis=1)
    evidence = min(lasting, 16) * -math.log(min(left / (whole + 1e-12) + 0.003, 1))
    return evidence, pole / (count - 1), direction, float(np.abs(wave).max())


def _damped_cosine(motion: Floats, pole: complex) -> tuple[complex, Floats, Floats]:
    """Gauss-Newton steps from a `pole` per stretch: the better pole, its wave, and what that and a line leave."""
    along = np.linspace(0, 1, motion.size)
    for is_last in (False, False, True):
        wave = np.exp(pole * along)
        terms = np.array([wave.real, wave.imag, along * wave.real, along * wave.imag, along**0, along])
        weights = np.linalg.solve(terms @ terms.T + 1e-9 * np.eye(6), terms @ motion)
        if not is_last:
            step = complex(weights[2], -weights[3]) / (complex(weights[0], -weights[1]) or 1)
            pole += step / max(abs(step) / (1 + 0.4 * abs(pole.real)), 1)
    return pole, weights[:4] @ terms[:4], motion - weights @ terms


def _misfit(cycles: Floats, motion: Floats, span: float, degree: int) -> tuple[float, float]:
    """The share of a motion left when each `span` of cycles has its own cosine; and for how many cycles it is large."""
    length = min(max(round(span * motion.size / (cycles[-1] + 1e-9)), 6 * degree + 4), motion.size)
    starts = np.linspace(0, motion.size - length, 2 * motion.size // length).astype(int)
    size, left = _local_fits(cycles, motion, starts, length, degree)
    lasting = cycles[-1] * size.mean() ** 2 / (np.mean(size**2) + 1e-12)
    return float(np.clip(left.sum() / (size.sum() + 1e-12), 1e-3, 10)), lasting


def _local_fits(cycles: Floats, motion: Floats, starts: np.ndarray, length: int, degree: int) -> tuple[Floats, Floats]:
    """For each window, the root mean square of a cosine with a polynomial envelope, and of what it leaves."""
    at, pieces = (sliding_window_view(each, length)[starts] for each in (cycles, motion))
    along, wave = at - at.mean(axis=1, keepdims=True), sliding_window_view(np.exp(2j * np.pi * cycles), length)[starts]
    waves = [part * along**power for part in (wave.real, wave.imag) for power in range(degree + 1)]
    terms = np.stack([*waves, along**0, along], axis=1)
    normal = terms @ terms.mT + 1e-6 * np.eye(terms.shape[1])
    left = pieces - (np.linalg.solve(normal, terms @ pieces[..., None]).mT @ terms)[:, 0]
    drift = np.mean(pieces * along, axis=1) ** 2 / along.var(axis=1)
    return np.sqrt(np.maximum(pieces.var(axis=1) - drift - left.var(axis=1), 0)), left.std(axis=1)


def expected_places(times: Floats, places: Complexes, swing: Swing) -> Complexes:
    """Where a swing puts its object from its start on, by a fit that stray places hardly move."""
    since = times - swing.start
    wave = np.exp(complex(-max(swing.decay_rate, 0), math.tau * swing.frequency) * np.maximum(since, 0))
    terms = np.c_[np.ones(times.size), wave, wave.conj(), wave**2, wave.conj() ** 2, np.abs(wave) ** 2]  # with an arc
    used = np.isfinite(places) & (since >= 0)
    weights = np.ones(used.sum())
    for _ in range(4):
        fitted = terms @ np.linalg.lstsq(terms[used] * weights[:, None], places[used] * weights, rcond=1e-3)[0]
        weights = 1 / np.hypot(np.abs(places - fitted)[used], 0.05 * swing.amplitude)
    return np.where(since >= 0, fitted, np.nan)


def free_stretch(times: Floats, motion: Floats, frequency: float) -> slice:
    """Without the ends in which a hand draws the object aside, holds it or catches it. Of several swings, the best."""
    length = max(round(1.5 * times.size / (frequency * (times[-1] - times[0]))), 14)
    if times.size < 2 * length:
        return slice(None)
    starts = np.arange(0, times.size - length + 1, max(length // 24, 1))
    size, left = _local_fits(times * frequency, motion, starts, length, degree=1)
    usual = np.median((left / (size + 1e-12))[size >= np.median(size)])
    # A tail that fades into the noise is no fault, so a small misfit is allowed however small the swing.
    is_free = left < np.maximum(max(3 * usual, 0.06) * size, np.minimum(2 * np.median(left), size))
    stretches = runs(is_free)
    energies = np.array([np.sum(size[start:stop] ** 2) for start, stop in stretches])
    if not energies.size:
        return slice(None)
    kept = stretches[energies >= 0.1 * energies.max()]
    if np.any(size[kept[1:, 0]] > 1.3 * size[kept[:-1, 1] - 1]):  # it was started again, and not merely hidden
        kept = stretches[[energies.argmax()]]
    # The outermost windows that pass may still hold a little of the hand.
    first = starts[kept[0, 0]] + length // 4 if kept[0, 0] else 0
    last = starts[kept[-1, 1] - 1] + 3 * length // 4 if kept[-1, 1] < starts.size else times.size
    return slice(first, last) if last - first >= max(2 * length, 40) else slice(None)


def displacement(places: Complexes, direction: complex, free: slice) -> Floats:
    """Along the arc if the `free` stretch is one, as a pendulum's is, and otherwise along `direction`."""
    if abs(direction.imag) > abs(direction.real):
        direction *= -np.sign(direction.imag)  # up is positive, as is right
    path = (places - places[free].mean()) / direction
    along, across = path.real, path[free].imag
    # A circle, written so that it may also be a straight line.
    terms = np.c_[np.abs(path) ** 2, along, np.ones(along.size)][free]
    bend, slope, _ = coefficients = np.linalg.lstsq(terms, across)[0]
    if bend and np.var(across - terms @ coefficients) < 0.2 * np.var(across) < 0.1 * np.var(along[free]):
        centre = complex(-slope, 1) / (2 * bend)
        along = np.sign(bend) * np.angle(1 - path / centre) * np.abs(path[free] - centre).mean()
    return along - along[free].mean()
