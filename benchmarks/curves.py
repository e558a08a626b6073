"""How often `fit_response`'s 95% intervals cover the truth, on simulated curves, frequency responses and spectra."""

import time

import numpy as np
from common import Report, first_seed
from scipy import signal

from sdofcore import Response, fit_response

CURVES, STRUCTURES = 400, 100


def curve(rng, phase=False, errors=False):
    """10 to 100 points of any quantity, with 1 to 8% of noise that is even, proportional or between."""
    frequency, zeta = 10 ** rng.uniform(-1, 4), 10 ** rng.uniform(-2.3, -0.6)
    count, reach = round(10 ** rng.uniform(1, 2)), min(rng.uniform(3, 8) * zeta, 0.8)
    ratio = 1 + reach * (np.linspace(-1, 1, count) + rng.uniform(-0.2, 0.2))
    exact = (1j * ratio) ** rng.integers(3) / (1 - ratio**2 + 2j * zeta * ratio)
    size = np.abs(exact) / np.abs(exact).max()
    spread = rng.uniform(0.01, 0.08) * [0.5 * size**0, size, 0.2 + 0.6 * size][rng.integers(3)]
    lag = rng.choice([-1, 1]) * np.angle(exact) + np.radians(rng.uniform(1, 5)) * rng.standard_normal(count)
    measured = np.abs(size + spread * rng.standard_normal(count))
    response = Response(frequency * ratio, measured, phase=lag if phase else None, errors=spread if errors else None)
    return response, [(frequency, zeta)]


def _modes(rng):
    return list(zip([20, 55, 110, 170] * rng.uniform(0.85, 1.15, 4), rng.uniform(0.008, 0.03, 4), strict=True))


def _accelerance(rng, frequency, modes):
    ratios = [(frequency / centre, zeta) for centre, zeta in modes]
    return sum(rng.choice([-1, 1]) * rng.uniform(0.4, 1) * r**2 / (1 - r**2 + 2j * zeta * r) for r, zeta in ratios)


def frequency_response(rng, phase=True):
    """Four modes on 1,600 lines, with noise both even and proportional."""
    frequency, modes = np.arange(1, 1601) / 6.4, _modes(rng)
    exact = _accelerance(rng, frequency, modes)
    measured = exact + np.hypot(0.1, 0.02 * np.abs(exact)) * (rng.standard_normal((1600, 2)) @ [1, 1j])
    return Response(frequency, measured if phase else np.abs(measured)), modes


def spectrum(rng):
    """Welch's spectrum of four minutes of four modes under a random force."""
    rate, samples, modes = 512, 1 << 17, _modes(rng)
    gain = _accelerance(rng, np.fft.rfftfreq(samples, 1 / rate), modes)
    values = np.fft.irfft(gain * np.fft.rfft(rng.standard_normal(samples))) + 0.3 * rng.standard_normal(samples)
    return Response(*signal.welch(values, rate, nperseg=8192), power=True), modes


CASES = {
    "amplitude": (curve, CURVES),
    "amplitude and error bars": (lambda rng: curve(rng, errors=True), CURVES),
    "amplitude and phase": (lambda rng: curve(rng, phase=True), CURVES),
    "complex response, four modes": (frequency_response, STRUCTURES),
    "its amplitude alone": (lambda rng: frequency_response(rng, phase=False), STRUCTURES),
    "power spectrum, four modes": (spectrum, STRUCTURES),
}


def score(make, count, rng):
    """The shares of true modes whose frequency and damping are covered (a missed one is not), and the false modes."""
    covered, false = [], 0
    for _ in range(count):
        response, truths = make(rng)
        modes = list(fit_response(response).modes)
        for frequency, zeta in truths:
            mode = min(modes, key=lambda mode: abs(mode.frequency - frequency), default=None)
            if mode and abs(mode.frequency / frequency - 1) < 3 * zeta:
                modes.remove(mode)
                ends = mode.interval("frequency"), mode.interval("zeta")
                covered.append([low < true < high for true, (low, high) in zip((frequency, zeta), ends, strict=True)])
            else:
                covered.append([False, False])
        false += len(modes)
    return *np.mean(covered, axis=0), false


if __name__ == "__main__":
    seed, report = first_seed(__doc__), Report()
    for name, (make, count) in CASES.items():
        began = time.process_time()
        frequency, zeta, false = score(make, count, np.random.default_rng(seed))
        each = (time.process_time() - began) / count
        text = f"frequency {frequency:.1%}, damping {zeta:.1%}, {false} false modes, {1000 * each:.0f} ms each"
        report.figure(f"{count} × {name}", text, min(frequency, zeta) >= 0.92)
    report.finish()
