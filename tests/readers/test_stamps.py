import numpy as np
import pytest
from uploads import read, saved

from sdofcore import MissingRateError

COUNT = 4000
TICKS = np.arange(COUNT)
NOISE = np.random.default_rng(2).normal(size=COUNT)


def stamped(times, values=NOISE, **options):
    return read(saved(lambda file: np.savez(file, time_s=times, x=values)), "record.npz", **options)


def wave(times, rate=100):
    return np.sin(2 * np.pi * 0.083 * rate * times) + np.sin(2 * np.pi * 0.25 * rate * times + 1)


def with_gaps(kept, values=NOISE):
    return np.where(kept, values, np.nan)


@pytest.mark.parametrize("rate", [128, 256, 300, 512, 640, 800, 990, 1024, 1600, 3200, 25600])
@pytest.mark.parametrize("rounding", [np.round, np.floor])
def test_stamps_rounded_to_milliseconds_give_the_exact_rate_and_the_same_samples(rate, rounding):
    record = stamped(rounding(TICKS / rate * 1000 + 0.3) / 1000)
    assert record.sample_rate == rate
    np.testing.assert_array_equal(record.values, NOISE)


@pytest.mark.parametrize(
    "times",
    [np.floor(TICKS / 100 + 0.37), (TICKS / 100 + 5000).astype(np.float32), [float(f"{t:.4g}") for t in TICKS / 100]],
    ids=["whole seconds", "single precision", "four digits"],
)
def test_other_coarse_stamps_do_too(times):
    record = stamped(times)
    assert record.sample_rate == 100
    np.testing.assert_array_equal(record.values, NOISE)


LOSSES = {
    "one": TICKS != 2000,
    "one at the start": TICKS != 3,
    "a block": (TICKS < 1000) | (TICKS >= 1400),
    "most": (TICKS < 500) | (TICKS >= 3500),
    "a few": np.isin(TICKS, [700, 701, 1900, 3100], invert=True),
    "a tenth": np.r_[True, np.random.default_rng(3).random(COUNT - 2) > 0.1, True],
}


@pytest.mark.parametrize("kept", LOSSES.values(), ids=LOSSES)
@pytest.mark.parametrize(("rate", "jitter"), [(100, 0), (128, 0), (100, 0.1)])
def test_gaps_stay_open(kept, rate, jitter):
    times = np.round((TICKS + jitter * np.random.default_rng(4).normal(size=COUNT)) / rate, 3)
    record = stamped(times[kept], NOISE[kept])
    assert record.sample_rate == rate
    np.testing.assert_array_equal(record.values, with_gaps(kept))
    assert f"{np.sum(~kept):,} sample" in record.notes[-1]


@pytest.mark.parametrize("rate", [800, 3200])
def test_a_gap_stays_open_under_a_coarse_clock(rate):
    kept = LOSSES["a block"]
    record = stamped(np.round(TICKS / rate, 3)[kept], NOISE[kept])
    assert record.sample_rate == rate
    np.testing.assert_array_equal(record.values, with_gaps(kept))


@pytest.mark.parametrize("jitter", [0.05, 0.2, 0.45])
def test_jitter_in_the_stamps_alone_leaves_the_samples_unchanged(jitter):
    values = wave(TICKS / 100) + 0.01 * NOISE
    record = stamped((TICKS + np.random.default_rng(5).uniform(-jitter, jitter, COUNT)) / 100, values)
    assert record.sample_rate == 100
    np.testing.assert_array_equal(record.values, values)


@pytest.mark.parametrize("jitter", [0.05, 0.2, 0.45])
@pytest.mark.parametrize("accumulates", [False, True])
def test_uneven_sampling_is_interpolated_without_damping(jitter, accumulates):
    lateness = np.random.default_rng(6).uniform(-jitter, jitter, COUNT)
    times = (TICKS + (np.cumsum(lateness) if accumulates else lateness)) / 100
    record = stamped(times, wave(times))
    assert np.std(record.values - wave(record.times)) < 0.05
    assert "interpolated" in record.notes[0]


def test_stamps_given_in_batches_leave_the_samples_unchanged():
    record = stamped((TICKS // 10 * 10 + TICKS % 10 * 0.01) / 100, wave(TICKS / 100))
    assert record.sample_rate == 100
    np.testing.assert_array_equal(record.values, wave(TICKS / 100))


@pytest.mark.parametrize(
    ("rows", "note"),
    [
        (np.r_[:50, 51, 50, 52:COUNT], "Sorted 2 rows"),
        (TICKS[::-1], "reversed"),
        (np.r_[:51, 50:COUNT], "1 row with a repeated time"),
        (np.repeat(TICKS, 2), "4,000 rows with a repeated time"),
        (np.r_[:1010, 1000:COUNT], "10 rows with a repeated time"),
    ],
)
def test_swapped_and_repeated_rows_are_put_right_and_named(rows, note):
    record = stamped(TICKS[rows] / 100, NOISE[rows])
    assert record.sample_rate == 100
    np.testing.assert_array_equal(record.values, NOISE)
    assert note in record.notes[-1]


@pytest.mark.parametrize("neighbour", [49, 51])
def test_a_sample_with_its_neighbours_stamp_keeps_its_place(neighbour):
    record = stamped(np.where(TICKS == 50, neighbour, TICKS) / 100)
    np.testing.assert_array_equal(record.values, NOISE)
    assert "repeated time" in record.notes[0]


@pytest.mark.parametrize("stamp", [0, 1e12])
def test_a_wild_stamp_costs_one_sample(stamp):
    record = stamped(np.where(TICKS == 2000, stamp, TICKS / 100))
    np.testing.assert_array_equal(record.values, with_gaps(TICKS != 2000))


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (TICKS % 10 / 100, "goes back"),
        (TICKS / 100 + 1e9 * (TICKS > 2000), "jumps from 20 to"),
    ],
)
def test_a_clock_that_restarts_or_leaps_is_named(times, cause):
    with pytest.raises(MissingRateError, match=cause):
        stamped(times)
    np.testing.assert_array_equal(stamped(times, sample_rate=100).values, NOISE)


def test_of_joined_runs_the_longest_is_read_and_with_a_given_rate_all():
    record = stamped(TICKS % 2500 / 100)
    np.testing.assert_array_equal(record.values, NOISE[:2500])
    assert "1,500 rows of another run, as the time goes back from 24.99 to 0" in record.notes[0]
    np.testing.assert_array_equal(stamped(TICKS % 2500 / 100, sample_rate=100).values, NOISE)


def test_a_given_rate_overrides_the_stamps_and_keeps_their_gaps():
    kept = LOSSES["a block"]
    record = stamped(TICKS[kept] / 100, NOISE[kept], sample_rate=50)
    assert record.sample_rate == 50
    np.testing.assert_array_equal(record.values, with_gaps(kept))
    assert "gives 100 Hz" in record.notes[-1]


@pytest.mark.parametrize(("origin", "start"), [(-0.5, -0.5), (12.5, 12.5), (86000, 0), (1.7e9, 0)])
def test_only_a_small_origin_is_kept(origin, start):
    assert stamped(origin + TICKS / 100).start == start


def to_digits(times, digits):
    return np.array([float(f"{t:.{digits}g}") for t in times])


@pytest.mark.parametrize("rate", [24, 25, 29.97, 30, 59.94, 60, 120, 240])
@pytest.mark.parametrize("digits", [3, 4])
def test_stamps_of_few_digits_leave_the_samples_unchanged(rate, digits):
    record = stamped(to_digits(TICKS / rate, digits), wave(TICKS / rate, rate))
    assert record.sample_rate == pytest.approx(rate, rel=1e-9)
    np.testing.assert_array_equal(record.values, wave(TICKS / rate, rate))


@pytest.mark.parametrize("lost", [[40], [100, 101, 250], range(500, 520)])
def test_frames_lost_under_stamps_of_three_digits_leave_gaps(lost):
    kept = np.isin(TICKS, lost, invert=True)[:900]
    record = stamped(to_digits(TICKS[:900] / 30, 3)[kept], NOISE[:900][kept])
    assert record.sample_rate == 30
    # Stamps known to 0.1 s place a gap only to within three frames.
    assert np.count_nonzero(record.values[kept] != NOISE[:900][kept]) <= 6
    assert record.samples == 900


@pytest.mark.parametrize("steps", [1, 10, 1000])
def test_static_steps_before_the_clock_restarts_are_left_out(steps):
    record = stamped(np.r_[np.arange(1, steps + 1) / steps, (TICKS + 1) / 100], np.r_[np.ones(steps), NOISE])
    np.testing.assert_array_equal(record.values, NOISE)
    assert "another run" in record.notes[0]


@pytest.mark.parametrize(
    ("interval", "rate"),
    [(0.000977, 1024), (0.00195, 512), (0.0333, 30), (9.76563e-4, 1024), (np.float32(1e-4), 1e4), (0.003, 1000 / 3)],
)
def test_a_rounded_interval_gives_the_rate_that_it_stands_for(interval, rate):
    record = read(saved(lambda file: np.savez(file, dt=interval, x=NOISE)), "record.npz")
    assert record.sample_rate == pytest.approx(rate, rel=1e-12)


@pytest.mark.parametrize("rate", [1280, 12500, 40000, 250000])
def test_an_oscilloscopes_times_of_three_digits_give_its_round_rate(rate):
    # Spreadsheets round a half away from zero, which stretches times that run through it.
    record = stamped([float(f"{t:.2e}") for t in (TICKS - COUNT // 2) / rate * (1 + 1e-9)])
    assert record.sample_rate == rate
    np.testing.assert_array_equal(record.values, NOISE)


def test_times_added_up_in_single_precision_yield_to_the_stated_rate():
    times = np.cumsum(np.full(COUNT, 1 / 1280, np.float32))
    assert read(saved(lambda file: np.savez(file, t=times, x=NOISE, fs=1280)), "a.npz").sample_rate == 1280


@pytest.mark.parametrize("slow", [0.015, 0.02, 0.05])
@pytest.mark.parametrize("fast_rows", [300, 2000])
def test_a_rate_that_changes_is_named_and_keeps_the_signal_true_to_time(slow, fast_rows):
    times = np.cumsum(np.repeat([0.01, slow], [fast_rows, COUNT - fast_rows]))
    record = stamped(times.round(3), wave(times, rate=10))
    assert "rate changes" in " ".join(record.notes)
    # The grid may end up to half a step after the last sample, which is not extrapolated.
    np.testing.assert_allclose(record.values[:-1], wave(record.times[:-1], rate=10), atol=0.005)


@pytest.mark.parametrize("fast", [173, 230])
def test_what_only_the_faster_rate_can_show_does_not_fold_down(fast):
    times = np.cumsum(np.repeat([1 / fast, 0.01], COUNT // 2))
    record = stamped(times, np.exp(-times) * np.sin(2 * np.pi * 75 * times))
    assert record.sample_rate == fast
    np.testing.assert_allclose(record.values, np.exp(-record.times) * np.sin(2 * np.pi * 75 * record.times), atol=1e-3)


def test_gaps_under_a_changing_rate_are_counted_on_the_grid():
    times = np.cumsum(np.repeat([0.01, 0.015, 3, 0.015], [2000, 1000, 1, 999]))
    record = stamped(times.round(3), wave(times, rate=10))
    assert f"1 gap, of {np.isnan(record.values).sum()} samples" in record.notes[-1]


def test_a_short_spell_at_half_the_rate_leaves_gaps():
    kept = (TICKS < 3000) | (TICKS % 2 == 1)
    np.testing.assert_array_equal(stamped(TICKS[kept] / 100, NOISE[kept]).values, with_gaps(kept))
