import json
import math

import numpy as np
import pytest
from celerite2 import GaussianProcess, terms
from oracles import dense_correlation
from scipy import linalg, optimize, stats

import sdofcore as sd

MODE = sd.Oscillator(316.2, 0.02, 2.0)
FIVE = [sd.Oscillator(*row) for row in [(316, 0.02, 2), (90, 1.0, 1), (700, 0.3, 0.5), (40, 3.0, 1), (1500, 1e-3, 1)]]


def random_times(count, rate, seed=0):
    return np.random.default_rng(seed).uniform(0, count / rate, count)


def sampled(modes, times, noise_sd=0.3, seed=0):
    generator = np.random.default_rng(seed)
    values = sum(sd.simulate(mode, times=times, rng=generator).values for mode in modes)
    return sd.UnevenRecord(np.sort(times), values + noise_sd * generator.standard_normal(len(times)))


def covariance(modes, first, second, velocity=False):
    lags = first[:, None] - second
    return sum(mode.sigma_f**2 * dense_correlation(mode.omega_n, mode.zeta, lags, velocity) for mode in modes)


def noise_variances(record, modes, noise):
    own = np.zeros(record.samples) if record.errors is None else record.errors**2
    return own + noise / (1 - noise) * sum(mode.sigma_f**2 for mode in modes)


def dense_nlml(record, modes, noise, mean=0.0):
    matrix = covariance(modes, record.times, record.times, record.quantity == "velocity")
    factor = linalg.cholesky(matrix + np.diag(noise_variances(record, modes, noise)), lower=True)
    whitened = linalg.solve_triangular(factor, record.values - mean, lower=True)
    return whitened @ whitened / 2 + np.log(factor.diagonal()).sum() + record.samples * math.log(math.tau) / 2


def awkward_record(quantity=None):
    """Unsorted and repeated times, each with its own error."""
    generator, times = np.random.default_rng(1), random_times(120, 300)
    times[:10] = times[10:20]
    return sd.UnevenRecord(times, generator.normal(0, 2, 120), errors=generator.uniform(0.1, 1, 120), quantity=quantity)


@pytest.mark.parametrize("quantity", ["displacement", "velocity"])
@pytest.mark.parametrize("count", range(1, 6))
def test_a_sum_matches_a_dense_cholesky_factor(count, quantity):
    record = awkward_record(quantity)
    for noise in (0.0, 0.2):
        assert sd.nlml(record, FIVE[:count], noise=noise) == pytest.approx(
            dense_nlml(record, FIVE[:count], noise), 1e-10
        )


@pytest.mark.parametrize("zeta", [1e-5, 0.5, 1 - 1e-9, 1.0, 1 + 1e-9, 40.0])
def test_one_mode_matches_through_critical_damping(zeta):
    record, mode = awkward_record(), sd.Oscillator(316.2, zeta, 2.0)
    assert sd.nlml(record, mode, noise=0.1) == pytest.approx(dense_nlml(record, [mode], 0.1), 1e-10)


def test_a_long_sum_matches_celerite2():
    modes = [FIVE[0], *FIVE[2:]]
    record = sampled(modes, random_times(5000, 20))
    parts = [terms.SHOTerm(sigma=mode.sigma_f, w0=mode.omega_n, Q=1 / (2 * mode.zeta)) for mode in modes]
    process = GaussianProcess(terms.TermSum(*parts), record.times, diag=noise_variances(record, modes, 0.05))
    assert sd.nlml(record, modes, noise=0.05) == pytest.approx(-process.log_likelihood(record.values), 1e-10)


@pytest.mark.parametrize(("mode", "noise"), [(MODE, 0.25), (MODE, 0.0), (sd.Oscillator(0.5, 0.001), 0.0)])
def test_on_a_grid_it_equals_the_even_record(mode, noise):
    even = sd.simulate(mode, duration=4, noise=noise, missing=0.1, rng=0)
    uneven = sd.UnevenRecord(even.times, even.values)
    assert sd.nlml(uneven, mode, noise=noise) == pytest.approx(sd.nlml(even, mode, noise=noise), 1e-10)


def test_a_sum_on_segments_adds_theirs():
    even = sd.simulate(MODE, duration=0.3, noise=0.1, missing=0.1, rng=0)
    pieces = [sd.UnevenRecord(even.times[i : i + 64], even.values[i : i + 64]) for i in (0, 64, 128)]
    expected = sum(dense_nlml(piece, FIVE[:2], 0.1) for piece in pieces)
    assert sd.nlml(even, FIVE[:2], noise=0.1, segment_duration=0.125) == pytest.approx(expected, 1e-10)


def test_simulated_samples_have_the_kernels_covariance():
    times, generator = np.array([0.0, 0.001, 0.001, 0.004, 0.03]), np.random.default_rng(0)
    draws = [sd.simulate(MODE, times=times[::-1], rng=generator).values for _ in range(2000)]
    assert np.cov(np.transpose(draws)) == pytest.approx(covariance([MODE], times, times), abs=0.35)


@pytest.mark.parametrize(("rate", "zeta", "noise"), [(5, 0.01, 0.0), (20, 0.158, 0.1), (200, 0.02, 0.25)])
def test_a_mode_far_above_the_rate_is_found_with_no_guess(rate, zeta, noise):
    truth = sd.Oscillator(316.2, zeta)
    record = sd.simulate(truth, times=random_times(2000, rate), noise=noise, rng=0)
    fit = sd.fit_kernel(record)
    assert fit.converged and fit.adequate and not fit.aliases
    assert fit.nlml <= sd.nlml(record, truth, noise=noise)
    for name in ("omega_n", "zeta"):
        low, high = fit.interval(name, 0.999)
        assert low < getattr(truth, name) < high < 3 * low


@pytest.mark.parametrize("errors", [None, np.linspace(0.1, 0.5, 150)])
def test_the_fit_its_interval_and_its_surfaces_agree_with_dense_optimisation(errors):
    made = sampled([MODE], random_times(150, 100), 0.6)
    record = sd.UnevenRecord(made.times, made.values + 7, errors=errors)
    fit = sd.fit_kernel(record)
    assert fit.nlml == pytest.approx(dense_nlml(record, [fit.system], fit.noise, fit.mean), abs=1e-8)

    def best_size(zeta):
        def value(size):
            return dense_nlml(record, [sd.Oscillator(fit.omega_n, zeta, size)], fit.noise, fit.mean)

        return optimize.minimize_scalar(value, bounds=(0.3, 9)).fun

    surface = sd.likelihood_surface(record, [fit.omega_n], [fit.zeta, 0.3])
    assert surface.nlml[0] == pytest.approx([fit.nlml, best_size(0.3)], abs=2e-3)
    profile = sd.profile_surface(record, np.linspace(305, 328, 47), fit.interval("zeta"))
    assert profile.nlml.min(axis=0) - fit.nlml == pytest.approx([2.0, 2.0], abs=0.12)
    assert sd.descend(record, sd.Oscillator(310, 0.05)).omega_n[-1] == pytest.approx(fit.omega_n, 1e-3)


def test_the_posterior_agrees_with_the_profile_and_widens_a_prediction():
    record = sampled([MODE], random_times(400, 40))
    fit, posterior = sd.fit_kernel(record), sd.posterior(record)
    assert posterior.interval("omega_n") == pytest.approx(fit.interval("omega_n"), abs=0.3)
    assert sd.posterior(record, prior={"omega_n": stats.uniform(200, 200)}).zeta == pytest.approx(posterior.zeta, 0.02)
    times = np.linspace(1, 2, 50)
    known, doubted = sd.predict(record, fit, times), sd.predict(record, posterior, times)
    assert doubted.mean == pytest.approx(known.mean, abs=0.1)
    assert doubted.draws(300, rng=0).std(axis=0) == pytest.approx(doubted.sd, rel=0.2)


def test_copied_samples_do_not_pass_for_noiseless_ones():
    record = sampled([MODE], random_times(300, 40))
    doubled = sd.UnevenRecord(record.times.repeat(2), record.values.repeat(2))
    assert sd.fit_kernel(doubled).zeta == pytest.approx(sd.fit_kernel(record).zeta, 1e-4)


def test_a_record_too_short_to_say_much_has_a_wide_posterior():
    low, high = sd.posterior(sampled([MODE], random_times(16, 20))).interval("omega_n")
    assert 0 < 3 * low < high < math.inf


def test_an_alias_is_named_and_a_band_chooses():
    times = np.cumsum(np.random.default_rng(0).integers(1, 4, 600)) / 60
    # Only under light damping is an alias's kernel the same at the lags of the grid.
    record = sampled([sd.Oscillator(316.2, 0.003, 2.0)], times)
    low, both, high = (sd.fit_kernel(record, band=band) for band in (None, (1, 58), (30, 58)))
    assert low.searched[1] == pytest.approx(30)
    assert [low.frequency, *low.aliases] == pytest.approx([60 - 50.3, 50.3], abs=0.3)
    assert sorted([both.frequency, *both.aliases]) == pytest.approx([60 - 50.3, 50.3], abs=0.3)
    assert both.interval("frequency")[0] < 9.7 < 50.3 < both.interval("frequency")[1]
    assert "alias" in str(both) and "alias" in sd.fit_kernel_sum(record).modes[0].doubts[0]
    assert (high.frequency, high.aliases) == (pytest.approx(50.3, abs=0.3), ())


@pytest.mark.parametrize("times", [random_times(2000, 60), np.arange(2000) / 512])
def test_modes_are_counted_and_one_kernel_fails_the_check(times):
    modes = [sd.Oscillator(120, 0.03), MODE, sd.Oscillator(800, 0.01)]
    record = sampled(modes, times)
    record = sd.Record(record.values, 512) if times[0] == 0 else record
    fit = sd.fit_kernel_sum(record)
    assert fit.adequate and fit.background is None
    assert fit.nlml == pytest.approx(
        sd.nlml(sd.UnevenRecord(record.times, record.values - fit.mean), fit.modes, noise=fit.noise), 1e-9
    )
    for mode, truth in zip(fit.modes, modes, strict=True):
        assert mode.interval("omega_n", 0.999)[0] < truth.omega_n < mode.interval("omega_n", 0.999)[1]
    assert len(json.loads(json.dumps(fit.to_dict(), allow_nan=False))["modes"]) == 3
    assert not sd.fit_kernel(record).adequate
    assert not sd.fit_kernel_sum(record, count=2).adequate


@pytest.mark.parametrize("red", [False, True])
def test_noise_has_no_mode(red):
    record = sampled([sd.Oscillator(2e4, 1e4, 1.0 if red else 1e-6)], random_times(1000, 20))
    fit = sd.fit_kernel_sum(record)
    assert fit.modes == () and "No modes" in str(fit)
    assert fit.background.time_scale == pytest.approx(1, rel=0.6) if red else fit.background is None
    assert sd.fit_kernel_sum(record, count=1).modes[0].interval("zeta") == (0, math.inf)


@pytest.mark.parametrize("mode", [None, 0, 2])
def test_a_sums_prediction_matches_a_dense_gaussian_process(mode):
    record, modes = awkward_record("velocity"), FIVE[:3]
    times = np.concatenate([np.linspace(-0.1, 0.5, 30), record.times[:3]])
    wanted = modes if mode is None else [modes[mode]]
    across = covariance(wanted, times, record.times, True)
    matrix = covariance(modes, record.times, record.times, True) + np.diag(noise_variances(record, modes, 0.1))
    variance = covariance(wanted, times, times, True) - across @ np.linalg.solve(matrix, across.T)
    found = sd.predict(record, modes, times, noise=0.1, mode=mode)
    assert found.mean == pytest.approx(across @ np.linalg.solve(matrix, record.values), abs=1e-9)
    assert found.sd**2 == pytest.approx(variance.diagonal(), abs=1e-9)
    assert found.draws(400, rng=0).std(axis=0) == pytest.approx(found.sd, rel=0.15)


def test_an_identification_fills_a_gap():
    modes = [sd.Oscillator(30, 0.002), sd.Oscillator(90, 0.001)]
    whole = sd.simulate(modes[0], second_mode=modes[1], duration=200, sample_rate=128, noise=1e-4, rng=0)
    values = whole.values + 9.81
    hidden, values[9000:9064] = values[9000:9064].copy(), np.nan
    record = sd.Record(values, 128)
    filled = sd.predict(record, sd.identify(record), whole.times[9000:9064])
    assert np.mean((filled.mean - hidden) ** 2) < 0.05 * whole.values.var()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda record: sd.UnevenRecord([0, np.inf], [1, 2]), "inf at index 1"),
        (lambda record: sd.UnevenRecord([0, 1, 2], [1, 2]), r"shape \(2,\) for 3 times"),
        (lambda record: sd.UnevenRecord([0, 1], [1, 2], errors=[1, -3]), "-3.0 at index 1"),
        (lambda record: sd.nlml(sd.UnevenRecord([4, 4], [1, 2]), MODE), "time 4 is repeated"),
        (lambda record: sd.nlml(record, []), r"\[\] is no model"),
        (lambda record: sd.fit_kernel(sd.UnevenRecord([3] * 20, range(20))), "at the time 3"),
        (lambda record: sd.fit_kernel(record, segment_duration=0.1), "segment_duration=0.1"),
        (lambda record: sd.fit_kernel_sum(record, count=1.5), "count=1.5"),
        (lambda record: sd.fit_kernel_sum(record, count=99), "count=99"),
        (lambda record: sd.fit_kernel_sum(record, band=(-2, 5)), r"band=\(-2, 5\)"),
        (lambda record: sd.predict(record, MODE, [0], mode=1), "mode=1"),
        (lambda record: sd.predict(record, "fit", [0]), "'fit' is no model"),
        (lambda record: sd.simulate(MODE, times=[0, 1], cubic=0.5), "cubic=0.5"),
        (lambda record: sd.identify(record), "uneven times"),
        (lambda record: sd.fit_segments(record, segment_duration=0.1), "uneven times"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(awkward_record())
