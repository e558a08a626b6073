"""A figure that lives as long as its page, and the pictures that it shows."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource, Range1d
from bokeh.models.glyph import Glyph
from bokeh.plotting import figure
from numpy.typing import ArrayLike, NDArray

from sdofdash.plots import style

Columns = dict[str, Any]
Span = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Picture:
    """All that changes in a view, as plain data, so that it can be prepared off the event loop."""

    layers: dict[str, Columns]
    x_range: Span
    y_range: Span
    x_label: str
    y_label: str


class View:
    """Subclasses add glyphs once; after that only data, ranges and labels travel to the browser."""

    def __init__(self, *, log_x: bool = False, log_y: bool = False, grid: bool = True) -> None:
        self.x_range, self.y_range = Range1d(start=1, end=10), Range1d(start=1, end=10)
        self.figure: Any = figure(
            x_range=self.x_range,
            y_range=self.y_range,
            x_axis_type="log" if log_x else "linear",
            y_axis_type="log" if log_y else "linear",
            tools="",
        )
        style.apply(self.figure, grid=grid)
        self.sources: dict[str, ColumnDataSource] = {}
        self._shown: Picture | None = None

    def layer(self, name: str, *columns: str) -> ColumnDataSource:
        self.sources[name] = ColumnDataSource({column: [] for column in columns})
        return self.sources[name]

    def draw(self, source: ColumnDataSource, glyph: Glyph, **options: Any) -> Any:
        """The figure's own methods add two unused variants of each glyph, which slow the opening of a page."""
        return self.figure.add_glyph(source, glyph, **options)

    def share_axis_below(self) -> None:
        """Leave the horizontal axis's labels to the view beneath this one."""
        self.figure.xaxis.major_label_text_font_size = "0px"
        self.figure.min_border_bottom = 9  # room for half of the lowest tick label

    def show(self, picture: Picture, *, keep_x_range: bool = False) -> None:
        """Layers that the picture leaves out are emptied. A column that is already shown is not sent again."""
        before = self._shown.layers if self._shown else {}
        for name, source in self.sources.items():
            columns = picture.layers.get(name)
            if columns is not before.get(name):
                _send_changes(source.data, columns or {column: [] for column in source.data})
        if not keep_x_range:
            self.x_range.start, self.x_range.end = map(float, picture.x_range)
        self.y_range.start, self.y_range.end = map(float, picture.y_range)
        self.figure.below[0].axis_label = without_tex(picture.x_label)
        self.figure.left[0].axis_label = without_tex(picture.y_label)
        self._shown = picture


def _send_changes(shown: Columns, columns: Columns) -> None:
    if changed := {name: columns[name] for name in shown if not _same(columns[name], shown[name])}:
        shown.update(changed)


def _same(first: ArrayLike, second: ArrayLike) -> bool:
    first, second = np.asarray(first), np.asarray(second)
    # As bytes, so that a NaN equals a NaN.
    return (first.shape, first.dtype) == (second.shape, second.dtype) and first.tobytes() == second.tobytes()


def without_tex(label: str) -> str:
    """Bokeh typesets what lies between TeX delimiters, which a column's name may hold; a word joiner splits them."""
    return re.sub(r"\$(?=\$)|\\(?=[\[(])", "\\g<0>\u2060", label)


def compact(values: ArrayLike) -> NDArray[np.float32]:
    """Half the bytes, and still finer than a pixel."""
    return np.asarray(values, dtype=np.float32)
