"""The segments' estimates as dots: the paper's Figure 4, right."""

from typing import Any

import numpy as np
from bokeh.models import CustomJS, LassoSelectTool, Scatter, TapTool
from bokeh.transform import factor_cmap, factor_mark
from numpy.typing import NDArray

from sdofcore import Record, SegmentFits
from sdofdash.plots import style
from sdofdash.plots.marks import add_marks
from sdofdash.plots.view import Picture, Span, View, compact
from sdofdash.units import ZETA_LABEL, omega_label


class EstimatesView(View):
    def __init__(self) -> None:
        super().__init__()
        self.segments = self.layer("segments", "omega_n", "zeta", "content", "size", "start", "end")
        initials = [content[0] for content in style.CONTENT_COLOURS]
        look: dict[str, Any] = {
            "marker": factor_mark("content", list(style.CONTENT_MARKERS.values()), initials),
            "fill_color": factor_cmap("content", list(style.CONTENT_COLOURS.values()), initials),
            "line_color": factor_cmap("content", list(style.CONTENT_OUTLINES.values()), initials),
            "line_width": 0.6,
        }
        usual, chosen, passed_over = (
            Scatter(x="omega_n", y="zeta", size="size", fill_alpha=alpha, line_alpha=alpha, **look)
            for alpha in (0.8, 1.0, 0.13)
        )
        dots = self.draw(self.segments, usual, selection_glyph=chosen, nonselection_glyph=passed_over)
        add_marks(self)
        # Dots overlap, and a tap should pick only the one on top.
        keep_top = CustomJS(
            args={"selected": self.segments.selected},
            code="if (selected.indices.length > 1) selected.indices = [Math.max(...selected.indices)]",
        )
        lasso = LassoSelectTool(renderers=[dots], continuous=False)
        self.figure.add_tools(lasso, TapTool(renderers=[dots], mode="replace", callback=keep_top))
        self.figure.toolbar.active_drag = lasso


def has_dot(fits: SegmentFits) -> NDArray[np.bool_]:
    """A fit at a boundary is still the best one, and leaving it out would bias the picture."""
    return fits.converged | fits.at_boundary


def estimates_picture(fits: SegmentFits, omega_span: Span, zeta_span: Span, record: Record) -> Picture:
    count = len(fits.start)
    segments = {
        "omega_n": compact(np.where(has_dot(fits), fits.omega_n, np.nan)),
        "zeta": compact(np.where(has_dot(fits), fits.zeta, np.nan)),
        "content": fits.content.astype("U1"),  # initials, which halve the bytes
        "size": np.full(count, 5 if count > 300 else 7 if count > 30 else 11, dtype=np.uint8),
        "start": np.array(fits.start),
        "end": fits.start + fits.duration,
    }
    bottom, top = zeta_span
    # Room below zero, where the undamped fits lie.
    return Picture(
        {"segments": segments},
        omega_span,
        (bottom - 0.04 * (top - bottom), top),
        omega_label(record),
        ZETA_LABEL,
    )
