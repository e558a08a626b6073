"""What each part of the three lessons with a bench says, checked in the numbers that the page draws."""

import numpy as np
import pytest
from dashboard.pages import click, opened, text, type_in
from scipy import signal, stats

from sdofcore import Oscillator, compare_kernels, regress, simulate
from sdofdash.pages.lessons.benches import kernels, likelihood


def part(name, number, *phrases, done=True):
    """Ties a test to the words that it checks, so that neither changes alone."""
    page = opened(f"page=lessons&lesson={name}&part={number}")
    words = page.lesson.parts[number - 1]
    said = " ".join(f"{words.setting} {words.instruction} {words.reveal}".split())
    assert [phrase for phrase in phrases if phrase not in said] == []
    if done:
        click(page, "Do it for me")
    return page


def drawn(page, view, layer):
    columns = page.bench.plots[view].picture.layers[layer]
    return np.array(columns["x"], float), np.array(columns["y"], float)


def period(times, values):
    return np.diff(times[signal.find_peaks(values)[0]]).mean()


def test_any_pull_swings_once_a_second_and_the_mass_plays_the_plotted_motion():
    page = part("spring", 1, "the same time", "1 Hz")
    (times, small), (_, large) = drawn(page, "motion", "motion"), drawn(page, "motion", "ghost")
    assert large[0] < 2 * small[0] < 0
    assert period(times, small) == period(times, large) == pytest.approx(1, abs=0.01)
    assert np.ptp(drawn(page, "motion", "bracket")[0]) == pytest.approx(1, abs=0.02)
    assert text(page, ".numbers strong") == "1.0 s 1.0 Hz"
    motion = page.bench.rig.motion
    np.testing.assert_allclose(motion["values"], small, rtol=1e-6)
    assert (motion["sample_rate"], motion["speed"]) == (pytest.approx(1 / times[1]), 1)


def test_four_times_the_mass_halves_the_pace_and_a_stiffer_spring_restores_it():
    page = part("spring", 2, "four times as heavy", "pace halves", "6.3 rad/s")
    assert period(*drawn(page, "motion", "motion")) == pytest.approx(2 * period(*drawn(page, "motion", "ghost")), 0.01)
    type_in(page, "stiffness", "160")
    assert 2 * np.pi / period(*drawn(page, "motion", "motion")) == pytest.approx(np.sqrt(160 / 4), rel=0.01)
    assert text(page, ".omega_n-number strong") == "6.3 rad/s"


def test_the_damper_ends_the_swings_sooner_at_almost_the_same_pace():
    page = part("spring", 3, "up to 2", "almost the same pace")
    (times, damped), (_, light) = drawn(page, "motion", "motion"), drawn(page, "motion", "ghost")
    assert period(times, damped) == pytest.approx(period(times, light), rel=0.02)
    kept = damped[signal.find_peaks(-damped)[0][0]] / damped[0]
    zeta = 1 / np.hypot(1, 2 * np.pi / np.log(kept))  # the logarithmic decrement
    assert zeta == pytest.approx(2 / (2 * np.sqrt(40 * 1)), rel=0.01)
    assert text(page, ".numbers strong") == f"{zeta:.2f} {kept:.0%}"


def test_critical_damping_is_the_quickest_return_without_overshoot():
    page = part("spring", 4, "as fast as it can without overshooting", "creeps back", done=False)
    for damping, regime in (("11", "underdamped"), ("12.65", "critical"), ("14", "overdamped"), ("40", "overdamped")):
        type_in(page, "damping", damping)
        (_, motion), (_, critical) = drawn(page, "motion", "motion"), drawn(page, "motion", "ghost")
        assert text(page, ".regime-number strong") == regime
        assert (motion.max() > 0) == (regime == "underdamped")
        assert np.all(motion <= critical + 1e-6) == (regime != "underdamped")
    assert critical.max() < 0
    assert text(page, ".reveal")


def test_resonance_is_at_the_natural_frequency_and_magnifies_five_times():
    page = part("spring", 5, "At the natural frequency", "5 times at this", "0.3 Hz to 2 Hz")
    shaking, gain = drawn(page, "resonance", "traced")
    assert shaking[gain.argmax()] == pytest.approx(np.sqrt(40) / (2 * np.pi), abs=0.02)
    assert gain.max() == pytest.approx(np.sqrt(40) / 1.25, rel=0.01) == pytest.approx(5, abs=0.1)
    (_, force), (_, motion) = drawn(page, "motion", "force"), drawn(page, "motion", "motion")
    assert motion.max() / force.max() == pytest.approx(gain.max(), rel=0.02)
    # Every push adds: the force is in step with the velocity.
    assert np.corrcoef(force, np.gradient(motion))[0, 1] > 0.99


@pytest.mark.parametrize(("done", "stiffness"), [(False, 40), (True, 160)])
def test_a_force_with_no_rhythm_gives_a_motion_with_the_masss_own(done, stiffness):
    page = part("spring", 6, "force has no rhythm", "keeps its own", done=done)
    (times, force), (_, motion) = drawn(page, "force", "force"), drawn(page, "motion", "motion")
    assert np.abs(np.correlate(force, force, "full")[force.size :]).max() < 0.2 * force @ force
    frequency, power = signal.periodogram(motion, 1 / times[1])
    assert frequency[power.argmax()] == pytest.approx(np.sqrt(stiffness) / (2 * np.pi), rel=0.15)
    solved = signal.lsim(([100], [1, 1.25, stiffness]), force, np.arange(force.size) / 40, interp=False)[1]
    np.testing.assert_allclose(motion, solved, atol=1e-3)


def bars(page):
    columns = page.bench.plots["bells"].picture.layers["heights"]
    return np.subtract(columns["end"], columns["x"], dtype=float)


def joint_density(page, omega_n, zeta):
    times, values = drawn(page, "bells", "samples")
    return stats.multivariate_normal(cov=Oscillator(omega_n, zeta).covariance(times[:, None] - times)).pdf(values)


def test_the_bar_is_the_bells_height_and_is_longest_where_the_page_puts_it():
    page = part("likelihood", 1, "From five dots", "the sixth", "height at the sample")
    (longest,), (_, values), (across, up) = bars(page), drawn(page, "bells", "samples"), drawn(page, "bells", "bells")
    assert values.size == 6
    assert np.interp(values[-1], up[:-1], across[:-1] - 5 / 6) == pytest.approx(longest, rel=0.01)
    for guess in ("4", "6", "6.8", "7.4", "10"):
        type_in(page, "omega_n", guess)
        assert bars(page)[0] < longest


@pytest.mark.parametrize("guess", [6.3, 7.5])
def test_the_bars_multiply_to_the_likelihood(guess):
    page = part("likelihood", 2, "each of 16", "multiply", "near 6.3 rad/s", "true")
    type_in(page, "omega_n", str(guess))
    product = np.prod(bars(page) / likelihood.BELL_SCALE)
    assert bars(page).size == 16
    assert product == pytest.approx(joint_density(page, guess, 0.06), rel=1e-3)
    assert float(text(page, ".numbers strong")) == pytest.approx(product, rel=0.05)
    guesses, curve = drawn(page, "product", "traced")
    assert guesses[curve.argmax()] == pytest.approx(likelihood.TRUTH.omega_n, abs=0.1) == pytest.approx(6.3, abs=0.1)
    assert curve[np.abs(guesses - 6.3) > 1].max() < 0.05 * curve.max()


def test_the_slider_traces_only_where_it_has_been():
    page = part("likelihood", 2, done=False)
    type_in(page, "omega_n", "6")
    type_in(page, "omega_n", "5")
    assert drawn(page, "product", "traced")[0][[0, -1]] == pytest.approx([4.8, 6])


def test_the_nlml_is_the_negative_logarithm_with_its_valley_under_the_peak():
    page = part("likelihood", 3, "in the same place", "lower is better")
    (_, product), (_, score) = drawn(page, "product", "traced"), drawn(page, "score", "traced")
    np.testing.assert_allclose(score, -np.log(product), rtol=1e-5)
    assert score.argmin() == product.argmax()
    assert likelihood.judged(6.3, samples=64).likelihood < product.max()


def test_the_surface_is_the_same_score_and_damping_sets_the_bells_width():
    page = part("likelihood", 4, "lowest point is the best estimate", "widens them")
    surface = likelihood.surface_of(16)
    for i, j in ((5, 40), (23, 8), (50, 3)):
        density = joint_density(page, surface.omega_n[i], surface.zeta[j])
        assert surface.nlml[i, j] == pytest.approx(-np.log(density), rel=1e-4)
    assert float(text(page, ".numbers strong")) == pytest.approx(surface.nlml.min(), abs=0.1)
    light, heavy, fast = (likelihood.judged(*guess).forecasts for guess in ((6.3, 0.05), (6.3, 0.2), (8.5, 0.05)))
    assert np.all(heavy.sd[2:] > 1.5 * light.sd[2:])
    assert np.std(fast.mean - light.mean) > 2 * np.std(heavy.mean - light.mean)


def test_more_samples_close_the_valley_on_the_truth():
    page = part("likelihood", 5, "to 400", "closes in on the truth")
    few, many = (likelihood.surface_of(samples).nlml for samples in (16, 400))
    assert np.sum(many < many.min() + 3) < np.sum(few < few.min() + 3) / 15
    omega_n, zeta = drawn(page, "surface", "marks")
    assert (omega_n[-1], zeta[-1]) == (pytest.approx(6.3, abs=0.1), pytest.approx(0.06, abs=0.01))


def test_the_oscillator_carries_the_rhythm_across_the_gap_and_the_smooth_kernel_forgets():
    page = part("physical-kernel", 1, "carries the rhythm across the gap", "within half a swing", done=False)
    assert "truth" not in page.bench.plots["physical"].picture.layers
    (times, physical), (_, smooth) = drawn(page, "physical", "mean"), drawn(page, "smooth", "mean")
    band = page.bench.plots["smooth"].picture.layers["band"]
    click(page, "Do it for me")
    truth, gap = drawn(page, "physical", "truth")[1], np.abs(times - 3) < 0.75
    assert np.std((physical - truth)[gap]) < np.std((smooth - truth)[gap]) / 3
    assert (band["high"] - band["low"])[np.abs(times - 3) <= 0.3].min() > 0.9 * 2 * 1.96


def test_the_stripes_alternate_every_half_swing():
    page = part("physical-kernel", 2, "half a swing apart, opposite", "a whole swing apart, alike", "is lower")
    times = np.sort(drawn(page, "physical", "points")[0])
    lags = np.abs(times[:, None] - times)
    physical, smooth = (
        page.bench.plots[f"{name}_matrix"].picture.layers["cells"]["image"][0] for name in kernels.RIVALS
    )
    assert physical[np.abs(lags - 0.5) < 0.11].max() < -0.5
    assert physical[np.abs(lags - 1) < 0.01].min() > 0.7
    assert smooth[lags > 0.99].max() < 0.01
    assert "✓" in text(page, ".physical-number")


def test_the_oscillator_scores_lower_on_other_real_oscillations_too():
    for seed in range(100, 120):
        record, seen = simulate(kernels.TRUTH, duration=6, sample_rate=50, rng=seed), list(kernels.BOTH_SIDES)
        rivals = compare_kernels(record.times[seen], record.values[seen], noise_sd=0.1, omega_n=kernels.OMEGAS)
        assert rivals[0].nlml < rivals[1].nlml


def test_the_smooth_kernel_wins_on_a_hill_however_the_oscillator_is_tuned():
    page = part("physical-kernel", 3, "one hill", "tuned to its best", "loses its lead")
    points = drawn(page, "smooth", "points")
    tunings = [Oscillator(w, z) for w in np.geomspace(0.1, 14, 40) for z in np.geomspace(0.01, 3, 15)]
    best = min(regress(*points, each, noise_sd=kernels.HAND_SD).nlml for each in tunings)
    assert float(text(page, ".smooth-number strong").rstrip(" ✓").replace("−", "-")) < best - 1
