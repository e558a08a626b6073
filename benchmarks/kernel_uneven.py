"""The kernel at uneven times and its sums: speed beside celerite2, recovery over many systems, and real records."""

import argparse
import math
import os
import time
from collections.abc import Callable
from pathlib import Path

import celerite2
import numpy as np
from common import Report, fastest
from kernel_speed import peak_memory
from scipy import optimize

import sdofcore as sd

SAMPLES = 2000
MODES = [sd.Oscillator(316.2, 0.02), sd.Oscillator(120, 0.05), sd.Oscillator(800, 0.01)]
# The best log likelihoods that celerite2 reached from 30 or 40 starts, with a background, noise and a mean.
LISTED = {"aldebaran_song.dat": -885.81, "ogle_lpv_00007.dat": 1390.23}


def cpu(job: Callable[[], object], repeats: int) -> float:
    return fastest(job, repeats, time.process_time)


def sampled(
    modes: list[sd.Oscillator], count: int, rate: float, noise: float, rng: np.random.Generator
) -> sd.UnevenRecord:
    times = np.sort(rng.uniform(0, count / rate, count))
    values = sum((sd.simulate(mode, times=times, rng=rng).values for mode in modes), np.zeros(count))
    variance = noise / (1 - noise) * (sum(mode.sigma_f**2 for mode in modes) or 1)
    return sd.UnevenRecord(times, values + math.sqrt(variance) * rng.standard_normal(count))


def afresh(record: sd.UnevenRecord) -> sd.UnevenRecord:
    """A copy, of which no search has been kept."""
    return sd.UnevenRecord(record.times, record.values)


def peer_nlml(record: sd.UnevenRecord, rows: list[tuple[float, ...]], variance: float, mean: float = 0.0) -> float:
    terms = [celerite2.terms.SHOTerm(w0=omega_n, Q=1 / (2 * zeta), sigma=size) for omega_n, zeta, size in rows]
    process = celerite2.GaussianProcess(terms[0] if len(terms) == 1 else celerite2.terms.TermSum(*terms), mean=mean)
    process.compute(record.times, diag=variance, check_sorted=False, quiet=True)
    return -process.log_likelihood(record.values)


def peer_fit(record: sd.UnevenRecord, highest: float, rng: np.random.Generator) -> float:
    """The best of 20 starts of L-BFGS-B, in the range that our search covers."""

    def objective(x: np.ndarray) -> float:
        return min(peer_nlml(record, [tuple(np.exp(x[:3]))], math.exp(x[3]), record.values.mean()), 1e12)

    bounds = np.log([(math.tau / record.duration, math.tau * highest), (1e-4, 0.99), (0.01, 10), (1e-6, 10)])
    starts = [[rng.uniform(*bounds[0]), math.log(0.1), 0.0, math.log(0.3)] for _ in range(20)]
    return min(optimize.minimize(objective, start, method="L-BFGS-B", bounds=bounds).fun for start in starts)


def speed(report: Report, rng: np.random.Generator) -> None:
    def compare(name: str, ours: Callable[[], object], peer: Callable[[], object], target: float, repeats: int) -> None:
        our_time, peer_time = cpu(ours, repeats + 3), cpu(peer, repeats)
        text = f"{1e3 * our_time:.3g} ms against {1e3 * peer_time:.0f} ms: {peer_time / our_time:.1f} ×"
        report.figure(name, text, peer_time >= target * our_time)

    for count, target in ((1, 1), (3, 2)):
        modes, long = MODES[:count], sampled(MODES[:count], 10 * SAMPLES, 20, 0.2, rng)
        rows = [(mode.omega_n, mode.zeta, mode.sigma_f) for mode in modes]
        jobs = (lambda r=long, m=modes: sd.nlml(r, m, noise=0.2), lambda r=long, p=rows: peer_nlml(r, p, len(p) / 4))
        compare(f"one NLML of {long.samples} samples, {count} of the modes", *jobs, target, 30)
        difference = abs(jobs[0]() / jobs[1]() - 1)
        report.figure("  its difference from the peer's", f"{difference:.0e} relative", difference < 1e-9)

    record = sampled(MODES[:1], SAMPLES, 20, 0.2, rng)
    omega_n, zeta = np.linspace(12.56, 1256, 100), np.linspace(0.01, 0.99, 100)

    def surface(record: sd.UnevenRecord = record) -> object:
        return sd.likelihood_surface(afresh(record), omega_n, zeta)

    def fit(record: sd.UnevenRecord = record) -> sd.UnevenFit:
        return sd.fit_kernel(afresh(record))

    compare(
        "100 × 100 surface",
        surface,
        lambda: [peer_nlml(record, [(w, z, 1)], 0.25) for w in omega_n for z in zeta],
        5,
        2,
    )
    ours, peers = fit(), []
    compare("a fit, against 20 starts", fit, lambda: peers.append(peer_fit(record, ours.searched[1], rng)), 10, 3)
    report.figure("  our NLML above the peer's best", f"{ours.nlml - min(peers):.3f}", ours.nlml < min(peers) + 1e-3)

    tenfold = sampled(MODES[:1], 10 * SAMPLES, 20, 0.2, rng)
    for name, job in (("surface", surface), ("fit", fit), ("sum", lambda each: sd.fit_kernel_sum(each))):
        small, large = (lambda each=each, job=job: job(each) for each in (record, tenfold))
        growth = cpu(large, 3) / cpu(small, 3), peak_memory(large) / peak_memory(small)
        text = f"{growth[0]:.1f} × the time, {growth[1]:.1f} × the memory"
        report.figure(f"ten times the samples, {name}", text, max(growth) <= 12)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def recovery(report: Report, rng: np.random.Generator, systems: int) -> None:
    """ζ from 0.005 to 0.2, up to 25% noise, and a mean rate from a tenth of the frequency to four times it."""
    found, covered = 0, np.zeros(2)
    for _ in range(systems):
        truth = sd.Oscillator(log_uniform(rng, 1, 1000), log_uniform(rng, 0.005, 0.2))
        rate = truth.frequency * log_uniform(rng, 0.1, 4)
        fit = sd.fit_kernel(sampled([truth], SAMPLES, rate, max(rng.uniform(-0.05, 0.25), 0), rng))
        found += fit.converged and abs(fit.omega_n / truth.omega_n - 1) < max(truth.zeta, 0.01)
        covered += [
            fit.interval(name)[0] < getattr(truth, name) < fit.interval(name)[1] for name in ("omega_n", "zeta")
        ]
    report.figure(f"of {systems} systems, found within a half-width", f"{found / systems:.1%}", found >= 0.95 * systems)
    for name, share in zip(("omega_n", "zeta"), covered / systems, strict=True):
        report.figure(f"  95% intervals that hold {name}", f"{share:.1%}", share >= 0.93)


def counting(report: Report, rng: np.random.Generator, systems: int) -> None:
    """Modes 1.3 to 2.5 times apart, ζ from 0.005 to 0.05, and a rate from a tenth to four times the highest."""
    for count in range(1, 5):
        right = 0
        for _ in range(systems):
            frequencies = 10 * np.cumprod(rng.uniform(1.3, 2.5, count))
            modes = [sd.Oscillator(w, log_uniform(rng, 0.005, 0.05), rng.uniform(0.5, 1)) for w in frequencies]
            record = sampled(modes, SAMPLES, modes[-1].frequency * log_uniform(rng, 0.1, 4), 0.1, rng)
            right += len(sd.fit_kernel_sum(record).modes) == count
        report.figure(f"sums of {count}, counted rightly", f"{right} of {systems}", right >= 0.9 * systems)
    for name, is_red in (("white", False), ("red", True)):
        # Far past critical damping an oscillator is red noise, here with a memory of 1 to 300 steps.
        noises = ([sd.Oscillator(2e4 / log_uniform(rng, 1, 300), 1e4)] if is_red else [] for _ in range(systems))
        clear = sum(not sd.fit_kernel_sum(sampled(modes, SAMPLES, 1, 0.1, rng)).modes for modes in noises)
        report.figure(f"{name} noise, with no mode", f"{clear} of {systems}", clear >= 0.95 * systems)


def real_records(report: Report, folder: Path) -> None:
    for name, listed in LISTED.items():
        times, values, errors = np.loadtxt(folder / "uneven" / name).T
        fit = sd.fit_kernel_sum(sd.UnevenRecord(times, values, errors=errors))
        report.figure(f"{name}: log likelihood", f"{-fit.nlml:.2f} against {listed}", -fit.nlml >= listed - 0.5)
    columns = np.genfromtxt(folder / "uneven" / "betahyi_rvs.txt", delimiter="|", skip_header=2, invalid_raise=False)
    mode = sd.fit_kernel_sum(sd.UnevenRecord(columns[:, 1], 1e3 * columns[:, 2], errors=columns[:, 3])).strongest
    text = f"{mode.frequency:.1f} a day, zeta {mode.zeta:.3f}"
    report.figure("betahyi_rvs.txt: the strongest mode", text, abs(mode.frequency / 91.3 - 1) < 0.02)

    frame = sd.read_record(folder / "measured" / "steel_frame_setup1.npy", sample_rate=256)
    found = sd.identify(frame)
    values, shares = found.record.channel(found.main_channel).values, []
    for first in np.linspace(0.1, 0.9, 9) * values.size:
        gap, kept = slice(int(first), int(first) + 256), values.copy()
        kept[gap] = np.nan
        filled = sd.predict(sd.Record(kept, 256), found, found.record.times[gap])
        shares.append(np.mean((filled.mean - values[gap]) ** 2) / values[gap].var())
    text = f"{np.median(shares):.1%} at the median, {max(shares):.1%} at most"
    report.figure("steel frame: variance left in nine gaps of 1 s", text, np.median(shares) < 0.02)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="change it to measure on other records")
    parser.add_argument("--systems", type=int, default=200, help="to recover; a quarter as many of each sum")
    parser.add_argument("--only", choices=["speed", "recovery", "counting", "records"])
    options, report = parser.parse_args(), Report()
    parts = {
        "speed": lambda rng: speed(report, rng),
        "recovery": lambda rng: recovery(report, rng, options.systems),
        "counting": lambda rng: counting(report, rng, options.systems // 4),
    }
    if folder := os.environ.get("SDOF_RECORDS"):
        parts["records"] = lambda _: real_records(report, Path(folder))
    for name, part in parts.items():
        if options.only in (None, name):
            part(np.random.default_rng(options.seed))
    report.finish()


if __name__ == "__main__":
    main()
