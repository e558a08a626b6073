from contextlib import suppress

import numpy as np
import pytest

from sdofcore import Oscillator, Record, half_power, random_decrement, simulate, ssi

METHODS = [half_power, random_decrement, ssi]


def floor(seed, frequency=5, **options):
    return simulate(Oscillator(2 * np.pi * frequency, 0.02), duration=300, sample_rate=64, rng=seed, **options)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("options", [{}, {"noise": 0.25, "quantity": "velocity"}, {"missing": 0.05}])
def test_the_median_estimate_is_near_the_truth(method, options):
    fits = [method(floor(seed, **options)) for seed in range(11)]
    assert np.median([fit.omega_n for fit in fits]) == pytest.approx(10 * np.pi, rel=0.01)
    assert np.median([fit.zeta for fit in fits]) == pytest.approx(0.02, rel=0.25)


@pytest.mark.parametrize("method", METHODS)
def test_a_band_picks_the_weaker_mode_in_any_units(method):
    record = Record(1e-9 * (floor(0).values + 0.4 * floor(1, 14).values) + 3, 64)
    assert method(record).frequency == pytest.approx(5, rel=0.01)
    weaker = method(record, band=(9, 20))
    assert weaker.frequency == pytest.approx(14, rel=0.01)
    assert weaker.zeta == pytest.approx(0.02, rel=0.3)
    assert "no interval" in str(weaker)


def test_ssi_finds_all_modes_from_several_channels():
    values = np.outer(floor(0).values, [1, 0.5]) + np.outer(floor(1, 14).values, [-0.3, 0.6])
    found = ssi(Record(values + np.random.default_rng(0).normal(0, 0.1, values.shape), 64))
    assert np.array(found.modes) == pytest.approx(np.array([[5, 0.02], [14, 0.02]]), rel=0.25)


def test_ssi_of_a_given_order_is_exact_on_a_decay():
    decay = Oscillator(20.0, 0.03).covariance(np.arange(20000) / 100)
    found = ssi(Record(decay, 100), block_rows=20, order=2)
    # Dividing by the n − k pairs at lag k slows the decay by 1/n a sample.
    assert (found.omega_n, found.zeta) == pytest.approx((20, 0.03 - 1 / (20000 * 0.2)), rel=0.001)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("values", "band", "message"),
    [
        (np.arange(20), None, "too short"),
        (np.ones(99), None, "constant"),
        (np.arange(99), (2, 3), "outside"),
        (np.arange(999), None, "no peak|no pole"),
    ],
)
def test_bad_input_is_named(method, values, band, message):
    with pytest.raises(ValueError, match=message):
        method(Record(values, 1), band=band)


@pytest.mark.parametrize("name", ["block_rows", "order"])
def test_ssi_checks_its_sizes(name):
    record = simulate(Oscillator(316.2, 0.05), duration=10, rng=0)
    assert ssi(record, **{name: 6.0}) == ssi(record, **{name: 6})
    with pytest.raises(ValueError, match=f"{name}=0 is out of range"):
        ssi(record, **{name: 0})


def test_heavy_damping_is_found_by_ssi_and_half_power_reports_no_ripple():
    records = [simulate(Oscillator(316.2, 0.9), duration=50, rng=seed) for seed in range(5)]
    assert np.array([(fit.omega_n, fit.zeta) for fit in map(ssi, records)]) == pytest.approx(
        np.tile([316.2, 0.9], (5, 1)), rel=0.25
    )
    for record in records:
        with suppress(ValueError):
            assert half_power(record).zeta > 0.3
