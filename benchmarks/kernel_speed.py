"""Surfaces and segment fits on 1000 × 256 samples, from the raw values, beside celerite2."""

import tracemalloc
from collections.abc import Callable

import celerite2
import numpy as np
from common import Report, fastest, first_seed
from scipy import optimize

from sdofcore import Oscillator, Record, fit_kernel, fit_segments, likelihood_surface, simulate

PAPER = Oscillator(316.2, 0.158)
RATE, LENGTH, SEGMENTS = 512.0, 256, 1000
OMEGA_N, ZETA = np.linspace(12.56, 1256, 100), np.linspace(0.01, 0.99, 100)
TIMES = np.arange(LENGTH) / RATE


def peer_nlml(process: celerite2.GaussianProcess, columns: np.ndarray, point: tuple[float, ...]) -> float:
    """One factorisation, all segments at once, and the amplitude profiled out as ours is."""
    omega_n, zeta, ratio = point
    process.kernel = celerite2.terms.SHOTerm(sigma=1.0, w0=omega_n, Q=1 / (2 * zeta))
    process.compute(TIMES, diag=ratio, check_sorted=False)
    energy = np.vdot(columns, process.apply_inverse(columns))
    log_det = process._log_det * columns.size / LENGTH
    return (columns.size * (np.log(2 * np.pi * energy / columns.size) + 1) + log_det) / 2


def peer_surface(values: np.ndarray, noise: float) -> np.ndarray:
    columns = np.ascontiguousarray((values - values.mean()).reshape(-1, LENGTH).T)
    process = celerite2.GaussianProcess(None)
    return np.array([[peer_nlml(process, columns, (w, z, noise / (1 - noise))) for z in ZETA] for w in OMEGA_N])


def peer_fits(values: np.ndarray, start: tuple[float, float, float]) -> np.ndarray:
    process = celerite2.GaussianProcess(None)

    def objective(x: np.ndarray, segment: np.ndarray) -> float:
        return peer_nlml(process, segment, (np.exp(x[0]), np.exp(x[1]), x[2] / 100))

    x = [np.log(start[0]), np.log(start[1]), 100 * start[2] / (1 - start[2])]
    bounds = [(np.log(10), np.log(np.pi * RATE)), (np.log(1e-4), np.log(0.99)), (0, 1000)]
    segments = (values - values.mean()).reshape(-1, LENGTH)
    return np.array([optimize.minimize(objective, x, (row,), "L-BFGS-B", bounds=bounds).fun for row in segments])


def our_surface(values: np.ndarray) -> np.ndarray:
    return likelihood_surface(Record(values, RATE), OMEGA_N, ZETA, segment_duration=LENGTH / RATE).nlml


def our_fits(values: np.ndarray) -> np.ndarray:
    return fit_segments(Record(values, RATE), segment_duration=LENGTH / RATE).nlml


def peak_memory(job: Callable[[], object]) -> int:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def compare(report: Report, noise: float, seed: int) -> None:
    tenfold = simulate(PAPER, duration=10 * SEGMENTS * LENGTH / RATE, noise=noise, rng=seed).values
    values = tenfold[: SEGMENTS * LENGTH]
    # The peer is handed the pooled fit, which our times include finding.
    pooled = fit_kernel(Record(values, RATE), segment_duration=LENGTH / RATE)
    start = (pooled.omega_n, pooled.zeta, pooled.noise)
    found = {}
    for name, ours, peer, target in (
        ("100 × 100 surface", our_surface, lambda: peer_surface(values, pooled.noise), 1500),
        ("1000 segment fits", our_fits, lambda: peer_fits(values, start), 800),
    ):
        our_time = fastest(lambda ours=ours: ours(values), 20)
        peer_time = fastest(lambda peer=peer: found.update(peer=peer()), 2)
        ratio = peer_time / our_time
        figure = f"{1e3 * our_time:.1f} ms against {peer_time:.1f} s: {ratio:.0f} ×"
        report.figure(f"{name}, {noise:.0%} noise", figure, ratio >= target)
        excess = np.max((ours(values) - found["peer"]) / np.abs(found["peer"]))
        report.figure("  our NLML above the peer's, at most", f"{excess:.0e} relative", excess < 1e-5)
        time_growth = fastest(lambda ours=ours: ours(tenfold), 10) / our_time
        memory = [peak_memory(lambda ours=ours, data=data: ours(data)) for data in (values, tenfold)]
        report.figure(
            "  ten times the data",
            f"{time_growth:.1f} × the time, {memory[1] / memory[0]:.1f} × the memory",
            max(time_growth, memory[1] / memory[0]) <= 12,
        )


def main() -> None:
    report, seed = Report(), first_seed(__doc__)
    for noise in (0.0, 0.25):
        compare(report, noise, seed)
    report.finish()


if __name__ == "__main__":
    main()
