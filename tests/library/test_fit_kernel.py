import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from oracles import dense_fit, dense_nlml
from scipy import optimize, signal, stats

from sdofcore import Oscillator, Record, cramer_rao, fit_kernel, fit_segments, nlml, simulate

PAPER = Oscillator(316.2, 0.158)


@pytest.mark.parametrize("quantity", ["displacement", "velocity"])
@pytest.mark.parametrize("gaps", [False, True])
def test_the_fit_is_the_dense_likelihoods_optimum(quantity, gaps):
    values = simulate(PAPER, duration=1.1, noise=0.2, quantity=quantity, rng=5).values + 3
    values[100:130] += np.nan if gaps else 0
    fit = fit_kernel(Record(values, 512, quantity=quantity), segment_duration=0.125)
    expected, lowest = dense_fit(values - np.nanmean(values), 64, 316.2, 0.158, 0.2, velocity=quantity == "velocity")
    assert (fit.omega_n, fit.zeta, fit.noise) == pytest.approx(expected, rel=1e-3)
    assert fit.nlml == pytest.approx(lowest, abs=1e-6)
    centred = Record(values - fit.mean, 512, quantity=quantity)
    assert nlml(centred, fit.system, noise=fit.noise, segment_duration=0.125) == pytest.approx(fit.nlml, abs=1e-8)


@pytest.mark.parametrize("seed", range(60))
def test_any_system_is_found_without_a_guess(seed):
    rng = np.random.default_rng(seed)
    system = Oscillator(np.exp(rng.uniform(np.log(5), np.log(1400))), np.exp(rng.uniform(np.log(0.001), np.log(2))))
    noise, duration = rng.choice([0, 0.01, 0.3, 0.8]), rng.choice([None, 0.5, 4])
    quantity = "velocity" if seed % 4 == 0 else "displacement"
    record = simulate(system, duration=40, noise=noise, quantity=quantity, rng=rng)
    fit = fit_kernel(record, segment_duration=duration)
    centred = Record(record.values - fit.mean, 512, quantity=quantity)
    assert -1e-3 < nlml(centred, system, noise=noise, segment_duration=duration) - fit.nlml < 15


@pytest.mark.parametrize(("scale", "offset", "rate"), [(1e-150, 0, 512), (1e150, 0, 1e-3), (1, 1e6, 1e7), (-3, 7, 512)])
def test_fits_do_not_depend_on_units_offset_or_rate(scale, offset, rate):
    record = simulate(PAPER, duration=5, noise=0.1, rng=0)
    moved = Record(record.values * scale + offset, rate)
    for estimate in (fit_kernel, fit_segments):
        before, after = estimate(record, segment_duration=0.5), estimate(moved, segment_duration=256 / rate)
        assert after.omega_n / rate == pytest.approx(before.omega_n / 512, rel=1e-5)
        assert after.zeta == pytest.approx(before.zeta, rel=1e-4)


@pytest.mark.parametrize("dtype", [np.int16, np.uint16, np.float32])
def test_fits_do_not_depend_on_dtype(dtype):
    counts = np.round(simulate(PAPER, duration=5, rng=0).values * 3000 + 16000)
    assert fit_kernel(Record(counts.astype(dtype), 512)).system == fit_kernel(Record(counts, 512)).system


def test_an_intervals_ends_are_where_the_dense_profile_likelihood_rises_by_students_t():
    record = simulate(PAPER, duration=1, noise=0.2, rng=1)
    fit = fit_kernel(record)
    for zeta in fit.interval("zeta"):
        profile = optimize.minimize(
            lambda x, zeta=zeta: dense_nlml(record.values - fit.mean, 512, x[0], zeta, x[1]),
            [316, 0.2],
            method="Nelder-Mead",
        )
        assert profile.fun - fit.nlml == pytest.approx(stats.t(1 + 2.5 * fit.frequency).ppf(0.975) ** 2 / 2, abs=0.02)
    assert np.array(fit.interval("frequency", 0.5)) * 2 * np.pi == pytest.approx(fit.interval("omega_n", 0.5))


@pytest.mark.parametrize("noise", [0.0, 0.25])
@pytest.mark.parametrize("segments", [1, 100])
def test_intervals_cover_and_correct_records_are_adequate(segments, noise):
    held, alarms, records = np.zeros(2), 0, 200
    for seed in range(records):
        fit = fit_kernel(simulate(PAPER, duration=segments / 2, noise=noise, rng=seed), segment_duration=0.5)
        held += [np.searchsorted(fit.interval(name), getattr(PAPER, name)) == 1 for name in ("omega_n", "zeta")]
        alarms += not fit.adequate
    assert held / records == pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / records))
    assert alarms <= 0.03 * records


def test_interval_widths_match_the_cramer_rao_bound():
    fit = fit_kernel(simulate(PAPER, duration=500, noise=0.25, rng=0), segment_duration=0.5)
    bound = cramer_rao(PAPER, duration=0.5, noise=0.25, segments=1000)
    for name in ("omega_n", "zeta"):
        assert np.ptp(fit.interval(name)) == pytest.approx(2 * 1.96 * getattr(bound, name), rel=0.03)


def clean(seed, system=PAPER, **arguments):
    return simulate(system, duration=50, rng=seed, **arguments).values


TIMES = np.arange(25600) / 512
WRONG = {
    "second mode above": lambda seed: clean(seed) + clean(seed + 99, Oscillator(700, 0.05, 0.3)),
    "second mode below": lambda seed: clean(seed) + clean(seed + 99, Oscillator(100, 0.158, 0.3)),
    "decimated": lambda seed: signal.decimate(clean(seed, sample_rate=4096), 8),
    "decimated by FIR": lambda seed: signal.decimate(clean(seed, sample_rate=4096), 8, ftype="fir"),
    "velocity taken for displacement": lambda seed: clean(seed, quantity="velocity"),
    "tone": lambda seed: clean(seed) + 0.02 * np.sin(900 * TIMES),
    "free decay": lambda seed: 50 * np.exp(-TIMES) * np.sin(316 * TIMES) + clean(seed),
    "white noise": lambda seed: np.random.default_rng(seed).standard_normal(25600),
}


@pytest.mark.parametrize("fault", WRONG)
def test_a_wrong_model_is_not_adequate_and_says_so_first(fault):
    fits = [fit_kernel(Record(WRONG[fault](seed), 512), segment_duration=0.5) for seed in range(5)]
    assert not any(fit.adequate for fit in fits)
    assert str(fits[0]).startswith("Not adequate")
    assert fits[0]._repr_html_().startswith("<p>Not adequate")


def test_records_with_gaps_stay_adequate():
    alarms = 0
    for seed in range(20):
        values = clean(seed, noise=0.1)[:5000].copy()
        values[np.random.default_rng(seed).random(5000) < 0.1] = values[1000:1700] = np.nan
        alarms += not fit_kernel(Record(values, 512), segment_duration=[None, 0.5][seed % 2]).adequate
    assert alarms <= 1


def test_a_fit_prints_its_units_as_text_and_survives_pickling():
    fit = pickle.loads(pickle.dumps(fit_kernel(Record(clean(0), 512, unit="<b>mm", time_unit="year"))))
    assert "cycles/year" in str(fit)
    assert f"{fit.omega_n:.4g}" in str(fit)
    assert "&lt;b&gt;mm" in fit._repr_html_()


@pytest.mark.parametrize("estimate", [fit_kernel, fit_segments])
@pytest.mark.parametrize(
    ("record", "duration", "message"),
    [
        (Record(np.full(100, 0.1), 10), 5, "constant at 0.1"),
        (Record(np.arange(5), 10), None, "too short, with 5"),
        (Record([1, 2] + [np.nan] * 50, 10), 2, "too short, with 2"),
        (Record(np.arange(100), 10), 1, "segment_duration=1 s is 10 samples.*at least 16"),
        (Record(np.arange(100), 10), 11, "longer than the record's 10"),
        (Record(np.arange(100), 10), -1, "segment_duration=-1"),
        (Record(np.arange(100), 10, quantity="acceleration"), 5, "acceleration"),
        (Record(np.arange(100).reshape(50, 2), 10), 5, r"2 channels.*record\.channel"),
    ],
)
def test_bad_records_are_named(estimate, record, duration, message):
    with pytest.raises(ValueError, match=message):
        estimate(record, segment_duration=duration)


@pytest.mark.parametrize(
    "values", [np.sin(0.3 * np.arange(999)), np.arange(999), np.arange(999) % 2, np.arange(999) == 9]
)
def test_degenerate_records_give_finite_results_that_are_not_trusted(values):
    fit = fit_kernel(Record(values, 1), segment_duration=100)
    assert np.isfinite([fit.omega_n, fit.zeta, fit.nlml]).all()
    assert str(fit).startswith("Not ")
    assert len(fit_segments(Record(values, 1), segment_duration=100)) == 9


def test_threads_can_share_a_record_under_numbas_workqueue_layer():
    script = """
from concurrent.futures import ThreadPoolExecutor
from sdofcore import Oscillator, fit_segments, simulate
record = simulate(Oscillator(316.2, 0.158), duration=50, rng=0)
with ThreadPoolExecutor(4) as pool:
    print(len(set(pool.map(lambda _: fit_segments(record, segment_duration=0.5).zeta.mean().round(5), range(16)))))
"""
    environment = os.environ | {"NUMBA_THREADING_LAYER": "workqueue"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "1\n"


@pytest.mark.parametrize(("omega_n", "noise", "duration"), [(100, 0.5, 0.5), (316.2, 0.0, 0.5), (316.2, 0.5, 0.0625)])
def test_intervals_cover_where_the_ringing_outlasts_a_segment(omega_n, noise, duration):
    held = alarms = 0
    for seed in range(200):
        record = simulate(Oscillator(omega_n, 0.005), duration=50, noise=noise, rng=seed)
        fit = fit_kernel(record, segment_duration=duration)
        held += np.searchsorted(fit.interval("zeta"), 0.005) == 1
        alarms += not fit.adequate
    assert 181 <= held <= 198
    assert alarms <= 6
