"""The paper's experiment against values from an independent implementation, within sampling error."""

import numpy as np
import pytest
from oracles import dense_covariance

from sdofcore import Oscillator, cramer_rao, fit_kernel, fit_segments, simulate

PAPER = Oscillator(316.2, 0.158)

# Noise, segment duration, then the mean, spread and bound of omega_n and of zeta over 1000 segments.
SEGMENTS = [
    (0.0, 0.125, (316.5, 21.4, 20.2), (0.167, 0.076, 0.067)),
    (0.0, 0.25, (316.4, 14.6, 14.2), (0.163, 0.051, 0.049)),
    (0.0, 0.5, (316.6, 10.3, 10.0), (0.160, 0.036, 0.035)),
    (0.0, 1, (316.1, 7.2, 7.1), (0.158, 0.025, 0.025)),
    (0.0, 2, (316.0, 4.8, 5.0), (0.157, 0.018, 0.018)),
    (0.25, 0.125, (325.5, 59.8, 27.5), (0.190, 0.149, 0.095)),
    (0.25, 0.25, (318.0, 21.3, 19.1), (0.173, 0.078, 0.067)),
    (0.25, 0.5, (317.5, 14.2, 13.4), (0.166, 0.052, 0.047)),
    (0.25, 1, (316.7, 10.1, 9.4), (0.161, 0.035, 0.033)),
    (0.25, 2, (316.3, 6.6, 6.7), (0.159, 0.024, 0.024)),
]


@pytest.mark.parametrize(("noise", "duration", "omega_n", "zeta"), SEGMENTS)
def test_one_fit_a_segment(noise, duration, omega_n, zeta):
    record = simulate(PAPER, duration=4000 * duration, noise=noise, scheme="zoh", rng=0)
    fits, bound = (
        fit_segments(record, segment_duration=duration),
        cramer_rao(PAPER, duration=duration, noise=noise),
    )
    for name, (mean, spread, least), rounding in (("omega_n", omega_n, 0.05), ("zeta", zeta, 0.0005)):
        estimates = getattr(fits, name)
        # What 1000 segments can give; resampled, since outliers make the short noisy spreads far from normal.
        resampled = np.random.default_rng(0).choice(estimates, (200, 1000))
        assert estimates.mean() == pytest.approx(mean, abs=3.5 * resampled.mean(axis=1).std() + rounding)
        assert estimates.std() == pytest.approx(spread, abs=3.5 * resampled.std(axis=1).std() + rounding)
        assert getattr(bound, name) == pytest.approx(least, abs=1.01 * rounding)


@pytest.mark.parametrize(
    ("zeta", "noise", "bounds", "with_noise_unknown"),
    [
        (0.005, 0.0, (0.018, 2.4), (0.018, 2.4)),
        (0.05, 0.0, (0.056, 1.1), (0.056, 1.1)),
        (0.158, 0.0, (0.10, 0.70), (0.10, 0.74)),
        (0.5, 0.0, (0.18, 0.51), (0.19, 0.61)),
        (0.9, 0.0, (0.25, 0.50), (0.30, 0.68)),
        (0.158, 0.25, (0.134, 0.94), (0.134, 0.94)),
    ],
)
def test_pooled_fits_reach_the_bound(zeta, noise, bounds, with_noise_unknown):
    system, truth = Oscillator(316.2, zeta), np.array([316.2, zeta])
    for level, expected in ((noise, bounds), (noise + 1e-9, with_noise_unknown)):
        bound = cramer_rao(system, duration=0.5, noise=level, segments=1000)
        assert 100 * np.array([bound.omega_n, bound.zeta]) / truth == pytest.approx(expected, rel=0.045)
    records = (simulate(system, duration=500, noise=noise, scheme="zoh", rng=seed) for seed in range(16))
    fits = [fit_kernel(record, segment_duration=0.5) for record in records]
    spread = 100 * np.std([[fit.omega_n, fit.zeta] / truth for fit in fits], axis=0, ddof=1)
    assert all(spread > 0.5 * np.array(bounds))
    assert all(spread < 1.5 * np.array(with_noise_unknown))
    assert np.mean([[fit.omega_n, fit.zeta] / truth for fit in fits], axis=0) == pytest.approx([1, 1], abs=0.02)


def test_figure_4():
    fits = fit_segments(simulate(PAPER, duration=5000, scheme="zoh", rng=0), segment_duration=0.5)
    for content, share, mean_zeta, sd_zeta, sd_omega in (
        ("resonant", 0.29, 0.140, 0.029, 9.3),
        ("mixed", 0.39, 0.158, 0.032, 9.7),
        ("high", 0.32, 0.176, 0.037, 10.4),
    ):
        chosen = fits.content == content
        assert chosen.mean() == pytest.approx(share, abs=0.025)
        assert fits.zeta[chosen].mean() == pytest.approx(mean_zeta, abs=0.003)
        assert (fits.zeta[chosen].std(), fits.omega_n[chosen].std()) == pytest.approx((sd_zeta, sd_omega), rel=0.07)


@pytest.mark.parametrize("velocity", [False, True])
def test_the_bound_is_the_inverse_of_the_dense_fisher_information(velocity):
    def covariance(x):
        return x[3] * dense_covariance(*x[:3], 48, velocity=velocity)

    x = np.array([200.0, 0.3, 0.1, 1.0])
    slopes = [
        np.linalg.solve(covariance(x), covariance(x + h) - covariance(x - h)) / (2 * h.sum()) for h in np.diag(1e-5 * x)
    ]
    variances = np.diag(np.linalg.inv([[np.trace(a @ b) / 2 for a in slopes] for b in slopes]))
    bound = cramer_rao(Oscillator(200, 0.3), duration=48 / 512, noise=0.1, quantity="velocity" if velocity else None)
    assert (bound.omega_n, bound.zeta) == pytest.approx(np.sqrt(variances[:2]), rel=1e-4)
    grid = np.linspace(-2000, 2400, 999)
    assert np.trapezoid(bound.density("omega_n", grid) * (grid - 200) ** 2, grid) == pytest.approx(
        variances[0], rel=1e-3
    )
