"""The symbols for the truth, the estimate, a segment and a guess in the (ω_n, ζ) plane."""

from dataclasses import replace

from bokeh.models import Scatter

from sdofcore import KernelFit, Oscillator
from sdofdash.plots import style
from sdofdash.plots.view import Picture, View

Mark = tuple[float, float, str, int, str, str, float]
COLUMNS = ("x", "y", "marker", "size", "fill", "line", "width")


def add_marks(view: View) -> None:
    symbols = Scatter(marker="marker", size="size", fill_color="fill", line_color="line", line_width="width")
    view.draw(view.layer("marks", *COLUMNS), symbols)


def estimate_mark(x: float, y: float) -> Mark:
    return x, y, "diamond", 17, style.ESTIMATE, style.INK, 1.2


def pooled_marks(fit: KernelFit, truth: Oscillator | None) -> list[Mark]:
    diamond = estimate_mark(fit.omega_n, fit.zeta)
    if truth is None:
        return [diamond]
    # The cross is the larger and lies beneath, so that both show when they coincide.
    halo = (truth.omega_n, truth.zeta, "cross", 26, "white", "white", 5.0)
    cross = (truth.omega_n, truth.zeta, "cross", 24, "black", "black", 2.0)
    return [halo, cross, diamond]


def segment_mark(system: Oscillator, content: str) -> Mark:
    marker, colour = style.CONTENT_MARKERS[content], style.CONTENT_COLOURS[content]
    return system.omega_n, system.zeta, marker, 13, colour, "white", 1.5


def guess_mark(system: Oscillator) -> Mark:
    return system.omega_n, system.zeta, "star", 19, style.GUESS, "white", 1.2


def with_marks(picture: Picture, marks: list[Mark]) -> Picture:
    columns = {name: [mark[index] for mark in marks] for index, name in enumerate(COLUMNS)}
    return replace(picture, layers={**picture.layers, "marks": columns})
