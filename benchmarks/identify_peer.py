"""`identify` with no settings beside pyOMA2's covariance-driven SSI, told the truth and given its best settings."""

import contextlib
import io
import itertools
import logging
import time

import numpy as np
from common import Report, first_seed
from faults import response
from pyoma2.algorithms import SSI
from pyoma2.setup import SingleSetup

from sdofcore import Record, identify

RATE, DURATION, RECORDS = 64.0, 600.0, 120
# Block rows, and the model order beyond two a mode.
SETTINGS = list(itertools.product((25, 50, 80, 120, 180), (0, 2, 6)))


def make(rng):
    """One channel: 1 to 4 modes from 1.5 to 20 Hz, 15% or more apart, with 0.5 to 5% damping, in 10% noise."""
    count, derivative = rng.integers(1, 5), rng.integers(3)
    while np.any(np.diff(logs := np.sort(rng.uniform(np.log(1.5), np.log(20), count))) < 0.15):
        pass
    truth = np.column_stack([np.exp(logs), np.exp(rng.uniform(np.log(0.005), np.log(0.05), count))])
    values = sum(rng.uniform(0.3, 1) * response(rng, *mode, RATE, DURATION, derivative) for mode in truth)
    return values + 0.1 * values.std() * rng.standard_normal(values.size), truth


def peer_poles(values, block_rows, order):
    """The poles at each order, with the mode-shape checks off, since one channel fails them all."""
    setup = SingleSetup(values[:, None], fs=RATE)
    checks = {"xi_max": 0.2, "mpc_lim": None, "mpd_lim": None, "CoV_max": None}
    ssi = SSI(name="ssi", method="cov", br=block_rows, ordmax=order, hc=checks)
    setup.add_algorithms(ssi)
    with contextlib.redirect_stderr(io.StringIO()):
        setup.run_by_name("ssi")
    return np.stack([ssi.result.Fn_poles, ssi.result.Xi_poles], axis=-1)


def zeta_errors(found, truth):
    """For each true mode, the relative error of the nearest found one; NaN if none lies within 3%."""
    errors = np.full(len(truth), np.nan)
    found = found[np.isfinite(found).all(axis=1)]
    for i, (frequency, zeta) in enumerate(truth):
        if found.size and (distance := np.abs(found[:, 0] / frequency - 1)).min() < 0.03:
            errors[i] = found[distance.argmin(), 1] / zeta - 1
    return errors


def main():
    rng, report = np.random.default_rng(first_seed(__doc__)), Report()
    logging.disable(logging.INFO)
    ours, theirs, bounds, reported = [], {setting: [] for setting in SETTINGS}, [], 0
    seconds = dict.fromkeys(["ours", *(rows for rows, _ in SETTINGS)], 0.0)
    for _ in range(RECORDS):
        values, truth = make(rng)
        began = time.perf_counter()
        modes = identify(Record(values, RATE)).modes
        seconds["ours"] += time.perf_counter() - began
        ours.extend(zeta_errors(np.array([(mode.frequency, mode.zeta) for mode in modes]).reshape(-1, 2), truth))
        reported += len(modes)
        bounds.extend(1 / (2 * np.pi * truth.prod(axis=1) * DURATION))
        for rows, settings in itertools.groupby(SETTINGS, key=lambda setting: setting[0]):
            began = time.perf_counter()
            poles = peer_poles(values, rows, 2 * len(truth) + 6)
            seconds[rows] += time.perf_counter() - began
            for setting in settings:
                theirs[setting].extend(zeta_errors(poles[:, 2 * len(truth) + setting[1]], truth))

    ours = np.array(ours)
    found = np.isfinite(ours)
    complete = [setting for setting in SETTINGS if np.isfinite(theirs[setting]).mean() >= 0.95]
    best = min(complete, key=lambda setting: np.nanmean(np.array(theirs[setting])[found] ** 2))
    both = found & np.isfinite(theirs[best])
    rmse = [np.sqrt(np.mean(errors[both])) for errors in (ours**2, np.array(theirs[best]) ** 2, np.array(bounds))]
    report.figure("the peer's best settings", f"{best[0]} block rows, order 2 a mode + {best[1]}")
    report.figure(
        f"RMSE in ζ on {both.sum()} modes",
        f"{rmse[0]:.1%} against {rmse[1]:.1%}; a lone clean mode's bound is {rmse[2]:.1%}",
        rmse[0] <= rmse[1],
    )
    missed, false = 1 - found.mean(), 1 - found.sum() / reported
    report.figure(
        f"of {found.size} true modes",
        f"{missed:.1%} missed; {false:.1%} of those reported false",
        max(missed, false) <= 0.05,
    )
    report.figure("time a record", f"{seconds['ours'] / RECORDS:.2f} s against {seconds[best[0]] / RECORDS:.2f} s")
    report.finish()


if __name__ == "__main__":
    main()
