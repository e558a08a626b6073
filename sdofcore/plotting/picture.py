"""A plot as plain data. `.plot()` draws it with HoloViews, and the dashboard with a live Bokeh figure."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore.plotting import style
from sdofcore.record import AnyRecord, Record

Span = tuple[float, float]
_MOST_DECADES = 8


class Look(NamedTuple):
    """How a layer is drawn. One with a `label` is in the key.

    A "line", a "patch", a marker's name or "text" takes the columns x and y (and text), a "vstrip" or "hstrip" takes
    start and end, and an "image" takes Bokeh's image, x, y, dw and dh, with shades from 0 to 255.
    """

    glyph: str
    label: str
    colour: str
    size: float = 1
    outline: str | None = None


LOOKS = {
    "decays": Look("vstrip", "fitted as decays", style.LIT),
    "band": Look("vstrip", "band fitted", style.LIT),
    "veil": Look("vstrip", "left out", style.VEIL),
    "interval": Look("hstrip", "95% interval", style.LIT),
    "usual": Look("hstrip", "±2 deviations", style.GRID),
    "credible": Look("patch", "95% band", style.LIT),
    "shading": Look("image", "likelier", style.ACCENT),
    "contours": Look("line", "", "white", 1.2),
    "bars": Look("line", "own interval", style.DATA, 1.5),
    "errors": Look("line", "error bars", style.DATA, 1.5),
    "signal": Look("line", "measured", style.ACCENT),
    "measured": Look("line", "measured", style.DATA),
    "rest": Look("line", "others", style.DATA),
    "second": Look("line", "second", style.ESTIMATE, 1.3),
    "first": Look("line", "first", style.ACCENT, 1.4),
    "coherence": Look("line", "coherence", style.DATA, 1.2),
    "fitted": Look("line", "fitted", style.MODEL, 2.2),
    "reported": Look("line", "reported", style.ESTIMATE, 2),
    "samples": Look("circle", "measured", style.DATA, 5),
    "residual": Look("circle", "residual", style.MUTED, 2.5),
    "parts": Look("circle", "each part", style.ACCENT, 6),
    "bands": Look("circle", "each band", style.ACCENT, 6),
    "chosen": Look("diamond", "band used", style.ESTIMATE, 17, style.INK),
    "best": Look("diamond", "best fit", style.ESTIMATE, 17, style.INK),
    "tones": Look("inverted_triangle", "tones", style.TONE, 9),
    "modes": Look("circle", "modes", "white", 19, style.ACCENT),
    "examined": Look("circle", "examined", style.ESTIMATE, 19, style.ACCENT),
    "confidence": Look("line", "95% interval", "#8FC4E3", 1.2),
    "law": Look("line", "law", style.MODEL, 2.2),
    "points": Look("circle", "measured", style.ACCENT, 10, "white"),
    "left_out": Look("circle", "left out", "white", 9, style.TONE),
    "marked": Look("diamond", "marked", style.ESTIMATE, 18, style.INK),
    "numbers": Look("text", "", style.INK),
    "labels": Look("text", "", style.INK, outline="white"),
}


@dataclass(frozen=True, eq=False)
class Picture:
    """The columns of each of some `layers`, from the lowest up, and the axes. A label may break before its unit."""

    layers: dict[str, dict[str, Any]]
    x_range: Span
    y_range: Span
    x_label: str
    y_label: str
    x_bounds: Span | None = None  # how far a pan may go
    narrowest: float | None = None  # and a zoom
    log_x: bool = False
    log_y: bool = False

    @property
    def drawn(self) -> dict[str, Look]:
        """The look of each layer that has anything in it and is named in `LOOKS`."""
        return {
            name: LOOKS[name]
            for name, columns in self.layers.items()
            if name in LOOKS and len(next(iter(columns.values())))
        }


def time_label(time_unit: str) -> str:
    return f"time ({time_unit})"


def value_label(record: AnyRecord, channel: int = 0) -> str:
    return f"{record.names[channel]}\n({record.units[channel] or 'arb. unit'})"


def squared_unit(record: Record) -> str:
    unit = record.units[0] if len(set(record.units)) == 1 and record.units[0] else "unit"
    return f"{unit}²" if unit.isalpha() else f"({unit})²"


def density_label(record: Record) -> str:
    return f"density\n({squared_unit(record)}{'/Hz' if record.time_unit == 's' else f'·{record.time_unit}'})"


def log_limits(values: Floats) -> Span:
    """A logarithmic axis that holds the peaks, and passes over the few deepest troughs."""
    positive = values[values > 0]
    if not positive.size:
        return 0.1, 10.0
    high = float(positive.max())
    low = float(np.clip(np.quantile(positive, 0.01), high / 10**_MOST_DECADES, high / 100))
    return low / 2, high * (high / low) ** 0.2
