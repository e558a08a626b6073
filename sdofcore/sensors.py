"""Which of a phone's two motion sensors shows the vibration.

Neither suits every test. A floor hardly turns a phone, and on a string it feels no sideways acceleration at all, only
the pull at twice the swing's frequency.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.fourier import hann, power
from sdofcore.record import Record

ACCELEROMETER, GYROSCOPE = "accelerometer", "gyroscope"
_ANGULAR_RATE = re.compile(r"(rad|deg|°)\s*/\s*s(ec)?|dps", re.IGNORECASE)
_MOST_SAMPLES, _DRIFT_BINS = 2**17, 3
# The highest bin of noise stands about 15 times above its median.
_SWING_HEIGHT = 30.0
# Two sensors' files seldom start and end together, so their counts of cycles agree only to this share.
_SAME_CYCLES = 0.05


class HighestBin(NamedTuple):
    """A spectrum's highest point: its `cycles` in the whole recording, and its `height` over the median."""

    cycles: float
    height: float


def sensor_of(quantity: str | None, unit: str, name: str) -> str | None:
    if quantity == "acceleration":
        return ACCELEROMETER
    return GYROSCOPE if quantity and (_ANGULAR_RATE.fullmatch(unit) or "gyr" in name.lower()) else None


def highest_peak(axes: Sequence[Floats]) -> HighestBin:
    """The spectrum is that of the steps, so that a drift is no peak."""
    steps = np.diff(np.array([axis[:_MOST_SAMPLES] for axis in axes], float))
    steps = np.nan_to_num(steps, posinf=0, neginf=0) * hann(steps.shape[1])
    spectrum = power(steps)[:, _DRIFT_BINS:].sum(axis=0)
    cycles = (_DRIFT_BINS + int(spectrum.argmax())) * (len(axes[0]) - 1) / steps.shape[1]
    return HighestBin(cycles, float(spectrum.max() / (np.median(spectrum) + 1e-300)))


def is_on_a_string(pull: HighestBin, turn: HighestBin) -> bool:
    """Whether the accelerometer's peak is at twice the frequency of the gyroscope's, to within their bins."""
    return turn.height > _SWING_HEIGHT and abs(pull.cycles - 2 * turn.cycles) < 3 + _SAME_CYCLES * pull.cycles


def clearer_sensor(record: Record, channels: list[int]) -> str | None:
    """The quantity of the sensor with the taller peak, but never of a string's pull; None without both sensors."""
    kinds = list(map(sensor_of, record.quantities, record.units, record.names))
    sensors = [[i for i in channels if kinds[i] == sensor] for sensor in (ACCELEROMETER, GYROSCOPE)]
    if not all(sensors):
        return None
    pull, turn = (highest_peak([record.values[:, i] for i in axes]) for axes in sensors)
    # A string's pull follows the square of the turning rate, as a bounce near twice a sway's frequency does not.
    rates, pulls = (np.nan_to_num(record.values[:_MOST_SAMPLES, axes]) for axes in sensors[::-1])
    square, pulls = (each - each.mean(axis=0) for each in (np.sum(rates**2, axis=1), pulls))
    locked = np.sum((square @ pulls) ** 2) > (square @ square) * np.sum(pulls**2) / 4
    return "velocity" if (locked and is_on_a_string(pull, turn)) or turn.height > pull.height else "acceleration"
