"""The laws against SciPy's fits and against formulas, and their intervals against simulated classes."""

import json
import math
import random
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import optimize, stats

import sdofcore
from sdofcore.series import LAWS, MEASURES, Experiment, Reading, Trial, fit_series, read_table, readings_of, write_table

LENGTHS = np.array([0.3, 0.45, 0.6, 0.8, 1.0, 1.2, 1.5])


def swing(length):
    return np.sqrt(9.81 / length) / math.tau


def noisy(values, share, seed=1):
    return values * (1 + np.random.default_rng(seed).normal(0, share, np.shape(values)))


def rows(values, *readings):
    return tuple(
        Trial(f"{i}", tuple(own), value) for i, (value, *own) in enumerate(zip(values, *readings, strict=True))
    )


def test_typed_frequencies_give_scipys_line_and_its_interval():
    frequencies = noisy(swing(LENGTHS + 0.02), 0.004)
    fit, peer = (
        fit_series(100 * LENGTHS, frequencies, law="pendulum", unit="cm"),
        stats.linregress(LENGTHS, frequencies**-2),
    )
    slopes = peer.slope + stats.t.ppf(0.975, 5) * peer.stderr * np.array([1, -1])
    assert fit.parameters["g"].value == pytest.approx(math.tau**2 / peer.slope)
    assert fit.parameters["g"].interval == pytest.approx(math.tau**2 / slopes)
    assert fit.parameters["offset"].value == pytest.approx(100 * peer.intercept / peer.slope)
    assert "scatter about the law" in fit.notes[0]
    assert fit.warnings == ()


def test_where_the_errors_explain_the_scatter_the_fit_is_scipys_weighted_one():
    errors, frequencies = np.linspace(0.01, 0.05, 7), noisy(3 + 2 * LENGTHS, 0.005)
    fit = Experiment(rows(LENGTHS, map(Reading, frequencies, errors)), "line").fit()
    (_, slope), covariance = optimize.curve_fit(
        lambda x, a, b: a + b * x, LENGTHS, frequencies, sigma=errors * frequencies, absolute_sigma=True
    )
    assert fit.parameters["slope"].interval == pytest.approx(stats.norm.interval(0.95, slope, covariance[1, 1] ** 0.5))
    assert "own errors limit" in fit.notes[0]


@pytest.mark.parametrize(("lengths", "repeats", "given"), [(20, 1, None), (6, 3, None), (6, 3, 0.003)])
def test_the_interval_of_g_covers_it_in_simulated_classes(lengths, repeats, given):
    rng, true, held = np.random.default_rng(0), np.linspace(0.3, 1.5, lengths), 0
    for _ in range(300):
        stated = np.repeat(true + rng.normal(0, 0.003, lengths), repeats)
        frequencies = np.repeat(swing(true), repeats) * (1 + rng.normal(0, 0.004, stated.size))
        trials = rows(stated, [Reading(each, 5e-4) for each in frequencies])
        low, high = Experiment(trials, "pendulum", "frequency", "m", given).fit().parameters["g"].interval
        held += low < 9.81 < high
    assert 0.92 <= held / 300 <= 0.98


def test_each_law_gives_back_its_constants():
    def found(values, frequencies, **options):
        return {name: each.value for name, each in fit_series(values, frequencies, **options).parameters.items()}

    grams = 200 * LENGTHS
    spring = found(grams, np.sqrt(40_000 / (grams + 11)) / math.tau, law="spring", unit="g")
    assert spring == pytest.approx({"k": 40, "spring_mass": 11})
    # A steel strip of 25 by 1 mm.
    strip = 3.516015 / math.tau * np.sqrt(2e11 * 0.025e-9 / 12 / (7850 * 0.025e-3)) / LENGTHS**2
    assert found(LENGTHS, strip, law="cantilever", thickness=1e-3, density=7850)["E"] == pytest.approx(2e11)
    assert found(LENGTHS, 3 * LENGTHS**-1.5, law="power") == pytest.approx({"power": -1.5, "factor": 3})
    assert found(LENGTHS, 1 + 2 * LENGTHS**2, law="square") == pytest.approx({"slope": 2, "intercept": 1})


def test_repeats_that_differ_widen_the_interval_beyond_what_each_claims():
    frequencies = [38.9, 37.2, 38.0]
    fit = Experiment(rows([None] * 3, [Reading(each, 2e-4) for each in frequencies]), "constant").fit()
    wanted = stats.t.interval(0.95, 2, np.mean(frequencies), stats.sem(frequencies))
    assert fit.parameters["mean"].interval == pytest.approx(wanted, rel=1e-4)


def test_the_limiting_error_and_a_wrong_law_are_named():
    assert "error of the length" in fit_series(LENGTHS, swing(LENGTHS), law="pendulum", value_error=0.01).notes[0]
    repeated = np.repeat(LENGTHS, 2)
    assert "repeated trials" in fit_series(repeated, swing(repeated) * ([0.99, 1.01] * 7), law="pendulum").notes[0]
    for law in ("line", "constant", "cantilever"):
        assert any(
            "does not fit" in each for each in fit_series(LENGTHS, noisy(swing(LENGTHS), 0.003), law=law).warnings
        )
    with pytest.raises(ValueError, match="does not grow"):
        fit_series(LENGTHS, LENGTHS, law="pendulum")


def test_too_few_points_give_no_interval_or_no_fit():
    fit = fit_series(LENGTHS[:2], swing(LENGTHS[:2]), law="pendulum")
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["parameters"]["g"]["interval"] == [None, None]
    with pytest.raises(ValueError, match="two different lengths"):
        fit_series([1, 1], [0.5, 0.5], law="pendulum")


@pytest.mark.parametrize("count", [2, 3, 7])
@pytest.mark.parametrize(("length", "frequency"), [(50, 0.7), (0.005, 0.7), (0.5, 440), (1e4, 0.005), (1e300, 1e-9)])
def test_one_absurd_point_moves_neither_the_fit_nor_the_axes(count, length, frequency):
    from sdofcore.plotting.series import law

    lengths, frequencies = LENGTHS[:count], noisy(swing(LENGTHS[:count]), 0.003)
    clean = fit_series(lengths, frequencies, law="pendulum")
    spoilt = fit_series([*lengths, length], [*frequencies, frequency], law="pendulum")
    assert spoilt.parameters == clean.parameters
    assert spoilt.points[-1].reason
    assert (law(spoilt).x_range, law(spoilt).y_range) == (law(clean).x_range, law(clean).y_range)


def test_a_far_point_can_be_kept():
    trials = rows(LENGTHS, map(Reading, noisy(swing(LENGTHS), 0.003) * [1, 1, 1.3, 1, 1, 1, 1]))
    assert [point.is_far for point in Experiment(trials, "pendulum").fit().points] == [i == 2 for i in range(7)]
    kept = tuple(replace(trial, use=True) for trial in trials)
    assert all(point.used for point in Experiment(kept, "pendulum").fit().points)


@pytest.mark.parametrize("law", ["spring", "power"])
def test_one_mode_is_followed_where_it_is_not_the_strongest(law):
    bounce, sway = 2 / np.sqrt(LENGTHS), [0.7, 1.4, 0.6, 9.0, 0.5, 0.9, 0.4]
    weaker = [0, -6, 0, -12, 0, -3, 0]
    readings = [
        sorted([Reading(own, strength=level), Reading(other, strength=0 if level else -10)], key=lambda r: -r.strength)
        for own, other, level in zip(bounce, sway, weaker, strict=True)
    ]
    trials = tuple(Trial("", tuple(each), value) for each, value in zip(readings, LENGTHS, strict=True))
    assert [point.frequency for point in Experiment(trials, law, unit="kg").fit().points] == list(bounce)


def test_a_mode_that_is_chosen_in_one_trial_is_followed_in_all():
    first, *rest = rows(LENGTHS, map(Reading, 1700 - LENGTHS), [Reading(f, strength=-30) for f in 220 - 40 * LENGTHS])
    fit = Experiment((replace(first, chosen=1), *rest), "line").fit()
    assert fit.parameters["slope"].value == pytest.approx(-40)


def test_damping_is_compared_at_one_amplitude_and_the_table_opens_as_the_same_experiment():
    # One law of drag, seen from releases of different sizes.
    readings = [
        Reading(1.0, 1e-4, 0.01 + 0.005 * top, 0.01, 0, ((0, 0.01), (top, 0.01 + 0.01 * top))) for top in (2, 4, 9)
    ]
    trials = (
        *rows([1.0, 2.0, 3.0], readings),
        Trial("=1+1;@x é.csv", error="-bad"),
        Trial("'=", (readings[0],), 4, use=False),
    )
    fit = Experiment(trials, "constant", "zeta", "cm", 0.1).fit()
    assert [point.zeta for point in fit.points[:3]] == pytest.approx([0.02] * 3)
    text = write_table(fit)
    assert "\n'=1+1;'@x" in text
    again = read_table(text.encode()).fit()
    assert again.parameters["mean"].interval == pytest.approx(fit.parameters["mean"].interval)
    assert [(p.name, p.value, p.reason) for p in again.points] == [(p.name, p.value, p.reason) for p in fit.points]
    assert (again.notes, again.experiment.value_error) == (fit.notes, 0.1)


def test_identifications_go_in_and_plots_come_out():
    times, rng = np.arange(0, 40, 0.04), np.random.default_rng(2)
    swings = [
        np.exp(-0.05 * times) * np.cos(math.tau * f * times) + rng.normal(0, 0.01, 1000) for f in swing(LENGTHS[:4])
    ]
    results = [sdofcore.identify(sdofcore.Record(each, 25)) for each in swings]
    fit = fit_series(LENGTHS[:5], [*results, None], law="pendulum")
    assert fit.parameters["g"].value == pytest.approx(9.81, rel=2e-3)
    assert list(fit.to_frame().used) == [True] * 4 + [False]
    assert [fit.plot(kind).Scatter.Measured.data.shape for kind in fit.plot_kinds] == [(4, 2)] * 2


def test_no_rows_that_a_class_could_send_break_the_fit_its_plots_or_its_table(seed=0, count=150):
    from sdofcore.plotting.series import law, residuals

    rng = random.Random(seed)
    numbers = [None, 0, -1, 1, 1, 2, 3, 0.5, 1.0000001, 40, 1e-14, 1e14, 1e-200, 1e99]
    for _ in range(count):
        trials = []
        for _ in range(rng.randrange(7)):
            frequencies = rng.choices([1e-9, 0.5, 0.5, 0.7, 1, 3, 1e12], k=rng.randrange(3))
            readings = [Reading(f, rng.choice([0, 1e-4, 10]), rng.choice([None, 0.01, 2])) for f in frequencies]
            trials.append(Trial("", tuple(readings), rng.choice(numbers), rng.choice(["", "", "", "cm", "g"])))
        name = rng.choice(["", *LAWS])
        of = "" if name and LAWS[name].quantity else rng.choice(["", *MEASURES])
        fit = Experiment(tuple(trials), name, of, rng.choice(["", "m", "kg"]), rng.choice([None, 0.1])).fit()
        assert bool(fit.problem) != bool(fit.parameters)
        assert str(fit) and write_table(fit) and json.dumps(fit.to_dict(), allow_nan=False)
        for picture in (law(fit), residuals(fit)):
            assert all(-math.inf < low < high < math.inf for low, high in (picture.x_range, picture.y_range))


@pytest.mark.parametrize(("reach", "wanted"), [(1.001, 1.02), (3, 1.0)])
def test_the_small_amplitude_frequency_is_taken_unless_it_is_a_wild_guess(reach, wanted):
    curve = np.array([[1, 2], [1.01, 0.99], [0.01, 0.02]])
    backbone = sdofcore.Backbone(*curve, 1.02, math.log(reach) / 2, 100, ("viscous",))
    assert readings_of(SimpleNamespace(frequency=1.0, backbone=backbone))[0].frequency == wanted
