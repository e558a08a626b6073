"""How results show themselves: as a short table, a plot or a data frame, and their numbers as text."""

import html
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

# The sizes of number that are written without an exponent.
_PLAIN = (1e-6, 1e9)


@dataclass(frozen=True)
class Table:
    """A title, rows under a header row, warnings to read before them and notes to read after."""

    title: str
    rows: Sequence[Sequence[str]]
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.rows, strict=True)]
        lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in self.rows]
        return "\n".join([*self.warnings, self.title, *lines, *self.notes])

    def html(self) -> str:
        def wrapped(tag: str, texts: Sequence[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        rows = "".join(f"<tr>{wrapped('td' if i else 'th', row)}</tr>" for i, row in enumerate(self.rows))
        table = f"<table>{wrapped('caption', [self.title])}{rows}</table>"
        return wrapped("p", self.warnings) + table + wrapped("p", self.notes)


class Plotted:
    """Gives a result its plots and its data frame. HoloViews and pandas are imported on first use."""

    @property
    def plot_kinds(self) -> tuple[str, ...]:
        """The kinds that `plot` can draw, its default first."""
        return tuple(import_module("sdofcore.plotting.catalogue").plots_of(self))

    def plot(self, kind: str | None = None, **details: Any) -> Any:
        """A HoloViews overlay, with labelled axes and a legend.

        Args:
            kind: One of `plot_kinds`; by default the first.
            **details: What some kinds also take. `truth` marks an `Oscillator` on a surface, a posterior or segment
                fits. A surface takes a `fit` and `descents`; a spectrum or covariance a `system` and `noise`; a
                flow's posterior the `exact` one; a beam a `position` and a withheld `sensor`; singular values the
                `modes`; a hybrid's force the true `cubic`; and a fitted curve a `window` of time.
        """
        return import_module("sdofcore.plotting.catalogue").plot(self, kind, **details)

    def to_frame(self) -> Any:
        """The result's numbers as a pandas DataFrame."""
        return import_module("sdofcore.plotting.frames").to_frame(self)


class Printed(Plotted):
    """Gives a result its text and notebook forms from its `table()`."""

    def table(self) -> Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table().html()


def to_figures(value: float, figures: int = 3) -> str:
    """A lone number as text, with no exponent from a millionth to a thousand million.

    Args:
        value: The number.
        figures: How many significant figures to keep. Whole digits are all kept, and zeros after the point are not.
    """
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if not _PLAIN[0] <= abs(value) < _PLAIN[1]:
        return f"{value:.{figures}g}"
    text = f"{value:.{max(figures - 1 - _magnitude(value), 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def to_precision(value: float, width: float) -> str:
    """A number as text, down to the second figure of its uncertainty, and with at least two figures of its own.

    Args:
        value: The number.
        width: The width of its interval. If that is 0, infinite or NaN, three figures are kept.
    """
    if not (0 < abs(value) < math.inf and 0 < width < math.inf):
        return to_figures(value)
    decimals = 1 - _magnitude(min(width, abs(value)))
    if _PLAIN[0] <= abs(value) < _PLAIN[1]:
        return f"{value:.{max(decimals, 0)}f}"
    return f"{value:.{decimals + _magnitude(value)}e}"


def with_interval(value: float, interval: tuple[float, float], *, truth: float | None = None) -> tuple[str, str]:
    """An estimate as text, and its interval as "low to high", both to the precision that the interval supports.

    Args:
        value: The estimate.
        interval: Its two ends.
        truth: A value that a verdict compares with the interval. Digits are added until the printed ends put it
            on the same side as the exact ones do, and not on an end.
    """
    low, high = interval
    width = high - low
    for _ in range(17):
        estimate, start, end = (to_precision(number, width) for number in (value, low, high))
        printed = [float(text.replace("∞", "inf")) for text in (start, end)]
        if truth is None or _sides(truth, *printed) == _sides(truth, low, high):
            break
        width = width / 10 if 0 < width < math.inf else abs(truth) / 100
    return estimate, f"{start} to {end}"


def _sides(value: float, low: float, high: float) -> tuple[bool, ...]:
    return value < low, value > low, value < high, value > high


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def estimate_rows(result: Any, units: Mapping[str, str]) -> list[tuple[str, ...]]:
    """A row for each parameter named in `units`: its name, its estimate, its 95% interval and its unit."""
    return [(name, *with_interval(getattr(result, name), result.interval(name)), unit) for name, unit in units.items()]
