"""What each lesson says, checked in numbers: on its own preset, and on other seeds."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import signal, stats

from sdofcore import Oscillator, cramer_rao, descend, fit_kernel, identify, measure_covariance, measure_spectrum
from sdofdash.pages.explore.analysis import analyse
from sdofdash.pages.explore.groups import compose_group
from sdofdash.pages.explore.sources import simulated_experiment
from sdofdash.pages.lessons.facts import FACTS, Evidence, run_trials
from sdofdash.pages.lessons.files import read_lessons
from sdofdash.pages.lessons.lesson import PATHS

LESSONS, PROBLEMS = read_lessons()
seeds = pytest.mark.parametrize("offset", [0, 1000, 2000], ids=["preset", "second seed", "third seed"])


def settings_of(name, offset=0, *, done=False, **changes):
    lesson = LESSONS[name]
    settings = lesson.outcome(lesson.preset.seed) if done else lesson.preset
    return settings.replace(seed=settings.seed + offset, **changes)


@cache
def evidence(name, offset=0, *, done=False, **changes):
    return Evidence(analyse(simulated_experiment(settings_of(name, offset, done=done, **changes))))


def before_and_after(name, offset):
    return evidence(name, offset), evidence(name, offset, done=True)


def fact(name, evidence):
    return FACTS[name].measure(evidence)


def pooled_fit(settings):
    experiment = simulated_experiment(settings)
    return fit_kernel(experiment.record, segment_duration=experiment.pooled_duration)


def assert_says(name, answer, *phrases):
    """Ties a test to the words that it checks, so that neither changes alone."""
    lesson = LESSONS[name]
    assert answer in next(choice.text for choice in lesson.choices if choice.right)
    text = " ".join(f"{lesson.setting} {lesson.question} {lesson.instruction} {lesson.reveal}".split())
    assert [phrase for phrase in phrases if phrase not in text] == []


def test_the_shipped_lessons_are_sound_and_in_order():
    assert PROBLEMS == []
    paths = {path: [name for name, lesson in LESSONS.items() if lesson.path == path] for path in PATHS}
    assert paths == {
        "beginner": ["spring", "damping", "likelihood", "optimiser", "same-system", "how-long", "recap"],
        "advanced": [
            "kernel",
            "physical-kernel",
            "segments",
            "pooling",
            "coverage",
            "prior",
            "confidently-wrong",
            "nyquist",
            "modes",
        ],
    }


@seeds
def test_light_damping_swells_slowly_remembers_longer_and_narrows_the_peak(offset):
    assert_says("damping", "slowly swells and fades", "37%", "narrower peak", "same size", "50 swings")
    assert evidence("damping", offset).truth.frequency == pytest.approx(50, abs=0.5)

    def looks(evidence):
        record = evidence.analysis.record
        envelope = np.abs(signal.hilbert(record.values.ravel()))
        lag = round(2 * evidence.truth.period * record.sample_rate)
        density = measure_spectrum(record, segment_duration=1).density
        memory = np.corrcoef(envelope[:-lag], envelope[lag:])[0, 1]
        return memory, envelope.std() / envelope.mean(), np.sum(density > density.max() / 2), record.values.std()

    heavy, light = before_and_after("damping", offset)
    (heavy_memory, _, heavy_width, heavy_size), (memory, swell, width, size) = looks(heavy), looks(light)
    assert heavy_memory < 0.1 < 0.5 < memory
    assert swell > 0.4  # a steady sine wave has none
    assert width < heavy_width / 5
    assert size == pytest.approx(heavy_size, rel=0.1)

    measured = measure_covariance(light.analysis.record, segment_duration=1)
    near = np.abs(measured.lag / light.fit.system.period - fact("decay_cycles", light)) < 0.5
    assert measured.covariance[near].max() / measured.covariance[0] == pytest.approx(0.37, abs=0.07)


@seeds
def test_the_kernel_is_a_free_decay_whose_clock_is_the_frequency(offset):
    assert_says("kernel", "half the time", "free decay", "300 rad/s")
    slow, fast = before_and_after("kernel", offset)
    for name, ratio in {"decay_time": 0.5, "period": 0.5, "decay_cycles": 1}.items():
        assert fact(name, fast) / fact(name, slow) == pytest.approx(ratio, rel=0.04)

    omega, zeta = fast.truth.omega_n, fast.truth.zeta
    measured = measure_covariance(fast.analysis.record, segment_duration=0.5)
    lag, ringing = measured.lag[:50], omega * np.sqrt(1 - zeta**2)
    formula = np.exp(-zeta * omega * lag) * (np.cos(ringing * lag) + zeta * omega / ringing * np.sin(ringing * lag))
    unforced = signal.StateSpace([[0, 1], [-(omega**2), -2 * zeta * omega]], [[0], [1]], [[1, 0]], [[0]])
    assert formula == pytest.approx(signal.lsim(unforced, 0, lag, X0=[1, 0])[1], abs=1e-9)
    assert measured.covariance[:50] == pytest.approx(formula, abs=0.04)


@seeds
def test_nothing_beats_the_optimiser_and_downhill_leads_to_it(offset):
    assert_says("optimiser", "not even the true values", "2 s of samples", "one valley", "316 rad/s")
    assert LESSONS["optimiser"].preset.omega_n == pytest.approx(316, abs=0.5)
    found = evidence("optimiser", offset)
    record, fit = found.analysis.record, found.fit
    assert record.duration == 2
    assert fact("truth_excess", found) >= 0.01
    for guess in [LESSONS["optimiser"].action.guess, (30, 0.02), (30, 0.95), (1250, 0.02), (1250, 0.95)]:
        descent = descend(record, Oscillator(*guess), segment_duration=0.5)
        assert descent.nlml.min() >= fit.nlml - 1e-3
        assert (descent.omega_n[-1], descent.zeta[-1]) == pytest.approx((fit.omega_n, fit.zeta), rel=0.01)


def test_the_truth_lies_inside_the_ring_for_19_records_in_20():
    assert_says("optimiser", "No", "for 19 records in 20")
    excess = np.array([fact("truth_excess", evidence("optimiser", offset)) for offset in range(150)])
    assert excess.mean() == pytest.approx(1, abs=0.25)
    # The ring is where the NLML has risen by 3.
    assert stats.binomtest(np.sum(excess > 3), excess.size, 0.05).pvalue > 0.01


def test_half_a_second_scatters_by_a_fifth_without_any_noise():
    assert_says("same-system", "About 20%", "about 25 cycles", "about 22%", "about 3%", "five times")
    preset = LESSONS["same-system"].preset
    assert (preset.noise, LESSONS["same-system"].action.records) == (0, 6)
    assert preset.segments * preset.segment_duration * preset.omega_n / (2 * np.pi) == pytest.approx(25, abs=0.5)
    fits = [pooled_fit(settings_of("same-system", offset)) for offset in range(300)]
    zeta, omega_n = np.array([(fit.zeta / preset.zeta, fit.omega_n / preset.omega_n) for fit in fits]).T
    assert zeta.std() == pytest.approx(0.22, abs=0.03)
    assert omega_n.std() == pytest.approx(0.03, abs=0.005)
    assert zeta[:6].min() < 0.9 < 1.1 < zeta[:6].max()


@seeds
def test_high_frequency_segments_look_heavily_damped(offset):
    assert_says("segments", "High-frequency", "1000 half-second", "lies between", "only part of the scatter")
    found = evidence("segments", offset)
    zeta, content = found.segments.zeta, found.segments.content
    assert (zeta.size, found.segments.duration) == (1000, 0.5)
    assert 1.05 * fact("resonant_zeta", found) < found.truth.zeta < 0.95 * fact("high_zeta", found)
    top = replace(found, selection=tuple(np.argsort(zeta)[-LESSONS["segments"].action.most_damped :]))
    assert fact("selected_high", top) > 3 * fact("selected_resonant", top)
    assert all(zeta[content == kind].std() > 0.7 * zeta.std() for kind in ("resonant", "mixed", "high"))


@seeds
def test_averaging_short_segments_is_biased_and_pooling_is_not(offset):
    assert_says("pooling", "Pooling", "2000 segments", "three cycles", "long tail")
    short = evidence("pooling", offset, done=True)
    zeta = short.segments.zeta
    assert (zeta.size, round(short.segments.duration / short.truth.period)) == (2000, 3)
    assert fact("mean_zeta_error", short) > 0.06
    assert fact("mean_zeta_error", short) > 4 * stats.sem(zeta) / short.truth.zeta  # more segments cannot cure it
    assert abs(fact("zeta_error", short)) < min(0.04, fact("mean_zeta_error", short) / 2)
    assert zeta.min() >= 0
    assert stats.skew(zeta) > 1


def test_the_pooled_error_keeps_shrinking():
    def error(segments):
        fits = [pooled_fit(settings_of("pooling", offset, done=True, segments=segments)) for offset in range(20)]
        return np.sqrt(np.mean([(fit.zeta - LESSONS["pooling"].preset.zeta) ** 2 for fit in fits]))

    assert error(2000) < error(125) / 2


@seeds
def test_about_five_intervals_in_a_hundred_miss(offset):
    assert_says("coverage", "About 5", "10 s record", "between 2 and 9 misses")
    found = evidence("coverage", offset, done=True)
    record, lesson = found.analysis.record, LESSONS["coverage"]
    count = lesson.records_drawn(settings_of("coverage", done=True))
    found = replace(found, trials=run_trials(settings_of("coverage", offset, done=True), count, record.samples))
    assert (record.duration, fact("records", found)) == (10, 100)
    assert fact("caught", found) == sum(trial.low <= found.truth.zeta <= trial.high for trial in found.trials)
    assert 2 <= 100 - fact("caught", found) <= 9
    assert stats.binom(100, 0.05).pmf(range(2, 10)).sum() > 0.9


@seeds
def test_four_times_the_record_halves_the_margin(offset):
    assert_says("how-long", "halves", "Ten seconds", "500 cycles")
    short, long = before_and_after("how-long", offset)
    assert (fact("duration", short), fact("duration", long)) == (10, 40)
    assert 10 / short.truth.period == pytest.approx(500, rel=0.01)
    assert fact("zeta_margin", long) / fact("zeta_margin", short) == pytest.approx(0.5, abs=0.07)
    assert fact("zeta_margin", short) > 10 * fact("omega_n_margin", short)
    for found in (short, long):
        rule = 2 / np.sqrt(found.truth.zeta * found.truth.omega_n * fact("duration", found))
        assert fact("zeta_margin", found) == pytest.approx(rule, rel=0.15)


@seeds
def test_a_softer_spring_lowers_the_peak_by_far_more_than_the_margin(offset):
    assert_says("recap", "lower frequency", "250 rad/s", "the change is real")
    sound, cracked = before_and_after("recap", offset)
    assert 1 - cracked.fit.omega_n / sound.fit.omega_n > 20 * fact("omega_n_margin", cracked)


def test_a_tower_needs_a_hundred_minutes():
    assert_says("how-long", "halves", "±10%", "100 minutes")
    tower = Oscillator(2 * np.pi, 0.01)
    assert 60 / tower.zeta * tower.period == pytest.approx(100 * 60)
    assert 1.96 * cramer_rao(tower, duration=100 * 60, sample_rate=10).zeta / tower.zeta == pytest.approx(0.1, rel=0.05)


@seeds
def test_a_filter_moves_the_damping_far_outside_its_interval(offset):
    assert_says("confidently-wrong", "leave the interval narrow", "205 Hz", "four times", "lowered that tail")
    plain, filtered = before_and_after("confidently-wrong", offset)
    assert plain.fit.adequate
    assert not filtered.fit.adequate
    assert fact("zeta_error", filtered) < -5 * fact("zeta_margin", filtered)
    assert fact("zeta_margin", filtered) < 1.3 * fact("zeta_margin", plain)

    before, after = (measure_spectrum(each.analysis.record, segment_duration=0.5) for each in (plain, filtered))
    tail = before.frequency >= 205
    assert 205 / plain.truth.frequency == pytest.approx(4, abs=0.1)
    assert before.density[tail].sum() < 0.002 * before.density.sum()
    assert after.density[tail].sum() < before.density[tail].sum() / 2

    longer = evidence("confidently-wrong", offset, done=True, segments=800)
    assert fact("zeta_margin", longer) < 0.6 * fact("zeta_margin", filtered)
    assert fact("zeta_error", longer) == pytest.approx(fact("zeta_error", filtered), abs=0.04)


def test_a_fit_of_the_band_alone_is_not_misled_by_the_filter():
    assert_says("confidently-wrong", "Move it", "identify")
    filtered = evidence("confidently-wrong", done=True)
    (mode,) = identify(filtered.analysis.record).modes
    assert mode.zeta == pytest.approx(filtered.truth.zeta, rel=0.07)


@seeds
def test_the_prior_prevails_over_few_data_and_yields_to_many(offset):
    assert_says("prior", "Near the truth", "0.08, give or take 10%", "0.158", "half a second", "200 times", "sooner")

    def beliefs(*, done=False, **changes):
        found = evidence("prior", offset, done=done, **changes)
        return compose_group(found.analysis, settings_of("prior", offset, done=done, **changes), None)

    def width(posterior):
        return np.ptp(np.log(posterior.interval("zeta"))) / (2 * 1.96)

    few, some, many = beliefs(), beliefs(segments=10), beliefs(done=True)
    assert few.informed.zeta == pytest.approx(0.08, rel=0.2)
    assert many.informed.zeta == pytest.approx(0.158, rel=0.07)
    assert width(few.alone) > 0.1 > width(some.alone) > width(many.alone)
    # Two bells multiply to one whose centre is weighted by their precisions.
    weights = np.array([0.1, width(many.alone)]) ** -2
    expected = np.exp(np.average(np.log([0.08, many.alone.zeta]), weights=weights))
    assert many.informed.zeta == pytest.approx(expected, rel=0.005)
    assert some.informed.zeta < beliefs(segments=10, prior_width=0.5).informed.zeta < some.alone.zeta
    assert width(beliefs(prior_zeta=0.158).informed) < width(few.alone) / 2
