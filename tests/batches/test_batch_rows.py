"""What `sdof batch` reads, and the rows that it writes."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from batches.records import RATE, save, snapshot, vibration
from scipy.signal import lfilter

from sdofcore import Tone, identify, read_record
from sdofcore.batch.rows import Row, line

COLUMNS = (
    "file window_start window_end mode frequency frequency_low frequency_high zeta zeta_low zeta_high error "
    "strength doubts kind small_amplitude_frequency small_amplitude_frequency_low small_amplitude_frequency_high notes"
)


def expected(path, **keywords):
    modes = identify(read_record(path), **keywords).modes
    return [[mode.frequency, *mode.interval("frequency"), mode.zeta, *mode.interval("zeta")] for mode in modes]


def numbers(rows):
    return [[float(row[name]) for name in COLUMNS.split()[4:10]] for row in rows]


def windows(batch):
    return [(float(row["window_start"]), float(row["window_end"])) for row in batch.rows()]


def test_a_row_for_each_mode_and_for_a_file_with_none_or_an_error(batch):
    save("in/a.csv", vibration(4, 11))
    save("in/b.csv", np.random.default_rng(0).normal(size=2000))
    Path("in/c.wav").write_text("no sound")
    Path("notes.pdf").write_text("%PDF-1.4")
    assert batch("in", "notes.pdf") == 1

    table = pd.read_csv("out.csv")
    assert list(table) == COLUMNS.split()
    assert list(table["file"]) == ["in/a.csv", "in/a.csv", "in/b.csv", "in/c.wav", "notes.pdf"]
    assert list(table["frequency"][:2]) == pytest.approx([4, 11], rel=0.02)
    assert numbers(batch.rows()[:2]) == expected("in/a.csv")
    assert batch.column("mode") == ["1", "2", "", "", ""]
    assert list(table["error"].notna()) == [False, False, False, True, True]
    assert "a PDF document" in batch.said
    assert "100%" in batch.said


def test_the_options_reach_the_reader_and_the_fit(batch):
    np.savetxt("a.txt", np.c_[vibration(3), vibration(4, 11)])
    assert batch("a.txt", out="no-rate.csv") == 1
    assert "--rate" in batch.said
    assert batch("a.txt", "--rate", "100", "--channel", "2", "--band", "15", "30", "--quantity", "displacement") == 0
    record = read_record("a.txt", sample_rate=100, channel=1, quantity="displacement")
    assert batch.column("frequency") == [str(mode.frequency) for mode in identify(record, band=(15, 30)).modes]
    assert float(*batch.column("frequency")) == pytest.approx(22, rel=0.02)


def test_a_decay_gives_its_small_amplitude_frequency_and_a_guessed_unit_is_noted(batch):
    times = np.arange(3000) / RATE
    swing = np.exp(-0.1 * times) * np.cos(2 * np.pi * 2 * times) + np.random.default_rng(0).normal(0, 0.002, 3000)
    save("a.csv", swing, time="time")
    assert batch("a.csv", "--kind", "decay") == 0
    (row,) = batch.rows()
    low, small, high = (float(row[f"small_amplitude_frequency{end}"]) for end in ("_low", "", "_high"))
    assert low < small < high
    assert (row["kind"], small) == ("decay", pytest.approx(2, rel=1e-3))
    assert "read as seconds" in row["notes"]
    assert "notes say" in batch.said
    assert batch("a.csv") == 1
    assert "--kind decay" in batch.said


def test_a_named_force_is_used_in_every_window(batch):
    force = np.random.default_rng(0).normal(size=6000)
    pole = np.exp(2 * np.pi * 5 * (-0.02 + 1j) / RATE)
    np.savetxt("a.txt", np.c_[force, lfilter([0, 1], np.poly([pole, pole.conjugate()]).real, force)], "%.4f")
    assert batch("a.txt", "--rate", "50", "--force", "1", "--every", "60") == 0
    assert batch.column("kind") == ["forced"] * 2
    assert [float(value) for value in batch.column("zeta")] == pytest.approx([0.02] * 2, rel=0.05)


def test_a_steady_oscillation_has_a_row_with_a_bound_on_its_damping(batch, monkeypatch):
    tone = Tone(7.0, 1.0, 1e-4, 2e-4)
    monkeypatch.setattr("sdofcore.identify", lambda *record, **named: replace(identify(*record, **named), steady=tone))
    save("a.csv")
    assert batch("a.csv") == 0
    steady, mode = batch.rows()
    cells = [steady[name] for name in ("kind", "mode", "frequency", "zeta", "zeta_low", "zeta_high")]
    assert (cells, mode["mode"]) == (["steady", "", "7.0", "", "0.0", "0.0002"], "1")
    assert "1 mode, 1 steady oscillation and 0 errors" in batch.said


def test_a_name_in_a_note_begins_no_formula():
    assert line(Row("a.csv", notes="=1 'x;=2'"), ["notes"]) == b"'=1 'x;'=2'\n"


def test_folders_give_each_record_once_in_order_and_nothing_else(batch):
    names = ["in/run2.csv", "in/run10.CSV", "in/sub/a.csv"]
    for name in [*names, "in/.hidden.csv", "in/.git/a.csv", "in/~$book.xlsx", "in/notes.md"]:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    Path("in/a-link.csv").symlink_to("run2.csv")
    Path("in/sub/up").symlink_to("..")
    Path("empty").mkdir()
    batch("in", "--report", out="in/first.csv")
    assert "passed over 1 file" in batch.said

    for _ in range(2):
        everything = [str(path) for path in Path("in").glob("out*")]
        batch("in/sub", "in", "./in/../in/run2.csv", "empty", *everything, "--report", out="in/out.csv")
        assert [os.path.normpath(row["file"]) for row in batch.rows("in/out.csv")] == names
    assert "no records in 'empty'" in batch.said


def test_what_cannot_be_opened_is_an_error_row(batch):
    os.mkfifo("pipe.csv")
    Path("link.csv").symlink_to("gone.csv")
    with Path("huge.csv").open("wb") as file:
        file.truncate(2 * 10**9)
    assert batch(".") == 1
    for cause, error in zip(["over the limit", "No such file", "a pipe"], batch.column("error"), strict=True):
        assert cause in error


def test_odd_names_stay_text_and_are_known_again(batch):
    odd = ['a,"b".csv', "c\nd\r.csv", "変位.csv"]
    risky = ["=1+1.csv", "+a.csv", "-a.csv", "@a.csv", " a.csv"]
    for name in [*odd, *risky, os.fsdecode(b"caf\xe9.csv"), "007"]:
        Path(name).touch()
    batch(".", "007")
    spelled = {*odd, *(f"./{name}" for name in [*risky, "007"]), r"caf\xe9.csv"}
    assert set(batch.column("file")) == set(pd.read_csv("out.csv")["file"]) == spelled
    batch(".")
    assert (batch.jobs, len(batch.rows())) == ([], len(spelled))


def test_windows_are_fitted_as_identify_fits_them_from_one_reading(batch):
    save("a.csv", np.r_[vibration(5), np.zeros(60 * RATE), np.full(60 * RATE, np.nan), vibration(6, duration=100)])
    assert batch("a.csv", "--every", "60") == 1
    assert windows(batch) == [(0, 60), (60, 120), (120, 180), (180, 240), (240, 280)]
    assert [bool(error) for error in batch.column("error")] == [False, True, True, False, False]
    assert numbers(batch.rows()[3:4]) == expected("a.csv", window=(180, 240))
    assert [job for job, _ in batch.jobs] == ["read_file"] + 4 * ["fit_window"]


@pytest.mark.parametrize(
    ("duration", "options", "ends"),
    [
        (60, "--every 30", [30, 60]),
        (60.02, "--every 30", [30, 60.02]),
        (64, "--every 30", [30, 60, 64]),
        (64, "--every 30 --band 4 6", [30, 64]),
        (20, "--every 1e300", [20]),
    ],
)
def test_a_remainder_too_short_to_fit_joins_the_last_window(batch, duration, options, ends):
    save("a.csv", vibration(duration=duration))
    assert batch("a.csv", *options.split()) == 0
    assert sorted({end for _, end in windows(batch)}) == ends


@pytest.mark.parametrize(("every", "cause"), [("1e-300", "under 32 samples"), ("1", "60 windows, over the limit")])
def test_absurd_windows_are_one_error_row(batch, monkeypatch, every, cause):
    monkeypatch.setattr("sdofcore.batch.windows.MAX_WINDOWS", 50)
    save("a.csv")
    assert batch("a.csv", "--every", every) == 1
    (error,) = batch.column("error")
    assert cause in error


def test_a_record_in_years_brings_a_column_for_the_unit(batch):
    save("a.csv")
    save("b.csv", time="year", rate=1)
    save("c.csv")
    assert batch(".", "--every", "1500") == 0
    assert batch.column("frequency_unit") == ["Hz", "cycles/year", "cycles/year", "Hz"]
    assert windows(batch) == [(0, 60), (0, 1500), (1500, 3000), (0, 60)]


@pytest.mark.parametrize(
    ("arguments", "out", "cause"),
    [
        ("a.csv absent", "out.csv", "no file or folder 'absent'"),
        ("empty", "out.csv", "no records in 'empty'"),
        ("a.csv", "a.csv", "the output"),
        (".", "mine.csv", "choose another --out"),
        ("a.csv", "link.csv", "choose another --out"),
        ("a.csv", "taken.csv", "not written by sdof batch"),
        ("a.csv", "out.xlsx", ".csv"),
        ("a.csv", "empty", ".csv"),
        ("a.csv", "absent/out.csv", "no folder"),
        ("a.csv --report", "mine.txt", "not written by sdof batch"),
        ("a.csv --report out.csv", "out.csv", ".html"),
        ("a.csv --every 0", "out.csv", "above 0"),
        ("a.csv --band 9 3", "out.csv", "lower end first"),
        ("a.csv --workers 0", "out.csv", "above 0"),
    ],
)
def test_a_refusal_is_one_line_and_changes_no_file(batch, arguments, out, cause):
    for name in ("a.csv", "mine.csv", "mine.html", "taken.csv.resume"):
        Path(name).write_text(COLUMNS.replace(" ", ",") + "\nmy own work\n")
    Path("link.csv").symlink_to("mine.csv")
    Path("empty").mkdir()
    before = snapshot()
    assert batch(*arguments.split(), out=out) == 1
    assert cause in batch.said
    assert batch.said.count("\n") == 1
    assert snapshot() == before


def test_a_pattern_is_expanded_where_the_shell_has_not(batch):
    for name in ("run [1]/a.csv", "run [1]/b.csv", "run [1]/other.txt"):
        save(name)
    assert batch("run [1]/*.csv") == 0
    assert [Path(name).name for name in batch.column("file")] == ["a.csv", "b.csv"]
    assert batch("*.wav") == 1
    assert "there is no file or folder '*.wav'" in batch.said
