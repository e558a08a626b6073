import json

import numpy as np
import pytest

import sdofcore as sd
from sdofcore.cli import main

MODE = sd.Oscillator(316.2, 0.02)


def written(tmp_path, header, *columns):
    path = tmp_path / "record.csv"
    np.savetxt(path, np.column_stack(columns), delimiter=",", header=header, comments="")
    return path


def sparse(rate=20, count=1500):
    return sd.simulate(MODE, times=np.random.default_rng(0).uniform(0, count / rate, count), noise=0.05, rng=0)


@pytest.mark.parametrize(
    ("header", "factor", "time_unit"),
    [("time (ms),x,x_err", 1e-3, "s"), ("BJD,y,dy", 1, "day"), ("t,x,sigma", 1, "unit"), ("", 1, "unit")],
)
def test_times_errors_and_units_are_read_as_they_stand(tmp_path, header, factor, time_unit):
    made, errors = sparse(count=200), np.linspace(0.1, 0.2, 200)
    record = sd.read_uneven(written(tmp_path, header, made.times, made.values, errors))
    assert record.times == pytest.approx(factor * made.times, rel=1e-12)
    assert (record.values.tolist(), record.errors.tolist()) == (made.values.tolist(), errors.tolist())
    assert record.time_unit == time_unit
    assert ("no known unit" in " ".join(record.notes)) == (time_unit == "unit")


def test_a_lone_signals_errors_may_stand_anywhere(tmp_path):
    made, errors = sparse(count=200), np.linspace(0.1, 0.2, 200)
    record = sd.read_uneven(written(tmp_path, "err,time (s),x", errors, made.times, made.values))
    assert record.errors.tolist() == errors.tolist()


def test_shuffled_doubled_and_empty_rows_give_the_same_record(tmp_path):
    made = sparse(count=200)
    rows = np.random.default_rng(0).permutation(np.r_[:200, :5])
    path = written(tmp_path, "time (s),x", [*made.times[rows], 3.3], [*made.values[rows], np.nan])
    assert sd.read_uneven(path).values.tolist() == made.values.tolist()


def test_a_second_signal_and_errors_in_another_unit_are_not_taken_for_errors(tmp_path):
    made = sparse(count=200)
    assert sd.read_uneven(written(tmp_path, "", made.times, made.values, made.values[::-1])).errors is None
    record = sd.read_uneven(written(tmp_path, "time (s),x,err", made.times, made.values, np.linspace(200, 300, 200)))
    assert record.errors is None and "another unit" in record.notes[-1]


@pytest.mark.parametrize("options", [[], ["--method", "kernel"]])
@pytest.mark.parametrize("rate", [20, 150])
def test_the_command_takes_the_exact_route_and_says_so(tmp_path, capsys, rate, options):
    made = sparse(rate)
    assert not main(["fit", str(written(tmp_path, "time (s),x", made.times, made.values)), "--json", *options])
    result = json.loads(capsys.readouterr().out)
    assert [mode["frequency"] for mode in result["modes"]] == pytest.approx([MODE.frequency], abs=0.7)
    assert any("own times" in note for note in result["notes"])


def test_an_accelerometer_at_random_times_gives_its_mode(tmp_path):
    dense = sd.simulate(MODE, duration=30, sample_rate=1000, quantity="acceleration", anti_alias=200, noise=0.02, rng=0)
    kept = np.random.default_rng(0).random(dense.samples) < 0.05
    fit = sd.fit_kernel_sum(
        sd.read_as_sampled(written(tmp_path, "time (s),a (g)", dense.times[kept], dense.values[kept]))
    )
    assert fit.strongest.frequency == pytest.approx(MODE.frequency, abs=0.7)
    assert fit.strongest.zeta == pytest.approx(MODE.zeta, rel=0.3)
    assert "velocity's kernel" in str(fit)


@pytest.mark.parametrize("kind", ["jitter", "late stamps", "oversampled", "gaps"])
def test_what_a_grid_can_hold_stays_on_it(tmp_path, kind):
    generator, even = np.random.default_rng(0), np.arange(2000) / 200
    times = {
        "jitter": even + generator.normal(0, 0.05, 2000) / 200,
        "late stamps": even,
        "oversampled": (even + generator.uniform(-0.45, 0.45, 2000) / 200) / 20,
        "gaps": even[generator.random(2000) < 0.9],
    }[kind]
    values = sd.simulate(MODE, times=times, noise=0.01, rng=0).values
    stamps = times + generator.uniform(0, 0.9, 2000) / 200 if kind == "late stamps" else times
    path = written(tmp_path, "time (s),x", stamps, values)
    assert np.array_equal(sd.read_as_sampled(path).values, sd.read_record(path).values, equal_nan=True)
