"""A figure that is built once, the pictures that it shows, and the marks that several figures share."""

import json
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from bokeh.embed import json_item
from bokeh.models import ColumnDataSource, Range1d, Scatter
from bokeh.models.glyph import Glyph
from bokeh.plotting import figure
from numpy.typing import ArrayLike, NDArray

from sdofcore import Oscillator
from sdofcore.plotting import Picture, style
from sdofcore.plotting.style import without_tex

Columns = dict[str, Any]
Span = tuple[float, float]

STACKED_BORDER = 84  # wide enough for any tick label, so that stacked plots keep their axes in line


class View:
    """Subclasses add glyphs once; after that only data, ranges and labels travel to the browser."""

    gestures: ClassVar[tuple[str, ...]] = ()  # which of a `Plot`'s parameters the browser sets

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
        fill_place(self.figure)
        self.sources: dict[str, ColumnDataSource] = {}

    def layer(self, name: str, *columns: str) -> ColumnDataSource:
        self.sources[name] = ColumnDataSource({column: [] for column in columns}, name=name)
        return self.sources[name]

    def draw(self, source: ColumnDataSource, glyph: Glyph, **options: Any) -> Any:
        """The figure's own methods add two unused variants of each glyph, which slow the opening of a page."""
        return self.figure.add_glyph(source, glyph, **options)

    def share_axis_below(self) -> None:
        """Leave the horizontal axis's labels to the view beneath this one."""
        self.figure.xaxis.major_label_text_font_size = "0px"
        self.figure.min_border_bottom = 9  # room for half of the lowest tick label

    def show(self, picture: Picture) -> None:
        """Put a `picture` into the figure itself, for a file. Layers that it leaves out are emptied."""
        for name, source in self.sources.items():
            source.data = picture.layers.get(name) or {column: [] for column in source.data}
        self.x_range.start, self.x_range.end = map(float, picture.x_range)
        self.y_range.start, self.y_range.end = map(float, picture.y_range)
        self.figure.below[0].axis_label = without_tex(picture.x_label)
        self.figure.left[0].axis_label = without_tex(picture.y_label)


def fill_place(plot: Any) -> None:
    """Make a Bokeh `plot` as large as the element that it is put in, whose HTML gives its title."""
    plot.update(sizing_mode="stretch_both", toolbar_location=None, title=None)


def specify(plot: Any) -> str:
    """A Bokeh `plot` as the JSON that a browser embeds."""
    item: Any = json_item(plot)
    item["doc"].pop("defs", None)  # of every Panel component in the process, which no figure uses
    return json.dumps(item, separators=(",", ":"))


_blueprints: dict[type[View], tuple[str, dict[str, Columns]]] = {}


def blueprint(view: type[View]) -> tuple[str, dict[str, Columns]]:
    """The empty figure of a class of `view`, and its empty layers. Building it would be most of a page's cost."""
    if view not in _blueprints:
        built = view()
        empty: dict[str, Columns] = {name: {key: [] for key in each.data} for name, each in built.sources.items()}
        _blueprints[view] = specify(built.figure), empty
    return _blueprints[view]


def with_layer(picture: Picture, name: str, **columns: Any) -> Picture:
    """The `picture` with these `columns` in its layer `name`."""
    return replace(picture, layers={**picture.layers, name: columns})


def compact(values: ArrayLike) -> NDArray[np.float32]:
    """Half the bytes, and still finer than a pixel."""
    return np.asarray(values, dtype=np.float32)


Mark = tuple[float, float, str, int, str, str, float]
MARK_COLUMNS = ("x", "y", "marker", "size", "fill", "line", "width")


def add_marks(view: View) -> None:
    symbols = Scatter(marker="marker", size="size", fill_color="fill", line_color="line", line_width="width")
    view.draw(view.layer("marks", *MARK_COLUMNS), symbols)


def estimate_mark(x: float, y: float) -> Mark:
    return x, y, "diamond", 17, style.ESTIMATE, style.INK, 1.2


def pooled_marks(fit: Oscillator, truth: Oscillator | None) -> list[Mark]:
    diamond = estimate_mark(fit.omega_n, fit.zeta)
    # The cross is the larger and lies beneath, so that both show when they coincide.
    return [diamond] if truth is None else [*truth_marks(truth), diamond]


def truth_marks(truth: Oscillator) -> list[Mark]:
    halo = (truth.omega_n, truth.zeta, "cross", 26, "white", "white", 5.0)
    cross = (truth.omega_n, truth.zeta, "cross", 24, "black", "black", 2.0)
    return [halo, cross]


def segment_mark(system: Oscillator, content: str) -> Mark:
    marker, colour = style.CONTENT_MARKERS[content], style.CONTENT_COLOURS[content]
    return system.omega_n, system.zeta, marker, 13, colour, "white", 1.5


def guess_mark(system: Oscillator) -> Mark:
    return system.omega_n, system.zeta, "star", 19, style.GUESS, "white", 1.2


def with_marks(picture: Picture, marks: list[Mark]) -> Picture:
    columns = {name: [mark[index] for mark in marks] for index, name in enumerate(MARK_COLUMNS)}
    return with_layer(picture, "marks", **columns)
