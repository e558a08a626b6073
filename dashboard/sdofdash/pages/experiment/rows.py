"""What a visitor's typing does to an experiment. A refusal is a `ValueError` with a sentence."""

import secrets
from dataclasses import replace
from typing import Any

from sdofcore.series import LAWS, MEASURES, Experiment, Reading, Trial, convert, read_value, spelled, units_of
from sdofdash.wording import quote

# A class needs its unit before the first point arrives.
USUAL_UNITS = {"length": "cm", "mass": "g"}
_SECTION_UNITS = {"thickness": ("mm", "m"), "density": ("", "")}  # as typed, and as the library takes them


def new_key() -> str:
    return f"typed/{secrets.token_hex(6)}"


def changed(experiment: Experiment, key: str, **fields: Any) -> Experiment:
    """With other `fields` in the trial that has this `key`."""
    return replace(experiment, trials=tuple(replace(t, **fields) if t.key == key else t for t in experiment.trials))


def typed_value(text: str, unit: str) -> dict[str, Any]:
    """A trial's `value` and `unit` from a `text`, in a column whose unit is `unit`."""
    if not text.strip():
        return {"value": None, "unit": ""}
    number, own = read_value(text)
    convert(number, own, unit)
    return {"value": number, "unit": own or unit}


def typed_trial(experiment: Experiment, value: str, reading: str, is_period: bool, unit: str) -> Trial:
    """A trial from the texts of its `value` and its frequency or period."""
    if not reading.strip():
        raise ValueError(f"type the {'period' if is_period else 'frequency'} first")
    number, own = read_value(reading)
    is_period = own in units_of("time") if own else is_period
    if (number := convert(number, own, "s" if is_period else "Hz")) <= 0:
        raise ValueError(f"a frequency or a period must be above 0, not {quote(reading)}")
    readings = (Reading(1 / number if is_period else number),)
    count = sum(trial.key.startswith("typed/") for trial in experiment.trials)
    return Trial(f"typed no. {count + 1}", readings, key=new_key(), **typed_value(value, unit))


def with_setting(experiment: Experiment, settled: Experiment, name: str, text: str) -> Experiment:
    """With a setting from its `text`. `settled` is the experiment as it was fitted, with its law and unit chosen."""
    match name:
        case "law" if text in LAWS:
            quantity = LAWS[text].quantity
            unit = experiment.unit
            if quantity and unit and unit not in units_of(quantity):
                unit = USUAL_UNITS[quantity]
            return replace(experiment, law=text, of="" if quantity else settled.of, unit=unit)
        case "of" if text in MEASURES:
            return replace(experiment, law=settled.law, of=text)
        case "unit":
            return _with_unit(experiment, settled.unit, spelled(text)[:12])
        case "value_error" | "thickness" | "density":
            number, own = read_value(text.strip().removeprefix("±")) if text.strip() else (None, "")
            typed, wanted = _SECTION_UNITS.get(name, (settled.unit, settled.unit))
            if name == "density" and own:
                raise ValueError("give the density as a plain number of kg/m³")
            setting: dict[str, Any] = {name: number and convert(number, own or typed, wanted)}
            return replace(experiment, **setting)
    return experiment


def _with_unit(experiment: Experiment, old: str, new: str) -> Experiment:
    """Files that name their own unit are converted. Where there are none, the numbers stay and are relabelled."""
    pairs = zip(experiment.trials, experiment.values, strict=True)
    if any(trial.value is None and value and value[1] for trial, value in pairs):
        size = convert(1, old, new)
        return replace(experiment, unit=new, value_error=experiment.value_error and experiment.value_error * size)
    trials = tuple(replace(trial, unit=new) if trial.unit == old else trial for trial in experiment.trials)
    return replace(experiment, unit=new, trials=trials)
