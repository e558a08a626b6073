"""A series' trials and settings, and from them the law's fit."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sdofcore._numerics.checks import finite, not_negative, one_of, positive
from sdofcore.formatting import to_figures
from sdofcore.readers.contents import counted
from sdofcore.series import review
from sdofcore.series.following import at_amplitude, common_amplitude, follow
from sdofcore.series.laws import LAWS, MEASURES, straightened
from sdofcore.series.regression import Data, fit_line, median_line
from sdofcore.series.results import Point, SeriesFit
from sdofcore.series.trials import Reading, Trial, readings_of
from sdofcore.series.values import Value, convert, quantity_of, spelled, units_of, values_in

MAX_TRIALS = 1000
_EARTH = 9.81
_VALUE_SIZES = (1e-15, 1e15)


@dataclass(frozen=True)
class Experiment:
    """`trials` and the settings of `fit_series`. An empty `law`, `of` or `unit` is chosen from the trials."""

    trials: tuple[Trial, ...] = ()
    law: str = ""
    of: str = ""
    unit: str = ""
    value_error: float | None = None
    thickness: float | None = None
    density: float | None = None

    def __post_init__(self) -> None:
        if len(self.trials) > MAX_TRIALS:
            raise ValueError(f"a series holds up to {MAX_TRIALS:,} trials, not {len(self.trials):,}")
        if self.of:
            one_of("of", self.of, tuple(MEASURES))
        if self.law and LAWS[one_of("law", self.law, tuple(LAWS))].quantity and self.of not in ("", "frequency"):
            raise ValueError(f"the {self.law} law is for the frequency; fit a line, a power or a constant to {self.of}")
        for name, check in (("value_error", not_negative), ("thickness", positive), ("density", positive)):
            if getattr(self, name) is not None:
                check(name, getattr(self, name))

    @property
    def quantity(self) -> str:
        """What the values are, such as "length"."""
        return (self.law and LAWS[self.law].quantity) or quantity_of(self.unit)

    @property
    def values(self) -> list[Value | None]:
        """Each trial's own value and unit, or else those in its name."""
        named = values_in(tuple(trial.name for trial in self.trials))
        return [name if t.value is None else (t.value, t.unit) for t, name in zip(self.trials, named, strict=True)]

    def fit(self) -> SeriesFit:
        """Every trial gets a point, even while there are too few for the law."""
        units = Counter(value[1] for value in self.values if value and value[1])
        settled = replace(self, unit=spelled(self.unit) or max(units, key=units.__getitem__, default=""))
        points = settled._points()
        if not settled.law or not settled.of:
            settled = settled._with_law([point for point in points if point.used])
        return _fit(settled, points if self.law else settled._points())

    def _points(self) -> list[Point]:
        """With the followed readings, and the reasons for leaving out that need no fit."""
        law, points = LAWS.get(self.law), []
        for trial, given in zip(self.trials, self.values, strict=True):
            value, reason = None, "" if trial.readings else trial.error or "no mode was found"
            try:
                value = convert(*given, self.unit) if given else None
            except ValueError as error:
                reason = reason or str(error)
            if value and not _VALUE_SIZES[0] < abs(value) < _VALUE_SIZES[1]:
                reason = reason or "its value is too large or too small"
            if law and value is not None and (value <= 0 if law.needs_positive else law.quantity and value < 0):
                reason = reason or f"its {self.quantity} must be above 0"
            points.append(Point(trial.name, value, None, reason=reason or ("left out" if trial.use is False else "")))
        needs_values = self.law != "constant" or any(point.value is not None for point in points)
        missing = f"it has no {self.quantity}"
        points = [replace(p, reason=missing) if p.used and needs_values and p.value is None else p for p in points]

        # Trials that are left out, or have no value, take their own strongest mode and do not steer the others.
        places = [trial.chosen or 0 for trial in self.trials]
        used = [i for i, point in enumerate(points) if point.used]
        power = law.x_power / law.y_power if law and law.quantity else None
        path = follow([self.trials[i] for i in used], [points[i].value or 0.0 for i in used], power)
        for i, place in zip(used, path, strict=True):
            places[i] = place
        amplitude = common_amplitude([self.trials[i].readings[places[i]] for i in used])
        return [
            replace(point, reading=at_amplitude(trial.readings[place], amplitude), followed=place)
            if trial.readings
            else point
            for point, trial, place in zip(points, self.trials, places, strict=True)
        ]

    def _with_law(self, points: list[Point]) -> "Experiment":
        """A law of physics if the unit and the trend suit one, or else a line of what changes most."""
        pairs = [(p.value, p.reading) for p in points if p.reading and p.value and p.value > 0]
        logs = np.log([(value, each.frequency, each.zeta or math.nan) for value, each in pairs]).reshape(-1, 3).T
        has_trend = np.unique(logs[0]).size > 1
        power, zeta_power = (median_line(logs[0], y)[1] if has_trend else math.nan for y in logs[1:])
        law, quantity = self.law, quantity_of(self.unit)
        if not law and self.of in ("", "frequency"):
            if quantity == "length" or not self.unit:
                law = "pendulum" if not has_trend or -0.7 < power < -0.3 else "power" if self.unit else ""
                law = "cantilever" if self.unit and abs(power + 2) < 0.3 else law
            if quantity == "mass" and not power > -0.15:
                law = "spring"
        is_damping = not LAWS[law or "line"].quantity and not self.law and abs(zeta_power) > 0.3 > 10 * abs(power)
        return replace(self, law=law or "line", of=self.of or ("zeta" if is_damping else "frequency"))


def fit_series(
    values: Iterable[float],
    results: Iterable[Any],
    *,
    law: str,
    of: str = "frequency",
    unit: str | None = None,
    value_error: float | None = None,
    thickness: float | None = None,
    density: float | None = None,
    names: Sequence[str] | None = None,
) -> SeriesFit:
    """Fit a law to one mode, followed through recordings in which one value varies.

    The 95% intervals come from the scatter of repeats and about the law, wherever that exceeds the results' own
    errors. A point far from all the others is left out, with a warning.

    Args:
        values: Each recording's length, mass or other value. Equal ones are repeats, which share its error.
        results: For each an `Identification`, a `Mode` or a frequency in Hz; or None where there is none.
        law: 'pendulum' (g, offset), 'spring' (k, spring_mass), 'cantilever' (constant, E), 'line' or 'square'
            (slope, intercept), 'power' (power, factor) or 'constant' (mean).
        of: What the last four laws are fitted to: 'frequency', 'zeta' or 'decay_rate'.
        unit: The values' unit, such as 'cm'. By default a length is in metres and a mass in kilograms.
        value_error: The standard error of each value, in that unit.
        thickness: That of a cantilever with a rectangular section, in metres. With `density` it gives E.
        density: In kg/m³.
        names: What to call the points. By default they are numbered.

    Raises:
        ValueError: There are too few usable points for the law, or it cannot fit them at all.
    """
    values, results = [finite("each value", value) for value in values], list(results)
    names = [str(number) for number in range(1, len(values) + 1)] if names is None else names
    if not len(values) == len(results) == len(names):
        raise ValueError(f"there are {counted(len(values), 'value')}; give as many results, and names if any")
    if (thickness is None) != (density is None):
        raise ValueError("E needs both the thickness and the density; give the other too")
    unit = unit or next(iter(units_of(LAWS[one_of("law", law, tuple(LAWS))].quantity)), "")
    trials = tuple(map(Trial, names, map(readings_of, results), values))
    fit = Experiment(trials, law, of, unit, value_error, thickness, density).fit()
    if fit.problem:
        raise ValueError(fit.problem)
    return fit


def _measured(reading: Reading | None, of: str) -> tuple[float, float]:
    """With its standard error."""
    if reading and of == "frequency":
        return reading.frequency, reading.frequency * reading.frequency_error
    if not (reading and reading.zeta):
        return math.nan, math.nan
    value = reading.zeta * (1 if of == "zeta" else math.tau * reading.frequency)
    return value, value * reading.zeta_error


def _placed(experiment: Experiment, points: list[Point]) -> tuple[Data, list[Point]]:
    """The points on the law's straight-line plot, where NaN stands for those that have no place."""
    law = LAWS[experiment.law]
    values = np.array([math.nan if point.value is None else point.value for point in points], float)
    if experiment.law == "constant" and np.isnan(values).all():
        values = np.arange(1.0, len(points) + 1)
    is_extreme = (values != 0) & ((np.abs(values) <= _VALUE_SIZES[0]) | (np.abs(values) >= _VALUE_SIZES[1]))
    values[((values <= 0) & law.needs_positive) | is_extreme] = math.nan
    x, x_error = straightened(values, np.full(values.size, experiment.value_error or 0.0), law.x_power)
    measured = np.array([_measured(point.reading, experiment.of) for point in points], float).reshape(-1, 2)
    y, y_error = straightened(measured[:, 0], measured[:, 1], law.y_power)
    points = [
        replace(point, x=a, y=b, y_error=error, reason=point.reason or ("it has no damping" if math.isnan(b) else ""))
        for point, a, b, error in zip(points, x.tolist(), y.tolist(), y_error.tolist(), strict=True)
    ]
    return Data(x, y, x_error, y_error, relative=experiment.law == "cantilever"), points


def _fit(experiment: Experiment, points: list[Point]) -> SeriesFit:
    law, quantity, warnings, notes = LAWS[experiment.law], experiment.quantity, [], []
    data, points = _placed(experiment, points)
    used = np.flatnonzero([point.used for point in points])
    if used.size:
        far = review.far_off(data[used], np.array([points[i].value or 0.0 for i in used]), law)
        for i in used[far]:
            if not experiment.trials[i].use:
                points[i] = replace(points[i], reason="it is far from the others", is_far=True)
    if count := sum(point.is_far for point in points):
        warnings.append(f"Left out {counted(count, 'point')} far from the others. Check the {quantity} and the mode.")
    data = data[np.array([point.used for point in points], bool)]
    try:
        if np.unique(data.x).size < len(law.terms):
            wanted = f"at least two different {quantity}{'es' if quantity == 'mass' else 's'}"
            raise ValueError(f"this law needs recordings with {wanted if law.terms[1:] else f'their {quantity}'}")
        if experiment.law == "pendulum" and not experiment.unit:
            lengths = _EARTH / math.tau**2 * float(np.median(data.y / data.x))
            unit = min(("m", "cm", "mm", "in"), key=lambda unit: abs(math.log(lengths / convert(1, unit, "m"))))
            experiment = replace(experiment, unit=unit)
            notes.append(f"The lengths have no unit, and are taken to be in {unit}, which suits their periods.")
        if law.quantity and experiment.unit not in units_of(quantity):
            raise ValueError(f"this law needs the {quantity}'s unit, one of {', '.join(units_of(quantity))}")
        line = fit_line(data, law.terms)
        parameters = law.parameters(line, experiment)
    except ValueError as error:
        return SeriesFit(experiment, tuple(points), {}, problem=str(error), warnings=tuple(warnings))

    if review.misfit(data, line):
        fault = f"change with the {quantity}" if experiment.law == "constant" else "bend away"
        miss = to_figures(100 * review.largest_miss(data, line, law), 2)
        warnings.append(f"This law does not fit within the errors: the points {fault}, and miss it by up to {miss}%.")
    notes.append(review.limiting_error(line, data, quantity))
    if experiment.law == "pendulum":
        if not 0.5 < parameters["g"].value / _EARTH < 2:
            warnings.append("This g is far from the Earth's. Check the lengths and their unit.")
        elif math.prod(parameters["offset"].interval) > 0:
            plain = math.tau**2 * convert(float(np.mean(data.x / data.y)), experiment.unit, "m")
            notes.append(f"The line misses the origin. With no offset, g = 4π²f²L would average {plain:.3g} m/s².")
    reached = [
        point.reading.backbone[0][0] for point in points if point.used and point.reading and point.reading.backbone
    ]
    if experiment.of != "frequency" and reached:
        usual, count = Counter(reached).most_common(1)[0]
        notes.append(f"The damping changes with the amplitude, and is compared at {usual:.3g} of the signal's unit.")
        if count < len(reached):
            notes.append(f"{counted(len(reached) - count, 'recording')} never had it, so the nearest was taken.")
    return SeriesFit(experiment, tuple(points), parameters, line, "", tuple(warnings), tuple(notes))
