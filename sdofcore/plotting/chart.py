"""One pair of labelled axes, and the marks that every plot is made of."""

from collections.abc import Sequence
from typing import Any, Self

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
from bokeh.palettes import Cividis256
from numpy.typing import ArrayLike

from sdofcore._numerics.arrays import Floats
from sdofcore.formatting import to_figures
from sdofcore.plotting import style
from sdofcore.plotting.geometry import extreme_indices, trace_contours
from sdofcore.plotting.picture import Picture

MAX_POINTS = 4000
SYMBOLS = {"omega_n": "ωₙ", "zeta": "ζ"}
ZETA_LABEL = "ζ (ratio)"
_DASHED = style.TRUTH | {"line_dash": "dashed"}  # HoloViews takes no list here
Point = tuple[float, float]


def parameter_label(name: str, omega_unit: str = "rad/s") -> str:
    return ZETA_LABEL if name == "zeta" else f"ωₙ ({omega_unit})"


def log_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Bokeh labels a short logarithmic axis with the nearest power of ten, whatever the tick's value."""
    powers = range(int(np.floor(np.log10(low))), int(np.ceil(np.log10(high))))
    digits = (1, 2, 5) if high < 1e3 * low else (1,)
    ticks = [tick for power in powers for digit in digits if low <= (tick := float(f"{digit}e{power}")) <= high]
    return [(tick, to_figures(tick)) for tick in (ticks if len(ticks) > 1 else [low, high])]


class Chart:
    """Each method adds a layer, which is in the legend if it has a label, and `overlay` gives the plot.

    The labels name the dimensions too, so HoloViews links two plots' axes only where they show the same thing.
    """

    def __init__(self, xlabel: str, ylabel: str) -> None:
        self.x, self.y = (style.without_tex(label.replace("\n", " ")) for label in (xlabel, ylabel))
        self._layers: list[Any] = []

    def add(self, element: Any, label: str = "", **options: Any) -> Self:
        self._layers.append(element.relabel(label).opts(backend="bokeh", show_legend=bool(label), **options))
        return self

    def line(self, x: ArrayLike, y: ArrayLike, label: str = "", color: str = style.MODEL, **options: Any) -> Self:
        curve = hv.Curve(_thinned(x, y), self.x, self.y)
        return self.add(curve, label, color=color, **{"line_width": 2, "line_join": "round", **options})

    def dots(self, x: ArrayLike, y: ArrayLike, label: str = "", color: str = style.DATA, **options: Any) -> Self:
        points = hv.Scatter((np.asarray(x, float), np.asarray(y, float)), self.x, self.y)
        return self.add(points, label, color=color, **{"size": 5, **options})

    def samples(self, x: ArrayLike, y: ArrayLike, label: str = "measured") -> Self:
        return self.dots(*_thinned(x, y), label, size=4)

    def estimates(self, x: ArrayLike, y: ArrayLike, label: str = "estimate", size: int = 15) -> Self:
        return self.dots(x, y, label, style.ESTIMATE, marker="diamond", size=size, line_color=style.INK)

    def truth(self, system: Any) -> Self:
        """A cross with a halo at the `omega_n` and `zeta` of a system, if there is one."""
        if system is not None:
            self.dots([system.omega_n], [system.zeta], "", "white", marker="cross", size=22, line_width=5)
            self.dots([system.omega_n], [system.zeta], "truth", "black", marker="cross", size=20, line_width=2)
        return self

    def vertical(self, x: float, label: str = "", **options: Any) -> Self:
        return self.add(hv.VLines(([float(x)],), self.x), label, **(options or _DASHED))

    def horizontal(self, y: float, label: str = "", **options: Any) -> Self:
        return self.add(hv.HLines(([float(y)],), self.y), label, **(options or _DASHED))

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, label: str = "", color: str = style.VEIL) -> Self:
        area = hv.Area((x, low, high), self.x, [self.y, "upper"])
        return self.add(area, label, fill_color=color, line_alpha=0)

    def boxes(
        self, corners: Sequence[Sequence[float]], label: str = "", color: str = style.VEIL, **options: Any
    ) -> Self:
        """Each is (left, bottom, right, top)."""
        boxes = hv.Rectangles(np.reshape(corners, (-1, 4)), [self.x, self.y, "right", "top"])
        return self.add(boxes, label, fill_color=color, line_alpha=0, **options)

    def bars(self, ends: ArrayLike, label: str = "", color: str = style.INK, line_width: float = 2) -> Self:
        """Straight lines, each from (x, y) to another."""
        lines = hv.Segments(np.reshape(ends, (-1, 4)), [self.x, self.y, "x end", "y end"])
        return self.add(lines, label, color=color, line_width=line_width)

    def paths(self, pieces: Sequence[ArrayLike], label: str = "", color: str = style.MODEL, **options: Any) -> Self:
        """Curves of one style, each given as rows of (x, y)."""
        rows = np.vstack([part for piece in pieces for part in (piece, [[np.nan, np.nan]])] or [np.empty((0, 2))])
        return self.add(hv.Curve(rows, self.x, self.y), label, color=color, **{"line_width": 1.5, **options})

    def histogram(self, values: Floats, edges: Floats, label: str) -> Self:
        bars = hv.Histogram(np.histogram(values, edges), kdims=self.x, vdims=self.y)
        return self.add(bars, label, fill_color=style.BAR, line_color="white")

    def text(self, x: ArrayLike, y: ArrayLike, texts: Sequence[str], **glyph: Any) -> Self:
        def restyle(plot: Any, _: Any) -> None:
            plot.handles["glyph"].update(**(style.CONTOUR_LABEL | glyph))

        return self.add(hv.Labels((x, y, list(texts)), [self.x, self.y], "text"), hooks=[restyle])

    def shaded(self, x: Floats, y: Floats, shade: Floats) -> Self:
        """`shade[i_x, j_y]`, brightest where it is highest."""
        is_even = all(axis.size > 1 and np.allclose(np.diff(axis), axis[1] - axis[0], 1e-6, 0) for axis in (x, y))
        cells = (hv.Image if is_even else hv.QuadMesh)((x, y, shade.T.astype(np.float32)), [self.x, self.y], "shade")
        return self.add(cells, cmap=list(Cividis256), hooks=[] if is_even else [_close_seams])

    def contours(self, x: Floats, y: Floats, heights: Floats, levels: dict[str, float], avoid: Point) -> Self:
        lines, labels = trace_contours(x, y, heights, levels, avoid)
        self.paths([np.column_stack([lines["x"], lines["y"]])], "", "white", alpha=0.7, line_width=1)
        return self.text(labels["x"], labels["y"], labels["text"]) if labels["text"] else self

    def overlay(self, *, grid: bool = True, **options: Any) -> hv.Overlay:
        """The legend stands beside the axes, where it hides no data."""

        def restyle(plot: Any, _: Any) -> None:
            style.apply(plot.state, grid=grid)
            for legend in plot.state.legend:
                legend.update(location="top_left", margin=12, border_line_color=None)
                legend.update(label_text_font=style.FONT, label_text_font_size="12px")

        if len(self._layers) == 1:
            self.dots([], [])  # HoloViews gives a lone curve no legend
        usual = {"xlabel": self.x, "ylabel": self.y, "title": "", "height": 340, "responsive": True, "toolbar": "above"}
        return hv.Overlay(self._layers).opts(
            backend="bokeh", legend_position="right", show_grid=grid, hooks=[restyle], **(usual | options)
        )


def overlay_of(picture: Picture) -> hv.Overlay:
    chart, (left, right), (bottom, top) = Chart(picture.x_label, picture.y_label), picture.x_range, picture.y_range
    for name, (glyph, label, colour, size, outline) in picture.drawn.items():
        columns = picture.layers[name]
        x, y, spans = columns.get("x", ()), columns.get("y", ()), zip(*columns.values(), strict=True)
        match glyph:
            case "line":
                chart.add(hv.Curve((x, y), chart.x, chart.y), label, color=colour, line_width=size, line_join="round")
            case "patch":
                chart.add(hv.Polygons([(x, y)], [chart.x, chart.y]), label, fill_color=colour, line_alpha=0)
            case "vstrip":
                alpha = 0.72 if name == "veil" else 1
                chart.boxes([(start, bottom, end, top) for start, end in spans], label, colour, fill_alpha=alpha)
            case "hstrip":
                chart.boxes([(left, start, right, end) for start, end in spans], label, colour)
            case "image":
                shade = columns["image"][0].T
                chart.shaded(np.linspace(left, right, len(shade)), np.linspace(bottom, top, len(shade.T)), shade)
            case "text":
                chart.text(x, y, columns["text"], background_fill_color=outline)
            case marker:
                chart.dots(x, y, label, colour, marker=marker, size=size, line_color=outline)
    ticks = {"xticks": log_ticks(left, right)} if picture.log_x else {}
    scales = {"xlim": picture.x_range, "ylim": picture.y_range, "logx": picture.log_x, "logy": picture.log_y}
    return chart.overlay(grid=False, **scales, **ticks)


def _close_seams(plot: Any, _: Any) -> None:
    glyph = plot.handles["glyph"]
    glyph.update(line_color=glyph.fill_color, line_alpha=1)


def _thinned(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    values = np.asarray(y, float)
    kept = extreme_indices(values, MAX_POINTS)
    return np.asarray(x, float)[kept], values[kept]
