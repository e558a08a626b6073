"""The classical methods and the Gaussian process on a 5 Hz, 2% oscillator, and our SSI against pyOMA2's."""

import logging
import time

import numpy as np
from common import Report, first_seed
from identify_peer import RATE, peer_poles

from sdofcore import (
    Oscillator,
    Record,
    cramer_rao,
    fit_kernel,
    half_power,
    identify,
    random_decrement,
    simulate,
    ssi,
)

SYSTEM, DURATION, RECORDS = Oscillator(2 * np.pi * 5, 0.02), 300, 100
CASES = {
    "clean": {},
    "25% noise": {"noise": 0.25},
    "second mode": {"second_mode": Oscillator(2 * np.pi * 14, 0.02, 0.5)},
    "anti-alias filter": {"anti_alias": 20},
}


def identify_first(record):
    return identify(record).modes[0]


def compare(report, rng):
    bound = cramer_rao(SYSTEM, duration=DURATION, sample_rate=RATE)
    report.figure("the clean bound", f"f ± {bound.omega_n / SYSTEM.omega_n:.2%}, ζ ± {bound.zeta / SYSTEM.zeta:.1%}")
    for case, faults in CASES.items():
        records = [simulate(SYSTEM, duration=DURATION, sample_rate=RATE, rng=rng, **faults) for _ in range(RECORDS)]
        for method in (half_power, random_decrement, ssi, fit_kernel, identify_first):
            began = time.perf_counter()
            errors = np.array(
                [(fit.omega_n / SYSTEM.omega_n - 1, fit.zeta / SYSTEM.zeta - 1) for fit in map(method, records)]
            )
            (frequency, zeta), spread = np.median(errors, axis=0), errors.std(axis=0)
            report.figure(
                f"{case}: {method.__name__}",
                f"f {frequency:+.2%} ± {spread[0]:.2%}, ζ {zeta:+.1%} ± {spread[1]:.1%}, "
                f"{1e3 * (time.perf_counter() - began) / RECORDS:.0f} ms",
                case != "clean" or (abs(frequency) <= 0.01 and abs(zeta) <= 0.25),
            )


def against_pyoma2(report, rng):
    ratios = []
    for _ in range(30):
        values = simulate(SYSTEM, duration=DURATION, sample_rate=RATE, noise=0.05, rng=rng).values
        theirs = np.nanmean(peer_poles(values, 50, 4)[:, 2], axis=0)
        fits = ssi(Record(values, RATE), block_rows=50, order=2), ssi(Record(values, RATE))
        ratios.append([(fit.frequency, fit.zeta) / theirs for fit in fits])
    for name, (frequency, zeta) in zip(
        ("same", "our own"), np.sqrt(np.mean((np.array(ratios) - 1) ** 2, axis=0)), strict=True
    ):
        report.figure(
            f"ssi against pyOMA2's, {name} settings", f"RMS difference f {frequency:.4%}, ζ {zeta:.2%}", zeta < 0.1
        )


if __name__ == "__main__":
    logging.disable(logging.INFO)
    generator, results = np.random.default_rng(first_seed(__doc__)), Report()
    against_pyoma2(results, generator)
    compare(results, generator)
    results.finish()
