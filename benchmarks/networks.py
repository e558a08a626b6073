"""The accuracy and CPU time of `fit_neural_field` and `fit_hybrid`, on 20 records for each case."""

import time

import numpy as np
from common import Report, first_seed
from scipy.interpolate import CubicSpline

from sdofcore import Oscillator, fit_hybrid, fit_neural_field, fit_ode, simulate_beam, simulate_forced

RECORDS = 20
SYSTEM = Oscillator(316.2, 0.158)
# A tenth of the signal's standard deviation, as a share of the measured variance.
NOISE = 0.0099
CUBIC = 0.1
SENSORS, WITHHELD = [0.3, 0.5, 0.8, 1.0], 0.65
STIFFNESS, VISCOUS, INTERNAL = 80.0, 1.0, 1e-4


def rms(values, axis=0):
    return np.sqrt(np.mean(np.square(values), axis=axis))


def errors(fits):
    return rms([[fit.omega_n / SYSTEM.omega_n - 1, fit.zeta / SYSTEM.zeta - 1] for fit in fits])


def timed(job, records):
    """The fit to each record and the mean CPU time, after one fit that compiles the kernels."""
    job(records[0])
    began = time.process_time()
    return [job(record) for record in records], (time.process_time() - began) / len(records)


def field_in_time(report, rng):
    cases = {
        "decay": {"duration": 0.125, "force": None, "initial": (1.0, 0.0)},
        "held force": {"duration": 1.0, "force": "white"},
        "smooth force": {"duration": 1.0, "force": "multisine"},
    }
    for name, case in cases.items():
        records = [simulate_forced(SYSTEM, noise=NOISE, rng=rng, **case) for _ in range(RECORDS)]
        fits, seconds = timed(lambda record: fit_neural_field(record, rng=rng), records)
        found = errors(fits)
        ratios = found / errors(map(fit_ode, records))
        report.figure(
            f"u(t), {name}: error, and over least squares'",
            f"ω {found[0]:.2%} ({ratios[0]:.3f}), ζ {found[1]:.2%} ({ratios[1]:.3f}); {seconds:.2f} s",
            max(ratios) <= 1.15 and seconds <= 2,
        )


def field_along_beam(report, rng):
    beam = {"duration": 1.0, "viscous": VISCOUS, "internal": INTERNAL}
    records = [simulate_beam(STIFFNESS, positions=SENSORS, noise=NOISE, rng=rng, **beam) for _ in range(RECORDS)]
    fits, seconds = timed(lambda record: fit_neural_field(record, positions=SENSORS, length=1.0, rng=rng), records)
    omega = 1.8751040687**2 * np.sqrt(STIFFNESS)
    zeta = VISCOUS / (2 * omega) + INTERNAL * omega / 2
    found = rms([[fit.stiffness / STIFFNESS - 1, fit.zeta / zeta - 1] for fit in fits])
    report.figure(
        "u(x, t), cantilever",
        f"stiffness {found[0]:.3%}, ζ₁ {found[1]:.2%}; {seconds:.2f} s",
        found[0] <= 1e-3 and found[1] <= 0.02 and seconds <= 8,
    )
    truth = simulate_beam(STIFFNESS, positions=[WITHHELD], **beam).values.ravel()
    field = rms([fit.displacement([WITHHELD], fit.times)[:, 0] - truth for fit in fits], 1) / rms(truth)
    spline = rms([CubicSpline(SENSORS, fit.measured, axis=1)(WITHHELD) - truth for fit in fits], 1) / rms(truth)
    report.figure("  at a withheld sensor", f"field {rms(field):.2%}, spline {rms(spline):.2%}", all(field < spline))


def force_error(fit):
    x = np.linspace(*fit.span, 200)
    return rms(fit.restoring(x) - CUBIC * x**3) / rms(CUBIC * x**3)


def hybrid(report, rng):
    def fitted(cubic):
        case = {"duration": 2.0, "force": "multisine", "cubic": cubic, "noise": NOISE}
        records = [simulate_forced(SYSTEM, rng=rng, **case) for _ in range(RECORDS)]
        return timed(lambda record: fit_hybrid(record, force="force", rng=rng), records)

    fits, seconds = fitted(CUBIC)
    found, force = errors(fits), np.median([force_error(fit) for fit in fits])
    report.figure(
        "hybrid, cubic spring",
        f"ω {found[0]:.2%}, ζ {found[1]:.2%}, force {force:.1%}; {seconds:.2f} s",
        found[0] <= 0.015 and found[1] <= 0.02 and force <= 0.08 and seconds <= 5,
    )
    held = [
        sum(np.searchsorted(fit.interval(name), getattr(SYSTEM, name)) == 1 for fit in fits)
        for name in ("omega_n", "zeta")
    ]
    report.figure("  95% intervals that hold the truth", f"ω {held[0]}, ζ {held[1]} of {RECORDS}")
    report.figure("  the linear fit's error", "ω {:.1%}, ζ {:.1%}".format(*errors(fit.linear for fit in fits)))
    for name, each, expected in (("cubic", fits, RECORDS), ("linear", fitted(0.0)[0], 0)):
        called = sum(fit.nonlinear for fit in each)
        report.figure(f"  {name} springs called nonlinear", f"{called} of {RECORDS}", called == expected)


def main():
    rng, report = np.random.default_rng(first_seed(__doc__)), Report()
    for part in (field_in_time, field_along_beam, hybrid):
        part(report, rng)
    report.finish()


if __name__ == "__main__":
    main()
