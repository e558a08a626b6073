"""The library's pictures of an identification, by their names in `modal.html`, and the figure that shows any one."""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from bokeh import models
from bokeh.palettes import Cividis256

from sdofcore import CurveFit, Identification, Mode, fit_envelope, singular_values
from sdofcore.plotting import LOOKS, Look, curves, modal, style
from sdofdash.plots.view import STACKED_BORDER, Picture, Span, View, compact, specify, with_layer
from sdofdash.wording import shorten

if TYPE_CHECKING:
    from sdofdash.report.summary import Result

# Bokeh's own logarithmic ticks leave a range of one or two decades nearly bare.
LOG_TICKS = [float(f"{digit}e{power}") for power in range(-6, 9) for digit in (1, 2, 3, 5)]
# The plots that stand above another, whose horizontal axis they share.
UPPER = ("spectrum", "curve", "peak", "response", "backbone_frequency", "widening_frequency", "track_frequency")


def record_pictures(found: "Result", whole: Any, window: Span | None = None) -> dict[str, Picture]:
    """`whole` is the record before the `window` was cut from it."""
    if not isinstance(found, Identification):
        from sdofcore.plotting import uneven  # other records are spared loading the compiler

        return {"signal": uneven.signal(whole, window), "samples": uneven.samples(found)}
    if isinstance(found, CurveFit):
        phase = {} if found.fitted_phase is None else {"phase": curves.phase(found)}
        return {"curve": curves.curve(found), "residuals": curves.residuals(found)} | phase
    pictures = {"signal": modal.signal(found, whole, window), "residuals": modal.residuals(found)}
    if found.time_fit:
        pictures["samples"] = modal.samples(found)
    if found.frf and found.frf.frequency.size > 1:
        pictures["coherence"] = modal.coherence(found)
    return pictures | numbered_pictures(found, None)


def numbered_pictures(found: "Result", examined: Any) -> dict[str, Picture]:
    """With the `examined` mode lit, if there is one."""
    if isinstance(found, CurveFit) or not isinstance(found, Identification):
        return {}
    pictures = {"spectrum": modal.spectrum(found, examined)}
    if found.frf and found.frf.frequency.size > 1:
        pictures["response"] = modal.response(found, examined)
    return pictures


def singular_pictures(found: Identification) -> dict[str, Picture]:
    """None for one channel, whose only singular value is its spectrum."""
    if found.kind != "ambient" or found.record.channels == 1:
        return {}
    return {"singular": modal.singular(singular_values(found.record, band=found.shown_band), found)}


def mode_pictures(found: Identification, mode: Mode) -> dict[str, Picture]:
    # The layer that a hover reads a shade's meaning from.
    shades = {"value": [compact(np.linspace(0, 1, 256))], "meaning": ["likelihood (peak = 1)"]}
    pictures = {"likelihood": with_layer(modal.likelihood(mode), "shades", **shades)}
    if isinstance(found, CurveFit):
        close_up = {"peak": replace(modal.peak(mode), y_label="power"), "peak_residuals": modal.peak_residuals(mode)}
        return pictures | (close_up if mode.curve.frequency.size < found.spectrum.frequency.size else {})
    pictures |= {"peak": modal.peak(mode, found.record), "peak_residuals": modal.peak_residuals(mode)}
    envelope = fit_envelope(found, mode) if mode.backbone and mode.zeta < 1 else None
    parts = mode.track() if found.kind == "ambient" or len(found.decays) > 1 else None
    for name in ("frequency", "zeta"):
        pictures[f"widening_{name}"] = modal.widening(name, mode)
        if parts:
            pictures[f"track_{name}"] = modal.track(name, mode, parts=parts)
        if envelope:
            pictures[f"backbone_{name}"] = modal.backbone(name, envelope)
    return pictures | ({"envelope": modal.envelope(envelope)} if envelope else {})


def fitted_to(picture: Picture, is_upper: bool) -> Picture:
    """With labels that a small plot has room for."""
    y_label = "\n".join(shorten(line, 16) for line in picture.y_label.split("\n", 1))
    return replace(picture, x_label="" if is_upper else shorten(picture.x_label, 40), y_label=y_label)


def view_of(picture: Picture, is_upper: bool, gestures: tuple[str, ...] = ()) -> type[View]:
    layers = tuple((name, *columns) for name, columns in picture.layers.items())
    return _view(layers, picture.log_x, picture.log_y, is_upper, gestures)


def still(picture: Picture, is_upper: bool = False) -> str:
    """A finished figure, for a file."""
    view = view_of(picture, is_upper)()
    view.show(fitted_to(picture, is_upper))
    return specify(view.figure)


@cache
def _view(layers: Any, log_x: bool, log_y: bool, is_upper: bool, wanted: tuple[str, ...]) -> type[View]:
    class PictureView(View):
        gestures = wanted

        def __init__(self) -> None:
            super().__init__(log_x=log_x, log_y=log_y, grid=False)
            figure = self.figure
            for name, *columns in layers:
                glyph = _glyph(LOOKS[name], name) if name in LOOKS else models.Scatter(x=0, y=0)
                self.draw(self.layer(name, *columns), glyph, visible=name in LOOKS)
            figure.min_border_left = STACKED_BORDER
            if not log_y:
                figure.yaxis.ticker.update(desired_num_ticks=3, mantissas=[1, 2, 3, 4, 5])
            if log_x:
                figure.xaxis.update(ticker=LOG_TICKS, formatter=models.PrintfTickFormatter(format="%g"))
            else:
                figure.xaxis.formatter.use_scientific = False
            if is_upper:
                self.share_axis_below()
            if "span" in wanted:
                figure.add_tools(tool := models.BoxSelectTool(dimensions="width", renderers=[]))
                tool.overlay.update(fill_color=style.ESTIMATE, fill_alpha=0.2, line_color=style.MODEL)
                figure.toolbar.active_drag = tool

    return PictureView


def _glyph(look: Look, name: str) -> Any:
    fill: dict[str, Any] = {"fill_color": look.colour, "line_color": look.outline}
    match look.glyph:
        case "line":
            return models.Line(line_color=look.colour, line_width=look.size, line_join="round")
        case "patch":
            return models.Patch(**fill)
        case "vstrip":
            return models.VStrip(x0="start", x1="end", fill_alpha=0.72 if name == "veil" else 1, **fill)
        case "hstrip":
            return models.HStrip(y0="start", y1="end", **fill)
        case "image":
            return models.Image(color_mapper=models.LinearColorMapper(palette=Cividis256, low=0, high=255))
        case "text":
            text: dict[str, Any] = style.CONTOUR_LABEL | {"background_fill_color": look.outline}
            return models.Text(anchor="center", **text)
    return models.Scatter(marker=look.glyph, size=look.size, **fill)
