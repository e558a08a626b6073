"""Records whose reading is hard to choose, with no settings."""

import json

import numpy as np
import pytest
from identify_physics import judge
from identify_stability import agree, changes
from physics import knocks, noisy, steady, swing
from scipy import optimize
from situations import SITUATIONS, driven

from sdofcore import Doubt, Record, identify

RNG = np.random.default_rng


@pytest.mark.parametrize("name", SITUATIONS)
def test_exactly_the_true_modes_are_found(name):
    case = SITUATIONS[name](RNG(0))
    found = identify(case.record)
    assert judge(case, found)[0], found


@pytest.mark.parametrize(
    ("name", "seed"),
    [("a burst that rises in 0.2 s", 24), ("a beep", 9), ("driven, then free", 4), ("handled before and after", 14)],
)
def test_a_force_that_happens_to_look_like_a_free_fall_does_not_mislead(name, seed):
    case = SITUATIONS[name](RNG(seed))
    right, held = judge(case, identify(case.record))
    assert right
    assert np.all(held)


@pytest.mark.parametrize(
    "name", ["a step, ζ 1 to 2", "three cycles", "coupled pendulums", "a pendulum with its height"]
)
def test_a_few_samples_or_the_order_of_channels_change_nothing(name):
    record = SITUATIONS[name](RNG(1)).record
    found = identify(record)
    assert [change for change, other in changes(record) if not agree(found, identify(other))] == []


def test_an_overdamped_step_agrees_with_least_squares_and_is_strict_json():
    times = np.arange(1500) / 1000

    def model(t, frequency, zeta, size):
        fast, slow = 2 * np.pi * frequency * (zeta + np.array([1, -1]) * np.sqrt(zeta**2 - 1))
        return size * (fast * np.exp(-slow * t) - slow * np.exp(-fast * t)) / (fast - slow)

    values = model(times, 3, 1.4, 2) + RNG(0).normal(0, 0.004, times.size)
    best = optimize.curve_fit(model, times, values, (3, 1.4, 2))[0]
    found = identify(Record(values, 1000))
    (mode,) = found.modes
    assert (mode.frequency, mode.zeta) == pytest.approx(best[:2], rel=0.02)
    assert mode.decay_time == pytest.approx((1.4 + np.sqrt(0.96)) / (6 * np.pi), rel=0.01)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["modes"][0]["log_decrement"] is None
    assert found.time_fit.fitted == pytest.approx(model(found.time_fit.times, 3, 1.4, 2), abs=0.005)


def test_a_spark_at_the_switch_hides_no_step():
    values = driven(np.arange(3000) > 800, 40, 0.7, 50_000.0) + RNG(0).normal(0, 0.003, 3000)
    values[800:803] += 0.9
    (mode,) = identify(Record(values, 50_000)).modes
    assert (mode.frequency, mode.zeta) == pytest.approx((40, 0.7), rel=0.03)


def test_a_first_order_response_gives_its_time_constant_and_an_oscillator_on_request():
    record = Record(noisy(RNG(0), np.exp(-np.maximum(np.arange(2000) - 200, 0) / 150), 0.002), 1000)
    found = identify(record)
    assert found.modes == ()
    assert "time constant of 0.15 s" in " ".join(found.notes)
    assert identify(record, kind="decay").strongest.decay_time == pytest.approx(0.15, rel=0.02)


def test_a_swing_that_does_not_fall_leads_as_a_tone_with_a_bound():
    record = Record(noisy(RNG(0), np.cos(2 * np.pi * 1.4 * np.arange(500) / 100), 0.01), 100)
    found = identify(record)
    assert (found.modes, found.tones) == ((), (found.steady,))
    assert np.searchsorted(found.steady.interval(), 1.4) == 1
    # The decay rate's standard error, by the Cramér–Rao bound.
    least = 0.01 / np.sqrt(2) * np.sqrt(24 / 500) / 5 / (2 * np.pi * 1.4)
    assert least < found.steady.zeta_bound < 8 * least
    assert str(found).startswith("A steady oscillation at ")
    assert Doubt.NO_FALL in identify(record, kind="decay").strongest.doubts


def test_a_faint_hum_does_not_lead():
    values = steady(RNG(0), 5, 0.02, 128.0, 60) + 0.3 * np.sin(2 * np.pi * 50 * np.arange(7680) / 128)
    found = identify(Record(values, 128))
    assert (found.steady, len(found.tones), len(found.modes)) == (None, 1, 1)


@pytest.mark.parametrize("seed", range(4))
def test_a_decay_on_request_always_gives_an_oscillator(seed):
    rng = RNG(seed)
    values = [rng.standard_normal(300), rng.standard_normal(900).cumsum(), steady(rng, 5, 0.05, 64.0, 30)][seed % 3]
    assert identify(Record(values, 64), kind="decay").modes


def test_a_minor_axis_does_not_overrule_the_swing():
    t = np.arange(600) / 20
    main = np.exp(-0.0165 * t) * np.cos(3.77 * t)
    minor = 0.35 * (np.exp(-0.08 * t) * np.cos(3.76 * t) - 0.4 * np.cos(3.81 * t))
    values = np.column_stack([noisy(RNG(0), main, 0.02), noisy(RNG(1), minor, 0.003)])
    mode = identify(Record(values, 20)).strongest
    assert np.searchsorted(mode.interval("zeta"), 0.0165 / 3.77) == 1
    assert mode.zeta == pytest.approx(0.0165 / 3.77, rel=0.2)


def test_a_height_alone_may_be_at_twice_the_frequency():
    angle = swing(0.5, 0.8, 40, 50.0, viscous=0.005)
    height, sideways = (identify(Record(noisy(RNG(0), part(angle), 0.01), 50)).strongest for part in (np.cos, np.sin))
    assert (Doubt.DOUBLED in height.doubts, Doubt.DOUBLED in sideways.doubts) == (True, False)


def test_lost_frames_are_put_back_and_a_whole_video_gains_none():
    values = noisy(RNG(0), swing(0.8, 0.7, 30, 30.0, viscous=0.008), 0.003)
    lost = [200, 275, 480, 481, 700]
    found = identify(Record(np.delete(values, lost), 30))
    # A frame that is lost at a crest hardly shows, so its place is known only to a quarter of a cycle.
    assert np.flatnonzero(np.isnan(found.record.values)) == pytest.approx(lost, abs=11)
    assert found.strongest.backbone.small_amplitude_frequency == pytest.approx(0.7, rel=0.001)
    for whole in (values, values[(np.arange(1000) * 0.87 + RNG(1).random(1000) / 2).astype(int)]):
        assert identify(Record(whole, 30)).record.samples == whole.size


def test_a_link_on_a_motor_that_creeps_up_to_speed_keeps_its_mode():
    speed = driven(-np.expm1(-np.maximum(np.arange(1500) - 100, 0) / 80), 4, 0.2, 500.0)
    swing = speed + 0.5 * driven(np.arange(1500) > 100, 4, 0.2, 500.0)
    (mode,) = identify(Record(noisy(RNG(0), swing, 0.003), 500)).modes
    assert (mode.frequency, mode.zeta) == pytest.approx((4, 0.2), rel=0.02)


def test_decays_that_were_joined_end_to_end_are_each_fitted():
    t = np.arange(2000) / 20
    found = identify(Record(noisy(RNG(0), np.tile(np.exp(-0.08 * t) * np.cos(4 * t), 3), 0.02), 20))
    assert len(found.decays) == 3
    assert found.strongest.zeta == pytest.approx(0.02, rel=0.02)


def test_a_pendulum_that_is_driven_briefly_is_read_from_its_free_part():
    free = swing(1.0, 1.6, 25, 20.0, viscous=0.008, friction=0.01)
    driven_part = np.cos(2 * np.pi * 1.5 * np.arange(-120, 0) / 20 + RNG(0).normal(0, 0.03, 120).cumsum())
    found = identify(Record(noisy(RNG(0), np.append(driven_part, free), 0.005), 20))
    assert found.decays[0][0] > 5
    assert found.strongest.backbone.small_amplitude_frequency == pytest.approx(1.6, rel=0.005)


def test_a_stray_channel_of_blips_is_no_hammer():
    values = noisy(RNG(0), swing(0.2, 0.65, 120, 100.0, viscous=0.002), 0.005)
    blips = np.isin(np.arange(values.size), [*RNG(1).integers(values.size, size=20), values.size - 9])
    assert identify(Record(np.column_stack([values, 0.01 * blips]), 100)).kind == "decay"


def test_a_damping_that_falls_by_a_quarter_is_not_called_viscous():
    values = swing(1.0, 1.0, 40, 50.0, viscous=0.002, drag=0.005, sine=lambda x: x)
    backbone = identify(Record(noisy(RNG(0), values, 0.001), 50)).strongest.backbone
    assert backbone.zeta[0] < 0.85 * backbone.zeta[-1]
    assert "drag" in backbone.law


def test_a_pace_that_drifts_while_the_swing_hardly_falls_is_not_carried_on():
    t = np.arange(240) / 10
    values = np.exp(-0.002 * t) * np.cos(2 * np.pi * 0.52 * (t + 1e-4 * t**2))
    mode = identify(Record(noisy(RNG(0), values, 0.002), 10)).strongest
    assert (mode.frequency, mode.backbone.small_amplitude_frequency) == pytest.approx((0.521, 0.521), rel=0.01)


def test_a_doubt_that_modes_share_prints_once():
    rng = RNG(0)
    found = identify(Record(steady(rng, 5, 0.01, 64.0, 30) + steady(rng, 9, 0.005, 64.0, 30), 64))
    assert [mode.doubts for mode in found.modes] == [(Doubt.ROUGH,)] * 2
    assert str(found).count(Doubt.ROUGH) == 1
    assert found.to_dict()["modes"][0]["flags"] == ["ROUGH"]


def test_the_first_quarter_of_a_slow_swing_is_no_step():
    modes = [(7.9, 0.007, 1), (50.5, 0.01, 2), (680, 0.02, 12)]
    found = identify(Record(knocks(RNG(0), modes, 2048.0, 10, [0.03], 0.001), 2048))
    assert np.array([(mode.frequency, mode.zeta) for mode in found.modes]) == pytest.approx(
        np.array(modes)[:, :2], 0.02
    )
