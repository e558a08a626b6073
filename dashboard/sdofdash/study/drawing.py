"""HoloViews plots in the dashboard's style, turned into JSON that a browser can draw."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import holoviews as hv
from bokeh.core.types import ID
from bokeh.document import Document
from bokeh.embed import json_item
from holoviews.plotting.bokeh import BokehRenderer

from sdofdash.plots import style

OMEGA_LABEL = "ωₙ (rad/s)"
SYMBOLS = {"omega_n": "ωₙ", "zeta": "ζ"}

# HoloViews keeps every element's options in one table, which has no lock of its own.
_OPTIONS_LOCK = threading.Lock()


def framed(layers: Sequence[Any], xlabel: str, ylabel: str, *, grid: bool = True, **options: Any) -> hv.Overlay:
    """The layers on one pair of axes. Legends are in the HTML around the plot, where they hide no data."""

    def restyle(plot: Any, _: Any) -> None:
        style.apply(plot.state, grid=grid)

    return hv.Overlay(layers).opts(
        xlabel=xlabel,
        ylabel=ylabel,
        responsive=True,
        show_legend=False,
        show_grid=grid,
        default_tools=[],
        hooks=[restyle],
        **options,
    )


def truth_line(line: type[hv.VLine] | type[hv.HLine], value: float) -> Any:
    return line(value).opts(color="black", line_dash=[5, 3], line_width=1.5)


def diamonds(points: Any, size: int = 15) -> hv.Scatter:
    return hv.Scatter(points).opts(marker="diamond", size=size, color=style.ESTIMATE, line_color=style.INK)


def serialise(plots: Mapping[str, Callable[[], hv.Overlay]], progress: Callable[[float], None] | None) -> list[Any]:
    """Build each plot, as an item for the element `plot-<name>`."""
    items = []
    for index, (name, build) in enumerate(plots.items()):
        if progress:
            progress(index / len(plots))
        with _OPTIONS_LOCK:
            # A document of its own, or the plot would attach to whichever visitor's is current.
            plot = BokehRenderer.instance().get_plot(build(), doc=Document())
            # Each WebGL plot takes a context, of which a browser allows few.
            plot.state.output_backend = "canvas"
            items.append(json_item(plot.state, ID(f"plot-{name}")))
            plot.cleanup()
    return items
