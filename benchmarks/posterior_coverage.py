"""How often `posterior`'s 90% intervals hold a system drawn from its prior."""

import time

import numpy as np
from common import Report, first_seed
from scipy import stats

from sdofcore import Oscillator, posterior, simulate

DRAWS = 400
PRIORS = {
    "broad": {"omega_n": stats.loguniform(60, 1200), "zeta": stats.loguniform(0.01, 0.7)},
    "narrow": {"omega_n": stats.norm(316, 10), "zeta": stats.uniform(0.1, 0.1)},
}


def main():
    rng, report = np.random.default_rng(first_seed(__doc__)), Report()
    for kind, segments, noise in (("broad", 1, 0.0), ("broad", 1, 0.25), ("broad", 20, 0.1), ("narrow", 1, 0.1)):
        held, began = np.zeros(2), time.perf_counter()
        for _ in range(DRAWS):
            truth = {name: each.rvs(random_state=rng) for name, each in PRIORS[kind].items()}
            record = simulate(Oscillator(**truth), duration=segments / 2, noise=noise, rng=rng)
            found = posterior(record, prior=PRIORS[kind], segment_duration=0.5)
            held += [np.searchsorted(found.interval(name, 0.9), value) == 1 for name, value in truth.items()]
        held /= DRAWS
        report.figure(
            f"{kind} prior, {segments} × 0.5 s, {noise:.0%} noise",
            f"covers ω {held[0]:.1%}, ζ {held[1]:.1%}; {1e3 * (time.perf_counter() - began) / DRAWS:.0f} ms",
            all((held >= 0.86) & (held <= 0.94)),
        )
    report.finish()


if __name__ == "__main__":
    main()
