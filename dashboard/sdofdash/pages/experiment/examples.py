"""Simulated series, with the scatter and the offsets of real ones."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from sdofcore import Oscillator, Record, free_response
from sdofdash.pages.data.examples import Example


@dataclass(frozen=True)
class Series:
    """Each of the `values` is recorded twice. `frequency` gives the true one for a value."""

    name: str
    teaser: str
    values: tuple[int, ...]
    unit: str
    frequency: Callable[[float], float]


SERIES = {
    "pendulum": Series(
        "A pendulum, and g",
        "Six lengths, each measured to the top of the bob.",
        (25, 40, 60, 80, 100, 125),
        "cm",
        lambda cm: math.sqrt(981 / (cm + 2)) / math.tau,
    ),
    "spring": Series(
        "A mass on a spring",
        "Five masses give its stiffness, and its own mass.",
        (100, 150, 200, 300, 400),
        "g",
        lambda grams: math.sqrt(25_000 / (grams + 12)) / math.tau,
    ),
    "cantilever": Series(
        "A ruler in a soft clamp",
        "Does the cantilever's law hold? See the residuals.",
        (100, 125, 150, 200, 250, 300),
        "mm",
        lambda mm: 0.8e6 / (mm + 12) ** 2,
    ),
}


def recordings(key: str) -> dict[str, Example]:
    """Those of the series with this `key`, by keys of their own."""
    series = SERIES[key]
    names = {f"{value} {series.unit}, trial {trial}": (value, trial) for value in series.values for trial in (1, 2)}
    return {name: Example(name, name, "", "", partial(_ring_down, key, *each)) for name, each in names.items()}


def _ring_down(key: str, value: int, trial: int) -> Record:
    rng = np.random.default_rng([value, trial])
    frequency = SERIES[key].frequency(value) * (1 + rng.normal(0, 0.004))
    rate = float(round(30 * frequency))
    swing = free_response(Oscillator(math.tau * frequency, 0.012), np.arange(900) / rate)
    return Record(swing + rng.normal(0, 0.02, swing.size), rate, name="displacement", quantity="displacement")
