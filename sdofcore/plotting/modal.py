"""Pictures of an identification and of its modes, for `.plot()`, the dashboard and the report alike."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from sdofcore._numerics.arrays import Floats
from sdofcore.modal.diagnostics import Envelope, SingularValues
from sdofcore.modal.results import Curve, Identification, Mode, Track
from sdofcore.plotting.geometry import Columns, extreme_indices, robust_span, trace_contours
from sdofcore.plotting.picture import Picture, Span, density_label, log_limits, time_label, value_label
from sdofcore.record import Record

_MOST_POINTS = 3000
# Any more of either, and the fit over the samples would be a block of colour.
_MOST_DOTS, _SHOWN_CYCLES = 800, (10, 30)
# How far the close-up reaches on each side of a peak: in its half-widths, and at least in points.
_CLOSE_UP_WIDTHS, _CLOSE_UP_POINTS = 12, 20
# The room that a mode's number takes, as shares of a small plot's width and height.
_NUMBER_WIDTH, _NUMBER_HEIGHT = 0.03, 0.12
_USUAL_RESIDUAL = 2.0
_MOST_LARGE_DOTS = 60


def signal(found: Identification, whole: Record | None = None, window: Span | None = None) -> Picture:
    """The main channel. With the `whole` record and the `window` that was cut from it, also what lies around that."""
    channel = (whole or found.record).channel(found.record.names[found.main_channel])
    shown = channel.start, channel.start + channel.duration
    if window:
        # Its own width to spare on each side, so that one drag can narrow or widen it.
        shown = max(2 * window[0] - window[1], shown[0]), min(2 * window[1] - window[0], shown[1])
    first, last = (round((time - channel.start) * channel.sample_rate) for time in shown)
    kept = first + extreme_indices(channel.values.ravel()[first : last + 1], _MOST_POINTS)
    values = channel.values.ravel()[kept]
    layers = {
        "decays": _strips(found.decays),
        "signal": _points(channel.start + kept / channel.sample_rate, values),
        "veil": _veil(window, shown),
    }
    return Picture(layers, shown, _around(values), time_label(channel.time_unit), value_label(channel))


def samples(found: Identification) -> Picture:
    """The fitted curve over the samples, for its first cycles."""
    assert found.time_fit
    fit, leader = found.time_fit, found.steady or found.strongest
    ends = fit.times[0] + np.array(_SHOWN_CYCLES) / leader.frequency if leader else [np.inf] * 2
    shown = slice(max(np.clip(_MOST_DOTS, *fit.times.searchsorted(ends)), 2))
    times, measured, fitted = fit.times[shown], fit.measured[shown], fit.fitted[shown]
    dots = slice(None, None, -(-times.size // _MOST_DOTS))
    layers = {"samples": _points(times[dots], measured[dots]), "fitted": _lines(times, fitted)}
    labels = time_label(found.record.time_unit), value_label(found.record, fit.channel)
    return Picture(layers, _around(times, 0.005), _around(np.append(measured, fitted)), *labels)


def spectrum(found: Identification, examined: Mode | None = None) -> Picture:
    """With an `examined` mode, that one's number and band are lit."""
    picture = _densities(found.spectrum, found.shown_band, found.record.frequency_unit, found.record)
    tones = [tone.frequency for tone in found.tones if picture.x_range[0] <= tone.frequency <= picture.x_range[1]]
    layers = {
        "band": _strips([examined.band] if examined else []),
        **picture.layers,
        "veil": _veil(found.band, picture.x_range),
        "tones": _above_peaks(picture, "measured", tones, 0.04),
    }
    return _numbered(replace(picture, layers=layers), "measured", found, examined)


def residuals(found: Identification) -> Picture:
    return _residuals(found.spectrum, found.shown_band, found.record.frequency_unit)


def response(found: Identification, examined: Mode | None = None) -> Picture:
    shown, (frequency, size, _) = _forced(found)
    unit = found.record.units[found.main_channel] or "unit"
    labels = _frequency_label(found.record.frequency_unit), f"|H| ({unit}\nper unit force)"
    picture = Picture({"signal": _lines(frequency, size)}, shown, log_limits(size), *labels, log_y=True)
    return _numbered(picture, "signal", found, examined)


def coherence(found: Identification) -> Picture:
    shown, (frequency, _, share) = _forced(found)
    labels = _frequency_label(found.record.frequency_unit), "coherence"
    return Picture({"coherence": _lines(frequency, share)}, shown, (0, 1.08), *labels)


def singular(found: SingularValues, modes: Identification | None = None) -> Picture:
    x, values = found.frequency, found.values.T
    layers = {"rest": _lines(x, *values[2:]), "second": _lines(x, *values[1:2]), "first": _lines(x, values[0])}
    labels = _frequency_label(found.record.frequency_unit), density_label(found.record)
    picture = Picture(layers, (x[0], x[-1]), log_limits(values.ravel()), *labels, log_y=True)
    return _numbered(picture, "first", modes, None) if modes else picture


def envelope(found: Envelope) -> Picture:
    swing, times = found.swing, found.swing.times
    reach = 1.05 * max(np.abs(swing.values).max(), np.nanmax(found.fitted, initial=0))
    layers = {"measured": _lines(times, swing.values), "fitted": _lines(times, found.fitted, -found.fitted)}
    return Picture(layers, (times[0], times[-1]), (-reach, reach), time_label(swing.time_unit), value_label(swing))


def backbone(name: str, found: Envelope) -> Picture:
    curve, scale, (low, high) = found.mode.backbone, _scale(name), found.span(name)
    assert curve
    layers = {
        "fitted": _points(curve.amplitude, scale * getattr(curve, name)),
        "samples": _points(found.amplitude, scale * getattr(found, name)),
    }
    widest = 1.04 * found.amplitude.max(initial=curve.amplitude[-1])
    labels = f"amplitude ({found.swing.units[0] or 'arb. unit'})", _estimate_label(name, found.mode)
    return Picture(layers, (0, widest), (scale * low, scale * high), *labels)


def peak(mode: Mode, record: Record | None = None) -> Picture:
    return _densities(mode.curve, _close_span(mode), mode.frequency_unit, record)


def peak_residuals(mode: Mode, record: Record | None = None) -> Picture:
    return _residuals(mode.curve, _close_span(mode), mode.frequency_unit)


def likelihood(mode: Mode, record: Record | None = None) -> Picture:
    """In cycles and per cent, as a mode's other plots are."""
    surface, best = mode.surface(), (mode.frequency, 100 * mode.zeta)
    x, y = surface.omega_n / (2 * np.pi), 100 * surface.zeta
    contours, labels = trace_contours(x, y, surface.nlml - surface.nlml.min(), {"95%": surface.threshold()}, best)
    # An image's cells are drawn as hard blocks, so there are to be many.
    image = np.rint(255 * ndimage.zoom(surface.likelihood.T, 3, order=1, mode="nearest")).astype(np.uint8)
    shading = {"image": [image], "x": [x[0]], "y": [y[0]], "dw": [np.ptp(x)], "dh": [np.ptp(y)]}
    layers = {"shading": shading, "contours": contours, "labels": labels, "best": _points(best[:1], best[1:])}
    titles = _frequency_label(mode.frequency_unit), _estimate_label("zeta", mode)
    return Picture(layers, (x[0], x[-1]), (y[0], y[-1]), *titles)


def widening(name: str, mode: Mode, record: Record | None = None) -> Picture:
    bands = mode.widening
    widths, chosen = bands.high - bands.low, [bands.chosen]
    span, label = (widths.min() / 1.2, widths.max() * 1.2), f"width of the band ({mode.frequency_unit})"
    picture = _series(name, mode, label, span, widths, bands, "bands")
    used = _points(widths[chosen], _scale(name) * getattr(bands, name)[chosen])
    return replace(picture, layers=picture.layers | {"chosen": used}, log_x=True)


def track(name: str, mode: Mode, record: Record | None = None, parts: Track | None = None) -> Picture:
    """`parts` is the mode's `track()`, if that is already fitted."""
    parts = parts or mode.track()
    span = (parts.start.min(), parts.stop.max()) if parts.start.size else (0.0, 1.0)
    return _series(name, mode, time_label(mode.time_unit), span, (parts.start + parts.stop) / 2, parts, "parts")


def _scale(name: str) -> int:
    return 100 if name == "zeta" else 1


def _frequency_label(unit: str) -> str:
    return f"frequency ({unit})"


def _estimate_label(name: str, mode: Mode) -> str:
    return "damping\nζ (%)" if name == "zeta" else f"frequency\n({mode.frequency_unit})"


def _points(x: ArrayLike, y: ArrayLike) -> Columns:
    return {"x": np.asarray(x, float), "y": np.asarray(y, float)}


def _fit_and_dots(fitted: Columns, dots: Columns) -> dict[str, Columns]:
    """A few dots are large and lie on the curve. Many are small, and lie beneath it."""
    return (
        {"fitted": fitted, "points": dots}
        if dots["x"].size <= _MOST_LARGE_DOTS
        else {"samples": dots, "fitted": fitted}
    )


def _lines(x: Floats, *curves: Floats) -> Columns:
    """One layer of thinned curves, with a NaN between each and the next. One that is all NaN is left out."""
    curves = tuple(curve for curve in curves if not np.isnan(curve).all())
    kept = [extreme_indices(curve, _MOST_POINTS) for curve in curves]
    pieces = [np.append([x[each], y[each]], [[np.nan]] * 2, axis=1) for y, each in zip(curves, kept, strict=True)]
    return _points(*np.hstack([np.empty((2, 0)), *pieces])[:, :-1])


def _uprights(x: Floats, lows: ArrayLike, highs: ArrayLike) -> Columns:
    return _points(np.repeat(x, 3), np.column_stack(np.broadcast_arrays(lows, highs, np.nan * x)).ravel())


def _strips(spans: Sequence[Span]) -> Columns:
    return {"start": [float(start) for start, _ in spans], "end": [float(end) for _, end in spans]}


def _veil(chosen: Span | None, shown: Span) -> Columns:
    sides = ((shown[0], chosen[0]), (chosen[1], shown[1])) if chosen else ()
    return _strips([(start, end) for start, end in sides if start < end])


def _around(values: Floats, share: float = 0.04) -> Span:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = share * (high - low) or abs(high) or 1.0
    return low - margin, high + margin


def _within(frequency: Floats, span: Span) -> slice:
    first, last = frequency.searchsorted(span)
    return slice(max(first - 1, 0), last + 1)


def _close_span(mode: Mode) -> Span:
    frequency = mode.curve.frequency
    reach = max(_CLOSE_UP_WIDTHS * mode.zeta * mode.frequency, _CLOSE_UP_POINTS * np.ptp(frequency) / frequency.size)
    return max(mode.frequency - reach, mode.band[0]), min(mode.frequency + reach, mode.band[1])


def _forced(found: Identification) -> tuple[Span, Floats]:
    assert found.frf
    (low, high), frequency = found.shown_band, found.frf.frequency
    shown = max(low, frequency.min(initial=high)), min(high, frequency.max(initial=low))
    curves = found.frf.curves(found.main_channel)
    return shown, curves[:, _within(curves[0], shown)]


def _densities(curve: Curve, span: Span, frequency_unit: str, record: Record | None) -> Picture:
    shown = _within(curve.frequency, span)
    frequency, measured, fitted = curve.frequency[shown], curve.measured[shown], curve.fitted[shown]
    limits = log_limits(np.concatenate([measured, fitted]))
    # A logarithmic axis has no place for zero.
    layers = {"measured": _lines(frequency, np.maximum(measured, limits[0] / 100)), "fitted": _lines(frequency, fitted)}
    labels = _frequency_label(frequency_unit), density_label(record) if record else "density"
    return Picture(layers, span, limits, *labels, log_y=True)


def _residuals(curve: Curve, span: Span, frequency_unit: str) -> Picture:
    shown = _within(curve.frequency, span)
    residual = curve.residual[shown]
    reach = 1.1 * np.abs(residual[np.isfinite(residual)]).max(initial=2 * _USUAL_RESIDUAL)
    usual = _strips([(-_USUAL_RESIDUAL, _USUAL_RESIDUAL)])
    layers = {"usual": usual, "residual": _lines(curve.frequency[shown], residual)}
    return Picture(layers, span, (-reach, reach), _frequency_label(frequency_unit), "residual")


def _above_peaks(picture: Picture, layer: str, frequencies: Sequence[float], lift: float) -> Columns:
    """Places that clear the curve in a `layer` by a share `lift` of the logarithmic axis."""
    (start, end), (low, high), curve = picture.x_range, picture.y_range, picture.layers[layer]
    distances = np.abs(curve["x"] - np.array(frequencies)[:, None])
    near = distances <= np.maximum(0.006 * (end - start), distances.min(axis=1, keepdims=True, initial=np.inf))
    heights = np.fmax.reduce(np.where(near, curve["y"], low), axis=1, initial=low)
    return _points(frequencies, heights * (high / low) ** lift)


def _numbered(picture: Picture, layer: str, found: Identification, examined: Mode | None) -> Picture:
    """Where numbers would cover one another, the strongest mode's is drawn, and the examined one's on top of all."""
    modes = found.modes
    x, y = _above_peaks(picture, layer, [mode.frequency for mode in modes], 0.075).values()
    across, up = x / np.ptp(picture.x_range), np.log(y) / np.ptp(np.log(picture.y_range))
    kept: list[int] = []
    for i in sorted(range(len(modes)), key=lambda i: (modes[i] is not examined, -modes[i].strength)):
        others = [j for j in kept if abs(across[i] - across[j]) < _NUMBER_WIDTH]
        if not any(abs(up[i] - up[j]) < _NUMBER_HEIGHT for j in others):
            kept.append(i)
        elif modes[i] is found.strongest:  # which is the answer, and so moves aside
            x[i] += np.copysign(_NUMBER_WIDTH * np.ptp(picture.x_range), x[i] - x[others[0]])
            kept.append(i)
    kept.sort()
    lit = [i for i in kept if modes[i] is examined]
    numbers = {
        "modes": _points(x[kept], y[kept]),
        "examined": _points(x[lit], y[lit]),
        "numbers": _points(x[kept], y[kept]) | {"text": [str(i + 1) for i in kept]},
    }
    return replace(picture, layers=picture.layers | numbers)


def _series(name: str, mode: Mode, label: str, span: Span, places: Floats, series: Any, layer: str) -> Picture:
    """Estimates with any intervals that `series` has for them, over the one reported."""
    scale = _scale(name)
    reported, interval = scale * getattr(mode, name), scale * np.array(mode.interval(name))
    values = scale * getattr(series, name)
    ends = [scale * getattr(series, f"{name}_{end}", getattr(series, name)) for end in ("low", "high")]
    # One hopeless part must not flatten the others, so the range follows the typical interval.
    typical = [np.median(each[np.isfinite(each)]) for each in ends if np.isfinite(each).any()]
    limits = robust_span(values[np.isfinite(values)], [reported, *interval, *typical])
    layers = {
        "interval": _strips([tuple(np.clip(interval, *limits))]),
        "reported": _points(span, [reported] * 2),
        "bars": _uprights(places, *np.clip(ends, *limits)),
        layer: _points(places, values),
    }
    return Picture(layers, span, limits, label, _estimate_label(name, mode))
