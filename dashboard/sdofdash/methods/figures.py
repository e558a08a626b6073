"""A comparison's bias, spread and time, as HoloViews plots with one row for each method."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np

from sdofcore import Comparison
from sdofdash.methods.catalogue import METHODS
from sdofdash.plots import style
from sdofdash.study.drawing import SYMBOLS, diamonds, framed, truth_line


def plots(comparison: Comparison) -> dict[str, Callable[[], hv.Overlay]]:
    """How to build each plot, by its name in `methods.html`."""
    return {
        **{f"bias-{name}": partial(_bias, comparison, name) for name in SYMBOLS},
        **{f"spread-{name}": partial(_spread, comparison, name) for name in SYMBOLS},
        "time": partial(_time, comparison),
    }


def _rows(comparison: Comparison, layers: Sequence[Any], label: str, **options: Any) -> hv.Overlay:
    """Row `i` is at height −i, so that the order is the table's."""
    ticks = [(-row, METHODS[name].tick) for row, name in enumerate(comparison.methods)]
    return framed(layers, label, "", grid=False, yticks=ticks, ylim=(0.5 - len(ticks), 0.5), **options)


def _bias(comparison: Comparison, name: str) -> hv.Overlay:
    parts = [getattr(trials, name) for trials in comparison.methods.values()]
    reach = 200 * parts[0].least_spread
    layers = [
        hv.Rectangles([(-reach, -len(parts), reach, 1)]).opts(color=style.VEIL, alpha=0.6, line_alpha=0),
        truth_line(hv.VLine, 0),
    ]
    for row, (method, part) in enumerate(zip(comparison.methods, parts, strict=True)):
        heights = np.linspace(-0.3, 0.3, part.found.size) - row
        layers.append(hv.Scatter((100 * part.errors, heights)).opts(color=METHODS[method].colour, size=5, alpha=0.65))
    means = [(100 * part.bias, 200 * part.bias_error, -row) for row, part in enumerate(parts)]
    layers += [
        hv.Segments([(x - doubt, y, x + doubt, y) for x, doubt, y in means]).opts(color=style.INK, line_width=2.5),
        diamonds([(x, y) for x, _, y in means]),
    ]
    return _rows(comparison, layers, f"error in {SYMBOLS[name]} (%)", padding=0.04)


def _bars(comparison: Comparison, lengths: Sequence[float]) -> hv.Rectangles:
    bars = [
        (0, -row - 0.28, length, -row + 0.28, METHODS[method].colour)
        for row, (method, length) in enumerate(zip(comparison.methods, np.nan_to_num(lengths), strict=True))
    ]
    return hv.Rectangles(bars, vdims="shade").opts(color="shade", line_alpha=0)


def _spread(comparison: Comparison, name: str) -> hv.Overlay:
    parts = [getattr(trials, name) for trials in comparison.methods.values()]
    spreads, bound = [100 * part.spread for part in parts], 100 * parts[0].least_spread
    layers = [_bars(comparison, spreads), hv.VLine(bound).opts(color=style.GUESS, line_width=2.5)]
    limits = (0, 1.06 * np.nanmax([*spreads, bound]))
    return _rows(comparison, layers, f"standard deviation of {SYMBOLS[name]} (%)", xlim=limits)


def _time(comparison: Comparison) -> hv.Overlay:
    times = [1000 * trials.median_seconds for trials in comparison.methods.values()]
    return _rows(comparison, [_bars(comparison, times)], "median time a record (ms)", xlim=(0, 1.06 * max(times)))
