"""From the poles of a ring-down or a forced test to possible modes, each with its intervals and its objections."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.progress import Progress
from sdofcore.modal import backbone, findings, thresholds, uncertainty
from sdofcore.modal.backbone import OMEGA, VISCOUS
from sdofcore.modal.doubts import Doubt
from sdofcore.modal.findings import Peak
from sdofcore.modal.results import Backbone, Curve, Estimate, Mode, Tone
from sdofcore.modal.ringing import REACH, RingFit, Stretch
from sdofcore.modal.search import Pole, Span
from sdofcore.record import Record

_CURVE_POINTS, _BACKBONE_POINTS = 160, 41


def describe(
    record: Record,
    found: Sequence[RingFit],
    stretches: Sequence[Stretch],
    spans: Sequence[Span],
    scales: Floats,
    progress: Progress,
) -> tuple[dict[Peak, tuple[RingFit, int]], list[Tone]]:
    """Each pole as a possible mode, with its fit on the first stretch; and the poles that do not decay."""
    peaks, tones, main, rate = {}, [], stretches[0], record.sample_rate
    energies = {pole: group.energy(i, scales / scales.max()) for group in found for i, pole in enumerate(group.poles)}
    for number, group in enumerate(found):
        progress(number / len(found))
        held = [pole for other in found if other is not group for pole in other.poles]
        objections = [_objections(group, index, energies) for index in range(len(group.poles))]
        fit, ladder = group, [group]
        if not all(objections):
            fit = _refit(main, group.poles, held, REACH) or group
            narrow, wide = (_refit(main, fit.poles, held, reach) for reach in (REACH / 2, 2 * REACH))
            ladder = [each for each in (narrow, fit, wide) if each is fit or (each and each.band.span != fit.band.span)]
        # In the other stretches only the sound poles are free, so that what is peculiar to one spoils no other.
        sound = [i for i, each in enumerate(objections) if not each]
        fixed = [Pole(pole.s) for i, pole in enumerate([*fit.poles, *held]) if i not in sound]
        free = [Pole(fit.poles[i].s, sweep=fit.poles[i].sweep) for i in sound]
        again = [_refit(stretch, free, fixed, REACH) if free else None for stretch in stretches[1:]]
        band = main.band(fit.poles, whole=True)
        shown = RingFit(band, fit.poles, held, steps=0) if band and sound and band.length != fit.band.length else fit
        for index, pole in enumerate(fit.poles):
            if fit.falls(index):
                place = sound.index(index) if index in sound else None
                others = [_seen_again(pole, each, place, rate) for each in again]
                peak = _peak(record, fit, index, ladder, others, shown, spans, scales)
                peak.objections += objections[index]
                faint = energies[group.poles[index]] < thresholds.NEGLIGIBLE_ENERGY * max(energies.values())
                if faint and peak.mode.zeta_error > thresholds.ROUGH_DAMPING:
                    peak.objections.append(Doubt.WEAK)
                peaks[peak] = fit, index
            elif not objections[index]:
                tones.append(tone_of(fit, index, scales, rate))
    return peaks, tones


def summed_power(stretch: Stretch, scales: Floats, rate: float) -> tuple[Floats, float]:
    """The spectral density summed over the channels, and the step of its frequencies."""
    rows = stretch.transform(stretch.lengths[0])[: scales.size]
    weights = (scales / scales.max()) ** 2 * findings.density_unit(scales, rate)
    return weights @ np.abs(rows) ** 2, rate / stretch.lengths[0]


def tone_of(fit: RingFit, index: int, scales: Floats, rate: float) -> Tone:
    """A pole that does not fall. `scales` are those of the fitted channels."""
    pole, errors = fit.poles[index], np.sqrt(np.abs(np.diag(fit.covariance(index))))
    middle = math.exp(min(pole.s.real * fit.band.length / 2, 10))
    amplitude = float((np.abs(fit.amplitudes(index)[0]) * scales).max()) * middle
    bound = max(-pole.s.real, 0) + float(special.stdtrit(fit.freedom, 0.975)) * errors[0]
    return Tone(pole.centre * rate / math.tau, amplitude, float(errors[1] / pole.centre), float(bound / pole.centre))


def _seen_again(pole: Pole, fit: RingFit | None, index: int | None, rate: float) -> Estimate | None:
    """The estimate from another stretch, if that plainly shows the same pole."""
    if fit is None or index is None or not fit.falls(index):
        return None
    near = abs(fit.poles[index].centre - pole.centre) < pole.width + 1.5 * pole.sweep + fit.band.step
    return _estimate(fit, index, rate)[0] if near else None


def _objections(fit: RingFit, index: int, energies: Mapping[Pole, float]) -> list[Doubt]:
    """What keeps a pole from being a mode. `energies` are those of all the stretch's poles."""
    pole, stretch, strongest = fit.poles[index], fit.band.stretch, max(energies.values())
    # Rattles and sidebands gather by a strong mode, while true higher modes fall away with frequency.
    octave = (
        each for other, each in energies.items() if stretch.force is None and 0.5 < other.centre / pole.centre < 2
    )
    if energies[pole] < max(thresholds.DYNAMIC_RANGE * strongest, thresholds.RATTLE * max(octave, default=0.0)):
        return [Doubt.ARTEFACT]
    own, left, usual, count = fit.near(index)
    # A ring-down was chosen for how well its strongest pole fits, so that one is the answer, whatever its doubts.
    is_answer = energies[pole] == strongest and stretch.force is None
    if own < (thresholds.CLEARANCE - 1) * max(usual * count, left) and not is_answer:
        return [Doubt.FAINT]
    if energies[pole] < thresholds.MINOR * strongest and pole.zeta > thresholds.BROAD and stretch.force is None:
        return [Doubt.WEAK_AND_BROAD]

    def height(of: Pole) -> float:
        """Of one pole's own peak, at this one's frequency."""
        width = max(of.width, stretch.resolution / 2)
        return energies[of] * width / (width**2 + max(abs(of.centre - pole.centre) - of.sweep, 0) ** 2)

    reach = max(2 * REACH, thresholds.SURROUNDINGS / pole.zeta)
    stronger = [other for other, energy in energies.items() if energy > energies[pole]]
    for other in stronger:
        # A steady drive has no flank, and the oscillator that it drives is close by.
        falls = -other.s.real * stretch.lengths[0] > thresholds.LEAST_FALL
        covers = abs(other.centre - pole.centre) < reach * pole.width and height(pole) < thresholds.CLEARANCE * height(
            other
        )
        if falls and covers and energies[other] > thresholds.STRONGER * energies[pole]:
            return [Doubt.FLANK]
    wide = energies[pole] < thresholds.MINOR * strongest and stretch.band([pole], reach)
    if wide and RingFit(wide, [pole], stronger, steps=0).is_in_reverberation():
        return [Doubt.REVERBERATION]
    return []


def _refit(stretch: Stretch, poles: Sequence[Pole], held: Sequence[Pole], reach: float) -> RingFit | None:
    """The same poles on another band or stretch, each with the law that it supports; None if one is lost there."""
    if not (band := stretch.band(poles, reach, brief=True)):
        return None
    fit = RingFit(band, poles, held)
    for index in range(len(poles)) if reach == REACH else ():
        fit = fit.bent(index)
    kept = all(
        new.apart(old, band.step) < 1 and new.on_scale_of(old, stretch.resolution) and new.zeta < thresholds.MOST_ZETA
        for new, old in zip(fit.poles, poles, strict=True)
    )
    return fit if kept else None


def _estimate(fit: RingFit, index: int, rate: float) -> tuple[Estimate, float]:
    return uncertainty.estimate_of(fit.poles[index].s, fit.covariance(index), rate, fit.freedom)


def _peak(
    record: Record,
    fit: RingFit,
    index: int,
    ladder: Sequence[RingFit],
    others: Sequence[Estimate | None],
    shown: RingFit,
    spans: Sequence[Span],
    scales: Floats,
) -> Peak:
    """`ladder` holds `fit` and its like on other bands, and `others` are the estimates from the other stretches."""
    rate, hertz, chosen = record.sample_rate, record.sample_rate / math.tau, ladder.index(fit)
    estimates, correlations = zip(*(_estimate(each, index, rate) for each in ladder), strict=True)
    each = [uncertainty.widened(estimates[chosen], estimates[:chosen] + estimates[chosen + 1 :]), *others]
    best, scattered = uncertainty.pooled([single for single in each if single])
    best = uncertainty.realistic(best)
    doubts = [Doubt.DECAYS_DISAGREE] if scattered else []
    if fit.is_poor(index):
        doubts.append(Doubt.POOR_FIT)
    bands = [(other.band.span[0] * hertz, other.band.span[1] * hertz) for other in ladder]
    # The bands are those of one fit, so they say nothing of an estimate that other fits have moved.
    moved = best.zeta != estimates[chosen].zeta
    shown_bands = ([bands[chosen]], [best], 0) if moved else (bands, estimates, chosen)
    curve = _backbone(fit, index, best, scales, rate) if fit.band.stretch.force is None else None
    if curve:
        # Which amplitude is the middle one depends a little on where the record ends.
        beside = _BACKBONE_POINTS // 2 + 2
        best = uncertainty.widened(best, [replace(best, frequency=curve.frequency[beside], zeta=curve.zeta[beside])])
    if curve and max(ends := np.quantile(curve.zeta, [0.1, 0.9])) > 2 * min(ends):
        doubts.append(Doubt.VARIES)
    order = np.argsort([start for start, _ in spans])
    weights = scales / scales.max() / shown.weights
    clearest = np.arange(weights.size) == np.abs(shown.own(index)).max(axis=1).argmax()
    mode = Mode(
        **vars(best),
        complex_shape=findings.unit_shape(fit.poles[index].shape, scales),
        band=bands[chosen],
        curve=_curve(shown, index, weights * clearest, scales, rate),
        widening=uncertainty.widening(*shown_bands),
        time_unit=record.time_unit,
        frequency_unit=record.frequency_unit,
        doubts=tuple(doubts),
        backbone=curve,
        _segments=uncertainty.track([spans[i] for i in order], [each[i] for i in order]),
        _correlation=correlations[chosen],
    )
    energy = 2 * float(weights**2 @ np.sum(np.abs(shown.own(index)) ** 2, axis=1))
    return Peak(mode, energy, _curve(shown, index, weights, scales, rate), [])


def _curve(fit: RingFit, index: int, weights: Floats, scales: Floats, rate: float) -> Curve:
    """The band's power summed with `weights`. The residual is the part along the model, in the heaviest channel."""
    band, pole = fit.band, fit.poles[index]
    measured = band.data.T * fit.weights[:, None]
    model = measured - fit.residual
    distance = np.arcsinh((band.omega - pole.centre) / (2 * (pole.width + pole.sweep + band.step)))
    starts = np.unique(np.searchsorted(distance, np.linspace(distance[0], distance[-1], _CURVE_POINTS, endpoint=False)))
    counts, channel = np.diff(starts, append=distance.size), int((weights * np.abs(model).max(axis=1)).argmax())
    along = (fit.residual[channel] * np.exp(-1j * np.angle(model[channel]))).real
    # Not the mean, which a misfit at the peak would raise far above the noise.
    floor = np.quantile(np.abs(fit.residual) ** 2, 0.3, axis=1, keepdims=True) / -math.log(0.7)
    unit = weights**2 * findings.density_unit(scales, rate)
    rows = [band.omega * rate / math.tau, unit @ np.abs(measured) ** 2, unit @ (np.abs(model) ** 2 + floor), along]
    means = np.add.reduceat(rows, starts, axis=1) / counts
    means[3] *= np.sqrt(2 * counts)
    # Several hits comb the force's spectrum, so the response is shown as an even force of that power would make it.
    force = np.add.reduceat(np.abs(band.inputs[-1]) ** 2, starts) / counts + 1e-300
    means[1:3] *= force.mean() / np.maximum(force, thresholds.EXCITED * force.mean())
    return Curve(*means)


def _backbone(fit: RingFit, index: int, estimate: Estimate, scales: Floats, rate: float) -> Backbone:
    pole, problem, noise = fit.poles[index], fit.linearised(index), fit.noise(index)
    lowest = pole.law.lowest if pole.law else max(math.exp(-pole.width * fit.band.stretch.lengths[0]), 0.03)
    amplitude = np.linspace(lowest, 1, _BACKBONE_POINTS)
    terms = pole.law.terms if pole.law else (VISCOUS, OMEGA)
    parameters = pole.parameters
    poles = backbone.pole_at(parameters, amplitude)
    frequency, zeta = np.abs(poles) * rate / math.tau, np.abs(poles.real / poles)
    # The curve passes through the estimate, which other decays may have moved a little.
    shift = estimate.frequency / (abs(pole.s) * rate / math.tau)
    # Carrying the curve on to no amplitude is as doubtful as one more term would make it.
    richer = (*terms, terms[-1] + 1) if terms[-1] + 1 < backbone.TERMS else terms
    other = problem.solve(richer if richer != terms else terms[:-1])[0][OMEGA]
    omega, viscous = parameters[OMEGA], parameters[VISCOUS]
    variance = problem.covariance(richer)[OMEGA, OMEGA] * noise / 2 + (other - omega) ** 2
    # The law is averaged over a cycle, which leaves out a shift of the order of ζ² for any loss but the viscous one.
    small = math.hypot(omega, viscous)
    variance += (small * min(zeta.max(), 4 * np.median(zeta)) ** 2 - viscous**2 / small) ** 2 / 4
    # A step beyond the smallest swing that is within its own doubt is not taken.
    smallest = math.hypot(poles[0].imag, viscous)
    if (beyond := (small - smallest) ** 2) < 4 * variance:
        small, variance = smallest, variance + beyond / 4
    energy = float(np.sum(np.abs(fit.own(index)) ** 2))
    named = problem.supported(thresholds.LAW_TOLERANCE**2 * energy) if pole.law else terms
    if not {0, 2} & set(named) and np.ptp(poles.real) > -thresholds.VISIBLE_CHANGE * poles.real.mean():
        # However little the envelope shows it, a decay rate that visibly changes is not viscous alone.
        named = terms
    return Backbone(
        amplitude=amplitude * float((np.abs(pole.shape) * scales).max()),
        frequency=frequency * shift if pole.law else np.full(amplitude.size, estimate.frequency),
        zeta=zeta * estimate.zeta / pole.zeta,
        small_amplitude_frequency=small * rate / math.tau * shift,
        small_amplitude_error=max(math.sqrt(abs(variance)) / small, estimate.frequency_error),
        freedom=estimate.freedom,
        law=tuple(backbone.LOSSES[term] for term in (1, 0, 2) if term in named),
    )
