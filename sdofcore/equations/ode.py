"""ẍ + 2ζωẋ + ω²x = ω²·gain·f, fitted by least squares to a ring-down, or to a hammer or shaker test."""

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.fourier import power
from sdofcore.equations.driven import Driven
from sdofcore.equations.inputs import derivative_orders, response_and_force
from sdofcore.equations.residuals import covariance, pattern_notes, patterned_share
from sdofcore.errors import RefusalError
from sdofcore.formatting import Printed, Table, estimate_rows
from sdofcore.modal.free import free_reading
from sdofcore.modal.identify import identify
from sdofcore.modal.preprocess import MIN_SAMPLES, clean
from sdofcore.modal.results import Estimate
from sdofcore.record import Record
from sdofcore.simulation import DERIVATIVES

_MOST_PATTERN = 0.25
_START_ZETA = 0.15
# A release damped past this, or one broken by gaps, may have no envelope to test, nor may a short or a noisy one. It
# passes only if the fit leaves nothing but white noise.
_HARDLY_SWINGS = 0.3
_CLEAR_FALL = 0.5  # the relative error of ζ at which the swing falls by two standard errors


@dataclass(frozen=True, eq=False, repr=False)
class OdeFit(Printed, Estimate):
    """`initial` is (x, ẋ) at the first of `times`, and `gain` the static displacement per unit force, if any."""

    initial: tuple[float, float]
    gain: float | None
    times: Floats
    measured: Floats
    fitted: Floats
    notes: tuple[str, ...]
    time_unit: str
    frequency_unit: str

    @property
    def residual(self) -> Floats:
        return self.measured - self.fitted

    def table(self) -> Table:
        units = {"omega_n": f"rad/{self.time_unit}", "frequency": self.frequency_unit, "zeta": ""}
        rows = estimate_rows(self, units)
        others = {"initial x": self.initial[0], "initial dx/dt": self.initial[1], "gain": self.gain}
        rows += [(name, f"{value:.4g}", "", "") for name, value in others.items() if value is not None]
        title = f"Equation of motion fitted to {self.times.size} samples"
        return Table(title, [("", "estimate", "95% interval", "unit"), *rows], notes=self.notes)


def fit_ode(record: Record, *, force: Record | str | None = None) -> OdeFit:
    """Fit one oscillator's equation of motion to a free decay, or to the response to a measured force.

    Args:
        record: The response; of several, the strongest is fitted. An unknown quantity is chosen by the fit if there
            is a force, and is otherwise taken as displacement.
        force: A one-channel record on the same clock, or a channel's name. By default it is the record's own force.
            Without one the record must ring down, by the test that `identify` applies, or as one oscillator in
            white noise.
    """
    response, samples = response_and_force(record, force)
    if (count := np.count_nonzero(~np.isnan(response.values))) < MIN_SAMPLES:
        raise RefusalError(f"the record is too short, with {count} measured samples", f"give at least {MIN_SAMPLES}")
    spare = record.channels - 1 - (samples is not None and not isinstance(force, Record))
    notes = (f"Fitted {response.names[0]!r}, the strongest response.",) if spare > 0 else ()
    if samples is not None:
        return _fit_driven(response, samples, notes)
    reading = free_reading(clean(response), (0.0, math.inf))
    rings, poles = (reading.rings, reading.poles) if reading and reading.is_free else ([], [])
    guesses = np.log([(abs(pole.s), pole.zeta) for pole in poles]).reshape(-1, 2)
    # The samples before the first crest are the best ones, so the whole record is tried first.
    whole = _fit_decay(response, guesses if rings else _starts(response.values.ravel()), notes)
    is_plain = whole is not None and whole.notes == notes
    if whole and is_plain and (rings or whole.zeta > _HARDLY_SWINGS or count < record.samples):
        return whole
    for ring in rings[:3]:
        start, stop = (record.start + end / record.sample_rate for end in (ring.start, ring.stop))
        note = f"Fitted the free decay from {start:.4g} to {stop:.4g} {record.time_unit}."
        if ring.stop - ring.start >= MIN_SAMPLES and (
            fit := _fit_decay(response.window(start, stop), guesses, (*notes, note))
        ):
            return fit
    if whole and is_plain:
        if whole.zeta_error > _CLEAR_FALL:
            raise RefusalError("the swing falls too little to measure its damping", "record for longer", ["identify"])
        doubt = "The record is taken for a free decay. If a force was acting, the damping is wrong."
        return replace(whole, notes=(*notes, doubt))
    cause = "it rings down, but not as one linear oscillator" if rings else "it shows no free decay, and has no force"
    raise RefusalError(f"the equation cannot be fitted to this record: {cause}", instead=["identify"])


def _scan(samples: int) -> Floats:
    """(log θ, log ζ) of broad resonances across the whole range."""
    return np.log([(theta, _START_ZETA) for theta in np.geomspace(6 / samples, 2.9, 24)])


def _starts(values: Floats) -> Floats:
    """(log θ, log ζ) at the peak and on a scan, since a tone in the force can outshine the resonance."""
    spectrum = power(np.nan_to_num(values - np.nanmean(values)), 2 * values.size)
    peak = math.pi * (2 + spectrum[2:].argmax()) / values.size
    zetas = (_START_ZETA, 0.02, min(2 / (peak * values.size), _START_ZETA))
    return np.vstack([_scan(values.size), np.log([(peak, zeta) for zeta in zetas])])


def _result(
    record: Record, estimate: Estimate, state: Floats, gain: float | None, fitted: Floats, notes: tuple[str, ...]
) -> OdeFit:
    initial = (float(state[0]), float(state[1]) * estimate.omega_n)
    return OdeFit(
        **vars(estimate), initial=initial, gain=gain, times=record.times, measured=record.values.ravel(), fitted=fitted,
        notes=notes, time_unit=record.time_unit, frequency_unit=record.frequency_unit,
    )  # fmt: skip


def _fit_decay(record: Record, starts: Floats, notes: tuple[str, ...]) -> OdeFit | None:
    """The response to no force; None if it leaves much unexplained."""
    values = record.values.ravel()
    mean, scale = np.nanmean(values), float(np.nanstd(values))
    derivative = DERIVATIVES.index(record.quantity or "displacement")
    problem = Driven((values - mean) / scale, np.zeros(values.size), derivative, smooth=False)
    x = problem.fit(starts)[1]
    (linear, fitted), residual = problem.solve(x), problem.misfit(x)
    if fitted.var() * values.size < 30 * residual.var() or patterned_share(residual, problem.response) > _MOST_PATTERN:
        return None
    estimate = _estimate(problem, x, record.sample_rate)
    causes = "there are other modes, or the frequency or the damping changes with the amplitude"
    notes += pattern_notes(values - mean - scale * fitted, values, causes)
    return _result(record, estimate, linear * scale / estimate.omega_n**derivative, None, mean + scale * fitted, notes)


def _estimate(problem: Driven, x: Floats, sample_rate: float) -> Estimate:
    jacobian = np.array([problem.misfit(x + step) - problem.misfit(x - step) for step in 1e-6 * np.eye(2)]) / 2e-6
    freedom = int(problem.seen.sum()) - 6
    errors = np.sqrt(np.diag(covariance(jacobian, problem.misfit(x), problem.seen.size - freedom))).tolist()
    theta, zeta = np.exp(x).tolist()
    return Estimate(theta * sample_rate / math.tau, zeta, errors[0], errors[1], freedom)


def _best_driven(record: Record, force: Floats, starts: Floats) -> tuple[OdeFit, Driven, Floats]:
    """The best fit over the quantities and the kinds of force, its problem, and its scaled residual."""
    values = record.values.ravel()
    mean, force_scale = np.nanmean(values), float(np.abs(force).max())
    scale = float(np.nanmax(np.abs(values - mean)))
    choices = product(derivative_orders(record, forced=True), (False, True))
    problems = [Driven((values - mean) / scale, force / force_scale, *choice) for choice in choices]
    (_, x), problem = min(((each.fit(starts), each) for each in problems), key=lambda pair: pair[0][0])
    estimate, (linear, fitted) = _estimate(problem, x, record.sample_rate), problem.solve(x)
    linear = linear * scale / estimate.omega_n**problem.derivative
    fit = _result(record, estimate, linear, float(linear[2]) / force_scale, mean + scale * fitted, ())
    return fit, problem, problem.misfit(x)


def rough_linear_fit(response: Record, force: Floats) -> OdeFit:
    """Least squares on a record that `fit_ode` refuses, with unbounded intervals since the model is wrong."""
    note = "No linear oscillator describes this record, so these estimates have no intervals."
    # Not from the peak: a sharp fit to one line of a nonlinear response is a poor start for a hybrid.
    fit = _best_driven(response, force, _scan(response.samples))[0]
    return replace(fit, frequency_error=math.inf, zeta_error=math.inf, notes=(note,))


def _fit_driven(record: Record, force: Floats, notes: tuple[str, ...]) -> OdeFit:
    fit, problem, residual = _best_driven(record, force, _starts(record.values.ravel()))
    share, explained = patterned_share(residual, problem.response), 1 - residual.var() / problem.response.var()
    if share > _MOST_PATTERN or explained * record.samples < 30:
        modes = ", ".join(f"{mode.frequency:.4g}" for mode in identify(record).modes[:8])
        found = f" (the response has {modes} {record.frequency_unit})" if modes else ""
        raise RefusalError(
            f"one oscillator driven by this force leaves {1 - explained:.0%} of the response unexplained: there are "
            f"several modes{found}, or another force",
            instead=["identify"],
        )
    if not record.quantity:
        notes += (f"The response fits best as {DERIVATIVES[problem.derivative]}.",)
    causes = "there are other modes, another force, or a nonlinear spring, for which the hybrid fit tests"
    return replace(fit, notes=notes + pattern_notes(fit.residual, fit.measured, causes))
