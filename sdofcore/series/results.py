"""What `fit_series` returns."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sdofcore.formatting import Printed, Table, to_figures, with_interval
from sdofcore.series.laws import LAWS, MEASURES, Law, Parameter
from sdofcore.series.regression import Line
from sdofcore.series.trials import Z_95, Reading

if TYPE_CHECKING:
    from sdofcore.series.experiment import Experiment

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Point:
    """A trial's `value` and the `reading` that was followed, which is at the place `followed` among its own.

    One that is left out has a `reason`. `x`, `y` and `y_error` place it on the law's straight-line plot.
    """

    name: str
    value: float | None
    reading: Reading | None
    followed: int = 0
    reason: str = ""
    is_far: bool = False
    x: float = math.nan
    y: float = math.nan
    y_error: float = math.nan

    @property
    def used(self) -> bool:
        return not self.reason

    @property
    def frequency(self) -> float | None:
        return self.reading.frequency if self.reading else None

    @property
    def zeta(self) -> float | None:
        return self.reading.zeta if self.reading else None

    def interval(self, name: str) -> tuple[float, float] | None:
        """The single recording's own 95% interval of its "frequency" or "zeta", if it has one."""
        value, error = getattr(self, name), getattr(self.reading, f"{name}_error", 0.0)
        return (value * math.exp(-Z_95 * error), value * math.exp(Z_95 * error)) if value and error else None

    def text(self, name: str, scale: float = 1.0) -> str:
        """The "frequency" or "zeta", times `scale`, to the precision that its interval supports."""
        if (value := getattr(self, name)) is None:
            return ""
        low, high = self.interval(name) or (value, value)
        if high - low < 1e-4 * value:
            return to_figures(scale * value, 6)
        return with_interval(scale * value, (scale * low, scale * high))[0]

    def to_dict(self) -> dict[str, Any]:
        row: dict[str, Any] = {"name": self.name, "value": self.value}
        for name in ("frequency", "zeta"):
            row |= {name: getattr(self, name), f"{name}_interval": (ends := self.interval(name)) and list(ends)}
        return row | {"used": self.used, "reason": self.reason}


@dataclass(frozen=True, eq=False, repr=False)
class SeriesFit(Printed):
    """A law's `parameters` by name, the chief one first, and the `points` in the order of the trials.

    `experiment` has its law and unit settled. `warnings` put the result in doubt, and `notes` say what limits it.
    Where there are no parameters, `problem` says why.
    """

    experiment: "Experiment"
    points: tuple[Point, ...]
    parameters: dict[str, Parameter]
    line: Line | None = None
    problem: str = ""
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def law(self) -> Law:
        return LAWS[self.experiment.law]

    @property
    def value_label(self) -> str:
        return _label(self.experiment.quantity, self.experiment.unit, 1)

    @property
    def labels(self) -> tuple[str, str]:
        """Of the straight-line plot's axes."""
        law, experiment = self.law, self.experiment
        y = _label("period", "s", 2) if law.y_power == -2 else _label(*MEASURES[experiment.of], law.y_power)
        is_counted = all(point.value is None for point in self.points) and experiment.law == "constant"
        return "trial" if is_counted else _label(experiment.quantity, experiment.unit, law.x_power), y

    @property
    def title(self) -> str:
        used, count = sum(point.used for point in self.points), len(self.points)
        share = f"{used} of {count}" if used < count else count
        measure = "" if self.law.quantity else f" for the {MEASURES[self.experiment.of][0]}"
        return f"{self.law.title}{measure}, {self.law.formula}, from {share} point{'s' * (count != 1)}"

    def table(self) -> Table:
        rows = [(name, *each.texts) for name, each in self.parameters.items()]
        header = [("", "estimate", "95% interval", "")] if rows else []
        return Table(self.title, header + rows, self.warnings, self.notes)

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON's types. An interval's unbounded end is None."""
        return {
            "version": FORMAT_VERSION,
            **{name: getattr(self.experiment, name) for name in ("law", "of", "unit")},
            "parameters": {name: each.to_dict() for name, each in self.parameters.items()},
            "points": [point.to_dict() for point in self.points],
            "warnings": list(self.warnings),
            "notes": list(self.notes),
        }

    def to_frame(self) -> Any:
        """The points as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame([point.to_dict() for point in self.points])


def _label(name: str, unit: str, power: int) -> str:
    if power == 0:
        return f"log₁₀ ({name} / {unit})" if unit else f"log₁₀ {name}"
    form = {1: "{}", 2: "{}²", -2: "1/{}²"}[power]
    return form.format(name) + (f" ({form.format(unit)})" if unit else "")
