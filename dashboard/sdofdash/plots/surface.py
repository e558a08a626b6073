"""The NLML and likelihood surfaces. In both, brighter is more likely."""

from collections.abc import Mapping

import numpy as np
from bokeh.core.properties import value
from bokeh.models import LinearColorMapper
from bokeh.palettes import Cividis256
from numpy.typing import NDArray
from scipy.ndimage import zoom

from sdofcore import Record, Surface
from sdofdash.plots import style
from sdofdash.plots.contours import trace_contours
from sdofdash.plots.marks import add_marks
from sdofdash.plots.view import Picture, View
from sdofdash.units import ZETA_LABEL, omega_label

# Bokeh draws an image's cells as hard blocks, so the shading is interpolated to about this many.
IMAGE_SHAPE = (120, 200)
MAX_CONTOURS = 5


class SurfaceView(View):
    def __init__(self) -> None:
        super().__init__(grid=False)
        self.figure.image(
            image="image",
            x="x",
            y="y",
            dw="dw",
            dh="dh",
            color_mapper=LinearColorMapper(palette=Cividis256, low=0, high=255),
            source=self.layer("shading", "image", "x", "y", "dw", "dh"),
        )
        self.figure.line("x", "y", color="white", alpha=0.8, line_width=1.2, source=self.layer("contours", "x", "y"))
        self.figure.text(
            "x",
            "y",
            text="text",
            anchor="center",
            padding=(3, 1),
            border_radius=3,
            background_fill_color="white",
            background_fill_alpha=0.88,
            text_color=style.INK,
            text_font=value(style.FONT),
            text_font_size="11px",
            source=self.layer("labels", "x", "y", "text"),
        )
        add_marks(self)


def nlml_picture(surface: Surface, minimum: float, record: Record) -> Picture:
    """Contours are labelled with the rise above `minimum`, which a coarse grid itself would miss."""
    rise = np.maximum(surface.nlml - minimum, 0)
    low, typical, high = np.nanquantile(rise, [0.004, 0.5, 0.93])
    # The rise spans several decades: on a linear scale all but the far corners would be one colour.
    depth = np.log1p(rise / (typical / 12))
    brightness = 1 - depth / np.log1p(high / (typical / 12))
    factors = (1, 3) if high > 30 * low else (1, 2, 5)
    ladder = [factor * 10**power for power in range(10) for factor in factors]
    levels = [level for level in ladder if low < level < high][-MAX_CONTOURS:]
    return _picture(surface, brightness, rise, {_abbreviate(level): level for level in levels}, record)


def likelihood_picture(surface: Surface, record: Record) -> Picture:
    rise = surface.nlml - np.nanmin(surface.nlml)
    return _picture(surface, surface.likelihood, rise, {"95%": surface.threshold(0.95)}, record)


def _abbreviate(level: int) -> str:
    for size, suffix in ((10**6, "M"), (10**3, "k")):
        if level >= size:
            return f"+{level // size}{suffix}"
    return f"+{level}"


def _picture(
    surface: Surface,
    brightness: NDArray[np.float64],
    rise: NDArray[np.float64],
    levels: Mapping[str, float],
    record: Record,
) -> Picture:
    omega_n, zeta = surface.omega_n, surface.zeta
    i, j = np.unravel_index(np.nanargmin(rise), rise.shape)
    contours, labels = trace_contours(omega_n, zeta, rise, levels, avoid=(omega_n[i], zeta[j]))
    shades = 255 * np.clip(np.nan_to_num(brightness.T), 0, 1)
    image = zoom(shades, np.divide(IMAGE_SHAPE, shades.shape), order=1, mode="nearest", output=np.uint8)
    shading = {
        "image": [image],
        "x": [float(omega_n[0])],
        "y": [float(zeta[0])],
        "dw": [float(np.ptp(omega_n))],
        "dh": [float(np.ptp(zeta))],
    }
    layers = {"shading": shading, "contours": contours, "labels": labels}
    return Picture(layers, _span(omega_n), _span(zeta), omega_label(record), ZETA_LABEL)


def _span(axis: NDArray[np.float64]) -> tuple[float, float]:
    """A grid cannot hold zero itself, but an axis that comes this close should show it."""
    return (0.0 if axis[0] < axis[-1] / 200 else axis[0]), axis[-1]
