"""The laws. Each is a straight line between a power, or the logarithm, of the value and of what was measured."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore.formatting import with_interval
from sdofcore.series.regression import Line
from sdofcore.series.values import convert

if TYPE_CHECKING:
    from sdofcore.series.experiment import Experiment

# What a general law may be fitted to, with its words and its unit.
MEASURES = {"frequency": ("frequency", "Hz"), "zeta": ("damping ζ", ""), "decay_rate": ("decay rate", "1/s")}
_FIRST_ROOT = 1.8751040687  # of cos β cosh β = −1


@dataclass(frozen=True)
class Parameter:
    """An estimate with its 95% `interval`, which is unbounded while there are too few values to show any scatter."""

    label: str
    value: float
    interval: tuple[float, float]
    unit: str = ""

    @property
    def texts(self) -> tuple[str, str, str]:
        """The estimate and its interval, to the precision that the interval supports, and their unit."""
        scale, unit = (1e-9, "GPa") if self.unit == "Pa" else (1, self.unit)
        value, interval = with_interval(scale * self.value, (scale * self.interval[0], scale * self.interval[1]))
        return value, interval if any(map(math.isfinite, self.interval)) else "unknown", unit

    def to_dict(self) -> dict[str, Any]:
        ends = [end if math.isfinite(end) else None for end in self.interval]
        return {"value": self.value, "interval": ends, "unit": self.unit}


@dataclass(frozen=True)
class Law:
    """y is a sum of these `terms`, which are powers of x. A `x_power` or `y_power` of 0 stands for the logarithm.

    A law of physics names its value's `quantity`, and is for the frequency alone.
    """

    title: str
    formula: str
    parameters: Callable[[Line, "Experiment"], dict[str, Parameter]]
    terms: tuple[int, ...] = (0, 1)
    x_power: int = 1
    y_power: int = 1
    quantity: str = ""

    @property
    def needs_positive(self) -> bool:
        return self.x_power <= 0 or self.quantity == "length"


def straightened(numbers: Floats, errors: Floats, power: int) -> tuple[Floats, Floats]:
    """The numbers to a law's `power`, and their errors."""
    if power == 0:
        return np.log10(numbers), errors / numbers / math.log(10)
    return numbers**power, np.abs(power * numbers ** (power - 1)) * errors


def _parameter(
    label: str, estimate: tuple[float, float, float], unit: str, change: Callable[[float], float] = float
) -> Parameter:
    value, low, high = estimate
    ends = sorted((change(low), change(high))) if math.isfinite(low) else (low, high)
    return Parameter(label, change(value), (ends[0], ends[1]), unit)


def _period_squared(line: Line, experiment: "Experiment", si: str) -> tuple[Any, Any]:
    """4π² over the slope in SI units, and the amount that the line adds to each value, each with its interval."""
    (intercept, _), (slope, low, high) = line.coefficients, line.estimate(0, 1)
    if slope <= 1e-9 * abs(intercept):
        raise ValueError(f"the period does not grow with the {experiment.quantity}, so this law does not fit")
    scale, offset = math.tau**2 * convert(1, experiment.unit, si), float(intercept / slope)
    _, below, above = line.estimate(1 / slope, -offset / slope)
    ends = (scale / high, scale / low if low > 0 else math.inf) if line.freedom else (low, high)
    return (scale / slope, ends), (offset, (offset + below, offset + above))


def _pendulum(line: Line, experiment: "Experiment") -> dict[str, Parameter]:
    (g, interval), (offset, ends) = _period_squared(line, experiment, "m")
    return {
        "g": Parameter("gravity g", g, interval, "m/s²"),
        "offset": Parameter("offset L₀", offset, ends, experiment.unit),
    }


def _spring(line: Line, experiment: "Experiment") -> dict[str, Parameter]:
    (k, interval), (mass, ends) = _period_squared(line, experiment, "kg")
    return {
        "k": Parameter("stiffness k", k, interval, "N/m"),
        "spring_mass": Parameter("spring's moving mass m₀", mass, ends, experiment.unit),
    }


def _cantilever(line: Line, experiment: "Experiment") -> dict[str, Parameter]:
    constant = line.estimate(convert(1, experiment.unit, "m") ** 2)
    parameters = {"constant": _parameter("constant C", constant, "Hz m²")}
    if experiment.thickness and experiment.density:
        # C = β² √(EI/ρA) / 2π, and I/A is a twelfth of a rectangle's squared thickness.
        factor = 12 * experiment.density * (math.tau / _FIRST_ROOT**2 / experiment.thickness) ** 2
        parameters["E"] = _parameter("Young's modulus E", constant, "Pa", lambda c: factor * max(c, 0) ** 2)
    return parameters


def _line(line: Line, experiment: "Experiment") -> dict[str, Parameter]:
    unit, below = MEASURES[experiment.of][1], experiment.unit and experiment.unit + "²" * (experiment.law == "square")
    return {
        "slope": _parameter("slope b", line.estimate(0, 1), f"{unit} per {below}".strip() if below else unit),
        "intercept": _parameter("intercept a", line.estimate(1, 0), unit),
    }


def _power(line: Line, experiment: "Experiment") -> dict[str, Parameter]:
    unit = f"{MEASURES[experiment.of][1]} at 1 {experiment.unit}".strip()
    return {
        "power": _parameter("power p", line.estimate(0, 1), ""),
        "factor": _parameter("factor a", line.estimate(1, 0), unit, lambda log: 10 ** min(log, 300)),
    }


def _constant(line: Line, experiment: "Experiment") -> dict[str, Parameter]:
    words, unit = MEASURES[experiment.of]
    return {"mean": _parameter(f"mean {words}", line.estimate(1), unit)}


LAWS = {
    "pendulum": Law("Pendulum", "T² = 4π² (L + L₀) / g", _pendulum, y_power=-2, quantity="length"),
    "spring": Law("Mass on a spring", "T² = 4π² (m + m₀) / k", _spring, y_power=-2, quantity="mass"),
    "cantilever": Law("Cantilever", "f = C / L²", _cantilever, terms=(1,), x_power=-2, quantity="length"),
    "line": Law("Line", "y = a + b x", _line),
    "square": Law("Line in the square", "y = a + b x²", _line, x_power=2),
    "power": Law("Power", "y = a xᵖ", _power, x_power=0, y_power=0),
    "constant": Law("Constant", "y = a", _constant, terms=(0,)),
}
