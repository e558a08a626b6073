"""An identification's views and pictures, by the names in `modal.html`. The page and the report share them."""

import numpy as np

from sdofcore import Identification, Mode, Record
from sdofdash.plots.fitted import FittedView, ResidualView, curve_pictures, spectrum_pictures
from sdofdash.plots.marks import estimate_mark, with_marks
from sdofdash.plots.series import SeriesView, series_picture
from sdofdash.plots.shape import ShapeView, shape_picture
from sdofdash.plots.surface import SurfaceView, in_cycles, likelihood_picture
from sdofdash.plots.trace import TraceView, trace_picture
from sdofdash.plots.view import Picture, Span, View
from sdofdash.units import time_label

# Wide enough for any tick label, so that stacked plots keep their axes in line.
LEFT_BORDER = 84
# How far the close-up reaches on each side of a peak: in its half-widths, and at least in frequency bins.
CLOSE_UP_WIDTHS, CLOSE_UP_BINS = 12, 20


def record_views() -> dict[str, View]:
    return _in_line({"signal": TraceView(), "spectrum": FittedView(), "residuals": ResidualView()})


def mode_views() -> dict[str, View]:
    stacked: dict[str, View] = {
        "peak": FittedView(),
        "peak_residuals": ResidualView(),
        "widening_frequency": SeriesView(upper=True, log_x=True),
        "widening_zeta": SeriesView(upper=False, log_x=True),
        "track_frequency": SeriesView(upper=True),
        "track_zeta": SeriesView(upper=False),
    }
    return _in_line(stacked) | {"likelihood": SurfaceView(), "shape": ShapeView()}


def _in_line(views: dict[str, View]) -> dict[str, View]:
    for view in views.values():
        view.figure.min_border_left = LEFT_BORDER
    return views


def drawn_channel(found: Identification) -> str:
    """The name of the channel that the modes move most."""
    motion = sum((np.abs(mode.shape) for mode in found.modes), np.zeros(found.record.channels))
    return found.record.names[int(np.argmax(motion))]


def record_pictures(
    found: Identification, whole: Record, band: Span | None = None, window: Span | None = None
) -> dict[str, Picture]:
    """`whole` is the record before the window was cut from it."""
    spectrum, residuals = spectrum_pictures(found, band)
    signal = trace_picture(whole.channel(drawn_channel(found)), window, found.decays)
    return {"signal": signal, "spectrum": spectrum, "residuals": residuals}


def mode_pictures(mode: Mode, record: Record) -> dict[str, Picture]:
    reach = max(CLOSE_UP_WIDTHS * mode.zeta * mode.frequency, CLOSE_UP_BINS / record.duration)
    close_up = max(mode.frequency - reach, mode.band[0]), min(mode.frequency + reach, mode.band[1])
    peak, residuals = curve_pictures(mode.curve, close_up, record)
    surface = mode.surface()
    likelihood = likelihood_picture(surface, in_cycles(surface, record))
    return {
        "peak": peak,
        "peak_residuals": residuals,
        "likelihood": with_marks(likelihood, [estimate_mark(mode.frequency, 100 * mode.zeta)]),
        "shape": shape_picture(mode.shape, record.names),
        **_widening_pictures(mode, record),
        **_track_pictures(mode, record),
    }


def _reported(mode: Mode) -> tuple[tuple[float, Span], tuple[float, Span]]:
    """The frequency and the damping in per cent, each with its interval."""
    low, high = mode.interval("zeta")
    return (mode.frequency, mode.interval("frequency")), (100 * mode.zeta, (100 * low, 100 * high))


def _widening_pictures(mode: Mode, record: Record) -> dict[str, Picture]:
    bands = mode.widening
    frequency, damping = _reported(mode)
    widths = bands.high - bands.low
    x_range = (widths.min() / 1.2, widths.max() * 1.2)
    return {
        "widening_frequency": series_picture(
            widths,
            bands.frequency,
            None,
            reported=frequency,
            x_range=x_range,
            labels=("", _short_frequency_label(record)),
            chosen=bands.chosen,
        ),
        "widening_zeta": series_picture(
            widths,
            100 * bands.zeta,
            (100 * bands.zeta_low, 100 * bands.zeta_high),
            reported=damping,
            x_range=x_range,
            labels=(f"width of the band ({record.frequency_unit})", "ζ (%)"),
            chosen=bands.chosen,
        ),
    }


def _track_pictures(mode: Mode, record: Record) -> dict[str, Picture]:
    track = mode.track()
    frequency, damping = _reported(mode)
    middles = (track.start + track.stop) / 2
    x_range = (record.start, record.start + record.duration)
    return {
        "track_frequency": series_picture(
            middles,
            track.frequency,
            (track.frequency_low, track.frequency_high),
            reported=frequency,
            x_range=x_range,
            labels=("", _short_frequency_label(record)),
        ),
        "track_zeta": series_picture(
            middles,
            100 * track.zeta,
            (100 * track.zeta_low, 100 * track.zeta_high),
            reported=damping,
            x_range=x_range,
            labels=(time_label(record), "ζ (%)"),
        ),
    }


def _short_frequency_label(record: Record) -> str:
    return f"f ({record.frequency_unit})"
