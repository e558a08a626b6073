"""The best linear oscillator for a forced record that `fit_ode` refuses, as a strongly nonlinear one is."""

import math
from itertools import product

import numpy as np

from sdofcore.checks import Floats
from sdofcore.models.driven import Driven
from sdofcore.models.neural_training import derivative_orders
from sdofcore.models.ode import OdeFit
from sdofcore.record import Record


def rough_linear_fit(response: Record, force: Floats) -> OdeFit:
    """Least squares however poor the fit, with unbounded intervals since the model is wrong."""
    values = response.values.ravel()
    mean, scale, force_scale = np.nanmean(values), np.nanstd(values), np.std(force)
    starts = np.log([(theta, 0.15) for theta in np.geomspace(6 / values.size, 2.9, 24)])
    choices = product(derivative_orders(response, forced=True), (False, True))
    problems = [Driven((values - mean) / scale, force / force_scale, *choice) for choice in choices]
    (_, point), problem = min(((each.fit(starts), each) for each in problems), key=lambda pair: pair[0][0])
    (state, fitted), omega_n = problem.solve(point), math.exp(point[0]) * response.sample_rate
    state = state * scale / omega_n**problem.derivative
    return OdeFit(
        frequency=omega_n / math.tau,
        zeta=math.exp(point[1]),
        frequency_error=math.inf,
        zeta_error=math.inf,
        freedom=values.size,
        initial=(float(state[0]), float(state[1] * omega_n)),
        gain=float(state[2] / force_scale),
        times=response.times,
        measured=values,
        fitted=mean + scale * fitted,
        notes=("No linear oscillator describes this record, so these estimates have no intervals.",),
        time_unit=response.time_unit,
        frequency_unit=response.frequency_unit,
    )
