"""Runs one estimator on a record, and gathers all that a page shows of it. This runs in a job process."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sdofcore import FlowPosterior, Oscillator, Record, fit_beam, fit_hybrid, fit_neural_field, fit_ode, flow_posterior
from sdofdash.models import figures, wording
from sdofdash.models.catalogue import ESTIMATORS
from sdofdash.models.contours import posteriors
from sdofdash.study.findings import Findings
from sdofdash.work.progress import Progress

_STATE_CYCLES, _STATE_DRAWS, _STATE_POINTS = 5, 12, 300


@dataclass(frozen=True)
class Problem:
    """`beam` holds `fit_beam`'s keywords. Only a simulation has a `truth`, by parameter, or a `withheld` sensor."""

    record: Record
    force: Record | None = None
    beam: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    truth: Mapping[str, float] = field(default_factory=dict)
    true_modes: tuple[Oscillator, ...] = ()
    withheld: tuple[float, Record] | None = None


def solve(method: str, problem: Problem, progress: Progress) -> Findings:
    """A record that the method refuses raises its `ValueError`."""
    fit = _fit(method, problem, progress)
    progress.begin("Drawing the plots")
    plots = _flow_plots(fit, problem) if method == "flow" else _fit_plots(method, fit, problem)
    table = fit.table()
    texts = {
        "model": ESTIMATORS[method].label,
        "model_verdict": wording.verdict(fit) if method == "hybrid" else "",
        "fitted_channel": _liveliest(problem.record)[1].names[0],
        **{f"has_{name}": "yes" for name in plots},
    }
    lists = {
        "estimates": wording.rows(method, fit, problem.record, problem.truth, problem.true_modes),
        "remarks": [{"remark": remark} for remark in (*table.warnings, *table.notes)],
    }
    return Findings(figures.serialise(plots), texts, lists)


def _fit(method: str, problem: Problem, progress: Progress) -> Any:
    record, force, seed = problem.record, problem.force, problem.seed
    progress.begin("Training the network" if method in ("neural-field", "hybrid") else "Fitting the model")
    match method:
        case "ode":
            return fit_ode(record, force=force)
        case "beam":
            return fit_beam(record, **problem.beam)
        case "neural-field":
            return fit_neural_field(
                record, force=force, rng=seed, progress=progress.report, on_loss=progress.losses.append, **problem.beam
            )
        case "hybrid":
            return fit_hybrid(record, force=force, rng=seed, progress=progress.report, on_loss=progress.losses.append)
    return flow_posterior(record, rng=seed)


def _fit_plots(method: str, fit: Any, problem: Problem) -> dict[str, Any]:
    plots = {}
    frequency = (fit.modes[0] if method == "beam" else fit).frequency
    index, channel = _liveliest(problem.record)
    if problem.withheld:
        place, sensor = problem.withheld
        predicted = fit.displacement(np.array([place]), sensor.times)[:, 0]
        plots["withheld"] = figures.over_time(sensor, sensor.times, sensor.values, predicted)
    else:
        measured, fitted = (values.reshape(len(fit.times), -1)[:, index] for values in (fit.measured, fit.fitted))
        plots |= figures.fit_and_residuals(channel, fit.times, measured, fitted, frequency)
    if problem.beam:
        plots["beam"] = figures.moving_beam(
            fit, problem.record, problem.beam["positions"], problem.beam["length"], frequency
        )
    if method == "neural-field":
        plots["loss"] = figures.training_loss(fit.losses)
    if method == "hybrid":
        plots["force"] = figures.learned_force(fit, problem.truth.get("cubic"))
    return plots


def _flow_plots(flow: FlowPosterior, problem: Problem) -> dict[str, Any]:
    record = problem.record
    truth = Oscillator(problem.truth["omega_n"], problem.truth["zeta"]) if problem.truth else None
    end = min(record.start + _STATE_CYCLES / flow.frequency, record.times[-1])
    times = np.linspace(record.start, end, _STATE_POINTS)
    return {
        "posterior": posteriors(flow, record, truth),
        "states": figures.clean_states(record, times, flow.states(times, _STATE_DRAWS, rng=problem.seed)),
    }


def _liveliest(record: Record) -> tuple[int, Record]:
    index = int(np.nanstd(record.values.reshape(record.samples, -1), axis=0).argmax())
    return index, record.channel(index)
