"""A fitted model's estimates, in words and rows."""

from collections.abc import Mapping, Sequence
from typing import Any

from sdofcore import HybridFit, Oscillator, Record
from sdofdash.units import with_interval

_BEAM_MODES = 3


def rows(
    method: str, fit: Any, record: Record, truth: Mapping[str, float], true_modes: Sequence[Oscillator]
) -> list[dict[str, str]]:
    def row(label: str, result: Any, name: str, true: float | None) -> dict[str, str]:
        value = getattr(result, name)
        cells = {"label": label, "estimate": f"{value:.5g}", "interval": "none", "truth": "", "error": ""}
        if method != "neural-field":
            cells["estimate"], cells["interval"] = with_interval(value, result.interval(name))
        if true is not None:
            cells |= {"truth": f"{true:.5g}", "error": f"{value / true - 1:+.2%}".replace("-", "−") if true else ""}
        return cells

    found = []
    if getattr(fit, "stiffness", None) is not None:
        found.append(row("Stiffness a", fit, "stiffness", truth.get("stiffness")))
    if method == "beam":
        for index, mode in enumerate(fit.modes[:_BEAM_MODES]):
            # A mode that the sensors miss is left out of the fit, so modes are matched by frequency.
            true = min(true_modes, key=lambda each: abs(each.frequency - mode.frequency), default=None)
            labels = {"frequency": f"{'Next' if index else 'First'} mode ({record.frequency_unit})", "zeta": "its ζ"}
            found += [row(label, mode, name, getattr(true, name, None)) for name, label in labels.items()]
        return found
    labels = {"omega_n": f"ωₙ ({record.omega_unit})", "frequency": f"Frequency ({record.frequency_unit})", "zeta": "ζ"}
    if method == "flow":
        labels["noise"] = "Noise share"
    return found + [row(label, fit, name, truth.get(name)) for name, label in labels.items()]


def verdict(fit: HybridFit) -> str:
    return "The spring is not linear." if fit.nonlinear else "The data show no nonlinearity."
