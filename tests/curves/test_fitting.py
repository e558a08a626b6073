"""`fit_response` on curves made by SciPy's own transfer functions."""

import json

import numpy as np
import pytest
from curves import CASES, score
from scipy import optimize, signal

from sdofcore import Identification, Response, fit_response, mac, review
from sdofcore.curves.response import QUANTITIES

SWEEP = np.linspace(4, 16, 25)


def exact(frequency, centre=10.0, zeta=0.05, order=0):
    return signal.freqs([centre ** (2 - order), *[0] * order], [1, 2 * zeta * centre, centre**2], frequency)[1]


def noisy(values, share=0.02):
    return values * (1 + share * np.random.default_rng(0).standard_normal(values.shape))


def numbers(found):
    return np.array([(mode.frequency, mode.zeta) for mode in found.modes])


@pytest.mark.parametrize("order", range(3))
@pytest.mark.parametrize("zeta", [0.01, 0.6])
def test_an_exact_curve_gives_its_oscillator_and_quantity(order, zeta):
    found = fit_response(Response(SWEEP[::-1], 1e-7 * np.abs(exact(SWEEP, 9.8, zeta, order))[::-1]))
    assert numbers(found) == pytest.approx(np.array([[9.8, zeta]]), 1e-5)
    assert (found.kind, found.quantity) == ("curve", QUANTITIES[order])


def test_error_bars_are_the_weights_as_in_scipy():
    frequency, errors = np.linspace(8, 12, 12), np.linspace(0.2, 0.6, 12)  # too few for a floor to be tried
    values = np.abs(exact(frequency)) + 0.3 * errors * np.random.default_rng(0).standard_normal(12)
    best, covariance = optimize.curve_fit(
        lambda f, centre, zeta, gain: gain * np.abs(exact(f, centre, zeta)),
        frequency,
        values,
        [10, 0.05, 1],
        errors,
        True,
    )
    (mode,) = fit_response(Response(frequency, values, errors=errors), quantity="displacement").modes
    assert [mode.frequency, mode.zeta] == pytest.approx(best[:2], 2e-3)
    assert [mode.frequency_error, mode.zeta_error] == pytest.approx(covariance.diagonal()[:2] ** 0.5 / best[:2], 0.1)


@pytest.mark.parametrize(("sign", "zero"), [(1, 0), (-1, 0), (1, np.pi / 2), (-1, 3)])
def test_a_phase_of_any_convention_narrows_the_interval(sign, zero):
    values = noisy(np.abs(exact(SWEEP)), 0.05)
    phase = np.angle(np.exp(1j * (sign * np.angle(exact(SWEEP)) + zero + noisy(SWEEP**0, 0.005)[::-1] - 1)))
    alone, both = (fit_response(Response(SWEEP, values, phase=each)).modes[0] for each in (None, phase))
    assert both.frequency_error < alone.frequency_error / 3
    assert both.zeta == pytest.approx(0.05, 0.02)


def test_a_phase_folded_at_a_right_angle_is_left_out():
    found = fit_response(Response(SWEEP, np.abs(exact(SWEEP)), phase=np.abs(np.angle(exact(SWEEP, order=1)))))
    assert numbers(found) == pytest.approx(np.array([[10, 0.05]]), 1e-4)
    assert found.fitted_phase is None


def test_a_phase_that_disagrees_widens_the_interval_and_moves_nothing():
    phase = noisy(np.angle(exact(SWEEP, zeta=0.044)), 1e-3)
    (mode,) = fit_response(Response(SWEEP, noisy(np.abs(exact(SWEEP)), 0.003), phase=phase)).modes
    assert mode.zeta == pytest.approx(0.05, 0.01)
    assert mode.interval("zeta")[0] < 0.0445


def test_tails_of_another_shape_do_not_move_the_peak():
    frequency = np.r_[np.linspace(2, 8, 12), np.linspace(9.2, 10.8, 11), np.linspace(12, 30, 12)]
    values = np.abs(exact(frequency)) * (1 + 0.3 * np.log(frequency / 10) ** 2 * np.sin(frequency / 3))
    assert numbers(fit_response(Response(frequency, values)))[0] == pytest.approx([10, 0.05], 0.02)


@pytest.mark.parametrize("floored", [lambda size: size + 0.5, lambda size: np.hypot(size, 0.8)])
def test_a_floor_is_not_taken_for_damping(floored):
    found = fit_response(Response(SWEEP, noisy(floored(np.abs(exact(SWEEP))), 0.005)))
    assert found.modes[0].zeta == pytest.approx(0.05, 0.03)


@pytest.mark.parametrize(("point", "factor"), [(3, 100), (14, 10), (12, 0.1)])
def test_a_mistyped_point_is_left_out_and_named(point, factor):
    values = noisy(np.abs(exact(SWEEP)))
    values[point] *= factor
    found = fit_response(Response(SWEEP, values))
    assert found.strays == (SWEEP[point],)
    assert numbers(found)[0] == pytest.approx([10, 0.05], 0.1)


@pytest.mark.parametrize("points", [8, 40, 2000])
@pytest.mark.parametrize(
    "shape",
    [np.ones_like, lambda f: 1 / np.hypot(1, f / 8), lambda f: abs(exact(f, 20)), lambda f: 1 / abs(exact(f, order=1))],
    ids=["flat", "low-pass", "flank", "dip"],
)
def test_a_curve_with_no_peak_has_no_mode(shape, points):
    frequency = np.linspace(4, 16, points)
    found = fit_response(Response(frequency, noisy(shape(frequency))))
    assert found.modes == ()
    assert "No resonance" in str(found)


def test_two_peaks_measured_by_hand_are_two_modes():
    frequency = np.linspace(7, 16, 45)
    response = Response(frequency, noisy(np.abs(exact(frequency, 10, 0.02) + exact(frequency, 13, 0.03)), 0.005))
    assert numbers(fit_response(response)) == pytest.approx(np.array([[10, 0.02], [13, 0.03]]), 0.03)
    assert numbers(fit_response(response, band=(11.5, 16)))[:, 0] == pytest.approx([13], 0.01)


@pytest.mark.parametrize("turned", [np.asarray, np.conj])
def test_complex_responses_give_close_modes_and_their_shapes(turned):
    frequency, truths = np.arange(0, 200, 0.125), np.array([[30, 0.01], [80, 0.02], [83, 0.015], [150, 0.005]])
    shapes = np.array([[1, 2, 1], [1, 0.5, -1], [1, -0.2, 0.4], [0.3, -1, 1]])
    values = np.column_stack([exact(frequency, *truth, order=2) for truth in truths]) @ shapes
    found = fit_response(Response(frequency, turned(noisy(values, 0.003))))
    assert numbers(found) == pytest.approx(truths, 0.02)
    assert min(map(mac, found.modes, shapes)) > 0.99
    assert len(review(found, reject=found.modes[:1]).modes) == 3


def test_a_raw_periodogram_has_its_mode_and_a_tone_is_none():
    frequency, rng = np.arange(4000) / 100, np.random.default_rng(0)
    power = (np.abs(exact(frequency, zeta=0.02)) ** 2 + 0.05) * rng.exponential(size=4000)
    power[2999:3002] += [20, 80, 20]
    (mode,) = fit_response(Response(frequency, power, power=True)).modes
    assert mode.interval("zeta", 0.999)[0] < 0.02 < mode.interval("zeta", 0.999)[1]


def test_a_ripple_on_a_shaker_s_flat_spectrum_is_no_mode():
    frequency = np.arange(1.0, 1500)
    power = np.where(frequency < 1200, 1 + 0.8 * np.abs(0.1 * exact(frequency, 700)) ** 2, 1e-4)
    assert fit_response(Response(frequency, noisy(power, 0.05), power=True)).modes == ()


@pytest.mark.parametrize("name", CASES)
def test_intervals_cover_the_truth(name):
    """A quick guard; benchmarks/curves.py measures the share."""
    make, count = CASES[name]
    frequency, zeta, false = score(make, count // 10, np.random.default_rng(0))
    assert min(frequency, zeta) >= 0.85
    assert false == 0


def test_the_result_prints_plots_and_gives_json():
    found = fit_response(Response(SWEEP, noisy(np.abs(exact(SWEEP))), phase=np.angle(exact(SWEEP)), errors=0.1))
    assert isinstance(found, Identification)
    assert str(found).startswith("1 mode in a curve: 25 points from 4 to 16 Hz")
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["modes"][0]["zeta"] == found.to_frame().zeta[1]
    layers = {layer.label: layer for layer in found.plot()}
    assert layers["measured"].dimension_values(0) == pytest.approx(SWEEP)
    line = [layers["fitted"].dimension_values(axis) for axis in (0, 1)]
    assert line[1] == pytest.approx(np.abs(exact(line[0])), 0.03)
    assert "error bars" in layers
    assert all(len(each.plot(kind)) for each in (found, found.modes[0]) for kind in each.plot_kinds)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Response([0, 1, 2, 3, 4], [1, 2, 3, 2, 1]), "at least 5"),
        (lambda: Response(SWEEP, SWEEP[1:]), "one value a frequency"),
        (lambda: Response(SWEEP, -SWEEP), "dB"),
        (lambda: Response(SWEEP, SWEEP, errors=[1, 2]), "errors has shape"),
        (lambda: fit_response(Response(SWEEP, SWEEP), band=(20, 30)), "within 4 to 16"),
        (lambda: fit_response("curve.csv"), "read_response"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()
