import numpy as np
import pytest
from oracles import dense_correlation
from scipy import integrate

from sdofcore import Oscillator


@pytest.mark.parametrize("quantity", ["displacement", "velocity"])
@pytest.mark.parametrize("zeta", [0.001, 0.158, 0.999, 1, 1.001, 30])
def test_covariance_is_the_papers_kernel_and_continues_past_critical_damping(zeta, quantity):
    lag = np.linspace(-3, 3, 2001)
    expected = 4 * dense_correlation(316.2, zeta, lag, quantity == "velocity")
    assert Oscillator(316.2, zeta, 2).covariance(lag, quantity=quantity) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("quantity", ["displacement", "velocity"])
@pytest.mark.parametrize("zeta", [0.05, 1, 2])
def test_spectrum_is_the_fourier_transform_of_the_covariance(zeta, quantity):
    system = Oscillator(7.0, zeta, 1.5)
    for frequency in (0.2, system.frequency, 3.0):
        transform, _ = integrate.quad(
            lambda lag: system.covariance(lag, quantity=quantity),
            0,
            100,
            weight="cos",
            wvar=2 * np.pi * frequency,
            limit=500,
        )
        assert system.spectrum(frequency, quantity=quantity) == pytest.approx(4 * transform, rel=1e-5)


@pytest.mark.parametrize("name", ["omega_n", "zeta", "sigma_f"])
@pytest.mark.parametrize("value", [0, -1.5, np.nan, np.inf, "fast", None])
def test_a_bad_parameter_is_named_with_its_value(name, value):
    with pytest.raises(ValueError, match=f"{name}='?{value}"):
        Oscillator(**{"omega_n": 1, "zeta": 0.1, name: value})
