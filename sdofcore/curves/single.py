"""One oscillator fitted to a whole curve.

The amplitude is g rᵏ / |1 - r² + 2iζr| at r = f / fₙ, where k is 0, 1 or 2 for displacement, velocity or acceleration.
Neither k nor the noise is known, so each k is fitted under several laws of noise, with and without a floor, which adds
either to the amplitude or to its square. The likeliest is reported, and its errors take in the others by their
evidence, as in Bayesian model averaging. The phase is fitted apart, with its own sign and zero, and joined to each by
their covariances.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage, special

from sdofcore._numerics.arrays import Floats, Mask
from sdofcore.curves.descent import Solution, descend, serial_widening

# Noise is even below this share of the peak, and in proportion to the amplitude above it.
NOISE_KNEES = (10.0, 0.3, 0.06, 0.003)
_HINT_ODDS = 5.0
_FLOOR_ODDS, _FEWEST_FOR_FLOOR = 0.03, 13
# Rounding, as a share of the peak: an exact curve still gets an interval.
_LEAST_NOISE = 1e-9
_WORST_PHASE_SCATTER = math.radians(20)
_GRID_POINTS = 150


@dataclass(frozen=True, eq=False)
class Fit:
    """`parameters` are the logarithms of fₙ, ζ, g and any floor; `order` is k. `residual` has variance 1.

    A floor adds to the amplitude raised to `floor_power`.
    """

    parameters: Floats
    order: int
    floor_power: int
    covariance: Floats
    freedom: float
    evidence: float
    residual: Floats
    widening: float
    leverage: Floats
    is_even: bool  # whether the peak's points weigh about as much as the tails'
    error_scale: float | None = None  # the scatter over the stated errors, if they are the weights
    phase_disagrees: bool = False

    def amplitude(self, frequency: Floats) -> Floats:
        return _amplitude(self.parameters, self.order, self.floor_power, frequency)[0]


@dataclass(frozen=True, eq=False)
class PhaseFit:
    """`parameters` are the logarithms of fₙ and ζ, and the phase far below resonance; `sign` is 1 for a lag."""

    parameters: Floats
    sign: int
    covariance: Floats
    freedom: float

    def phase(self, frequency: Floats, parameters: Floats) -> Floats:
        return self.parameters[2] + self.sign * _lag(parameters, frequency)[0]


@dataclass(frozen=True, eq=False)
class Single:
    """`odds` are those of each order, and `strays` marks the points that were left out."""

    fit: Fit
    phase: PhaseFit | None
    odds: Floats
    strays: Mask


def fit_single(
    frequency: Floats,
    amplitude: Floats,
    errors: Floats | None,
    phase: Floats | None,
    orders: list[int],
    hint: int | None,
) -> Single:
    """The largest amplitude is 1. `hint` is the order that the column's heading suggests."""

    def candidates(kept: Mask) -> list[Fit]:
        return _candidates(frequency[kept], amplitude[kept], None if errors is None else errors[kept], orders)

    kept = np.ones(frequency.size, bool)
    fits = candidates(kept)
    while kept.sum() >= 10 and (~kept).sum() < min(3, frequency.size // 10):
        for stray in np.flatnonzero(kept)[_suspects(max(fits, key=_evidence), frequency[kept], amplitude[kept])]:
            fewer = kept & (np.arange(kept.size) != stray)
            others = candidates(fewer)
            if _is_stray(max(others, key=_evidence), frequency, amplitude, fewer, stray):
                kept, fits = fewer, others
                break
        else:
            break

    best = max(fits, key=_evidence)
    turning = None if phase is None else _fit_phase(frequency[kept], phase[kept], best)
    if turning:
        fits = [_with_phase(fit, turning) for fit in fits if fit.evidence > best.evidence - 30]
    # Residuals that follow one another are fewer witnesses than they seem.
    evidence = np.array([fit.evidence / best.widening + math.log(_HINT_ODDS) * (fit.order == hint) for fit in fits])
    weights, best = special.softmax(evidence), fits[evidence.argmax()]
    offsets = [fit.parameters[:2] - best.parameters[:2] for fit in fits]
    spreads = [fit.covariance[:2, :2] + np.outer(offset, offset) for fit, offset in zip(fits, offsets, strict=True)]
    likely = weights > 0.01
    covariance = np.average(np.array(spreads)[likely], axis=0, weights=weights[likely])
    odds = np.bincount([fit.order for fit in fits], weights, 3).astype(float)
    return Single(replace(best, covariance=covariance), turning, odds, ~kept)


def _evidence(fit: Fit) -> float:
    return fit.evidence


def _amplitude(parameters: Floats, order: int, floor_power: int, frequency: Floats) -> tuple[Floats, Floats]:
    """The model, and the slopes of its logarithm."""
    ratio = frequency * math.exp(-parameters[0])
    square = ratio * ratio
    loss = 4 * math.exp(2 * parameters[1]) * square
    size = (1 - square) ** 2 + loss
    model = math.exp(parameters[2]) * np.sqrt(square**order / size)
    slopes = np.ones((parameters.size, frequency.size))
    slopes[0], slopes[1] = (loss - 2 * square * (1 - square)) / size - order, -loss / size
    if parameters.size > 3:
        total = model**floor_power + math.exp(floor_power * parameters[3])
        share, model = model**floor_power / total, total ** (1 / floor_power)
        slopes[:3] *= share
        slopes[3] = 1 - share
    return model, slopes.T


def _lag(parameters: Floats, frequency: Floats) -> tuple[Floats, Floats]:
    ratio = frequency * math.exp(-parameters[0])
    real, imaginary = 1 - ratio**2, 2 * math.exp(parameters[1]) * ratio
    slopes = imaginary / (real**2 + imaginary**2) * np.array([-1 - ratio**2, real])
    return np.arctan2(imaginary, real), slopes.T


def _start(frequency: Floats, amplitude: Floats, order: int) -> Floats:
    """The best of a grid, by absolute misfits of the roots, which one mistyped point cannot capture."""
    top = int(ndimage.median_filter(amplitude, 3, mode="nearest").argmax())
    near = np.clip(top + np.arange(-3, 4), 0, frequency.size - 1)
    spread = np.linspace(0, frequency.size - 1, _GRID_POINTS).astype(int)
    points = np.unique(np.r_[spread, np.clip(top + np.arange(-20, 21), 0, frequency.size - 1)])
    centres = np.r_[np.interp(np.arange(0, 6.1, 1 / 3), np.arange(7), frequency[near]), frequency[spread[::15]]]
    narrowest = np.clip(np.ptp(frequency[near]) / frequency[top] / 60, 1e-8, 0.01)
    zetas = np.geomspace(narrowest, 2, 16)[:, None]
    square = (frequency[points] / centres[:, None, None]) ** 2
    shapes, roots = (
        (square**order / ((1 - square) ** 2 + 4 * zetas**2 * square)) ** 0.25,
        amplitude[points].clip(0) ** 0.5,
    )
    gains = np.sum(roots * shapes**0.5, axis=2) / np.sum(shapes**1.5, axis=2)
    costs = np.abs(roots - gains[..., None] * shapes).sum(axis=2)
    i, j = np.unravel_index(costs.argmin(), costs.shape)
    return np.log([centres[i], zetas[j, 0], gains[i, j] ** 2 + 1e-100])


def _candidates(frequency: Floats, amplitude: Floats, errors: Floats | None, orders: list[int]) -> list[Fit]:
    peak = max(np.sort(amplitude)[-2], 1e-6)
    laws = [knee * peak for knee in NOISE_KNEES] + ([] if errors is None else [errors])
    fits = []
    for order in orders:
        start = _start(frequency, amplitude, order)
        fits += [_fit(frequency, amplitude, order, law, start) for law in laws]
    if frequency.size >= _FEWEST_FOR_FLOOR:
        floor = math.log(max(amplitude.min(), 1e-3 * peak) / 2)
        for i, fit in enumerate(fits[:]):
            # A floor can help only where the lowest points lie above the curve.
            if fit.residual @ fit.amplitude(frequency) ** -1.0 > 0:
                law, start = laws[i % len(laws)], np.r_[fit.parameters, floor]
                fits += [_fit(frequency, amplitude, fit.order, law, start, power) for power in (1, 2)]
    stated = [fit for fit in fits if fit.error_scale is not None]
    # Error bars that explain the scatter are believed.
    if any(special.chdtrc(fit.freedom, fit.freedom * (fit.error_scale or 0) ** 2) > 1e-3 for fit in stated):
        return stated
    if max(fits, key=_evidence).widening > 1:
        # Where the shape is not quite an oscillator's, the far tails must not decide the peak's place and width.
        return [fit for fit in fits if fit.is_even]
    return fits


def _fit(
    frequency: Floats, amplitude: Floats, order: int, law: float | Floats, start: Floats, floor_power: int = 2
) -> Fit:
    """`law` is the stated errors, or a knee: the noise is then even in arcsinh(amplitude / knee)."""
    is_stated = isinstance(law, np.ndarray)
    target = amplitude / law if is_stated else np.arcsinh(amplitude / law)

    def misfit(parameters: Floats) -> tuple[Floats, Floats]:
        model, slopes = _amplitude(parameters, order, floor_power, frequency)
        if is_stated:
            return target - model / law, slopes * (model / law)[:, None]
        return target - np.arcsinh(model / law), slopes * (model / np.hypot(model, law))[:, None]

    found = descend(misfit, start)
    freedom, unit = frequency.size - start.size, found.covariance()
    variance = max(found.cost / freedom, (_LEAST_NOISE * target.max()) ** 2)
    widening = serial_widening(found.residual)
    # Laplace's approximation, with the noise's size integrated out. The shape's own Occam factor is nearly common.
    stretch = np.log(law if is_stated else np.hypot(amplitude, law)).sum()
    volume = np.linalg.slogdet(np.linalg.inv(unit[:3, :3]) + variance * np.eye(3))[1]
    evidence = -(frequency.size - 3) / 2 * math.log(variance * freedom) - stretch - volume / 2
    evidence += math.log(_FLOOR_ODDS) * (start.size > 3)
    covariance = unit * widening * (max(variance, 1.0) if is_stated else variance)
    leverage = np.sum(found.slopes @ unit * found.slopes, axis=1)
    is_even = not is_stated and law > 0.1 * np.sort(amplitude)[-2]
    residual, scale = found.residual / math.sqrt(variance), math.sqrt(variance) if is_stated else None
    return Fit(
        found.parameters,
        order,
        floor_power,
        covariance,
        freedom,
        evidence,
        residual,
        widening,
        leverage,
        is_even,
        scale,
    )


def _suspects(fit: Fit, frequency: Floats, amplitude: Floats) -> list[int]:
    """A point that holds a third of the misfit; or one far from its neighbours, which may have captured the fit."""
    model, shares = fit.amplitude(frequency), fit.residual**2 / (1 - fit.leverage).clip(0.02) / fit.freedom
    worst = int(shares.argmax())
    found = [worst] if shares[worst] > 1 / 3 and abs(amplitude[worst] / model[worst] - 1) > 0.2 else []
    usual = ndimage.median_filter(amplitude, 3, mode="mirror")
    loneliest = int(np.abs(amplitude.clip(0) ** 0.5 - usual.clip(0) ** 0.5).argmax())
    is_poor = fit.widening > 1 or np.median(np.abs(amplitude / model - 1)) > 0.1
    if (
        is_poor
        and loneliest not in found
        and not 0.4 * usual[loneliest] < amplitude[loneliest] < 2.5 * usual[loneliest]
    ):
        found.append(loneliest)
    return found


def _is_stray(fit: Fit, frequency: Floats, amplitude: Floats, kept: Mask, point: int) -> bool:
    """Whether the others' fit misses a point by far more than they scatter, both in size and in proportion."""
    model, slopes = _amplitude(fit.parameters, fit.order, fit.floor_power, frequency)
    misses, doubt = amplitude - model, slopes[point] @ fit.covariance @ slopes[point]
    limit = max(-special.stdtrit(fit.freedom, 1e-4 / frequency.size), 6.0)
    absolute = np.sum(misses[kept] ** 2) / fit.freedom / model[point] ** 2
    relative = np.sum((misses / model)[kept] ** 2) / fit.freedom
    near = np.argsort(np.abs(np.log(model / model[point])) + 1e3 * ~kept)[: max(6, kept.sum() // 4)]
    local = np.mean((misses / model)[near] ** 2)
    return bool((misses[point] / model[point]) ** 2 > limit**2 * (max(min(absolute, relative), local) + doubt))


def _fit_phase(frequency: Floats, phase: Floats, guide: Fit) -> PhaseFit | None:
    """None if the phase does not turn as the amplitude's oscillator would, as when it is folded at 90°."""
    known = np.isfinite(phase)
    if known.sum() < 6 or not np.ptp(phase[known]):
        return None
    frequency, phase, size = frequency[known], phase[known], guide.amplitude(frequency[known])
    lag = _lag(guide.parameters, frequency)[0]
    zeros = {sign: np.sum(size * np.exp(1j * (phase - sign * lag))) for sign in (1, -1)}
    sign = max(zeros, key=lambda sign: abs(zeros[sign]))

    def fitted(weights: Floats) -> tuple[float, Solution, Floats]:
        def misfit(parameters: Floats) -> tuple[Floats, Floats]:
            model, slopes = _lag(parameters, frequency)
            residual = (phase - sign * model - parameters[2] + math.pi) % math.tau - math.pi
            return residual * weights, np.column_stack([sign * slopes, np.ones(size.size)]) * weights[:, None]

        found = descend(misfit, np.r_[guide.parameters[:2], np.angle(zeros[sign])])
        return np.log(weights).sum() - size.size / 2 * math.log(found.cost + 1e-30), found, weights

    # A phase is read evenly well, or the worse the smaller the amplitude.
    laws = np.ones(size.size), size / np.hypot(size, 0.3 * size.max()), size / size.max()
    _, found, weights = max(map(fitted, laws), key=lambda each: each[0])
    freedom = size.size - 3
    variance = max(found.cost / freedom, _LEAST_NOISE**2)
    covariance = found.covariance() * variance * serial_widening(found.residual)
    gap = np.abs(found.parameters[:2] - guide.parameters[:2])
    spread = np.sqrt(covariance.diagonal()[:2] + guide.covariance.diagonal()[:2])
    tolerance = np.array([math.exp(guide.parameters[1]) / 2, 0.3])
    scatter = math.sqrt(np.average((found.residual / weights) ** 2, weights=size))
    if scatter > _WORST_PHASE_SCATTER or (gap > 4 * spread + tolerance).any():
        return None
    return PhaseFit(found.parameters, sign, covariance, freedom)


def _with_phase(fit: Fit, phase: PhaseFit) -> Fit:
    gap = phase.parameters[:2] - fit.parameters[:2]
    spread = fit.covariance[:2, :2] + phase.covariance[:2, :2]
    inverse = np.linalg.pinv(spread, hermitian=True)
    gain, distance = fit.covariance[:, :2] @ inverse, float(gap @ inverse @ gap)
    freedom = min(fit.freedom, phase.freedom)
    evidence = fit.evidence - (freedom + 2) / 2 * math.log1p(distance / freedom) - np.linalg.slogdet(spread)[1] / 2
    if special.fdtrc(2, freedom, distance / 2) < 1e-3:
        # Every lead and amplifier adds its own phase, so the amplitude is trusted more, with room for both.
        covariance = fit.covariance[:2, :2] + np.outer(gap, gap) / 4
        return replace(fit, covariance=covariance, evidence=evidence, phase_disagrees=True)
    # Where the two differ by more than is usual, the errors grow by Birge's ratio. Meier's term allows for weights
    # that are themselves estimates.
    covariance = (fit.covariance - gain @ fit.covariance[:2]) * max(distance / 3, 1.0) * (1 + 2 / freedom)
    return replace(
        fit, parameters=fit.parameters + gain @ gap, covariance=covariance, freedom=freedom, evidence=evidence
    )
