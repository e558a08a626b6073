import numpy as np
import pytest
from oracles import dense_covariance
from scipy import signal

from sdofcore import Oscillator, fit_kernel, measure_covariance, simulate

PAPER = Oscillator(316.2, 0.158)


@pytest.mark.parametrize("quantity", ["displacement", "velocity"])
@pytest.mark.parametrize(("zeta", "noise"), [(0.01, 0.0), (0.158, 0.25), (2.0, 0.0)])
def test_records_have_the_kernels_covariance_from_their_first_sample(zeta, noise, quantity):
    rng = np.random.default_rng(0)
    system = Oscillator(316.2, zeta, 3.0)
    draws = np.array(
        [simulate(system, duration=8 / 512, noise=noise, quantity=quantity, rng=rng).values for _ in range(3000)]
    )
    expected = dense_covariance(316.2, zeta, noise, 8, velocity=quantity == "velocity")
    assert draws.T @ draws / (9 * len(draws)) == pytest.approx(expected, abs=0.11)


def test_the_held_scheme_matches_a_zero_order_hold_stepped_at_4096_hz():
    numerator, denominator, _ = signal.cont2discrete(([1], [1, 2 * 0.158 * 316.2, 316.2**2]), 1 / 4096)
    impulse = signal.lfilter(numerator[0], denominator, signal.unit_impulse(4096))
    expected = np.correlate(impulse, impulse, "full")[4095::8][:20] / (impulse @ impulse)
    record = simulate(PAPER, duration=8000, scheme="zoh", rng=1)
    assert measure_covariance(record, segment_duration=4).covariance[:20] == pytest.approx(expected, abs=0.005)
    # The hold's own bias, which the exact scheme does not have.
    assert fit_kernel(record, segment_duration=0.5).zeta / 0.158 - 1 == pytest.approx(-0.006, abs=0.005)


@pytest.mark.parametrize("scheme", ["exact", "zoh"])
def test_a_seed_keeps_its_draws_and_a_longer_record_appends(scheme):
    short = simulate(PAPER, duration=40, noise=0.1, scheme=scheme, rng=3).values
    np.testing.assert_array_equal(
        simulate(PAPER, duration=90, noise=0.1, scheme=scheme, rng=3).values[: short.size], short
    )
    moved = simulate(Oscillator(318, 0.16), duration=40, noise=0.11, scheme=scheme, rng=3).values
    assert np.corrcoef(short, moved)[0, 1] > 0.99


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"duration": 0}, "duration=0"),
        ({"duration": 1e-9}, "duration=1e-09"),
        ({"duration": 1e12}, "100,000,000"),
        ({"noise": 25}, "noise=25.*0.25 for 25%"),
        ({"noise": 1}, "noise=1 "),
        ({"sample_rate": -1}, "sample_rate=-1"),
        ({"scheme": "euler"}, "'euler'.*'exact', 'zoh'"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        simulate(PAPER, **{"duration": 1} | arguments)


def test_a_repeated_seed_gives_what_a_fresh_generator_does():
    for seed, duration, omega_n in [(3, 40, 100), (3, 40, 200), (4, 40, 200), (4, 70, 200)]:
        first, second = (
            simulate(Oscillator(omega_n, 0.1), duration=duration, noise=0.1, missing=0.01, rng=rng).values
            for rng in (seed, np.random.default_rng(seed))
        )
        np.testing.assert_array_equal(first, second)
