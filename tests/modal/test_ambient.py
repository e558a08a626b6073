import numpy as np
import pytest
from faults import FAULTS, MODE, NO_MODE, RATE, faulty, other_system, response

from sdofcore import Oscillator, Record, fit_kernel, identify, simulate

TIMES = np.arange(7680) / RATE


def assert_modes(result, truth, level=0.9995):
    assert len(result.modes) == len(truth), result
    for mode, (frequency, zeta) in zip(result.modes, truth, strict=True):
        assert np.searchsorted(mode.interval("frequency", level), frequency) == 1, result
        assert np.searchsorted(mode.interval("zeta", level), zeta) == 1, result
        assert np.divide(*mode.interval("zeta")) > 1 / 8


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_does_not_mislead(fault, seed):
    record, truth = faulty(fault, np.random.default_rng(seed))
    result = identify(record)
    assert result.kind == "ambient"
    assert_modes(result, truth)


@pytest.mark.parametrize("seed", range(12))
def test_any_system_at_any_scale(seed):
    record, truth = other_system(np.random.default_rng(seed))
    assert_modes(identify(record), truth)


@pytest.mark.parametrize("kind", NO_MODE)
def test_noise_and_sines_hold_no_mode(kind):
    results = [identify(Record(NO_MODE[kind](np.random.default_rng(seed)), RATE)) for seed in range(5)]
    assert [result.modes for result in results] == [()] * 5
    assert "No modes" in str(results[0])


@pytest.mark.parametrize(("kind", "seed"), [("a random walk", 203), ("band-passed noise", 208)])
def test_noise_that_happens_to_look_like_a_step_or_a_peak_holds_no_mode(kind, seed):
    assert identify(Record(NO_MODE[kind](np.random.default_rng(seed)), RATE)).modes == ()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda phase, rng: np.sin(phase),
        lambda phase, rng: np.round(100 * np.sin(phase)) / 100,
        lambda phase, rng: np.sin(phase + np.cumsum(rng.normal(0, 0.02, phase.size))) + rng.normal(0, 0.1, phase.size),
    ],
    ids=["pure", "rounded", "wandering"],
)
def test_a_sine_is_one_tone(spoil):
    for seed in range(6):
        frequency = 17.123 + 6 * seed
        result = identify(Record(3 * spoil(2 * np.pi * frequency * TIMES, np.random.default_rng(seed)), RATE))
        assert result.modes == ()
        assert [tone.frequency for tone in result.tones] == pytest.approx([frequency], abs=0.03)
        assert result.tones[0].amplitude == pytest.approx(3, rel=0.25)


def test_a_loud_tone_beside_a_mode_leaves_it_as_it_was():
    values = response(np.random.default_rng(0), *MODE)
    alone, beside = (identify(Record(values + size * np.sin(2 * np.pi * 5.41 * TIMES), RATE)) for size in (0, 30))
    assert beside.modes[0].zeta == pytest.approx(alone.modes[0].zeta, rel=0.05)
    assert (beside.tones[0].frequency, beside.tones[0].amplitude) == pytest.approx((5.41, 30), rel=0.005)


@pytest.mark.parametrize(
    ("truth", "sizes"),
    [([(5, 0.02), (5.4, 0.02)], (1, 1)), ([(5, 0.02), (6, 0.01)], (1, 0.15)), ([(2, 0.01), (40, 0.02)], (1, 0.005))],
    ids=["close", "on the skirts", "weak"],
)
@pytest.mark.parametrize("seed", [2, 9])
def test_modes_hidden_by_others_are_found(truth, sizes, seed):
    rng = np.random.default_rng(seed)
    values = sum(size * response(rng, *mode, duration=300) for mode, size in zip(truth, sizes, strict=True))
    assert_modes(identify(Record(values, RATE)), truth)


@pytest.mark.parametrize("second", [5.1, 13])
def test_channels_give_shapes_and_part_modes_that_one_cannot(second):
    rng, truth, shapes = np.random.default_rng(0), [MODE, (second, 0.02)], [[1, 0.8, 0.005], [-0.9, 1, 0.002]]
    values = sum(np.outer(response(rng, *mode, duration=300), shape) for mode, shape in zip(truth, shapes, strict=True))
    result = identify(Record(values + rng.normal(0, [0.05, 0.05, 0.0005], values.shape), RATE))
    assert_modes(result, truth)
    for mode, shape in zip(result.modes, shapes, strict=True):
        assert mode.shape / mode.shape[np.argmax(shape)] == pytest.approx(shape, rel=0.25)


def test_on_the_papers_record_it_agrees_with_the_exact_likelihood():
    record = simulate(Oscillator(316.2, 0.158), duration=100, noise=0.1, rng=0)
    (mode,), exact = identify(record).modes, fit_kernel(record)
    assert mode.omega_n == pytest.approx(exact.omega_n, rel=0.01)
    assert mode.zeta == pytest.approx(exact.zeta, rel=0.04)


def test_the_evidence_for_a_mode_describes_it():
    rng = np.random.default_rng(0)
    values = 7 * np.concatenate([response(rng, frequency, 0.03, duration=200) for frequency in (5, 5.1)])
    result = identify(Record(values, RATE, quantity="displacement", start=100))
    (mode,) = result.modes

    spectrum, curve = result.spectrum, mode.curve
    assert np.trapezoid(spectrum.measured, spectrum.frequency) == pytest.approx(values.var(), rel=0.1)
    assert np.nanmax(spectrum.fitted) == pytest.approx(curve.fitted.max(), rel=0.05)
    assert curve.fitted.max() == pytest.approx(
        Oscillator(mode.omega_n, mode.zeta, 7).spectrum(mode.frequency), rel=0.15
    )
    assert (curve.residual.mean(), curve.residual.std()) == pytest.approx((0, 1), abs=0.25)

    widening = mode.widening
    assert (widening.zeta[widening.chosen], widening.low[widening.chosen]) == (mode.zeta, mode.band[0])
    assert all(np.diff(widening.high - widening.low) > 0)

    surface = mode.surface()
    inside = surface.zeta[surface.nlml.min(axis=0) - surface.nlml.min() < surface.threshold()]
    assert (inside[0], inside[-1]) == pytest.approx(mode.interval("zeta", 0.985), rel=0.05)

    track = mode.track()
    assert (track.start[0], track.stop[-1]) == (100, 500)
    assert np.mean(track.frequency.reshape(2, -1), axis=1) == pytest.approx([5, 5.1], abs=0.05)


@pytest.mark.parametrize("seed", [2, 4, 5])
def test_a_broad_and_uneven_bump_such_as_applause_is_no_mode(seed):
    rng, place = np.random.default_rng(seed), np.log((np.fft.rfftfreq(200_000) + 1e-9) / 0.05)
    ripples = np.exp(0.1 * np.interp(place, np.linspace(-4, 3, 200), rng.standard_normal(200)))
    values = np.fft.irfft((np.exp(-(place**2)) + 0.02) * ripples * np.fft.rfft(rng.standard_normal(200_000)))
    assert identify(Record(values, 1000)).modes == ()


def test_what_gaps_leak_from_a_peak_does_not_broaden_it():
    rng = np.random.default_rng(0)
    pieces = response(rng, *MODE, duration=1500).reshape(750, -1)
    pieces[rng.random(750) < 0.1] = np.nan
    low, high = identify(Record(pieces.ravel(), RATE)).modes[0].interval("zeta")
    assert low < MODE[1] < high
