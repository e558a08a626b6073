"""What a visitor can correct or narrow. One parser serves the typed value, the drag and the URL key."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from sdofcore import Record
from sdofdash.controls import quote
from sdofdash.plots.view import Span

QUANTITIES = ("displacement", "velocity", "acceleration")
RANGES = {"band": ("band_low", "band_high"), "window": ("window_start", "window_end")}
MAX_UNIT_LENGTH = 40


@dataclass(frozen=True)
class Choices:
    """Each field is a URL key. None leaves the matter to the file or to `identify`."""

    rate: float | None = None
    channels: tuple[int, ...] | None = None  # numbered from 1
    quantity: str | None = None
    unit: str | None = None
    band_low: float | None = None
    band_high: float | None = None
    window_start: float | None = None
    window_end: float | None = None
    mode: int | None = None  # numbered from 1; by default the strongest

    def typed(self, key: str, text: str) -> Self:
        """These choices with one typed value, where an empty one means the default."""
        # In many languages a phone's number pad has a comma and no point.
        value = _parse(key, text if key in ("unit", "channels") else text.replace(",", "."))
        # A refit may number the modes differently.
        changed = replace(self, **{"mode": None, key: value})
        if key == "rate":  # a new rate moves every frequency and time
            return changed.ranged("band", None).ranged("window", None)
        for ends in RANGES.values():
            low, high = (getattr(changed, end) for end in ends)
            # The ends are typed one at a time, so the first may pass the other's old value.
            if key in ends and low is not None and high is not None and low >= high:
                return replace(changed, **{**dict.fromkeys(ends), key: value})
        return changed

    def ranged(self, name: str, span: Span | None) -> Self:
        """These choices with a dragged band or window, rounded to a thousandth of its width, or with none."""
        ends: dict[str, Any] = dict.fromkeys(RANGES[name])
        if span is not None:
            low, high = sorted(span)
            if not 0 < high - low < math.inf:
                raise ValueError(f"Drag sideways across the plot to choose a {name}.")
            decimals = 2 - math.floor(math.log10(high - low))
            ends = dict(zip(ends, (round(low, decimals), round(high, decimals)), strict=True))
        return replace(self, mode=None, **ends)

    def band(self, record: Record) -> Span | None:
        return _span(self.band_low, self.band_high, (0.0, record.sample_rate / 2))

    def window(self, record: Record) -> Span | None:
        return _span(self.window_start, self.window_end, (record.start, record.start + record.duration))

    def texts(self) -> dict[str, str]:
        """The values that are set, as a link and the page's boxes hold them."""
        return {key: _write(value) for key, value in asdict(self).items() if value is not None}


def read_choices(query: Mapping[str, str]) -> tuple[Choices, list[str]]:
    """The link's choices, and a sentence for each value that had to be left out."""
    values, complaints = {}, []
    for key in filter(query.__contains__, _PARSERS):
        try:
            values[key] = _parse(key, query[key])
        except ValueError as error:
            complaints.append(f"In the link, {key} is left out. {error}")
    return Choices(**values), complaints


def _span(low: float | None, high: float | None, whole: Span) -> Span | None:
    if low is None and high is None:
        return None
    return whole[0] if low is None else low, whole[1] if high is None else high


def _write(value: float | str | tuple[int, ...]) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return value if isinstance(value, str) else f"{value:.15g}"


def _parse(key: str, text: str) -> Any:
    if not text.strip():
        return None
    convert, is_valid, rule = _PARSERS[key]
    try:
        value = convert(text.strip())
        if is_valid(value):
            return value
    except ValueError:
        pass
    raise ValueError(f"{rule}, not {quote(text)}.")


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(sorted({int(number) for number in text.split(",")}))


_Parser = tuple[Callable[[str], Any], Callable[[Any], bool], str]
_FREQUENCY: _Parser = (float, lambda value: 0 <= value < math.inf, "An end of the band must be a number from 0 up")
_TIME: _Parser = (float, math.isfinite, "An end of the window must be a number")
_PARSERS: dict[str, _Parser] = {
    "rate": (float, lambda value: 0 < value < math.inf, "The sample rate must be a number above 0"),
    "channels": (_numbers, lambda numbers: numbers[0] >= 1, "Channels must be numbers from 1 up, such as 1,3"),
    "quantity": (str, QUANTITIES.__contains__, f"The quantity must be {' or '.join(QUANTITIES)}"),
    "unit": (str, lambda unit: len(unit) <= MAX_UNIT_LENGTH, f"A unit must have at most {MAX_UNIT_LENGTH} characters"),
    "band_low": _FREQUENCY,
    "band_high": _FREQUENCY,
    "window_start": _TIME,
    "window_end": _TIME,
    "mode": (int, lambda number: number >= 1, "The mode must be a whole number from 1 up"),
}
