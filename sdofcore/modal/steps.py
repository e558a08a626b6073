"""From a transient that was fitted in time to its mode, and to the record that it leaves."""

import math
from dataclasses import replace

import numpy as np
from scipy import fft

from sdofcore.modal import thresholds, uncertainty
from sdofcore.modal.doubts import Doubt
from sdofcore.modal.findings import Findings, Peak, decays_note, density_unit, unit_shape
from sdofcore.modal.preprocess import Cleaned
from sdofcore.modal.results import Backbone, Curve, Mode, TimeFit
from sdofcore.modal.transient import Transient, basis
from sdofcore.record import Record


def describe_transient(record: Record, cleaned: Cleaned, transient: Transient) -> tuple[Findings, float, Cleaned]:
    """Its findings, its energy, and the record without it."""
    rate, relative, main = record.sample_rate, cleaned.scales / cleaned.scales.max(), transient.motions[0]
    rows = np.array([cleaned.with_trend(i) for i in range(record.channels)])
    rest, amplitudes = np.zeros(rows.shape), []
    for motion, end in zip(transient.motions, transient.ends, strict=True):
        where = motion.start + np.flatnonzero(cleaned.seen[motion.start : max(end, motion.stop)])
        design = basis(motion.x, (where - motion.start).astype(float))
        amplitudes.append(np.linalg.lstsq(design.T, rows[:, where].T, rcond=1e-10)[0].T)
        rest[:, where] = rows[:, where] - amplitudes[-1] @ design
    # A channel that takes no part in the steps keeps its own motion.
    apart = np.mean(rest**2, axis=1) > thresholds.MOST * np.mean(rest != 0, axis=1) * np.nanvar(rows, axis=1)
    rest[apart] = cleaned.values[apart]

    fitted = amplitudes[0][:, :-1] @ basis(main.x, np.arange(float(main.stop - main.start)))[:-1]
    measured = np.nan_to_num(rows[:, main.start : main.stop] - amplitudes[0][:, -1:] - fitted) + fitted
    size, energy = 2 * fitted.shape[1], float(relative**2 @ np.sum(fitted**2, axis=1))
    unit = relative**2 * density_unit(cleaned.scales, rate) / fitted.shape[1]
    power, model = (unit @ np.abs(fft.rfft(each, size)) ** 2 + 1e-300 for each in (measured, fitted))
    order = np.argsort([motion.start for motion in transient.motions])
    spans = [(record.start + m.start / rate, record.start + m.stop / rate) for m in transient.motions]
    scale = cleaned.scales[transient.channel]
    times = record.start + (main.start + main.times) / rate
    time_fit = TimeFit(times, main.values * scale, (main.values - main.residual) * scale, transient.channel)
    notes, peaks = [decays_note(sorted(spans), record.time_unit)], []
    if main.x.size != 2:
        constant = f"{math.exp(-main.x[-1]) / rate:.3g} {record.time_unit}"
        notes.append(f"It holds a first-order response, with a time constant of {constant}.")
        if not transient.oscillates:
            notes[-1] += " That is no mode, though a heavily overdamped oscillator can look the same."
    if transient.oscillates:
        each = transient.estimates(rate)
        best, scattered = uncertainty.pooled(each)
        best = uncertainty.realistic(best)
        doubts = {
            Doubt.DECAYS_DISAGREE: scattered,
            Doubt.POOR_FIT: main.unexplained > thresholds.POOR_TRANSIENT,
            Doubt.FIRST_ORDER: best.zeta > thresholds.MOST_OVERDAMPED,
            Doubt.NO_FALL: not transient.falls,
        }
        shown = np.unique(np.geomspace(1, min(8 * best.frequency / rate * size + 8, size / 2), 160).astype(int))
        misfit = np.sqrt(power[shown]) - np.sqrt(model[shown])
        curve = Curve(shown * rate / size, power[shown], model[shown], misfit / (misfit.std() + 1e-300))
        band = (float(curve.frequency[0]), float(curve.frequency[-1]))
        shape = amplitudes[0][:, 0] - 1j * amplitudes[0][:, 1] / math.sqrt(max(1 - best.zeta**2, 0.1))
        swing = np.linspace(0.03, 1, 41) * np.abs(fitted * cleaned.scales[:, None]).max()
        mode = Mode(
            **vars(best),
            complex_shape=unit_shape(shape, cleaned.scales),
            band=band,
            curve=curve,
            widening=uncertainty.widening([band], [best], 0),
            time_unit=record.time_unit,
            frequency_unit=record.frequency_unit,
            doubts=tuple(doubt for doubt, holds in doubts.items() if holds),
            backbone=Backbone.level(swing, best),
            _segments=uncertainty.track([spans[i] for i in order], [each[i] for i in order]),
            _correlation=main.estimate(rate)[1],
        )
        peaks.append(Peak(mode, energy, curve, []))
    found = Findings("decay", peaks, [], notes, power, rate / size, tuple(sorted(spans)), time_fit=time_fit)
    return found, energy * len(spans), replace(cleaned, values=rest)
