from dataclasses import replace

import numpy as np
import pytest
from oracles import dense_correlation

from sdofcore import Oscillator, Record, fit_kernel, predict, simulate


def case(zeta, noise, quantity):
    system = Oscillator(316.2, zeta, 2.0)
    values = simulate(system, duration=0.25, noise=noise, quantity=quantity, rng=0).values + 5
    values[40:70] = np.nan
    record = Record(values, 512, quantity=quantity, start=3)
    fit = replace(fit_kernel(record), system=system, noise=noise)
    times = np.concatenate([np.random.default_rng(0).uniform(2.9, 3.35, 60), record.times[35:45], [3.1, 3.1, 99]])

    def kernel(first, second):
        return 4 * dense_correlation(316.2, zeta, first[:, None] - second, quantity == "velocity")

    seen = record.times[~np.isnan(values)]
    weights = np.linalg.solve(kernel(seen, seen) + 4 * noise / (1 - noise) * np.eye(seen.size), kernel(seen, times)).T
    mean = fit.mean + weights @ (values[~np.isnan(values)] - fit.mean)
    return predict(record, fit, times), mean, kernel(times, times) - weights @ kernel(seen, times)


@pytest.mark.parametrize("quantity", ["displacement", "velocity"])
@pytest.mark.parametrize(("zeta", "noise"), [(0.158, 0.0), (0.005, 0.25), (1.0, 0.01), (3.0, 0.0)])
def test_prediction_matches_a_dense_gaussian_process(zeta, noise, quantity):
    found, mean, covariance = case(zeta, noise, quantity)
    assert found.mean == pytest.approx(mean, abs=1e-10)
    assert found.sd**2 == pytest.approx(np.diag(covariance), abs=1e-10)
    assert found.band()[1] == pytest.approx(mean + 1.959964 * found.sd, abs=1e-6)


@pytest.mark.parametrize("noise", [0.0, 0.25])
def test_draws_have_the_dense_mean_and_covariance(noise):
    found, mean, covariance = case(0.158, noise, "displacement")
    draws = found.draws(4000, rng=0)
    assert draws.mean(axis=0) == pytest.approx(mean, abs=0.12)
    assert np.cov(draws.T) == pytest.approx(covariance, abs=0.3)


@pytest.mark.parametrize("times", [[], [np.nan], [[1, 2]]])
def test_bad_times_are_named(times):
    record = simulate(Oscillator(316.2, 0.158), duration=1, rng=0)
    with pytest.raises(ValueError, match="times of shape"):
        predict(record, fit_kernel(record), times)
