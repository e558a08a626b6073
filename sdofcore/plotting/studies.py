"""The paper's six figures, and the comparison of methods."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np

from sdofcore.methods import METHODS
from sdofcore.oscillator import Oscillator
from sdofcore.plotting import style, surfaces
from sdofcore.plotting.chart import SYMBOLS, ZETA_LABEL, Chart, log_ticks, parameter_label
from sdofcore.plotting.gp import bin_edges, content_dots, histogram
from sdofcore.plotting.records import row_ticks
from sdofcore.studies.methods import Comparison
from sdofcore.studies.paper import Landscape, PaperRun
from sdofcore.studies.trials import Scatter, SegmentTrials, Trials

SEGMENTS_SHOWN = 6
_BOUND = "± 2 Cramér–Rao deviations"


def paper_figures(run: PaperRun) -> dict[str, Callable[..., hv.Overlay]]:
    """In the paper's order."""

    def pair(kind: str, draw: Callable[..., hv.Overlay], *arguments: Any) -> dict[str, Callable[..., hv.Overlay]]:
        return {f"{kind}-{name}": partial(draw, name, *arguments) for name in SYMBOLS}

    return {
        "nlml": partial(whole_surface, run.surfaces),
        "likelihood": partial(peak_surface, run.surfaces),
        "durations": partial(_durations, run.by_duration),
        **pair("variance", _variance, run.by_duration),
        **pair("histogram", trial_histogram, run.baseline),
        "signal": partial(labelled_signal, run.baseline),
        "content": partial(content, run.baseline),
        **pair("damping", _errors, run.pooled_by_damping, "true ζ", "{:g}"),
        **pair("noisy", _noisy_histograms, run.by_noise),
        **pair("noise", _errors, run.pooled_by_noise, "noise", "{:.0%}"),
    }


def whole_surface(land: Landscape) -> hv.Overlay:
    return surfaces.nlml(land.whole, land.bound.system, land.fit, land.descents)


def peak_surface(land: Landscape) -> hv.Overlay:
    return surfaces.likelihood(land.peak, land.bound.system, land.fit)


def _plane() -> Chart:
    return Chart(parameter_label("omega_n"), ZETA_LABEL)


def _truth(trials: Trials) -> Oscillator:
    return Oscillator(trials.omega_n.truth, trials.zeta.truth)


def estimates(trials: Trials) -> hv.Overlay:
    chart = _plane().dots(trials.omega_n.found, trials.zeta.found, "estimates", style.ACCENT, alpha=0.75)
    return chart.truth(_truth(trials)).overlay()


def content(trials: SegmentTrials) -> hv.Overlay:
    chart = content_dots(_plane(), trials.omega_n.values, trials.zeta.values, trials.fits.content)
    return chart.truth(_truth(trials)).overlay()


def trial_histogram(name: str, trials: Trials) -> hv.Overlay:
    part, counted = getattr(trials, name), "segments" if isinstance(trials, SegmentTrials) else "records"
    return histogram(part.found, parameter_label(name), counted, part.truth)


def scatter_histogram(part: Scatter) -> hv.Overlay:
    return histogram(part.found, "estimate", "count", part.truth)


def labelled_signal(trials: SegmentTrials) -> hv.Overlay:
    chart, fits = Chart("time (s)", "displacement (arb. unit)"), trials.fits
    pieces = [trials.record.window(start, start + fits.duration) for start in fits.start[:SEGMENTS_SHOWN]]
    for name, colour in style.CONTENT_COLOURS.items():
        chosen = [piece for piece, label in zip(pieces, fits.content, strict=False) if label == name]
        if chosen:
            chart.paths([np.column_stack([each.times, each.values]) for each in chosen], name, colour, line_width=1.2)
    return chart.overlay()


def _durations(studies: Mapping[float, SegmentTrials]) -> hv.Overlay:
    chart = _plane()
    for (duration, trials), colour in zip(studies.items(), style.DURATION_COLOURS, strict=True):
        chart.dots(trials.omega_n.found, trials.zeta.found, f"{duration:g} s", colour, size=4, alpha=0.75)
    return chart.truth(_truth(trials)).overlay()


def _variance(name: str, studies: Mapping[float, SegmentTrials]) -> hv.Overlay:
    durations, parts = list(studies), [getattr(trials, name) for trials in studies.values()]
    variances, bounds = [part.deviation**2 for part in parts], [part.bound**2 for part in parts]
    low, high = np.nanmin(variances + bounds) / 1.6, np.nanmax(variances + bounds) * 1.6
    chart = Chart("segment duration (s)", "variance (rad²/s²)" if name == "omega_n" else "variance")
    chart.line(durations, bounds, "Cramér–Rao bound", style.INK, line_width=1.5)
    for duration, variance, colour in zip(durations, variances, style.DURATION_COLOURS, strict=True):
        chart.dots([duration], [variance], f"{duration:g} s", colour, size=11, line_color=style.INK)
    return chart.overlay(
        logx=True,
        logy=True,
        xticks=[(duration, f"{duration:g}") for duration in durations],
        xlim=(durations[0] / 1.3, durations[-1] * 1.3),
        yticks=log_ticks(low, high),
        ylim=(low, high),
    )


def _errors(name: str, studies: Mapping[float, Trials], label: str, tick: str) -> hv.Overlay:
    parts = [getattr(trials, name) for trials in studies.values()]
    bands = [(i - 0.32, -200 * part.least_spread, i + 0.32, 200 * part.least_spread) for i, part in enumerate(parts)]
    places = np.concatenate([i + np.linspace(-0.22, 0.22, part.found.size) for i, part in enumerate(parts)])
    chart = Chart(label, f"error in {SYMBOLS[name]} (%)").boxes(bands, _BOUND).horizontal(0, "truth")
    chart.estimates(places, 100 * np.concatenate([part.errors for part in parts]), "one record", size=10)
    return chart.overlay(xticks=[(i, tick.format(key)) for i, key in enumerate(studies)], padding=0.06)


def _noisy_histograms(name: str, studies: Mapping[float, SegmentTrials]) -> hv.Overlay:
    parts = [getattr(trials, name) for trials in studies.values()]
    chart, edges = Chart(parameter_label(name), "segments"), bin_edges(*(part.found for part in parts))
    for noise, part, colour in zip(studies, parts, style.NOISE_COLOURS, strict=True):
        counts = np.pad(np.histogram(part.found, edges)[0].repeat(2), 1)
        chart.line(edges.repeat(2), counts, f"{noise:.0%} noise", colour, line_width=1.8)
    return chart.vertical(parts[0].truth, "truth").overlay(padding=(0, (0, 0.08)))


def bias(name: str, comparison: Comparison) -> hv.Overlay:
    parts = [getattr(trials, name) for trials in comparison.methods.values()]
    reach = 200 * parts[0].least_spread
    chart = Chart(f"error in {SYMBOLS[name]} (%)", "method")
    chart.boxes([(-reach, -len(parts), reach, 1)], _BOUND, style.GRID).vertical(0, "truth")
    for row, (method, part) in enumerate(zip(comparison.methods, parts, strict=True)):
        heights = np.linspace(-0.3, 0.3, part.found.size) - row
        chart.dots(100 * part.errors, heights, "" if row else "one record", _colour(method), alpha=0.65)
    means, doubts = np.array([(100 * part.bias, 200 * part.bias_error) for part in parts]).T
    rows = -np.arange(len(parts))
    chart.bars(np.column_stack([means - doubts, rows, means + doubts, rows]), "± 2 standard errors", line_width=2.5)
    shown = np.concatenate([[0], *(100 * part.errors for part in parts), means - doubts, means + doubts])
    # A bound far beyond every error is cut off, or it would squeeze them all into a line.
    seen = min(reach, 2 * np.nanmax(np.abs(shown))) or reach
    low, high = min(np.nanmin(shown), -seen), max(np.nanmax(shown), seen)
    room = 0.04 * (high - low)
    return _by_method(chart.estimates(means, rows, "mean"), comparison, xlim=(low - room, high + room))


def spread(name: str, comparison: Comparison) -> hv.Overlay:
    parts = [getattr(trials, name) for trials in comparison.methods.values()]
    spreads, bound = [100 * part.spread for part in parts], 100 * parts[0].least_spread
    chart = _bars(f"standard deviation of {SYMBOLS[name]} (%)", comparison, spreads)
    chart.vertical(bound, "Cramér–Rao bound", line_color=style.GUESS, line_width=2.5)
    widest = np.nanmax([0, *spreads])
    return _by_method(chart, comparison, xlim=(0, 1.06 * (widest if bound > 3 * widest > 0 else max(widest, bound))))


def running_time(comparison: Comparison) -> hv.Overlay:
    times = [1000 * trials.median_seconds for trials in comparison.methods.values()]
    return _by_method(_bars("median time a record (ms)", comparison, times), comparison, xlim=(0, 1.06 * max(times)))


def _colour(method: str) -> str:
    return style.ACCENT if method == "fit_kernel" else style.DATA


def _bars(label: str, comparison: Comparison, lengths: Sequence[float]) -> Chart:
    chart = Chart(label, "method")
    for row, (method, length) in enumerate(zip(comparison.methods, np.nan_to_num(lengths), strict=True)):
        family = METHODS[method].label if method == "fit_kernel" else "classical"
        chart.boxes([(0, -row - 0.28, length, -row + 0.28)], family, _colour(method))
    return chart


def _by_method(chart: Chart, comparison: Comparison, **options: Any) -> hv.Overlay:
    ticks = row_ticks([METHODS[name].short_label for name in comparison.methods])
    return chart.overlay(grid=False, yticks=sorted(ticks), ylim=(0.5 - len(ticks), 0.5), ylabel="", **options)
