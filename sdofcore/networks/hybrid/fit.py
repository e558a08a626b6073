"""The linear oscillator plus a learned restoring force, and whether the data support that force."""

import math
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.checks import confidence, one_of
from sdofcore._numerics.fourier import power
from sdofcore._numerics.progress import Progress
from sdofcore.equations.inputs import derivative_orders, response_and_force
from sdofcore.equations.ode import OdeFit, fit_ode, rough_linear_fit
from sdofcore.equations.residuals import pattern_notes, patterned_share
from sdofcore.errors import RefusalError
from sdofcore.formatting import Printed, Table, estimate_rows, to_figures
from sdofcore.networks.hybrid.shooting import PHYSICAL, learned_force
from sdofcore.networks.hybrid.training import (
    PRIOR_ROUNDS,
    RESOLUTION,
    SHARED,
    join_windows,
    learn_in_windows,
    linear_start,
    without_network,
)
from sdofcore.networks.training import LossListener, Monitor, force_within_samples
from sdofcore.record import Record
from sdofcore.simulation import Seed

_RADIANS_A_STEP = 0.25
_MIN_SAMPLES = 64
_MOST_PATTERN = 0.1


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
    notes: tuple[str, ...]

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
        """The learned g, in the displacement's unit, supported or not. It is NaN outside `span`.

        Args:
            x: Displacements from rest.
        """
        places = np.asarray(x, dtype=float)
        places = np.where((places >= self.span[0]) & (places <= self.span[1]), places, np.nan)
        return self.scale * learned_force(self.units, places / self.scale)

    def interval(self, name: str, level: float = 0.95) -> tuple[float, float]:
        """The confidence interval, allowing for the network's weights being unknown.

        Args:
            name: "omega_n", "frequency" or "zeta".
            level: The probability, such as 0.95.
        """
        if not self.nonlinear:
            return self.linear.interval(name, level)
        value = getattr(self, one_of("name", name, ("omega_n", "frequency", "zeta")))
        reach = abs(value) * self.relative_errors[name == "zeta"] * scipy.special.ndtri((1 + confidence(level)) / 2)
        return float(value - reach), float(value + reach)

    def table(self) -> Table:
        units = {"omega_n": self.record.omega_unit, "frequency": self.record.frequency_unit, "zeta": ""}
        rows = estimate_rows(self, units)
        unexplained = np.nanvar(self.residual) / np.nanvar(self.measured)
        rows.append(("residual", to_figures(100 * unexplained), "", "% of the variance"))
        verdict = (
            f"The data support a nonlinear force, learned from {' to '.join(map(to_figures, self.span))}."
            if self.nonlinear
            else "The data do not support a nonlinear force, so these are the linear fit's estimates."
        )
        return Table(
            f"Hybrid fit to {self.record.samples} samples",
            [("", "estimate", "95% interval", "unit"), *rows],
            warnings=self.notes,
            notes=[verdict],
        )


def _relative_power(misfit: Floats, pattern: Floats) -> float:
    """The misfit's power over its average at the frequencies of `pattern`, as under a noisy force."""
    noise, weights = (power(each) + 1e-100 for each in (misfit, pattern))
    return max(1.0, float(np.average(noise, weights=weights) / noise.mean()))


def _evidence(misfit: Floats, linear_misfit: Floats, extra: float) -> float:
    """The log odds for the network, charged for the `extra` weights that the data, not the prior, determine."""
    linear, learned = (np.mean(each**2) + RESOLUTION**2 for each in (linear_misfit, misfit))
    gain = misfit.size * math.log(linear / learned) / _relative_power(misfit, linear_misfit - misfit)
    return (gain - max(extra, 3) * math.log(misfit.size)) / 2


def fit_hybrid(
    record: Record,
    *,
    force: Record | str | None,
    rng: Seed = None,
    progress: Progress | None = None,
    on_loss: LossListener | None = None,
) -> HybridFit:
    """Learn ω, ζ and a nonlinear restoring force g(x) from a response and the force that drove it.

    Args:
        record: The response; of several, the strongest is fitted.
        force: The measured force, as a record or a channel's name; or None for the record's own force channel.
        rng: A seed or a NumPy generator, for the network's first weights.
        progress: Called with the share done. It may raise to cancel.
        on_loss: Called with the loss at every step. It may raise to cancel.
    """
    response, drive = response_and_force(record, force)
    if drive is None:
        raise RefusalError("the record has no force channel", "give the measured force", ["identify"])
    if (count := np.isfinite(response.values).sum()) < _MIN_SAMPLES:
        raise RefusalError(f"{count} samples are too few to learn a force", f"give {_MIN_SAMPLES} or more", ["fit_ode"])
    try:
        linear, refusal = fit_ode(record, force=force), None
    except ValueError as error:
        linear, refusal = rough_linear_fit(response, drive), error
    centre, scale = float(np.nanmean(response.values)), float(np.nanstd(response.values))
    values = (response.values.ravel() - centre) / scale
    omega = linear.omega_n / response.sample_rate
    shares = np.linspace(0, 1, 2 * max(2, math.ceil(omega / _RADIANS_A_STEP)) + 1)
    forces = [force_within_samples(drive / np.std(drive), shares, held) for held in (True, False)]
    by_order = {
        order: [linear_start(values, each, order, omega, linear.zeta) for each in forces]
        for order in derivative_orders(response, forced=True)
    }
    order, starts = min(by_order.items(), key=lambda item: min(start[0] for start in item[1]))

    # The network's input is scaled to an RMS of 1, which an acceleration's scale does not ensure.
    size = float(np.sqrt(np.mean(starts[0][2][:, 0] ** 2)))
    values, scale = values / size, scale * size
    linears = [(physical / [1, 1, size, size], states / size) for _, physical, states in starts]
    monitor = Monitor(4 + PRIOR_ROUNDS, progress, on_loss)
    noise = max(math.sqrt(min(start[0] for start in starts)) / size / 4, RESOLUTION)
    problem, force_used, weights = learn_in_windows(values, forces, linears, order, noise, rng, monitor)
    problem, weights = join_windows(values, force_used, problem, weights, monitor)

    readings, jacobian, states = problem.run(weights)
    if not (np.abs(jacobian) < 1e100).all():
        raise RefusalError("the learned spring is unstable over the whole record", "fit a shorter window", ["identify"])
    misfit, sensitivity = problem.misfit(weights), problem.jacobian(weights) * problem.root
    inverse = scipy.linalg.pinvh(sensitivity.T @ sensitivity)
    influence = jacobian[problem.seen] @ inverse
    extra = np.sum(influence * jacobian[problem.seen]) - (len(weights) - len(weights[PHYSICAL:SHARED]))
    evidence = _evidence(misfit, without_network(values, problem, *linears[force_used is forces[1]]), float(extra))
    errors = [math.sqrt(np.mean(misfit**2) * inverse[i, i] * _relative_power(misfit, influence[:, i])) for i in (0, 1)]
    omega_n, nonlinear = math.exp(weights[0]) * response.sample_rate, evidence > 0
    fitted = readings * scale + centre if nonlinear else linear.fitted
    residual = values - (fitted - centre) / scale
    pattern = patterned_share(np.nan_to_num(residual), np.nan_to_num(values))
    if refusal and (not nonlinear or pattern > _MOST_PATTERN):
        raise RefusalError(
            "neither a linear nor a nonlinear spring explains this response to this force",
            "check that the force is the one that drove it",
            ["identify"],
        )
    if nonlinear and problem.window < len(values):
        # The windows' own initial states then absorb the damping, which can come out at half its value.
        raise RefusalError(
            f"the response is too sensitive to follow for {len(values)} samples in one run, as under light damping "
            "and a strongly nonlinear spring",
            "fit a shorter window, or shake more gently",
        )
    reach = scale / omega_n**order
    return HybridFit(
        omega_n=omega_n if nonlinear else linear.omega_n,
        zeta=float(weights[1] / 2) if nonlinear else linear.zeta,
        nonlinear=nonlinear,
        evidence=evidence,
        span=(float(reach * states[:, 0].min()), float(reach * states[:, 0].max())),
        fitted=fitted,
        losses=np.array(monitor.losses),
        linear=linear,
        record=response,
        relative_errors=(float(errors[0]), float(errors[1] / abs(weights[1]))),
        units=weights[PHYSICAL:SHARED],
        scale=reach,
        notes=pattern_notes(residual, values, "the damping may be nonlinear, or there may be other modes"),
    )
