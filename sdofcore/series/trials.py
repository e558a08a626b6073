"""One row of a series: the few numbers that are kept of a recording."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sdofcore._numerics.checks import positive

Z_95 = 1.959963984540054
_LARGEST_ERROR = 10.0
# A bell has dozens of modes, and the one to follow is among the strongest or the lowest.
_STRONGEST, _LOWEST = 8, 4
# A swing that hardly decays cannot be carried on to small amplitude. Past this error, it is taken as measured.
_WILD_ERROR = 0.03
_CURVE_POINTS = 12


@dataclass(frozen=True)
class Reading:
    """A mode's small-amplitude `frequency` in Hz and its `zeta`, with the standard errors of their logarithms.

    `strength` is in dB. Where the damping changes with the amplitude, `backbone` has pairs of amplitude and ζ.
    """

    frequency: float
    frequency_error: float = 0.0
    zeta: float | None = None
    zeta_error: float = 0.0
    strength: float = 0.0
    backbone: tuple[tuple[float, float], ...] = ()

    def __post_init__(self) -> None:
        if not 1e-9 <= positive("a frequency", self.frequency) <= 1e12:
            raise ValueError(f"a frequency must be from 1e-9 to 1e12 Hz, not {self.frequency:g}")
        if self.zeta is not None:
            positive("zeta", self.zeta)
        if not (0 <= self.frequency_error <= _LARGEST_ERROR and 0 <= self.zeta_error <= _LARGEST_ERROR):
            raise ValueError(f"the error of a logarithm must be from 0 to {_LARGEST_ERROR:g}")


@dataclass(frozen=True)
class Trial:
    """A recording's `readings`, the strongest first, or else the `error` that it gave.

    With no `value`, the `name` is searched for one. With no `unit`, the value is in the experiment's. `use` is False
    to leave the trial out, and True to keep it however far it lies from the rest. `chosen` is the place of a reading
    that is to be followed through the series. `key` is for the caller to know the trial by.
    """

    name: str
    readings: tuple[Reading, ...] = ()
    value: float | None = None
    unit: str = ""
    use: bool | None = None
    chosen: int | None = None
    error: str = ""
    key: str = ""

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Trial":
        """The trial whose `fields` were given by `dataclasses.asdict`, and may have passed through JSON."""
        readings = (each | {"backbone": tuple(map(tuple, each["backbone"]))} for each in fields["readings"])
        return cls(**{**fields, "readings": tuple(Reading(**each) for each in readings)})


def readings_of(result: Any) -> tuple[Reading, ...]:
    """Those of a `result`: an `Identification`, one of its modes or tones, another fit, or a frequency in Hz."""
    if result is None:
        return ()
    if not hasattr(result, "modes"):
        return (_reading(result) if hasattr(result, "frequency") else Reading(positive("a frequency", result)),)
    steady = getattr(result, "steady", None)
    modes = sorted(map(_reading, result.modes), key=lambda reading: -reading.strength)
    lowest = sorted(each.frequency for each in modes)[:_LOWEST]
    kept = [each for rank, each in enumerate(modes) if rank < _STRONGEST or each.frequency in lowest]
    return (_reading(steady), *kept) if steady else tuple(kept)


def log_error(low: float, high: float) -> float:
    """The standard error of a logarithm that gives this 95% interval."""
    return min(math.log(high / low) / (2 * Z_95) if 0 < low <= high else math.inf, _LARGEST_ERROR)


def _reading(mode: Any) -> Reading:
    if getattr(mode, "frequency_unit", "Hz") != "Hz":
        raise ValueError(f"its frequencies are in {mode.frequency_unit}, and a series takes Hz")

    def error(name: str) -> float:
        return log_error(*mode.interval(name)) if hasattr(mode, "interval") else 0.0

    frequency, frequency_error, pairs = mode.frequency, error("frequency"), []
    if (backbone := getattr(mode, "backbone", None)) and backbone.varies:
        if (small_error := log_error(*backbone.interval())) < max(_WILD_ERROR, 3 * frequency_error):
            frequency, frequency_error = backbone.small_amplitude_frequency, small_error
        order = np.argsort(backbone.amplitude)
        kept = order[np.unique(np.geomspace(1, order.size, _CURVE_POINTS).round().astype(int)) - 1]
        pairs = [(float(f"{backbone.amplitude[i]:.6g}"), float(f"{backbone.zeta[i]:.6g}")) for i in kept]
    zeta, strength = float(getattr(mode, "zeta", 0)), float(getattr(mode, "strength", 0))
    return Reading(float(frequency), frequency_error, zeta or None, zeta and error("zeta"), strength, tuple(pairs))
