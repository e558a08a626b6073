import numpy as np
import pytest
from scipy import integrate, signal

from sdofcore import Oscillator, fit_kernel, likelihood_surface, simulate

PAPER = Oscillator(316.2, 0.158)


def low_pass(frequency, cutoff):
    return 1 / (1 + (frequency / cutoff) ** 16)


@pytest.mark.parametrize(
    ("fault", "shape"),
    [
        ({"force_memory": 0.004}, lambda f: 1 / (1 + (2 * np.pi * f * 0.004) ** 2)),
        ({"anti_alias": 100}, lambda f: low_pass(f, 100)),
        ({"quantity": "acceleration"}, lambda f: f**4 * low_pass(f, 0.45 * 512)),
    ],
)
def test_a_linear_fault_shapes_the_spectrum_as_theory_says(fault, shape):
    values = simulate(PAPER, duration=400, rng=0, **fault).values
    frequency, density = (each[8:60] for each in signal.welch(values, 512, nperseg=256))
    ratio = density / (PAPER.spectrum(frequency) * shape(frequency))
    assert ratio == pytest.approx(ratio.mean(), rel=0.15)
    assert values.var() == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize("cubic", [0.1, 1.0])
def test_a_cubic_spring_has_the_stationary_variance_of_its_potential(cubic):
    mass, moment = (
        integrate.quad(lambda x, k=k: x**k * np.exp(-(x**2) / 2 - cubic * x**4 / 4), -9, 9)[0] for k in (0, 2)
    )
    assert simulate(PAPER, duration=400, cubic=cubic, rng=0).values.var() == pytest.approx(moment / mass, rel=0.025)


def test_additions_leave_the_rest_of_the_record_as_it_was():
    plain = simulate(PAPER, duration=100, rng=0)
    second = simulate(PAPER, duration=100, second_mode=Oscillator(700, 0.05, 0.3), rng=0).values - plain.values
    assert (signal.welch(second, 512)[1].argmax() * 2, second.std()) == pytest.approx((700 / 2 / np.pi, 0.3), rel=0.04)
    tone = simulate(PAPER, duration=100, tone=(120, 2), rng=0).values - plain.values
    assert 2 * abs(np.mean(tone * np.exp(-2j * np.pi * 120 * plain.times))) == pytest.approx(2)
    gaps = simulate(PAPER, duration=100, missing=0.2, rng=0).values
    assert np.isnan(gaps).mean() == pytest.approx(0.2, abs=0.015)
    assert np.nanmax(np.abs(gaps - plain.values)) == 0


def test_noise_is_a_share_of_all_that_is_measured_and_longer_records_append():
    faults = {"tone": (120, 2), "second_mode": Oscillator(700, 0.05), "force_memory": 1e-3, "rng": 0}
    clean, noisy = (simulate(PAPER, duration=100, noise=noise, **faults).values for noise in (0, 0.25))
    assert np.var(noisy - clean) / noisy.var() == pytest.approx(0.25, abs=0.01)
    assert simulate(PAPER, duration=30, noise=0.25, **faults).values == pytest.approx(noisy[: 30 * 512])


def test_below_nyquist_the_alias_and_the_truth_are_both_optima():
    record, alias = simulate(Oscillator(316.2, 0.02), duration=200, sample_rate=64, rng=0), 2 * np.pi * 64 - 316.2
    assert fit_kernel(record).omega_n == pytest.approx(alias, rel=0.05)
    omega_n = np.arange(20.0, 400)
    ridge = likelihood_surface(record, omega_n, np.geomspace(0.01, 0.1, 30)).nlml.min(axis=1)
    assert omega_n[signal.find_peaks(-ridge, prominence=1000)[0]] == pytest.approx(
        [fit_kernel(record).omega_n, 316.2], abs=2
    )


@pytest.mark.parametrize(
    "fault", [{"cubic": -1}, {"force_memory": -1}, {"anti_alias": 300}, {"missing": 1}, {"tone": 5}]
)
def test_a_bad_fault_is_named(fault):
    with pytest.raises(ValueError, match="{}={}".format(*next(iter(fault.items())))):
        simulate(PAPER, duration=1, **fault)
