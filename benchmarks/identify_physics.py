"""`identify` with no settings, on simulated frames, beams, pendulums and taps."""

from multiprocessing import Pool

import numpy as np
from common import Report, first_seed
from physics import CASES, pendulum
from situations import SITUATIONS

from sdofcore import identify

SEEDS = 50


def likeness(first, second):
    """The modal assurance criterion."""
    return abs(np.vdot(first, second)) ** 2 / (np.vdot(first, first) * np.vdot(second, second)).real


def judge(case, found):
    """Whether the modes are exactly the true ones, and for each whether its two intervals hold the truth."""
    truth, matched, held, right = [*case.modes, *case.faint], [], [], True
    if not truth:
        return not found.modes, held
    for mode in found.modes:
        varies = truth[0][1] is None
        source, name = (mode.backbone, "small_amplitude_frequency") if varies and mode.backbone else (mode, "frequency")
        errors = [abs(getattr(source, name) / each[0] - 1) for each in truth]
        frequency, zeta, shape = truth[nearest := int(np.argmin(errors))]
        matched.append(nearest)
        right &= errors[nearest] < (0.002 if varies else 0.005 + zeta)
        right &= shape is None or likeness(shape, mode.complex_shape) >= 0.95
        right &= case.law is None or (mode.backbone is not None and mode.backbone.law == case.law)
        inside = [np.searchsorted(source.interval(name), frequency) == 1]
        held.append([*inside, np.nan if varies else np.searchsorted(mode.interval("zeta"), zeta) == 1])
    return right and len(set(matched)) == len(matched) and set(matched) >= set(range(len(case.modes))), held


def trial(job):
    seed, number = job
    rng, make = np.random.default_rng([seed, number]), [*(CASES | SITUATIONS).values()][number]
    return [judge(case, identify(case.record)) for case in (make(rng) for _ in range(SEEDS))]


def main():
    seed, report, every, names = first_seed(__doc__), Report(), [], [*CASES, *SITUATIONS]
    rng, jobs = np.random.default_rng(seed), [(seed, number) for number in range(len(names))]
    for name, verdicts in zip(names, Pool(2).imap(trial, jobs), strict=True):
        right = np.mean([verdict for verdict, _ in verdicts])
        held = np.array([row for _, rows in verdicts for row in rows], float).reshape(-1, 2)
        every.append(held)
        covers = " ".join(f"{column.mean():.0%}" for column in held.T if column.size and np.isfinite(column).all())
        report.figure(name, f"right {right:.0%}, covers {covers}", right >= 0.9)
    held = np.nanmean(np.vstack(every), axis=0)
    report.figure("all of these", f"covers f {held[0]:.1%}, ζ {held[1]:.1%}", held.min() >= 0.9)
    errors = []
    for degrees in range(5, 125, 5):
        case = pendulum(rng, degrees)
        modes = identify(case.record).modes
        swings = len(modes) == 1 and modes[0].backbone
        errors.append(abs(swings.small_amplitude_frequency / case.modes[0][0] - 1) if swings else np.inf)
    report.figure("a pendulum from 5° to 120°", f"small-amplitude frequency to {max(errors):.3%}", max(errors) <= 0.002)
    report.finish()


if __name__ == "__main__":
    main()
