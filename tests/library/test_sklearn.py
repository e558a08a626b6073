import numpy as np
import pytest
from oracles import dense_correlation
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, WhiteKernel
from sklearn.gaussian_process.tests import test_kernels as checks

import sdofcore as sd
from sdofcore.sklearn import OscillatorKernel

KERNELS = [OscillatorKernel(2.0, 0.1), 2 * OscillatorKernel(0.7, 3.0, zeta_bounds="fixed", quantity="velocity")]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    "check",
    [
        "kernel_gradient",
        "kernel_clone",
        "kernel_clone_after_set_params",
        "auto_vs_cross",
        "kernel_diag",
        "set_get_params",
    ],
)
def test_scikit_learns_own_checks_pass(check, kernel):
    getattr(checks, f"test_{check}")(clone(kernel))


@pytest.mark.parametrize("quantity", ["displacement", "velocity"])
@pytest.mark.parametrize("zeta", [1e-3, 0.3, 1 - 1e-9, 1.0, 1.001, 8.0])
def test_the_gradient_matches_differences_of_an_independent_kernel(zeta, quantity):
    times = np.random.default_rng(0).uniform(0, 4, (12, 1))

    def dense(move):
        return dense_correlation(3 * np.exp(move[0]), zeta * np.exp(move[1]), times - times.T, quantity == "velocity")

    values, gradient = OscillatorKernel(3.0, zeta, quantity=quantity)(times, eval_gradient=True)
    assert values == pytest.approx(dense([0, 0]), abs=1e-9)
    for k, move in enumerate(1e-4 * np.eye(2)):
        assert gradient[..., k] == pytest.approx((dense(move) - dense(-move)) / 2e-4, abs=1e-5)


def test_a_regressor_reaches_the_kernel_fit():
    record = sd.simulate(sd.Oscillator(5, 0.1), times=np.random.default_rng(0).uniform(0, 40, 120), noise=0.1, rng=0)
    fit = sd.fit_kernel(record)
    regressor = GaussianProcessRegressor(ConstantKernel() * OscillatorKernel(4.5, 0.2) + WhiteKernel(0.1))
    regressor.fit(record.times[:, None], record.values - fit.mean)
    assert -regressor.log_marginal_likelihood_value_ == pytest.approx(fit.nlml, abs=1e-3)
