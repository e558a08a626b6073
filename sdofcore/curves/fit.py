"""`fit_response`: the modes in a curve against frequency."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from sdofcore._numerics.arrays import Complexes, Floats
from sdofcore._numerics.checks import one_of, pair
from sdofcore._numerics.progress import Progress, silent
from sdofcore.curves.peaks import MOST_PEAKS, find_peaks
from sdofcore.curves.response import FEWEST_POINTS, QUANTITIES, Response
from sdofcore.curves.results import CurveFit
from sdofcore.curves.several import NEGLIGIBLE_MISFIT, Resonance, fit_several
from sdofcore.curves.single import fit_single
from sdofcore.errors import RefusalError
from sdofcore.modal.doubts import Doubt
from sdofcore.modal.results import Curve, Mode, Track, Widening

# A longer curve comes from an instrument, and often spans more than one oscillator describes.
_MOST_BY_HAND = 100
_MOST_WHOLE = 1000
# The standard error of log ζ over which a peak is no sure mode.
_WEAK = 0.7
_SURE_ODDS = 0.95
_POOR_MISFIT = 0.1
_BROAD = 0.1
_SKIRTS = 7  # half-widths
_DRAWN_POINTS = 400


def fit_response(
    response: Response,
    *,
    band: Sequence[float] | None = None,
    quantity: str | None = None,
    progress: Progress | None = None,
) -> CurveFit:
    """The natural frequencies and damping ratios in a resonance curve, a frequency response or a power spectrum.

    A curve with one peak is fitted whole by one oscillator, with any phase and error bars, and a point that lies far
    off is left out. Otherwise each of the 40 tallest peaks is fitted on its own band, with no use of error bars.
    Intervals come from the scatter, or from the error bars if they are larger.

    Args:
        response: What `read_response` returned, or a `Response` of your own numbers.
        band: Use only the points between these frequencies.
        quantity: Whether a single oscillator's curve is that of its "displacement" (or a capacitor's voltage),
            "velocity" (a current) or "acceleration" (a coil's voltage). By default the points decide.
        progress: Called with the share done, from 0 to 1. It may raise to cancel.
    """
    if not isinstance(response, Response):
        raise ValueError(f"response is a {type(response).__name__}; give a Response, as read_response returns")
    report = progress or silent
    report(0.0)
    orders = [0, 1, 2] if quantity is None else [QUANTITIES.index(one_of("quantity", quantity, QUANTITIES))]
    ends = None if band is None else pair("band", band)
    points = _within(response.frequency, ends)
    if response.amplitude[points].max() <= 0:
        raise RefusalError("every amplitude in the band is 0", "choose another band")
    found = _best_fit(response, points, orders, report)
    report(1.0)
    notes = [*response.notes, *found.notes]
    if not found.modes:
        notes.append("No resonance stands clear. A curve must rise to a peak and fall again within its points.")
    return replace(found, band=ends, notes=tuple(notes))


def _within(frequency: Floats, band: tuple[float, float] | None) -> slice:
    if band is None:
        return slice(0, frequency.size)
    points = slice(frequency.searchsorted(band[0]), frequency.searchsorted(band[1], "right"))
    if np.unique(frequency[points]).size < FEWEST_POINTS:
        raise RefusalError(
            f"the band {band[0]:g} to {band[1]:g} Hz holds fewer than {FEWEST_POINTS} frequencies",
            f"widen it within {frequency[0]:g} to {frequency[-1]:g}",
        )
    return points


def _best_fit(response: Response, points: slice, orders: list[int], progress: Progress) -> CurveFit:
    frequency, amplitude = response.frequency[points], response.amplitude[points]

    @cache
    def peaks() -> Floats:
        return find_peaks(frequency, np.sum((amplitude / amplitude.max()) ** 2, axis=1))

    is_short = frequency.size <= _MOST_BY_HAND
    if response.channels > 1 or frequency.size > _MOST_WHOLE or (not is_short and (response.power or len(peaks()) > 1)):
        return _as_several(response, points, peaks(), progress)
    one, fits_well = _as_one(response, points, orders)
    if fits_well:
        return one
    several = _as_several(response, points, peaks(), progress)
    if is_short:
        return several if len(several.modes) > len(one.modes) else one
    return several if several.modes or not one.modes else one


def _as_one(response: Response, points: slice, orders: list[int]) -> tuple[CurveFit, bool]:
    """The fit of one oscillator, and whether its residuals are only noise."""
    frequency, amplitude = response.frequency[points], response.amplitude[points, 0]
    errors, phase = (None if each is None else each[points, 0] for each in (response.errors, response.phase))
    hint = QUANTITIES.index(response.quantity) if response.quantity else None
    scale = amplitude.max()
    single = fit_single(frequency, amplitude / scale, None if errors is None else errors / scale, phase, orders, hint)
    fit, kept = single.fit, ~single.strays
    centre, zeta = np.exp(fit.parameters[:2])
    model, residual = scale * fit.amplitude(frequency), np.full(frequency.size, np.nan)
    residual[kept] = fit.residual
    curve = Curve(frequency, amplitude**2, model**2, residual)

    misses = (amplitude - model)[kept] / scale
    misfit = math.sqrt(np.sum(misses**2) / np.sum((amplitude / scale) ** 2 * kept + 1e-30))
    doubts = [Doubt.POOR_FIT] if fit.widening > 1 and misfit > NEGLIGIBLE_MISFIT else []
    covariance = fit.covariance + np.diag([0, _smoothing(response, centre, zeta) ** 2])
    mode = _mode(centre, zeta, covariance, fit.freedom, curve, np.ones(1, complex), doubts)
    # A resonance is seen only if it lies among the points, and explains them far better than a straight line.
    is_seen = frequency[0] < centre < frequency[-1] and mode.frequency_error < _WEAK / 2
    trend = np.polynomial.Polynomial.fit(frequency[kept], amplitude[kept] / scale, 1)(frequency[kept])
    gain = np.sum((amplitude[kept] / scale - trend) ** 2) / max(np.sum(misses**2), 1e-30) - 1
    is_seen = bool(is_seen and gain * fit.freedom > 15 * fit.widening**0.5)

    is_sure = is_seen and single.odds.max() > _SURE_ODDS
    likeliest = [QUANTITIES[order] for order in np.argsort(-single.odds) if single.odds[order] > 0.02]
    notes = []
    if is_seen:
        either = f"The points fit {' or '.join(likeliest)}, and the intervals allow for each."
        notes.append(f"Fitted as {likeliest[0]}." if is_sure else either)
        if mode.zeta_error > _WEAK:
            notes.append("Too few points lie on the peak to settle its damping; measure more there.")
        if single.phase and fit.phase_disagrees:
            alone, damping = np.exp(single.phase.parameters[:2])
            notes.append(f"The phase alone gives {alone:.5g} Hz and zeta {damping:.3g}, so the intervals are widened.")
        if phase is not None and not single.phase:
            notes.append("The phase does not turn as this oscillator's would, so it is left out.")
        if errors is not None and (fit.error_scale is None or fit.error_scale > 1.5):
            notes.append("The points scatter by more than their error bars, so the intervals follow the scatter.")
    strays = tuple(frequency[single.strays].tolist())
    if strays:
        notes.append(f"Left out as far off the curve: {', '.join(f'{each:.6g}' for each in strays)} Hz.")
    near = centre * np.exp(min(zeta, 1) * np.linspace(-8, 8, _DRAWN_POINTS))
    drawn = np.union1d(np.geomspace(frequency[0], frequency[-1], _DRAWN_POINTS), near.clip(*frequency[[0, -1]]))
    drawn = drawn[: drawn.size * is_seen]
    turning = single.phase.phase(drawn, fit.parameters) if single.phase and is_seen else None
    found = _result(response, [mode] * is_seen, curve, drawn, scale * fit.amplitude(drawn), turning, notes)
    fits_well = is_seen and misfit < (2 * _POOR_MISFIT if fit.widening == 1 else NEGLIGIBLE_MISFIT / 3)
    return replace(found, quantity=likeliest[0] if is_sure else None, strays=strays), fits_well


def _as_several(response: Response, points: slice, starts: Floats, progress: Progress) -> CurveFit:
    frequency, amplitude = response.frequency[points], response.amplitude[points]
    channel, notes, peaks, sign = int(np.abs(amplitude).sum(axis=0).argmax()), [], [], 0
    if response.phase is not None and np.isfinite(response.phase[points]).all():
        values = amplitude * np.exp(1j * response.phase[points])
        # A lead falls through each resonance, and a lag rises.
        turns = np.sum(values[1:] * values[:-1].conj(), axis=1).imag
        sign = 1 if turns.sum() < 0 else -1
        peaks = fit_several(frequency, values if sign > 0 else values.conj(), starts, progress)
    if all(peak.misfit > 2 * _POOR_MISFIT for peak in peaks) and (response.channels == 1 or not peaks):
        peaks, sign = fit_several(frequency, amplitude[:, [channel]] ** 2, starts, progress), 0
        if response.phase is not None and peaks:
            notes.append("The phase does not turn as these modes' would, so it is left out.")
    if len(starts) == MOST_PEAKS:
        notes.append(f"Only the {MOST_PEAKS} tallest peaks were fitted; give a band to see others.")

    fitted, residual = np.full(frequency.size, np.nan, complex), np.full(frequency.size, np.nan)
    nearest, modes = np.full(frequency.size, np.inf), []
    energies = [np.sum(np.abs(peak.height / amplitude.max()) ** 2) * peak.zeta * peak.frequency for peak in peaks]
    sure = [energy for peak, energy in zip(peaks, energies, strict=True) if peak.covariance[1, 1] <= _WEAK**2]
    most = max(sure or energies, default=1.0)
    for peak, energy in zip(peaks, energies, strict=True):
        own = peak.fitted[:, channel] if sign else np.sqrt(peak.fitted[:, 0].clip(0))
        band = peak.points
        distance = np.abs(frequency[band] / peak.frequency - 1) / peak.zeta
        # A band may stretch far to take in a neighbour, but it is only near its own peak that the fit is good.
        is_nearer = (distance < nearest[band]) & (distance <= max(_SKIRTS, np.sort(distance)[:20][-1]))
        for whole, part in ((fitted, own), (residual, peak.residual), (nearest, distance)):
            whole[band][is_nearer] = part[is_nearer]
        curve = Curve(frequency[band], amplitude[band, channel] ** 2, np.abs(own) ** 2, peak.residual)
        shape = peak.height if sign else amplitude[frequency.searchsorted(peak.frequency)] + 0j
        modes.append(_mode_of(response, peak, curve, shape, 10 * math.log10(energy / most), len(starts) == 1))
    curve = Curve(frequency, amplitude[:, channel] ** 2, np.abs(fitted) ** 2, residual)
    turning = sign * np.angle(fitted) if sign else None
    return replace(_result(response, modes, curve, frequency, np.abs(fitted), turning, notes), channel=channel)


def _mode_of(
    response: Response, peak: Resonance, curve: Curve, shape: Complexes, strength: float, is_alone: bool
) -> Mode:
    blur = _smoothing(response, peak.frequency, peak.zeta)
    place = curve.frequency.searchsorted(peak.frequency)
    top = np.interp(peak.frequency, curve.frequency, curve.fitted)
    skirts = np.interp(peak.frequency * (1 + peak.zeta * np.array([-5, -3, 3, 5])), curve.frequency, curve.fitted)
    sides = [np.median(side[:20]) for side in (curve.measured[:place][::-1], curve.measured[place:])]
    # A spectrum also shows the shape of its force, and the faults of its sensor. A ratio to the force does not.
    objections = {
        Doubt.NO_OSCILLATOR: peak.misfit > 4 * _POOR_MISFIT,
        Doubt.MACHINE_LINE: blur > _WEAK,
        Doubt.FILTER_EDGE: response.power and min(sides) < 1e-3 * max(sides),
        Doubt.BROAD_MISFIT: response.power and peak.zeta > _BROAD and peak.misfit > 0 and not is_alone,
        Doubt.FAINT: response.power and top < 4 * skirts.min() and peak.zeta < _BROAD,
        Doubt.ARTEFACT: response.power and strength < -50,
        Doubt.WEAK: peak.covariance[1, 1] > _WEAK**2,
        Doubt.POOR_FIT: peak.misfit > _POOR_MISFIT,
    }
    doubts = [doubt for doubt, holds in objections.items() if holds][:1]
    covariance = peak.covariance + np.diag([0, blur**2])
    return replace(_mode(peak.frequency, peak.zeta, covariance, peak.freedom, curve, shape, doubts), strength=strength)


def _smoothing(response: Response, centre: float, zeta: float) -> float:
    """About the share by which a spectrum's window may have broadened a peak that spans only a few lines."""
    step = np.median(np.diff(response.frequency))
    is_spectrum = response.power and response.points > _MOST_BY_HAND
    return min(float(step / (2 * zeta * centre)) ** 2, 10.0) if is_spectrum else 0.0


def _mode(
    centre: float, zeta: float, covariance: Floats, freedom: float, curve: Curve, shape: Complexes, doubts: list[Doubt]
) -> Mode:
    errors = np.sqrt(covariance.diagonal().clip(1e-30))
    low, high = curve.frequency[[0, -1]].tolist()
    mode = Mode(
        frequency=float(centre),
        zeta=float(zeta),
        frequency_error=float(errors[0]),
        zeta_error=float(errors[1]),
        freedom=freedom,
        complex_shape=shape / shape[np.abs(shape).argmax()],
        band=(low, high),
        curve=curve,
        widening=Widening(*np.empty((6, 0)), chosen=0),  # type: ignore[misc]
        time_unit="s",
        frequency_unit="Hz",
        _segments=Track(*np.empty((8, 0))),
        _correlation=float(np.clip(covariance[0, 1] / errors.prod(), -0.999, 0.999)),
        doubts=tuple(doubts),
    )
    only_band = np.array([[low, high, centre, zeta, *mode.interval("zeta")]]).T
    return replace(mode, widening=Widening(*only_band, chosen=0))  # type: ignore[misc]


def _result(
    response: Response,
    modes: list[Mode],
    curve: Curve,
    frequency: Floats,
    amplitude: Floats,
    phase: Floats | None,
    notes: list[str],
) -> CurveFit:
    return CurveFit(
        kind="curve",
        modes=tuple(mode for mode in modes if set(mode.doubts) <= {Doubt.POOR_FIT}),
        uncertain=tuple(mode for mode in modes if set(mode.doubts) - {Doubt.POOR_FIT}),
        harmonics=(),
        tones=(),
        notes=tuple(notes),
        record=response,
        band=None,
        decays=(),
        spectrum=curve,
        frf=None,
        fitted_frequency=frequency,
        fitted_amplitude=amplitude,
        fitted_phase=phase,
        quantity=None,
        strays=(),
        channel=0,
    )
