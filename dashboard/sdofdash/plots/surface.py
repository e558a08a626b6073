"""The NLML and likelihood surfaces. In both, brighter is more likely."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from bokeh.models import Image, Line, LinearColorMapper, Scatter, Text, VSpan
from bokeh.palettes import Cividis256
from numpy.typing import NDArray
from PIL.Image import Resampling, fromarray

from sdofcore import Record, Surface
from sdofcore.plotting import style, trace_contours
from sdofdash.plots.view import Picture, View, add_marks, compact, with_layer
from sdofdash.wording import ZETA_LABEL, omega_label

# Bokeh draws an image's cells as hard blocks, so the shading is interpolated to about this many.
IMAGE_SIZE = (200, 120)
MAX_CONTOURS = 5
_SHADES = np.linspace(0, 1, 256)


class Plane(NamedTuple):
    """A surface's axes, in the units that a page shows."""

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    x_label: str
    y_label: str


def in_radians(surface: Surface, record: Record) -> Plane:
    return Plane(surface.omega_n, surface.zeta, omega_label(record), ZETA_LABEL)


class SurfaceView(View):
    def __init__(self) -> None:
        super().__init__(grid=False)
        shading = Image(color_mapper=LinearColorMapper(palette=Cividis256, low=0, high=255))
        self.draw(self.layer("shading", "image", "x", "y", "dw", "dh"), shading)
        self.draw(self.layer("contours", "x", "y"), Line(line_color="white", line_alpha=0.8, line_width=1.2))
        self.draw(self.layer("labels", "x", "y", "text"), Text(anchor="center", **style.CONTOUR_LABEL))
        # Never drawn: it tells a hover what each shade stands for.
        self.draw(self.layer("shades", "value", "meaning"), Scatter(x=0, y=0), visible=False)
        self._annotate()
        add_marks(self)

    def _annotate(self) -> None:
        """Draw whatever lies between the surface and the marks."""


class GuessableSurfaceView(SurfaceView):
    """It takes a tap, and can show an optimiser's path and the Nyquist frequency."""

    gestures = ("tap",)

    def _annotate(self) -> None:
        self.draw(self.layer("nyquist", "x"), VSpan(line_color="white", line_dash=[4, 4]))
        path = self.layer("path", "x", "y")
        self.draw(path, Line(line_color=style.GUESS, line_width=2))
        self.draw(path, Scatter(size=6, fill_color="white", line_color=style.GUESS))


def nlml_picture(surface: Surface, minimum: float, plane: Plane) -> Picture:
    """Contours are labelled with the rise above `minimum`, which a coarse grid itself would miss."""
    if np.nanmedian(surface.nlml) <= minimum:  # a fit that failed, and so gives nothing to measure from
        minimum = float(np.nanmin(surface.nlml))
    rise = np.maximum(surface.nlml - minimum, 0)
    low, typical, high = np.nanquantile(rise, [0.004, 0.5, 0.93])
    # The rise spans several decades: on a linear scale all but the far corners would be one colour.
    knee = typical / 12
    deepest = np.log1p(high / knee)
    brightness = 1 - np.log1p(rise / knee) / deepest
    factors = (1, 3) if high > 30 * low else (1, 2, 5)
    ladder = [factor * 10**power for power in range(10) for factor in factors]
    levels = [level for level in ladder if low < level < high][-MAX_CONTOURS:]
    picture = contoured_picture(plane, brightness, rise, {_abbreviate(level): level for level in levels})
    return _with_shades(picture, "NLML above the best", knee * np.expm1((1 - _SHADES) * deepest))


def likelihood_picture(surface: Surface, plane: Plane) -> Picture:
    rise = surface.nlml - np.nanmin(surface.nlml)
    picture = contoured_picture(plane, surface.likelihood, rise, {"95%": surface.threshold(0.95)})
    return _with_shades(picture, "likelihood (peak = 1)", _SHADES)


def _with_shades(picture: Picture, name: str, values: NDArray[np.float64]) -> Picture:
    return with_layer(picture, "shades", value=[compact(values)], meaning=[name])


def _abbreviate(level: int) -> str:
    for size, suffix in ((10**6, "M"), (10**3, "k")):
        if level >= size:
            return f"+{level // size}{suffix}"
    return f"+{level}"


def contoured_picture(
    plane: Plane,
    brightness: NDArray[np.float64],
    rise: NDArray[np.float64],
    levels: Mapping[str, float],
) -> Picture:
    """Shaded by `brightness`, from 0 to 1, with the contours of `rise` at the labelled `levels`."""
    x, y = plane.x, plane.y
    i, j = np.unravel_index(np.nanargmin(rise), rise.shape)
    contours, labels = trace_contours(x, y, rise, levels, avoid=(x[i], y[j]))
    shading = {
        "image": [_shade(brightness)],
        "x": [float(x[0])],
        "y": [float(y[0])],
        "dw": [float(np.ptp(x))],
        "dh": [float(np.ptp(y))],
    }
    layers = {"shading": shading, "contours": contours, "labels": labels}
    return Picture(layers, _span(x), _span(y), plane.x_label, plane.y_label)


def _shade(brightness: NDArray[np.float64]) -> NDArray[np.uint8]:
    columns, rows = brightness.shape
    cells = fromarray(compact(255 * np.clip(np.nan_to_num(brightness.T), 0, 1)))
    # The picture runs from the centre of the first cell to that of the last.
    image = cells.resize(IMAGE_SIZE, Resampling.BILINEAR, box=(0.5, 0.5, columns - 0.5, rows - 0.5))
    return np.rint(np.asarray(image)).astype(np.uint8)


def _span(axis: NDArray[np.float64]) -> tuple[float, float]:
    """A grid cannot hold zero itself, but an axis that comes this close should show it."""
    return (0.0 if axis[0] < axis[-1] / 200 else axis[0]), axis[-1]
