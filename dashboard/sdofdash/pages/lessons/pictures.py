"""How a lesson changes Explore's pictures: ghosts of its preset, the truth kept in view, and a plain signal."""

from dataclasses import replace
from typing import Any

import numpy as np
from bokeh.models import Line

from sdofdash.pages.explore.scene import BLANK, Scene
from sdofdash.plots.bayes import BeliefsView
from sdofdash.plots.benches import GHOST
from sdofdash.plots.signal import COLOURS
from sdofdash.plots.surface import SurfaceView, in_radians, likelihood_picture
from sdofdash.plots.view import Picture, Span, View, with_layer

# The layer that each view leaves as its ghost.
CURVES = {"spectrum": "model", "covariance": "model", "omega_n_beliefs": "posterior", "zeta_beliefs": "posterior"}
HISTOGRAMS = ("omega_n", "zeta")
GHOSTED = (*CURVES, *HISTOGRAMS, "likelihood")
WIDE_GRID = (70, 70)
ROOM = 0.08  # of an axis, beyond the truth


def with_ghost_layer(view: Any) -> type[View]:
    """The `view` with a layer `ghost`, which lies under its curves but over any shading."""

    class Ghosted(view):
        def __init__(self) -> None:
            super().__init__()
            is_shaded = isinstance(self, SurfaceView)
            # Dashes tell it from the white contour and the grey likelihood.
            line = Line(**GHOST, line_dash=[6, 7] if isinstance(self, SurfaceView | BeliefsView) else "solid")
            ghost = self.draw(self.layer("ghost", "x", "y"), line)
            others = [each for each in self.figure.renderers if each is not ghost]
            self.figure.renderers = [*others[:is_shaded], ghost, *others[is_shaded:]]

    return Ghosted


def spanning(*spans: Span) -> Span:
    return float(np.min(spans)), float(np.max(spans))


def lesson_pictures(views: tuple[str, ...], scene: Scene, before: Scene | None) -> dict[str, Picture]:
    """Those of the `views` that differ from the `scene`'s own. `before` is the scene to keep as a ghost, if any."""
    now, then, pictures = scene.all_pictures, before.all_pictures if before else {}, {}
    for name in now.keys() & set(views):
        if BLANK in (now[name], then.get(name)):
            continue
        if name == "likelihood":
            pictures[name] = _likelihood(scene, then.get(name))
        elif name in CURVES and name in then:
            # The axes hold both pictures, so that it is the curve that is seen to move, and not the scale.
            new, old = with_layer(now[name], "ghost", **then[name].layers[CURVES[name]]), then[name]
            x_range, y_range = spanning(new.x_range, old.x_range), spanning(new.y_range, old.y_range)
            pictures[name] = replace(new, x_range=x_range, y_range=y_range)
        elif name in HISTOGRAMS and before:
            pictures[name] = _histogram(now[name], getattr(before.analysis.segments, name))
    return pictures


def _likelihood(scene: Scene, before: Picture | None) -> Picture:
    """Computed afresh, where the axes must grow to hold the truth or the ghost."""
    picture, truth, focus = scene.pictures["likelihood"], scene.analysis.experiment.truth, scene.backdrop.focus
    spans = [picture.x_range, picture.y_range]
    if before:
        spans = [spanning(spans[0], before.x_range), spanning(spans[1], before.y_range)]
    if truth and truth.omega_n < focus.nyquist:
        spans = [_holding(spans[0], truth.omega_n), _holding(spans[1], truth.zeta)]
    if spans != [picture.x_range, picture.y_range]:
        axes = [np.linspace(max(low, high / 500), high, n) for (low, high), n in zip(spans, WIDE_GRID, strict=True)]
        surface = focus.profile(*axes)
        wide = likelihood_picture(surface, in_radians(surface, focus.record))
        picture = with_layer(wide, "marks", **picture.layers["marks"])
    return with_layer(picture, "ghost", **before.layers["contours"]) if before else picture


def _holding(span: Span, value: float) -> Span:
    room = ROOM * float(np.ptp([*span, value]))
    return spanning(span, (value - room, value + room))


def _histogram(picture: Picture, before: np.ndarray) -> Picture:
    """The estimates from `before` are counted in the same bins, or the heights could not be compared."""
    bars = picture.layers["bars"]
    edges = np.append(bars["left"], bars["right"][-1])
    counts = np.histogram(before, edges)[0]
    outline = with_layer(picture, "ghost", x=edges.repeat(2), y=np.pad(counts.repeat(2), 1).astype(np.float32))
    return replace(outline, y_range=(0, max(picture.y_range[1], 1.08 * counts.max())))


def plain_signal(picture: Picture) -> Picture:
    """In one colour and with no boundaries, for a lesson that is not about segments."""
    if "segments" not in picture.layers:
        return picture
    lines = [picture.layers[name] for name in COLOURS if name in picture.layers]
    line = {axis: np.concatenate([np.append(each[axis], np.float32("nan")) for each in lines]) for axis in "xy"}
    return replace(picture, layers={"resonant": line, "segments": picture.layers["segments"]})
