"""How often `fit_kernel`'s 95% intervals hold the truth, and how often its model check is right."""

import numpy as np
from common import Report, first_seed
from scipy import signal

from sdofcore import Oscillator, Record, fit_kernel, simulate

PAPER = Oscillator(316.2, 0.158)
RECORDS = 1000


def coverage(report: Report, rng: np.random.Generator) -> None:
    cases = [(PAPER, segments, 0.5, noise) for segments in (1, 100) for noise in (0.0, 0.25)]
    cases += [(PAPER, 1, 0.125, 0.25), (Oscillator(100, 0.01), 1, 2, 0.1), (Oscillator(400, 0.9), 1, 1, 0.0)]
    cases += [(Oscillator(100, 0.005), 100, 0.5, 0.5), (Oscillator(316.2, 0.005), 400, 0.0625, 0.0)]
    for system, segments, duration, noise in cases:
        held, alarms = np.zeros(2), 0
        for _ in range(RECORDS):
            record = simulate(system, duration=segments * duration, noise=noise, rng=rng)
            fit = fit_kernel(record, segment_duration=duration)
            alarms += not fit.adequate
            for i, name in enumerate(("omega_n", "zeta")):
                low, high = fit.interval(name)
                held[i] += low <= getattr(system, name) <= high
        held /= RECORDS
        report.figure(
            f"ω {system.omega_n:g}, ζ {system.zeta:g}, {segments} × {duration:g} s, {noise:.0%} noise",
            f"covers ω {held[0]:.1%}, ζ {held[1]:.1%}; not adequate {alarms / RECORDS:.1%}",
            all((held >= 0.92) & (held <= 0.98)) and (segments < 100 or alarms <= 0.03 * RECORDS),
        )


def wrong_models(report: Report, rng: np.random.Generator) -> None:
    def second_mode(omega_n: float, zeta: float, noise: float) -> np.ndarray:
        first = simulate(PAPER, duration=50, noise=noise, rng=rng).values
        return first + simulate(Oscillator(omega_n, zeta, 0.3), duration=50, rng=rng).values

    def decimated(kind: str, noise: float) -> np.ndarray:
        fine = simulate(PAPER, duration=50, sample_rate=4096, noise=noise, rng=rng)
        return signal.decimate(fine.values, 8, ftype=kind)

    for noise in (0.0, 0.25):
        modes = [(100, 0.158), (450, 0.05), (632, 0.158), (900, 0.02)]
        cases = [(f"second mode at ω {mode[0]}, ζ {mode[1]}", second_mode, mode) for mode in modes]
        cases += [(f"decimated, {kind.upper()}", decimated, (kind,)) for kind in ("iir", "fir")]
        for name, make, arguments in cases:
            fits = (fit_kernel(Record(make(*arguments, noise), 512), segment_duration=0.5) for _ in range(200))
            caught = np.mean([not fit.adequate for fit in fits])
            report.figure(f"{name}, {noise:.0%} noise", f"not adequate {caught:.1%}", caught >= 0.95)


if __name__ == "__main__":
    generator, results = np.random.default_rng(first_seed(__doc__)), Report()
    wrong_models(results, generator)
    coverage(results, generator)
    results.finish()
