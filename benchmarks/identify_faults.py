"""`identify` with no settings, on records with one fault each, on other systems, and on records with no mode."""

from functools import partial

import numpy as np
from common import Report, first_seed
from faults import DECAYS, FAULTS, NO_MODE, RATE, faulty, other_system

from sdofcore import Record, identify

SEEDS = 50


def score(make, rng, count):
    """The share of records with the right number of modes, and per mode: the errors and whether intervals hold."""
    right, rows = 0, []
    for _ in range(count):
        record, truth = make(rng)
        modes = identify(record).modes
        if len(modes) == len(truth):
            right += 1
            for mode, (frequency, zeta) in zip(modes, truth, strict=True):
                held = [
                    np.searchsorted(mode.interval(name), true) == 1
                    for name, true in (("frequency", frequency), ("zeta", zeta))
                ]
                rows.append([mode.frequency / frequency - 1, mode.zeta / zeta - 1, *held])
    return right / count, np.array(rows)


def main():
    rng, report = np.random.default_rng(first_seed(__doc__)), Report()
    cases = [(fault, partial(faulty, fault), SEEDS) for fault in FAULTS] + [("other systems", other_system, 4 * SEEDS)]
    cases += [(name, make, SEEDS) for name, make in DECAYS.items()]
    every = []
    for name, make, count in cases:
        right, rows = score(make, rng, count)
        every.append(rows)
        frequency, zeta = np.median(rows[:, :2], axis=0)
        report.figure(
            name,
            f"count {right:.0%}, median f {frequency:+.2%}, ζ {zeta:+.1%}, "
            f"covers {rows[:, 2].mean():.0%} {rows[:, 3].mean():.0%}",
            right >= 0.9 and abs(frequency) <= 0.005 and abs(zeta) <= 0.15,
        )
    held = np.vstack(every)[:, 2:].mean(axis=0)
    report.figure("all of these", f"covers f {held[0]:.1%}, ζ {held[1]:.1%}", held.min() >= 0.9)
    for name, make in NO_MODE.items():
        clear = np.mean([not identify(Record(make(rng), RATE)).modes for _ in range(4 * SEEDS)])
        report.figure(name, f"no mode in {clear:.1%}", clear >= 0.98)
    report.finish()


if __name__ == "__main__":
    main()
