"""The CPU time of a step of Explore over the ranges of its sliders, and the library's share of it."""

import itertools
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from unittest import mock

import numpy as np
import panel as pn
from common import Report, fastest, first_seed
from threadpoolctl import threadpool_limits

import sdofcore
import sdofdash
from sdofdash.pages.explore.groups import IdentifyTask
from sdofdash.pages.explore.settings import GROUPS, ExploreSettings, explore_settings
from sdofdash.pages.explore.sources import simulated_experiment
from sdofdash.tasks.progress import Progress

DEFAULT = {"omega_n": 316.2, "zeta": 0.158, "noise": 0.0, "segments": 1000, "segment_duration": 0.5}
MOST_RATIO, MOST_SECONDS = 4, 2.0

Settings = dict[str, Any]


def step(seed: int, omega_n: float, zeta: float, noise: float, segments: int, segment_duration: float) -> None:
    """Every call that the page makes to the library for a new record."""
    truth, cut = sdofcore.Oscillator(omega_n, zeta), {"segment_duration": segment_duration}
    record = sdofcore.simulate(truth, duration=segments * segment_duration, noise=noise, rng=seed)
    fit = sdofcore.fit_kernel(record, **cut)
    sdofcore.fit_segments(record, **cut)
    sdofcore.cramer_rao(truth, duration=segment_duration, noise=noise)
    whole = np.linspace(3.14, 1256, 96), np.linspace(0.0025, 1, 48)
    sdofcore.likelihood_surface(record, *whole, noise=fit.noise, **cut)
    peak = []
    for name, limit, count in (("omega_n", 1256, 55), ("zeta", 2, 45)):
        value, (low, high) = getattr(fit, name), fit.interval(name)
        peak.append(
            np.linspace(max(2 * low - value, value / 50), min(2 * high - value, max(limit, 1.1 * value)), count)
        )
    sdofcore.profile_surface(record, *peak, **cut)
    sdofcore.measure_spectrum(record, **cut)
    sdofcore.measure_covariance(record, **cut)


def cpu_time(seed: int, settings: dict[str, float], repeats: int) -> float:
    return fastest(lambda: step(seed, **settings), repeats, time.process_time)


def page_time(explorer: sdofdash.Explorer, seeds: Iterator[int], settings: Settings, repeats: int) -> float:
    """Each repeat takes a new seed, since the page would keep the last record's results."""
    return fastest(lambda: explorer.settings.load(settings | {"seed": next(seeds)}), repeats, time.process_time)


def search_time(settings: Settings) -> float:
    search = IdentifyTask(simulated_experiment(explore_settings(**settings)))
    began = time.process_time()
    with suppress(sdofcore.RefusalError):  # of a record that is too short
        search(Progress())
    return time.process_time() - began


def ends(name: str) -> tuple[Any, Any]:
    return getattr(ExploreSettings.param[name], "bounds", None) or (False, True)


def corners(names: Iterable[str]) -> list[Settings]:
    return [dict(each) for each in itertools.product(*([(name, end) for end in ends(name)] for name in names))]


def draw(generator: np.random.Generator, logarithmic: bool) -> Settings:
    limits = np.array([ends("omega_n"), ends("zeta")]).T
    omega_n, zeta = np.exp(generator.uniform(*np.log(limits))) if logarithmic else generator.uniform(*limits)
    return {"omega_n": omega_n, "zeta": zeta, "noise": generator.uniform(*ends("noise"))}


def group_corners(generator: np.random.Generator, view: str) -> list[Settings]:
    """Every corner with the group's defaults, and with one and then all of its own controls at a random end."""
    cases = []
    for corner in corners(DEFAULT):
        cases.append(corner | {"view": view})
        if own := {name: ends(name)[generator.integers(2)] for name in GROUPS.get(view, ())}:
            one = generator.choice(list(own))
            far = max(ends(one), key=lambda end: abs(end - ExploreSettings.param[one].default))
            cases += [corner | {"view": view, str(one): far}, corner | {"view": view} | own]
    return cases


def link(settings: Settings) -> str:
    return "&".join(f"{key}={value:.4g}" for key, value in settings.items() if key != "view")


def random_settings(
    report: Report, explorer: sdofdash.Explorer, seeds: Iterator[int], generator: np.random.Generator
) -> None:
    """The dearest are timed again in turns with the default, so that both meet the same load."""
    cases = [draw(generator, logarithmic=bool(k % 2)) for k in range(200)]
    times, usual = np.array([[page_time(explorer, seeds, each, 1) for each in (case, {})] for case in cases]).T
    report.figure("200 random settings, median", f"{np.median(times / usual):.1f} × the default")
    ratios = {}
    for case in (cases[k] for k in times.argsort()[-12:]):
        pairs = [[page_time(explorer, seeds, each, 1) for each in (case, {})] for _ in range(5)]
        ratios[link(case)] = np.median(np.divide(*np.transpose(pairs)))
    for name in sorted(ratios, key=ratios.__getitem__, reverse=True)[:3]:
        report.figure(f"  {name} ", f"{ratios[name]:.1f} ×", ratios[name] <= MOST_RATIO)


def whole_fits(report: Report, explorer: sdofdash.Explorer, seeds: Iterator[int]) -> None:
    """Random times and two kernels, each in turns with the default."""
    random, two = {"random_times": True}, {"two_kernels": True, "second_mode": 0.5}
    systems = [{}, {"sample_rate": 32}, {"noise": 0.5}, *corners(("omega_n", "zeta"))]
    for name, switch in (("random times", random), ("two kernels", two), ("both", random | two)):
        ratios = []
        for case in (system | switch | {"view": "break"} for system in systems):
            pairs = [[page_time(explorer, seeds, each, 1) for each in (case, {})] for _ in range(5)]
            ratios.append(np.median(np.divide(*np.transpose(pairs))))
        report.figure(f"{name}, median and most", f"{np.median(ratios):.1f} ×, {max(ratios):.1f} ×", max(ratios) <= 3)


def summarise(report: Report, name: str, cases: list[Settings], times: list[float]) -> None:
    report.figure(f"{len(cases)} {name}, median", f"{np.median(times):.2f} s")
    for worst in np.argsort(times)[::-1][:3]:
        report.figure(f"  {link(cases[worst])} ", f"{times[worst]:.2f} s", times[worst] <= MOST_SECONDS)


def main() -> None:
    report, seed = Report(), first_seed(__doc__)
    generator, explorer, seeds = np.random.default_rng(seed), sdofdash.Explorer(), itertools.count(1000 * seed + 2)
    pn.panel(explorer).get_root()
    threadpool_limits(1, "blas")  # as the server does
    default = page_time(explorer, seeds, DEFAULT, 10)
    library = cpu_time(seed, DEFAULT, 10)
    report.figure("The default settings", f"{1e3 * default:.0f} ms, of which the library {1e3 * library:.0f} ms")

    random_settings(report, explorer, seeds, generator)
    # A server runs the search for modes in another process, once the plots are up. So it is timed on its own.
    with mock.patch.object(IdentifyTask, "__call__", return_value=""):
        whole_fits(report, explorer, seeds)
        for view in ("none", *GROUPS):
            page_time(explorer, seeds, {"view": view, "noise": 0.1}, 1)  # which loads what the group needs
            cases = group_corners(generator, view)
            times = [page_time(explorer, seeds, each, 1) for each in cases]
            summarise(report, f"corners with view={view}", cases, times)
    cases = corners(DEFAULT)
    times = [search_time(each | {"seed": next(seeds)}) for each in [DEFAULT, *cases]][1:]
    summarise(report, "corners' searches for modes", cases, times)
    report.finish()


if __name__ == "__main__":
    main()
