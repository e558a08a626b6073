"""Records to try the page on. Links name them by key, so neither keys nor recipes change."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import solve_ivp

from sdofcore import Oscillator, Record, simulate, simulate_beam, simulate_forced
from sdofdash.pages.explore.sources import SUNSPOTS_ABOUT, SUNSPOTS_LABEL, read_sunspots
from sdofdash.parameters import Snapshot


@dataclass(frozen=True)
class Example:
    key: str
    name: str
    teaser: str
    about: str
    build: Callable[[], Record]

    def read(self, choices: Snapshot, progress: Callable[[float], None]) -> Record:
        if choices.kind == "curve":
            raise ValueError("this example is a record against time, and no resonance curve.")
        record = self.build()
        return record if choices.rate is None else relabel(record, sample_rate=choices.rate)


def relabel(
    record: Record, *, sample_rate: float | None = None, quantity: str | None = None, unit: str | None = None
) -> Record:
    """The same samples, with whatever is given in place of the record's own."""
    return Record(
        record.values,
        sample_rate or record.sample_rate,
        quantity=quantity or record.quantities,
        name=record.names,
        unit=unit or record.units,
        time_unit=record.time_unit,
        start=record.start,
        notes=record.notes,
    )


def _ambient(
    frequency: float, zeta: float, duration: float, rate: float, rng: np.random.Generator
) -> NDArray[np.float64]:
    system = Oscillator(math.tau * frequency, zeta)
    return simulate(system, duration=duration, sample_rate=rate, quantity="velocity", rng=rng).values


def _ruler() -> Record:
    rate, rng = 200.0, np.random.default_rng(1)
    times = np.arange(0, 20, 1 / rate)
    ring_down = Oscillator(math.tau * 8.5, 0.02).covariance
    values = rng.normal(0, 0.03, times.size)
    for flick, size in ((1.0, 6.0), (7.5, 4.0), (13.5, 5.0)):
        values += size * ring_down(times - flick) * (times >= flick)
    return Record(values, rate, quantity="acceleration", name="tip", unit="m/s²")


def _floor() -> Record:
    rate, duration, rng = 128.0, 600, np.random.default_rng(2)
    values = _ambient(6.2, 0.03, duration, rate, rng) + 0.5 * _ambient(14.8, 0.02, duration, rate, rng)
    fan = 0.3 * np.sin(math.tau * 24.5 * np.arange(values.size) / rate)
    values += fan + rng.normal(0, 0.15, values.size)
    return Record(0.1 * values, rate, quantity="velocity", name="mid-span", unit="mm/s")


def _building() -> Record:
    rate, duration, rng = 32.0, 900, np.random.default_rng(3)
    storeys = np.array([4, 3, 2, 1])
    values = rng.normal(0, 0.1, (round(rate * duration), storeys.size))
    for order, (frequency, zeta) in enumerate(((1.2, 0.02), (3.45, 0.015), (5.3, 0.012))):
        shape = np.sin((2 * order + 1) * math.pi * storeys / 9)  # of a uniform shear frame
        values += np.outer(_ambient(frequency, zeta, duration, rate, rng), shape) / (order + 1)
    names = ["roof", "floor 3", "floor 2", "floor 1"]
    return Record(values, rate, quantity="velocity", name=names, unit="mm/s")


def _pendulum() -> Record:
    def swing(_: float, state: NDArray[np.float64]) -> tuple[float, float]:
        angle, rate = state
        return rate, -9.81 * math.sin(angle) - 0.02 * rate - 0.012 * rate * abs(rate)

    times = np.arange(0, 120, 1 / 30)
    angles = solve_ivp(swing, (0, 120), (math.radians(75), 0), "DOP853", times, rtol=1e-8).y[0]
    values = np.degrees(angles) + np.random.default_rng(6).normal(0, 0.2, times.size)
    return Record(values, 30, quantity="displacement", name="angle", unit="°")


def _hammer() -> Record:
    rate, rng = 4096.0, np.random.default_rng(7)
    times = np.arange(0, 8, 1 / rate)
    hits = ((0.1, 120), (2.1, 90), (4.1, 140), (6.1, 105))
    force = sum(size * np.exp(-(((times - hit) / 0.0005) ** 2)) for hit, size in hits)
    frequency = np.fft.rfftfreq(times.size, 1 / rate)
    modes = ((88, 0.012, 1.0), (243, 0.008, -0.5), (476, 0.006, 0.4))
    accelerance = sum(
        -gain * frequency**2 / (f**2 - frequency**2 + 2j * zeta * f * frequency) for f, zeta, gain in modes
    )
    columns = np.column_stack([np.fft.irfft(accelerance * np.fft.rfft(force)), force])
    columns += rng.normal(0, 0.05, columns.shape)
    return Record(columns, rate, quantity=["acceleration", "force"], name=["beam", "hammer"], unit=["m/s²", "N"])


def _mast() -> Record:
    record = simulate(Oscillator(math.tau * 2, 0.05), duration=60, sample_rate=16, noise=0.05, rng=8)
    return Record(record.values, record.sample_rate, quantity="displacement", name="top", unit="mm")


def _shaker() -> Record:
    system = Oscillator(math.tau * 50, 0.1)
    return simulate_forced(system, duration=2, force="multisine", cubic=0.1, noise=0.005, rng=4)


def _cantilever() -> Record:
    return simulate_beam(80, positions=(0.3, 0.5, 0.8, 1.0), duration=1, noise=0.005, rng=5)


EXAMPLES = {
    example.key: example
    for example in (
        Example(
            "ruler",
            "Flicked ruler (simulated)",
            "Three free decays, as a phone would record them.",
            "Simulated with one mode at 8.5 Hz and 2% damping.",
            _ruler,
        ),
        Example(
            "pendulum",
            "Wide pendulum (simulated)",
            "Frequency and damping that change as the swing dies.",
            "Simulated with a length of 1 m, which gives 0.4985 Hz at small amplitude, and released from 75° in air.",
            _pendulum,
        ),
        Example(
            "hammer",
            "Hammer test (simulated)",
            "Four hits, with a frequency response and its coherence.",
            "Simulated with modes at 88 Hz (1.2%), 243 Hz (0.8%) and 476 Hz (0.6%).",
            _hammer,
        ),
        Example(
            "floor",
            "Floor and fan (simulated)",
            "Two modes, and a tone that is not one.",
            "Simulated with modes at 6.2 Hz (3%) and 14.8 Hz (2%), and a fan at 24.5 Hz.",
            _floor,
        ),
        Example(
            "building",
            "Four storeys (simulated)",
            "A sensor on each floor gives mode shapes.",
            "Simulated with modes at 1.2 Hz (2%), 3.45 Hz (1.5%) and 5.3 Hz (1.2%).",
            _building,
        ),
        Example(
            "shaker",
            "Shaker test (simulated)",
            "A measured force, for the ODE and the hybrid model.",
            "Simulated at 50 Hz and 10% damping, with a spring that stiffens as x + 0.1x³.",
            _shaker,
        ),
        Example(
            "cantilever",
            "Cantilever (simulated)",
            "Four sensors, for the beam and the neural field.",
            "Simulated with a length of 1 and a stiffness of 80; the sensors are at 0.3, 0.5, 0.8 and 1.",
            _cantilever,
        ),
        Example(
            "mast",
            "Mast in the wind (simulated)",
            "One oscillator under a random force, for the flow.",
            "Simulated at 2 Hz and 5% damping. Try the flow under Fit a model.",
            _mast,
        ),
        Example("sunspots", SUNSPOTS_LABEL, "Three centuries of real observations.", SUNSPOTS_ABOUT, read_sunspots),
    )
}
