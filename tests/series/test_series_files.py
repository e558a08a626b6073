"""Values in names and tables, as people write them, and `sdof series`."""

import json
import math
import zipfile

import numpy as np
import pytest

from sdofcore.cli import main
from sdofcore.series import Experiment, Trial, gathered, read_table, read_value, recordings_in
from sdofcore.series.values import values_in


@pytest.mark.parametrize(
    ("names", "numbers", "unit"),
    [
        ("10cm.txt|25cm.txt", [10, 25], "cm"),
        ("L=14.0.csv|L=15.5.csv", [14, 15.5], ""),
        ("L=320 (bis).csv|L=321.csv", [320, 321], ""),
        ("212mm sorted_angle_vs_time.txt|98mm sorted_angle_vs_time.txt", [212, 98], "mm"),
        ("120mm_Trial_1.csv|120mm_Trial_2.csv|160mm_Trial_3.csv", [120, 120, 160], "mm"),
        ("120mm_Trial_1.csv|120mm_Trial_2.csv", [120, 120], "mm"),
        ("10Ohm_2.lab|20Ohm_1.lab", [10, 20], "Ω"),
        ("2.2_8.2ohm.csv|2.2_15ohm.csv", [8.2, 15], "Ω"),
        ("molla_0.1223kg_2.csv|molla_0.2kg_1.csv", [0.1223, 0.2], "kg"),
        ("harm0.22uF_b3.txt|harm0.47uF_b1.txt", [0.22, 0.47], "μF"),
        ("Q5_2point5_critical.txt|Q5_4point7_critical.txt", [2.5, 4.7], ""),
        ("100_RPM_10_INCH.txt|100_RPM_12_INCH.txt", [10, 12], "in"),
        ("lab/19,6Ohm/messung1.lab|lab/130Ohm/messung2.lab", [19.6, 130], "Ω"),
        ("M10/0_3A_Aufgabe_1_M10.csv|M10/0_4A_Aufgabe_1_M10.csv|M10/1_0A_Aufgabe_1_M10.csv", [0.3, 0.4, 1], "A"),
        ("0_20cm.csv|1_30cm.csv|2_40cm.csv", [20, 30, 40], "cm"),
        ("Ann 50 cm 2026-03-01 10-15-00.zip|Bo 70cm 2026-03-02 11-00-09.zip", [50, 70], "cm"),
        ("pendulum_40.csv|pendulum_80.csv", [40, 80], ""),
        ("8047.txt|8048.txt|8055.txt", None, ""),
        ("trial1.csv|trial7.csv", None, ""),
        ("data_1a.csv|data_2a.csv", None, ""),
        ("motion_2026-03-01_10-15-00.csv|motion_2026-03-01_10-19-30.csv", None, ""),
    ],
)
def test_the_value_is_the_number_that_differs_among_the_names(names, numbers, unit):
    names = tuple(names.split("|"))
    assert list(values_in(names)) == ([(number, unit) for number in numbers] if numbers else [None] * len(names))


def test_typed_values():
    assert [read_value(text) for text in ("49,5 CM", " .5", "2 kohm")] == [(49.5, "cm"), (0.5, ""), (2, "kΩ")]
    for text in ("1,200", "nan", "4 5", ""):
        with pytest.raises(ValueError, match=r"could be|not a number"):
            read_value(text)


@pytest.mark.parametrize(
    "content",
    [
        b"file,length (cm)\nb.csv,70.5\na.csv,50\n",
        "Datei;Länge [cm]\r\nb.csv;70,5\r\na.csv;50\r\n".encode("cp1252"),
        "name\tvalue\nA\t50 cm\nB\t705mm\n".encode("utf-16"),
        b"sep=;\nPendulums;\n\nfile;length\n;m\na.csv;0,5\nb.csv;0,705\nMean;0,6\n",
        b"a.csv,50cm\nb.csv,70.5cm\n",
        b"length (cm)\n50\n70,5\n",
        b"trial length_cm period\n1 50 1.4\n2  70.5 1.7\n",
    ],
)
def test_tables_of_values(content):
    results = [Trial("lab/b.csv"), Trial("lab/a.csv"), read_table(content, values_only=True)]
    fit = gathered(Experiment(unit="cm"), results).fit()
    assert [(point.name, point.value) for point in fit.points] == [("lab/a.csv", 50), ("lab/b.csv", 70.5)]


def test_a_table_of_timed_periods_is_an_experiment_and_a_recording_is_not():
    fit = read_table(b"L (cm),T (s)\n25,1.003\n100,2.006\n").fit()
    assert fit.parameters["g"].value == pytest.approx(9.81, abs=0.01)
    assert read_table(b"time,length,frequency\n0,1,2\n") is read_table(b"frequency,amplitude\n1,2\n") is None


def test_a_phones_export_is_one_recording(tmp_path):
    with zipfile.ZipFile(tmp_path / "50cm.zip", "w") as archive:
        for name in ("Raw Data.csv", "meta/device.csv", "meta/time.csv"):
            archive.writestr(name, "1")
    assert recordings_in(tmp_path / "50cm.zip", "50cm.zip") == []


def test_the_command_gives_g_from_a_zip_and_again_from_its_table(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    times, rng = np.arange(0, 30, 0.04), np.random.default_rng(0)
    with zipfile.ZipFile("lab.zip", "w") as archive:
        for name, length in (("40cm", 0.4), ("0.6m", 0.6), ("80cm", 0.8), ("100cm", 1.0)):
            swing = np.exp(-0.05 * times) * np.cos(math.sqrt(9.81 / length) * times) + rng.normal(0, 0.01, times.size)
            archive.writestr(f"{name}.csv", "time,x\n" + "".join(map("{},{}\n".format, times, swing)))
        archive.writestr("50cm.csv", "nothing")

    def run(*arguments):
        assert main(["series", *arguments, "--json", "--workers=1"]) == 0
        return json.loads(capsys.readouterr().out)

    first = run("lab.zip", "--out", "table.csv", "--value-error", "2mm")
    low, high = first["parameters"]["g"]["interval"]
    assert 9.6 < low < 9.8 < 9.82 < high < 10
    assert [(point["value"], point["used"]) for point in first["points"]] == [
        (n, n != 50) for n in (60, 40, 50, 80, 100)
    ]
    assert run("table.csv")["parameters"]["g"]["interval"] == pytest.approx([low, high])
    assert main(["series", "lab.zip", "--out", "table.csv"]) == 1
    assert "nothing is overwritten" in capsys.readouterr().err
