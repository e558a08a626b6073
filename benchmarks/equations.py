"""`fit_ode` against the Cramér–Rao bound, and `fit_beam` against finite elements, at a noise of 25% of the RMS."""

import time

import numpy as np
from common import Report, first_seed
from finite_elements import released_beam

from sdofcore import Oscillator, Record, fit_beam, fit_ode, simulate_forced

TRUTH = np.array([316.2, 0.158])
PROBLEMS = {
    "release from rest": {"duration": 0.125, "force": None, "initial": (1, 0)},
    "held white force": {"duration": 1, "force": "white"},
    "the same, acceleration": {"duration": 1, "force": "white", "quantity": "acceleration"},
    "smooth force": {"duration": 1, "force": "multisine"},
    "tone in the force": {"duration": 1, "force": "tone"},
}


def bound(problem, seed):
    """The clean record, and the relative bound with the initial state, gain and offset unknown."""

    def response(omega_n, zeta, **changes):
        return simulate_forced(Oscillator(omega_n, zeta), rng=seed, **problem | changes).channel(0).values

    clean = response(*TRUTH)
    slopes = [(response(*TRUTH * (1 + step)) - clean) / 1e-6 for step in 1e-6 * np.eye(2)]
    slopes += [response(*TRUTH, force=None, initial=state) for state in ((1, 0), (0, TRUTH[0]))]
    slopes += [np.ones(clean.size)] + [clean] * bool(problem["force"])
    return 0.25 * clean.std() * np.sqrt(np.diag(np.linalg.inv(np.inner(slopes, slopes)))[:2])


def oscillators(report, rng):
    for name, problem in PROBLEMS.items():
        scores, held, seconds = [], np.zeros(2), 0.0
        # 20 forces, each under 20 draws of the noise.
        for seed in rng.integers(2**32, size=20):
            clean, least = simulate_forced(Oscillator(*TRUTH), rng=seed, **problem), bound(problem, seed)
            for _ in range(20):
                values = clean.values.reshape(clean.samples, -1).copy()
                values[:, 0] += 0.25 * values[:, 0].std() * rng.standard_normal(clean.samples)
                began = time.process_time()
                fit = fit_ode(Record(values, 512, name=clean.names, quantity=clean.quantities))
                seconds += time.process_time() - began
                scores.append((np.array([fit.omega_n, fit.zeta]) / TRUTH - 1) / least)
                held += [
                    np.searchsorted(fit.interval(each), true) == 1
                    for each, true in zip(("omega_n", "zeta"), TRUTH, strict=True)
                ]
        ratio, held = np.sqrt(np.mean(np.square(scores), axis=0)), held / 400
        report.figure(
            name,
            f"ω {ratio[0]:.2f}, ζ {ratio[1]:.2f} × the bound; covers {held[0]:.1%}, {held[1]:.1%}; "
            f"{seconds / 0.4:.0f} ms",
            ratio.max() <= 1.15 and all((held >= 0.92) & (held <= 0.98)),
        )


def beams(report, rng):
    places = [0.3, 0.5, 0.8, 1.0]
    clean, _, zeta = released_beam(80, "cantilever", places, np.arange(512) / 512)
    rows, began = [], time.process_time()
    for _ in range(400):
        fit = fit_beam(Record(clean + rng.normal(0, 0.25 * clean.std(), clean.shape), 512), positions=places, length=1)
        held = np.searchsorted(fit.interval(), 80) == 1, np.searchsorted(fit.modes[0].interval("zeta"), zeta[0]) == 1
        rows.append([(fit.stiffness / 80 - 1) ** 2, (fit.modes[0].zeta / zeta[0] - 1) ** 2, *held])
    stiffness, damping, *held = np.mean(rows, axis=0)
    report.figure(
        "cantilever",
        f"stiffness {stiffness**0.5:.3%}, ζ₁ {damping**0.5:.1%}; covers {held[0]:.1%}, {held[1]:.1%}; "
        f"{(time.process_time() - began) / 0.4:.0f} ms",
        stiffness**0.5 <= 0.001 and damping**0.5 <= 0.04 and 0.92 <= min(held) <= max(held) <= 0.98,
    )


if __name__ == "__main__":
    generator, results = np.random.default_rng(first_seed(__doc__)), Report()
    oscillators(results, generator)
    beams(results, generator)
    results.finish()
