"""`identify` on one and ten million samples of three modes, beside Welch's spectrum of the same."""

import tracemalloc

import numpy as np
from common import Report, fastest, first_seed
from scipy import signal

from sdofcore import Oscillator, Record, identify, simulate

RATE = 256.0


def make(samples, rng):
    systems = [Oscillator(2 * np.pi * frequency, zeta) for frequency, zeta in ((3, 0.02), (11, 0.01), (37, 0.03))]
    return Record(
        sum(simulate(each, duration=samples / RATE, sample_rate=RATE, noise=0.01, rng=rng).values for each in systems),
        RATE,
    )


def main():
    rng, report, seconds = np.random.default_rng(first_seed(__doc__)), Report(), []
    for samples in (10**6, 10**7):
        record = make(samples, rng)
        tracemalloc.start()
        modes = len(identify(record).modes)
        peak = tracemalloc.get_traced_memory()[1] + record.values.nbytes
        tracemalloc.stop()
        seconds.append(fastest(lambda record=record: identify(record), 2))
        welch = fastest(lambda record=record: signal.welch(record.values, nperseg=4096), 2)
        report.figure(
            f"{samples:,} samples",
            f"{modes} modes in {seconds[-1]:.2f} s, {seconds[-1] / welch:.0f} × Welch; {peak / 1e6:.0f} MB of arrays",
            modes == 3 and peak < 2e9,
        )
    report.figure("ten times the data", f"{seconds[1] / seconds[0]:.1f} × the time", seconds[1] <= 12 * seconds[0])
    report.finish()


if __name__ == "__main__":
    main()
