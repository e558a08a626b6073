import zipfile

import numpy as np
import pytest
from scipy.io import savemat

from sdofcore import read_record

TIMES = np.arange(200) / 2000
VOLTS = np.sin(700 * TIMES)


def quantity(name, symbol, unit, values):
    cells = "".join(f"<value>{value:G}</value>" for value in values)
    labels = f"<quantity>{name}</quantity><symbol>{symbol}</symbol><unit>{unit}</unit>"
    return f"<channels><channel>{labels}<values>{cells}</values></channel></channels>"


def test_a_labx_file_gives_its_signal_and_not_its_spectrum(tmp_path):
    quantities = [
        ("Index", "n", "", range(200)),
        ("Zeit", "t", "s", TIMES),
        ("Frequenz", "f", "Hz", range(129)),
        ("Spannung", "U_A1", "V", VOLTS),
        ("Neue Größe", "f_1", "V", range(129)),
    ]
    body = "".join(quantity(*each) for each in quantities)
    with zipfile.ZipFile(tmp_path / "circuit.labx", "w") as archive:
        archive.writestr("data.xml", f"<cassylab><allchannels>{body}</allchannels></cassylab>")
    record = read_record(tmp_path / "circuit.labx")
    assert (record.sample_rate, record.units) == (pytest.approx(2000), ("V",))
    assert record.values.ravel() == pytest.approx(VOLTS, abs=1e-5)
    assert "f_1" in " ".join(record.notes)


def test_the_rate_that_a_card_really_ran_at_is_read(tmp_path):
    savemat(tmp_path / "gyro.mat", {"data": VOLTS, "ActualRate": 1000, "duration": 0.2})
    assert read_record(tmp_path / "gyro.mat").sample_rate == 1000
