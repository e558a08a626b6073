"""Colours and type. The palette stays distinct under the three common colour-vision deficiencies.

The dashboard's style sheets use the same colours.
"""

import re
from typing import Any

INK = "#1B2430"
MUTED = "#566070"
RULE = "#C9CFD8"
GRID = "#EEF0F4"
DATA = "#8C97A8"
ESTIMATE = "#33BBEE"
MODEL = "#0089BF"  # the estimate's hue, dark enough for a thin line on white
GUESS = "#EE7733"
PRIOR = "#AA3377"
LIT = "#E3F1FB"
ACCENT = "#004488"
TONE = "#BB5566"
VEIL = "#DDE2EA"
BAR = "#B4BDCB"

CONTENT_COLOURS = {"resonant": "#004488", "mixed": "#BB5566", "high": "#DDAA33"}
CONTENT_MARKERS = {"resonant": "circle", "mixed": "square", "high": "triangle"}
CONTENT_OUTLINES = {**CONTENT_COLOURS, "high": "#7A5A0C"}
TRUTH: dict[str, Any] = {"line_color": "black", "line_dash": [5, 5], "line_width": 1.6}

FONT = "system-ui, sans-serif"
# Text within a plot. A bare font name would be taken for a column's.
LABEL: dict[str, Any] = {"text_font": {"value": FONT}, "text_font_size": "11px"}
# Backed, to be legible on any shade.
CONTOUR_LABEL: dict[str, Any] = {
    **LABEL,
    "text_color": INK,
    "background_fill_color": "white",
    "background_fill_alpha": 0.88,
    "padding": (3, 1),
    "border_radius": 3,
}


# Light to dark, so that the order survives any colour vision.
DURATION_COLOURS = ("#C9CFD8", "#8FC4E3", "#3E9BCF", "#1763A6", "#0A2347")
NOISE_COLOURS = ("#0A2347", "#3E9BCF", "#BB5566", "#DDAA33")
CHANNEL_COLOURS = ("#004488", "#BB5566", "#DDAA33", "#009988", "#33BBEE", "#AA3377", "#EE7733", "#566070")


def without_tex(label: str) -> str:
    """Bokeh typesets what lies between TeX delimiters, which a column's name may hold; a word joiner splits them."""
    return re.sub(r"\$(?=\$)|\\(?=[\[(])", "\\g<0>\u2060", label)


def apply(figure: Any, *, grid: bool) -> None:
    """Style a Bokeh `figure`'s axes, with horizontal rules if it is to have a `grid`. Its size and tools are left."""
    from bokeh.models import CategoricalAxis, NoOverlap  # late, so that a data frame loads no Bokeh

    figure.update(
        outline_line_color=None,
        min_border_left=56,
        min_border_right=18,
        min_border_top=6,
        # Coarse drawing during a pan costs a second repaint, and there is too little data to need it.
        lod_threshold=None,
    )
    for axis in figure.axis:
        axis.update(
            axis_line_color=RULE,
            major_tick_line_color=RULE,
            minor_tick_line_color=None,
            major_tick_in=0,
            major_tick_out=4,
            major_label_standoff=3,
            major_label_text_color=MUTED,
            major_label_text_font=FONT,
            major_label_text_font_size="12px",
            axis_label_standoff=3,
            axis_label_text_color=INK,
            axis_label_text_font=FONT,
            axis_label_text_font_size="12px",
            axis_label_text_font_style="normal",
        )
        # A category's name is never left out, but a number that would run into the next one is.
        if not isinstance(axis, CategoricalAxis):
            axis.major_label_policy = NoOverlap(min_distance=6 if axis in figure.below else 0)
    figure.xaxis.ticker.desired_num_ticks = 5
    figure.yaxis.ticker.desired_num_ticks = 4
    figure.ygrid.grid_line_color = GRID
    unwanted = [*figure.xgrid] if grid else [*figure.grid]
    figure.center = [each for each in figure.center if each not in unwanted]
