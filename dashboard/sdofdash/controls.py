"""Numeric controls: one description serves the slider, the typed value and the URL key."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sdofdash.units import shorten

SLIDER_STOPS = 160


@dataclass(frozen=True)
class Control:
    """A setting's range. Values are in the library's units; the page shows them times `scale`."""

    key: str
    label: str
    low: float
    high: float
    default: float
    step: float
    unit: str = ""
    scale: float = 1.0
    whole: bool = False

    def parse(self, text: str, *, as_shown: bool = False) -> float:
        """Read a value from a link or, with `as_shown`, in the units of the page's box."""
        scale = self.scale if as_shown else 1.0
        # In many languages a phone's number pad has a comma and no point.
        digits = text.replace(",", ".") if as_shown and not self.whole else text
        try:
            value = float(digits) / scale
        except ValueError:
            value = np.nan
        if self.low <= value <= self.high and (value.is_integer() or not self.whole):
            return int(value) if self.whole else value
        name = self.label if as_shown else self.key
        kind = "a whole number" if self.whole else "a number"
        limits = f"{self.low * scale:.10g} to {self.high * scale:.10g}"
        raise ValueError(f"{name} must be {kind} from {limits}, not {quote(text)}.")

    def stops(self) -> list[float]:
        """The slider's positions: evenly spaced in the logarithm unless the range starts at zero."""
        spacing = np.geomspace if self.low > 0 else np.linspace
        rounded = np.round(spacing(self.low, self.high, SLIDER_STOPS) / self.step) * self.step
        distinct = rounded[np.abs(rounded - self.default) > self.step / 2]
        return np.unique(np.clip([*distinct, self.default], self.low, self.high)).tolist()

    def describe(self) -> dict[str, Any]:
        """What the browser needs to draw this control."""
        return {
            "key": self.key,
            "label": self.label,
            "unit": self.unit,
            "switch": self.whole and (self.low, self.high) == (0, 1),
            "stops": [self.show(stop) for stop in self.stops()],
        }

    def show(self, value: float) -> str:
        return f"{value * self.scale:.10g}"


def quote(text: str, limit: int = 24) -> str:
    """A visitor's text, short enough to repeat in a message."""
    return f"“{shorten(text, limit)}”"
