"""The paper's six figures, as HoloViews plots of a run."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np
from bokeh.palettes import Cividis256

from sdofcore import Landscape, PaperRun, Record, Scatter, SegmentTrials, Surface, Trials
from sdofdash.plots import style
from sdofdash.plots.contours import trace_contours
from sdofdash.plots.series import LOG_TICKS
from sdofdash.study.drawing import OMEGA_LABEL, SYMBOLS, diamonds, framed, truth_line
from sdofdash.units import ZETA_LABEL

# Light to dark, so that the order survives any colour vision.
DURATION_COLOURS = ("#C9CFD8", "#8FC4E3", "#3E9BCF", "#1763A6", "#0A2347")
NOISE_COLOURS = ("#0A2347", "#3E9BCF", "#BB5566", "#DDAA33")
SEGMENTS_SHOWN = 6
LABELS = {"omega_n": OMEGA_LABEL, "zeta": ZETA_LABEL}


def plots(run: PaperRun) -> dict[str, Callable[[], hv.Overlay]]:
    """How to build each plot, by its name in `paper_figures.html`."""
    builders: dict[str, Callable[[], hv.Overlay]] = {
        "nlml": partial(_nlml, run.surfaces),
        "likelihood": partial(_likelihood, run.surfaces),
        "durations": partial(_durations, run.by_duration),
    }
    for name in LABELS:
        builders[f"variance-{name}"] = partial(_variance, run.by_duration, name)
    for name in LABELS:
        builders[f"histogram-{name}"] = partial(_histogram, getattr(run.baseline, name), name)
    builders["signal"] = partial(_signal, run.baseline)
    builders["content"] = partial(_content, run.baseline)
    for name in LABELS:
        builders[f"damping-{name}"] = partial(_errors, run.pooled_by_damping, name, "true ζ", "{:g}")
    for name in LABELS:
        builders[f"noisy-{name}"] = partial(_noisy_histograms, run.by_noise, name)
    for name in LABELS:
        builders[f"noise-{name}"] = partial(_errors, run.pooled_by_noise, name, "noise", "{:.0%}")
    return builders


def _cross(omega_n: float, zeta: float) -> list[Any]:
    return [
        hv.Scatter([(omega_n, zeta)]).opts(marker="cross", size=size, color=colour, line_width=width)
        for size, colour, width in ((22, "white", 5), (20, "black", 2))
    ]


def _surface(land: Landscape, surface: Surface, shade: Any, levels: dict[str, float], paths: list[Any]) -> hv.Overlay:
    x, y, fit, truth = surface.omega_n, surface.zeta, land.fit, land.bound.system
    lines, labels = trace_contours(x, y, surface.nlml - fit.nlml, levels, (fit.omega_n, fit.zeta))
    image = hv.Image((x, y, shade.T.astype(np.float32))).opts(cmap=list(Cividis256))
    layers = [
        image,
        hv.Path([(lines["x"], lines["y"])]).opts(color="white", alpha=0.7, line_width=1),
        *paths,
        hv.Labels(labels, ["x", "y"], "text").opts(hooks=[_style_labels]),
        *_cross(truth.omega_n, truth.zeta),
        diamonds([(fit.omega_n, fit.zeta)]),
    ]
    return framed(layers, OMEGA_LABEL, ZETA_LABEL, grid=False, xlim=image.range(0), ylim=image.range(1))


def _style_labels(plot: Any, _: Any) -> None:
    plot.handles["glyph"].update(**style.CONTOUR_LABEL)


def _nlml(land: Landscape) -> hv.Overlay:
    steps = [(descent.omega_n, descent.zeta) for descent in land.descents]
    paths = [
        hv.Path(steps).opts(color=style.GUESS, line_width=1.5),
        hv.Scatter(tuple(np.concatenate(steps, axis=1))).opts(color=style.GUESS, size=5),
    ]
    shade = -np.log1p(land.whole.nlml - land.whole.nlml.min())
    return _surface(land, land.whole, shade, {f"+{rise}": rise for rise in (30, 100, 300)}, paths)


def _likelihood(land: Landscape) -> hv.Overlay:
    return _surface(land, land.peak, land.peak.likelihood, {"5% of the peak": land.peak.threshold()}, [])


def _dots(trials: Trials, **options: Any) -> hv.Scatter:
    return hv.Scatter(np.column_stack([trials.omega_n.found, trials.zeta.found]).astype(np.float32)).opts(**options)


def _durations(studies: Mapping[float, SegmentTrials]) -> hv.Overlay:
    coloured = zip(studies.values(), DURATION_COLOURS, strict=True)
    layers = [_dots(trials, color=colour, size=4, alpha=0.75) for trials, colour in coloured]
    first = next(iter(studies.values()))
    return framed([*layers, *_cross(first.omega_n.truth, first.zeta.truth)], OMEGA_LABEL, ZETA_LABEL)


def _variance(studies: Mapping[float, SegmentTrials], name: str) -> hv.Overlay:
    durations, parts = list(studies), [getattr(trials, name) for trials in studies.values()]
    variances, bounds = [part.deviation**2 for part in parts], [part.bound**2 for part in parts]
    low, high = min(variances + bounds) / 1.6, max(variances + bounds) * 1.6
    layers = [
        hv.Curve((durations, bounds)).opts(color=style.INK, line_width=1.5),
        hv.Scatter((durations, variances, DURATION_COLOURS), vdims=["y", "shade"]).opts(
            color="shade", size=11, line_color=style.INK
        ),
    ]
    return framed(
        layers,
        "segment duration (s)",
        "variance (rad²/s²)" if name == "omega_n" else "variance",
        logx=True,
        logy=True,
        xticks=[(duration, f"{duration:g}") for duration in durations],
        xlim=(durations[0] / 1.3, durations[-1] * 1.3),
        # Bokeh labels a short logarithmic axis with the nearest power of ten, whatever the tick's value.
        yticks=[(tick, f"{tick:g}") for tick in LOG_TICKS if low < tick < high],
        ylim=(low, high),
    )


def _edges(*parts: Scatter) -> Any:
    count = int(np.clip(np.sqrt(parts[0].found.size), 6, 32))
    return np.histogram_bin_edges(np.concatenate([part.found for part in parts]), count)


def _histogram(part: Scatter, name: str) -> hv.Overlay:
    layers = [
        hv.Histogram(np.histogram(part.found, _edges(part))).opts(fill_color=style.BAR, line_color="white"),
        hv.VLine(part.mean).opts(color=style.MODEL, line_width=2.5),
        truth_line(hv.VLine, part.truth),
    ]
    return framed(layers, LABELS[name], "segments")


def first_segments(trials: SegmentTrials) -> list[tuple[Record, str]]:
    """Figure 4's stretch of signal: each segment, and its content."""
    fits = trials.fits
    pieces = (trials.record.window(start, start + fits.duration) for start in fits.start[:SEGMENTS_SHOWN])
    return list(zip(pieces, fits.content, strict=False))


def _signal(trials: SegmentTrials) -> hv.Overlay:
    layers = [
        hv.Curve((piece.times, piece.values)).opts(color=style.CONTENT_COLOURS[content], line_width=1.2)
        for piece, content in first_segments(trials)
    ]
    return framed(layers, "time (s)", "displacement (arb. unit)")


def _content(trials: SegmentTrials) -> hv.Overlay:
    layers = [
        _dots(
            trials.labelled(content),
            color=style.CONTENT_COLOURS[content],
            line_color=style.CONTENT_OUTLINES[content],
            marker=style.CONTENT_MARKERS[content],
            line_width=0.5,
            size=5,
            alpha=0.75,
        )
        for content in reversed(style.CONTENT_COLOURS)
    ]
    return framed([*layers, *_cross(trials.omega_n.truth, trials.zeta.truth)], OMEGA_LABEL, ZETA_LABEL)


def _errors(studies: Mapping[float, Trials], name: str, label: str, tick: str) -> hv.Overlay:
    parts = [getattr(trials, name) for trials in studies.values()]
    bands = [(i - 0.32, -200 * part.least_spread, i + 0.32, 200 * part.least_spread) for i, part in enumerate(parts)]
    dots = [
        (i + offset, 100 * error)
        for i, part in enumerate(parts)
        for offset, error in zip(np.linspace(-0.22, 0.22, part.found.size), part.errors, strict=True)
    ]
    layers = [
        hv.Rectangles(bands).opts(color=style.VEIL, line_alpha=0),
        truth_line(hv.HLine, 0),
        diamonds(dots, size=10),
    ]
    ticks = [(i, tick.format(key)) for i, key in enumerate(studies)]
    return framed(layers, label, f"error in {SYMBOLS[name]} (%)", xticks=ticks, padding=0.06)


def _noisy_histograms(studies: Mapping[float, SegmentTrials], name: str) -> hv.Overlay:
    parts = [getattr(trials, name) for trials in studies.values()]
    edges = _edges(*parts)
    outlines = [
        hv.Curve((edges.repeat(2), np.pad(np.histogram(part.found, edges)[0].repeat(2), 1))).opts(
            color=colour, line_width=1.8
        )
        for part, colour in zip(parts, NOISE_COLOURS, strict=True)
    ]
    return framed([*outlines, truth_line(hv.VLine, parts[0].truth)], LABELS[name], "segments", padding=(0, (0, 0.08)))
