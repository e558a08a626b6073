import numpy as np
import pytest
from scipy.io import savemat
from uploads import zipped

from sdofcore import read_record

TIMES = np.arange(200) / 2000
VOLTS = np.sin(700 * TIMES)


def quantity(name, symbol, unit, values):
    cells = "".join(f"<value>{value:G}</value>" for value in values)
    labels = f"<quantity>{name}</quantity><symbol>{symbol}</symbol><unit>{unit}</unit>"
    return f"<channels><channel>{labels}<values>{cells}</values></channel></channels>"


@pytest.mark.parametrize("is_zipped", [True, False])
def test_a_labx_file_gives_its_signal_and_not_its_spectrum(tmp_path, is_zipped):
    quantities = [
        ("Index", "n", "", range(200)),
        ("Zeit", "t", "s", TIMES),
        ("Frequenz", "f", "Hz", range(129)),
        ("Spannung", "U_A1", "V", VOLTS),
        ("Neue Größe", "f_1", "V", range(129)),
    ]
    body = "".join(quantity(*each) for each in quantities)
    text = f'\ufeff<?xml version="1.0"?><cassylab><allchannels>{body}</allchannels></cassylab>'
    (tmp_path / "circuit.labx").write_bytes(zipped({"data.xml": text}) if is_zipped else text.encode())
    record = read_record(tmp_path / "circuit.labx")
    assert (record.sample_rate, record.units) == (pytest.approx(2000), ("V",))
    assert record.values.ravel() == pytest.approx(VOLTS, abs=1e-5)
    assert "f_1" in " ".join(record.notes)


def test_the_rate_that_a_card_really_ran_at_is_read(tmp_path):
    savemat(tmp_path / "gyro.mat", {"data": VOLTS, "ActualRate": 1000, "duration": 0.2})
    assert read_record(tmp_path / "gyro.mat").sample_rate == 1000


@pytest.mark.parametrize("extra", [-1, 1])
def test_a_time_that_is_one_value_off_is_still_the_clock(tmp_path, extra):
    savemat(tmp_path / "sweep.mat", {"times": np.arange(200 + extra) / 2000, "output": VOLTS})
    record = read_record(tmp_path / "sweep.mat")
    assert record.sample_rate == pytest.approx(2000)
    assert record.values.ravel() == pytest.approx(VOLTS[: 200 + extra])


def test_a_structure_that_moves_comes_before_one_that_is_constant(tmp_path):
    parts = {"Distance": 0 * VOLTS, "Theta": VOLTS}
    savemat(tmp_path / "run.mat", {name: {"time": TIMES, "signals": {"values": x}} for name, x in parts.items()})
    assert read_record(tmp_path / "run.mat").values.ravel() == pytest.approx(VOLTS)


def test_a_setting_named_time_is_no_heading(tmp_path):
    counts = np.round(100 * VOLTS)
    settings = "Memory Length,200,\nSampling Period,4.000E-06,\nTime, ,\nMode,Fast,\nWaveform Data,\n"
    (tmp_path / "scope.CSV").write_text(settings + "".join(f"{count:.0f},\n" for count in counts))
    record = read_record(tmp_path / "scope.CSV")
    assert (record.sample_rate, record.values.ravel().tolist()) == (250_000, counts.tolist())
