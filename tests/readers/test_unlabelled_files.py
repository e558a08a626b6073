"""Files that leave the time's unit, or what a column is for, to be worked out."""

import numpy as np
import pandas as pd
import pytest
from uploads import read

from sdofcore import MissingRateError

RNG = np.random.default_rng(8)
ROWS = np.arange(1200)
SWING = (np.exp(-ROWS / 500) * np.cos(0.3 * ROWS) + RNG.normal(0, 0.01, ROWS.size)).round(4)
SQUARE = 5.0 * (ROWS // 200 % 2)


def csv(header=True, **columns):
    return pd.DataFrame(columns).to_csv(index=False, header=header)


@pytest.mark.parametrize(("step", "unit"), [(10, "milli"), (10_000, "micro"), (10_000_000, "nano")])
def test_a_loggers_ticks_are_in_the_only_believable_unit(step, unit):
    record = read(csv(timestamp=step * (ROWS + 731), x=SWING))
    assert record.sample_rate == pytest.approx(100)
    assert f"read as {unit}seconds" in record.notes[-1]


def test_a_stopwatch_counts_seconds():
    times = (21 * ROWS[:100] + RNG.normal(0, 0.3, 100)).round(1)
    assert read(csv(time=times, x=SWING[:100])).sample_rate == pytest.approx(1 / 21, rel=1e-3)


@pytest.mark.parametrize(
    "times",
    [ROWS, 112 * ROWS, 1000 * ROWS, 60 * ROWS, 3600 * ROWS, 10 * ROWS[:500], (ROWS[:100] * 100 / 3).round(2)],
    ids=["rows", "ms or µs", "1 Hz or 1 kHz", "minutes", "hours", "a slow balance", "a video's ms"],
)
def test_a_time_that_two_units_would_fit_is_asked_about(times):
    with pytest.raises(MissingRateError, match="no known unit"):
        read(csv(time=times, x=SWING[: len(times)]))


def test_an_unnamed_time_may_stand_anywhere():
    record = read(csv(False, a=SWING, t=ROWS / 100, b=-SWING))
    assert (record.sample_rate, record.values.T.tolist()) == (100, [SWING.tolist(), (-SWING).tolist()])


def test_the_milliseconds_between_rows_give_the_rate():
    record = read(csv(False, a=SWING, dt=np.r_[0, np.resize([19, 20, 21], 1199)]))
    assert (record.sample_rate, record.channels) == (pytest.approx(50, rel=1e-3), 1)


def test_a_late_clock_that_jitters_is_no_logarithmic_axis():
    times = 1_632_414_477_504 + 20 * ROWS - 8 * (ROWS % 100 == 7)
    assert read(csv(False, t=times, x=SWING)).sample_rate == pytest.approx(50, rel=1e-3)


def test_many_pairs_with_no_leading_zero_are_two_counts():
    counts = {"a": (1000 + 200 * SQUARE).astype(int), "b": (2000 + 900 * SWING).astype(int)}
    assert read(csv(False, **counts), sample_rate=100).values.T.tolist() == [c.tolist() for c in counts.values()]


@pytest.mark.parametrize(
    ("other", "values", "response", "quantities"),
    [
        ("inputvalues", np.sin(1e-3 * ROWS**2), "outputvalues", ("force", None)),
        ("input", 1.0 * np.exp(-((ROWS - 50) ** 2)), "position", ("force", "displacement")),
        ("Input 1", np.sin(ROWS), "Input 2", (None, None)),
        ("input acceleration", np.sin(ROWS), "output acceleration", ("acceleration", "acceleration")),
        ("Vin", SQUARE, "Vout", (None,)),
        ("setpoint", np.tanh(ROWS / 99), "angle", (None,)),
        ("Confidence", RNG.uniform(0.9, 1, ROWS.size), "x", (None,)),
    ],
)
def test_an_input_is_a_force_and_a_command_is_no_signal(other, values, response, quantities):
    record = read(csv(t=ROWS / 100, **{other: values.round(4), response: SWING}))
    assert (record.quantities, record.names[-1]) == (quantities, response)


def test_a_noisy_square_wave_is_no_slow_sensor():
    spikes = np.where(RNG.random(ROWS.size) < 0.1, RNG.normal(0, 0.3, ROWS.size).round(3), 0)
    assert read(csv(t=ROWS / 100, a=1 + SQUARE + spikes, b=SWING)).names == ("a", "b")


def test_a_date_above_the_names_is_not_taken_for_them():
    table = csv(**{"Sample": ROWS, "A (V)": SWING, "B (V)": -SWING, "C (V)": 2 * SWING})
    assert read("#Date Time: 2024-04-19 11:08:33.339\n\n" + table, sample_rate=100).names == ("A", "B", "C")


@pytest.mark.parametrize("unit", ["milisegundos", "milissegundos", "Millisekunden", "millisecondi", "msek"])
def test_a_unit_of_time_is_known_in_other_languages(unit):
    assert read(csv(**{f"tempo ({unit})": 10 * ROWS[:99], "x": SWING[:99]})).sample_rate == 100


@pytest.mark.parametrize(
    "clock",
    [
        {"Hour": 9, "Minute": 30, "Second": ROWS // 100, "Millisecond": ROWS % 100 * 10},
        {"sec": 1_600_000_000 + ROWS // 100, "nanosec": ROWS % 100 * 10**7},
        {"Time": [f"09:30:{row // 100:02d}" for row in ROWS], "ms": ROWS % 100 * 10},
    ],
)
def test_the_parts_of_a_time_are_one_clock_and_no_signals(clock):
    record = read(csv(**clock, x=SWING))
    assert (record.sample_rate, record.values.tolist()) == (pytest.approx(100), SWING.tolist())


def test_a_height_and_a_distance_are_no_hours_and_seconds():
    assert read(csv(t=ROWS / 100, h=ROWS**2 / 1e3, s=SWING)).names == ("h", "s")


@pytest.mark.parametrize("row", ["({}, {})", "[{}, {}],", "{{{},{}}},", r"b'{},{}\r\n'"])
def test_rows_are_read_as_programs_print_them(row):
    record = read("\n".join(map(row.format, ROWS / 100, SWING)))
    assert (record.sample_rate, record.values.tolist()) == (100, SWING.tolist())


def test_a_lone_column_keeps_its_negative_numbers_in_brackets():
    text = "\n".join(f"({-value:.4f})" if value < 0 else f"{value:.4f}" for value in SWING)
    assert read("x\n" + text.replace(".", ","), sample_rate=100).values.tolist() == SWING.tolist()


def test_settings_above_indented_samples_are_no_samples():
    settings = "Model,DLM\nBlockNumber,1\nBlockSize,1200\nSampleRate,100\nHOffset,-5.0\n"
    record = read(settings + "".join(f",{value}\n" for value in SWING))
    assert (record.sample_rate, record.values.tolist()) == (100, SWING.tolist())
