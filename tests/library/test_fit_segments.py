import numpy as np
import pytest
from oracles import dense_covariance, dense_fit
from scipy import signal

from sdofcore import Oscillator, Record, fit_kernel, fit_segments, likelihood_surface, simulate

PAPER = Oscillator(316.2, 0.158)


@pytest.mark.parametrize("quantity", ["displacement", "velocity"])
def test_each_fit_is_its_segments_dense_optimum(quantity):
    values = simulate(PAPER, duration=1.1, noise=0.1, quantity=quantity, rng=0).values * 20 + 5
    values[140:150] = np.nan
    fits = fit_segments(Record(values, 512, quantity=quantity, start=10), segment_duration=0.25)
    assert fits.start.tolist() == [10, 10.25, 10.5, 10.75]
    for i, segment in enumerate((values - np.nanmean(values))[:512].reshape(4, 128)):
        expected, lowest = dense_fit(segment, 128, 316.2, 0.158, 0.1, velocity=quantity == "velocity")
        assert (fits.omega_n[i], fits.zeta[i], fits.noise[i]) == pytest.approx(expected, rel=5e-3, abs=1e-4)
        assert fits.nlml[i] == pytest.approx(lowest, abs=1e-4)


def test_the_start_hides_no_better_optimum_of_a_short_noisy_segment():
    record = simulate(PAPER, duration=40 / 16, noise=0.4, rng=0)
    fits, mean = fit_segments(record, segment_duration=1 / 16), record.values.mean()
    omega_n, zeta = np.linspace(10, 1600, 80), np.geomspace(0.001, 2, 10)
    for start, found in zip(fits.start, fits.nlml, strict=True):
        segment = record.window(start, start + 1 / 16)
        grid = [likelihood_surface(segment, omega_n, zeta, noise=n, mean=mean).nlml for n in (0, 0.2, 0.4, 0.6, 0.8)]
        assert found < np.min(grid) + 0.01


def test_segments_far_from_the_pooled_fit_find_their_own_oscillator():
    frequencies = [100, 100, 1200, 100, 600]
    values = np.concatenate(
        [simulate(Oscillator(w, 0.01), duration=2, noise=0.2, rng=i).values for i, w in enumerate(frequencies)]
    )
    assert fit_segments(Record(values, 512), segment_duration=2).omega_n == pytest.approx(frequencies, rel=0.03)


def test_an_empty_or_constant_segment_fails_alone():
    values = simulate(PAPER, duration=3, rng=0).values.copy()
    values[256:512], values[768:1024] = np.nan, 0.5
    fits = fit_segments(Record(values, 512), segment_duration=0.5)
    assert fits.converged.tolist() == [True, False, True, False, True, True]
    assert np.isnan(fits.zeta).tolist() == (~fits.converged).tolist()
    assert "Left out: 2" in str(fits)


def test_labels_follow_the_stated_rule():
    record = simulate(PAPER, duration=50, noise=0.1, rng=0)
    fits, pooled = fit_segments(record, segment_duration=0.5), fit_kernel(record, segment_duration=0.5)
    transform = np.fft.fft(np.diag(signal.get_window("hann", 256)))
    high = np.abs(np.fft.fftfreq(256, 1 / 512)) > 1.5 * pooled.frequency
    energy = np.abs((record.values - pooled.mean).reshape(-1, 256) @ transform) ** 2
    covariance = dense_covariance(pooled.omega_n, pooled.zeta, pooled.noise, 256)
    expected = np.diag(transform.conj().T @ covariance @ transform).real
    share = energy[:, high].sum(axis=1) / energy.sum(axis=1)
    ratio = share / (expected[high].sum() / expected.sum())
    assert fits.high_frequency_share == pytest.approx(share)
    assert fits.content.tolist() == np.where(ratio < 0.8, "resonant", np.where(ratio > 1.2, "high", "mixed")).tolist()


def test_the_cutoff_stays_between_resonance_and_nyquist():
    fits = fit_segments(simulate(Oscillator(1256, 0.1), duration=50, rng=0), segment_duration=0.5)
    assert 200 < fits.cutoff < 256
    assert set(fits.content) == {"resonant", "mixed", "high"}
