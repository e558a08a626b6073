"""The linear oscillator plus a learned restoring force, and whether the data support that force."""

import functools
import math
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from sdofcore.checks import Floats, confidence, one_of
from sdofcore.models.hybrid_shooting import PHYSICAL, learned_force, shoot
from sdofcore.models.inputs import response_and_force
from sdofcore.models.neural_training import Listener, Monitor, derivative_orders, force_within_samples, train
from sdofcore.models.ode import OdeFit, fit_ode
from sdofcore.record import Record
from sdofcore.table import Printed, Table, with_interval

_UNITS = 6
_SHARED = PHYSICAL + 3 * _UNITS
# The prior's spread for a unit's output weight, input weight and bias, with x in units of its RMS.
_SPREADS = np.tile([5.0, 0.25, 1.0], _UNITS)
_RADIANS_A_STEP = 0.25
_MAX_WINDOWS = 32
_MIN_SAMPLES = 64
# A force that moves the response by less than this share cannot be told from the error of integration.
_RESOLUTION = 2e-3


@dataclass(frozen=True, repr=False, eq=False)
class HybridFit(Printed):
    """x'' + 2ζωx' + ω²(x + g(x)) = ω²·gain·f, with ω and ζ those of small motions.

    `evidence` is the log of the odds for the learned g over none, by the Bayesian information criterion. Unless
    `nonlinear`, the estimates and `fitted` are those of `linear`. `span` is the range of the displacement.
    """

    omega_n: float
    zeta: float
    nonlinear: bool
    evidence: float
    span: tuple[float, float]
    fitted: Floats
    losses: Floats
    linear: OdeFit
    record: Record
    relative_errors: tuple[float, float]
    units: Floats
    scale: float

    @property
    def frequency(self) -> float:
        return self.omega_n / math.tau

    @property
    def times(self) -> Floats:
        return self.record.times

    @property
    def measured(self) -> Floats:
        return self.record.values.ravel()

    @property
    def residual(self) -> Floats:
        return self.measured - self.fitted

    def restoring(self, x: ArrayLike) -> Floats:
        """The learned g, in the displacement's unit, supported or not. It is NaN outside `span`."""
        places = np.asarray(x, dtype=float)
        places = np.where((places >= self.span[0]) & (places <= self.span[1]), places, np.nan)
        return self.scale * learned_force(self.units, places / self.scale)

    def interval(self, name: str, level: float = 0.95) -> tuple[float, float]:
        """The interval of "omega_n", "frequency" or "zeta", allowing for the network's weights being unknown."""
        if not self.nonlinear:
            return self.linear.interval(name, level)
        value = getattr(self, one_of("name", name, ("omega_n", "frequency", "zeta")))
        reach = abs(value) * self.relative_errors[name == "zeta"] * scipy.special.ndtri((1 + confidence(level)) / 2)
        return float(value - reach), float(value + reach)

    def table(self) -> Table:
        units = {"omega_n": self.record.omega_unit, "frequency": self.record.frequency_unit, "zeta": ""}
        rows = [(name, *with_interval(getattr(self, name), self.interval(name)), unit) for name, unit in units.items()]
        unexplained = np.nanvar(self.residual) / np.nanvar(self.measured)
        rows.append(("residual", f"{100 * unexplained:.3g}", "", "% of the variance"))
        verdict = (
            f"The data support a nonlinear force, learned from {self.span[0]:.3g} to {self.span[1]:.3g}."
            if self.nonlinear
            else "The data do not support a nonlinear force, so these are the linear fit's estimates."
        )
        return Table(
            f"Hybrid fit to {self.record.samples} samples",
            [("", "estimate", "95% interval", "unit"), *rows],
            notes=[verdict],
        )


class _Shooting:
    """The errors of a simulation restarted every `window` samples, followed by the prior's on the network."""

    def __init__(self, values: Floats, force: Floats, order: int, window: int, noise: float) -> None:
        self.seen = np.isfinite(values)
        self.values, self.root = values[self.seen], math.sqrt(self.seen.sum())
        self.force, self.order, self.window = force, order, window
        self.decay = noise / _SPREADS
        # Training asks for the errors and then their slopes at the same weights.
        self._run = functools.lru_cache(1)(lambda key: shoot(np.frombuffer(key).copy(), _UNITS, force, window, order))

    def run(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        return self._run(weights.tobytes())

    def misfit(self, weights: Floats) -> Floats:
        return self.run(weights)[0][self.seen] - self.values

    def errors(self, weights: Floats) -> Floats:
        return np.append(self.misfit(weights), self.decay * weights[PHYSICAL:_SHARED]) / self.root

    def slopes(self, weights: Floats) -> Floats:
        prior = self.decay[:, None] * np.eye(len(self.decay), len(weights), PHYSICAL)
        return np.vstack([self.run(weights)[1][self.seen], prior]) / self.root


def _linear_start(values: Floats, force: Floats, order: int, omega: float, zeta: float) -> tuple[float, Floats, Floats]:
    """The linear oscillator's mean squared misfit, physical weights and states."""
    weights, seen = np.array([math.log(omega), 2 * zeta, 0, 0, 0, 0]), np.isfinite(values)
    weights[2:] = np.linalg.lstsq(shoot(weights, 0, force, len(values), order)[1][seen, 2:], values[seen])[0]
    readings, _, states = shoot(weights, 0, force, len(values), order)
    return float(np.nanmean((readings - values) ** 2)), weights[:PHYSICAL], states


def _evidence(jacobian: Floats, covariance: Floats, misfit: float, linear_misfit: float) -> float:
    """The log odds for the network, charged for the weights that the data, rather than the prior, determine."""
    count = len(jacobian)
    extra = np.trace(covariance @ (jacobian.T @ jacobian)) - PHYSICAL - 2
    floor = _RESOLUTION**2
    return float(count * math.log((linear_misfit + floor) / (misfit + floor)) - max(extra, 3) * math.log(count)) / 2


def fit_hybrid(
    record: Record,
    *,
    force: Record | str | None,
    rng: np.random.Generator | int | None = None,
    progress: Listener | None = None,
    on_loss: Listener | None = None,
) -> HybridFit:
    """Learn ω, ζ and a restoring force g(x) from a response and the `force` that drove it.

    `rng` draws the network's first weights. `progress(fraction)` and `on_loss(value)` are called at every step,
    and may raise to cancel.
    """
    response, drive = response_and_force(record, force)
    if drive is None:
        raise ValueError(
            "force=None, and the record has no force channel; give the measured force, "
            "or use fit_ode for a free decay or identify for an ambient record"
        )
    if (count := int(np.isfinite(response.values).sum())) < _MIN_SAMPLES:
        raise ValueError(f"{count} samples are too few to learn a force; give {_MIN_SAMPLES} or more, or use fit_ode")
    linear = fit_ode(record, force=force)
    centre, scale = float(np.nanmean(response.values)), float(np.nanstd(response.values))
    values = (response.values.ravel() - centre) / scale
    omega = linear.omega_n / response.sample_rate
    shares = np.linspace(0, 1, 2 * max(2, math.ceil(omega / _RADIANS_A_STEP)) + 1)
    forces = [force_within_samples(drive / np.std(drive), shares, held) for held in (True, False)]
    by_order = {
        order: [_linear_start(values, each, order, omega, linear.zeta) for each in forces]
        for order in derivative_orders(response, forced=True)
    }
    order, starts = min(by_order.items(), key=lambda item: min(start[0] for start in item[1]))

    # The network's input is scaled to an RMS of 1, which an acceleration's scale does not ensure.
    size = float(np.sqrt(np.mean(starts[0][2][:, 0] ** 2)))
    values, scale = values / size, scale * size
    linear_misfit = min(np.nanmean(linear.residual**2) / scale**2, *(start[0] / size**2 for start in starts))
    generator, monitor = np.random.default_rng(rng), Monitor(4, progress, on_loss)
    slopes, biases = generator.uniform(0.2, 0.5, _UNITS), np.linspace(-1, 1, _UNITS) + generator.normal(0, 0.1, _UNITS)
    units = np.column_stack([np.zeros(_UNITS), slopes, biases]).ravel()

    # Short windows keep a wrong frequency from building up a phase error. They also tell a held force from a smooth.
    window = max(16, round(4 * math.tau / omega), math.ceil(len(values) / _MAX_WINDOWS))
    tried = []
    for each, (_, physical, states) in zip(forces, starts, strict=True):
        problem = _Shooting(values, each, order, window, max(math.sqrt(linear_misfit) / 2, _RESOLUTION))
        start = np.concatenate([physical / [1, 1, size, size], units, states[::window].ravel() / size])
        tried.append((*train(problem.errors, problem.slopes, start, monitor, steps=40, tolerance=1e-4), problem))
    weights, _, problem = min(tried, key=lambda attempt: attempt[1])
    windowed = float(np.mean(problem.misfit(weights) ** 2))
    noise = max(math.sqrt(windowed), _RESOLUTION / 10)

    problem = _Shooting(values, problem.force, order, window, noise)
    weights, _ = train(problem.errors, problem.slopes, weights, monitor, steps=60, tolerance=0.01 / count)
    whole = _Shooting(values, problem.force, order, len(values), noise)
    joined, loss = train(whole.errors, whole.slopes, weights[: _SHARED + 2], monitor, steps=150, tolerance=1e-3 / count)
    # A chaotic response cannot be followed in one run, and keeps its windows.
    if loss < 2 * noise**2 or windowed > linear_misfit / 4:
        problem, weights = (whole, joined) if math.isfinite(loss) else (problem, weights)

    readings, jacobian, states = problem.run(weights)
    misfit, sensitivity = float(np.mean(problem.misfit(weights) ** 2)), problem.slopes(weights) * problem.root
    covariance = scipy.linalg.pinvh(sensitivity.T @ sensitivity)
    evidence = _evidence(jacobian[problem.seen], covariance, misfit, linear_misfit)
    errors = np.sqrt(misfit * np.diag(covariance)[:2])
    omega_n, nonlinear = math.exp(weights[0]) * response.sample_rate, evidence > 0
    reach = scale / omega_n**order
    return HybridFit(
        omega_n=omega_n if nonlinear else linear.omega_n,
        zeta=float(weights[1] / 2) if nonlinear else linear.zeta,
        nonlinear=nonlinear,
        evidence=evidence,
        span=(float(reach * states[:, 0].min()), float(reach * states[:, 0].max())),
        fitted=readings * scale + centre if nonlinear else linear.fitted,
        losses=np.array(monitor.losses),
        linear=linear,
        record=response,
        relative_errors=(float(errors[0]), float(errors[1] / abs(weights[1]))),
        units=weights[PHYSICAL:_SHARED],
        scale=reach,
    )
