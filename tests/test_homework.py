import csv
import math
import re
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from sdofcore import Oscillator, Score, fit_kernel, half_power, read_record, score_estimate, simulate
from sdofcore.cli import main

NAMES = ["Ada", "Zoë O'Neil", "Curie, Marie", "=1+1", "../up", "007", "CON", "李 明", "a;=2", "May 5"]


@pytest.fixture(scope="module")
def set_homework(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("homework")):
        Path("class.txt").write_text("\n".join(NAMES), encoding="utf-8")
        assert main(["homework", "class.txt", "week", "--seed", "1", "--duration", "20"]) == 0
    return folder


@pytest.fixture(autouse=True)
def homework(set_homework, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(set_homework, tmp_path, dirs_exist_ok=True))


def rows_of(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def marked(text, name="answers.csv"):
    if text:
        Path(name).write_text(text, encoding="utf-8")
    Path("marks.csv").unlink(missing_ok=True)
    assert main(["mark", name, "week-key.csv", "--out", "marks.csv"]) == 0
    return rows_of("marks.csv")


def files():
    return {path: path.read_bytes() if path.is_file() else None for path in Path().rglob("*")}


def test_each_name_gets_its_own_record_with_no_answer_in_it():
    key = rows_of("week-key.csv")
    assert len({row["frequency"] for row in key}) == len(list(Path("week").iterdir())) == len(NAMES)
    for row in key:
        path = Path("week", row["file"])
        assert re.fullmatch(r"time \(s\),displacement \(mm\)\n([-\d.e]+,[-\d.e]+\n){2000}", path.read_text())
        fit = fit_kernel(read_record(path))
        assert (fit.frequency, fit.zeta) == pytest.approx((float(row["frequency_fit"]), float(row["zeta_fit"])), 1e-4)
        assert fit.frequency == pytest.approx(float(row["frequency"]), rel=0.05)


def test_homework_differs_each_time_unless_it_is_seeded():
    for folder, seed in (("b", []), ("c", []), ("d", ["--seed", "1"])):
        main(["homework", "class.txt", folder, "--duration", "20", *seed])
    assert rows_of("b-key.csv") != rows_of("c-key.csv")
    assert rows_of("d-key.csv") == rows_of("week-key.csv")


def test_names_stay_text_in_file_names_and_spreadsheets():
    assert sorted(path.stem for path in Path("week").iterdir()) == [
        *("01-Ada", "02-Zoë_O_Neil", "03-Curie_Marie", "04-1_1", "05-up"),
        *("06-007", "07-CON", "08-李_明", "09-a_2", "10-May_5"),
    ]
    written = ["Ada", "Zoë O'Neil", "Curie, Marie", "'=1+1", "'../up", "'007", "CON", "李 明", "a;'=2", "'May 5"]
    assert [row["name"] for row in rows_of("week-key.csv")] == written
    assert [row["name"] for row in marked("name,frequency,zeta\n@stranger,1,1")] == [*written, "'@stranger"]


def test_the_records_own_fits_are_excellent_under_every_name():
    with Path("fits.csv").open("w", encoding="utf-8", newline="") as file:
        fits = [fit_kernel(read_record(path)) for path in sorted(Path("week").iterdir())]
        rows = [(name.upper().lstrip("0"), fit.frequency, fit.zeta) for name, fit in zip(NAMES, fits, strict=True)]
        csv.writer(file).writerows([("name", "frequency", "zeta"), *reversed(rows)])
    marks = marked("", "fits.csv")
    assert [(row["frequency_grade"], row["zeta_grade"], row["note"]) for row in marks] == [
        ("excellent", "excellent", "")
    ] * len(NAMES)


@pytest.mark.parametrize(
    "text",
    [
        "name,frequency,zeta\nAda,5.5,0.04",
        "\ufeffWeek 3;;\r\n;;\r\nZeta;Student;Frequency (Hz)\r\n0,04; ada ;5,5\r\n;;\r\n",
        f"Time\tName\tωₙ\tDamping ratio (%)\n9:00\tAda\t{5.5 * math.tau}\t4",
        f"name, natural frequency [rad/s], ζ\nAda, {5.5 * math.tau}, 4 %",
        "name,fn,zeta\nAda,５．５,４％",
        "name,omega_n,zeta\nAda,5.5 Hz,4e-2",
        "name,frequency,zeta\nAda,5.5 ± 0.08,0.04 +/- 0.01",
        "name,frequency,zeta\nAda,(5.5 ± 0.1) Hz,4.0 ± 0.5 %",
        "name,frequency,zeta\nAda,5.5 Hz ± 1%,0.04 ± 10%",
        "name,frequency,frequency error,damping (percent)\nAda,5.50(8),0.08,4",
        'name,frequency,zeta\nAda,"5,500","0,040"',
    ],
)
def test_answers_are_read_as_people_write_them(text):
    ada = marked(text)[0]
    assert (ada["frequency"], ada["zeta"]) == ("5.5", "0.04")
    assert float(ada["zeta_error_percent"]) == pytest.approx(100 * (0.04 / float(ada["zeta_true"]) - 1), abs=0.01)


@pytest.mark.parametrize(
    ("text", "stems"),
    [
        ("Nom,Prénom,Courriel\nKing,Ada,ada@example.org\nWu,Bo,bo@example.org", ["Ada_King", "Bo_Wu"]),
        ("Class 3B\nStudent;First name;Last name\n1;Ada;King\n2;Bo;Wu\nTotal;;\n", ["Ada_King", "Bo_Wu"]),
        ("Name\nAda\nStudent\nTotal: 2", ["Ada", "Student"]),
        ("Name,First name\nAda King,Ada\nWu,Bo", ["Ada_King", "Bo_Wu"]),
        ("King, Ada\nWu, Bo", ["King_Ada", "Wu_Bo"]),
        ("Ada <ada@example.org>\nbo@example.org", ["Ada", "record"]),
    ],
)
def test_a_class_list_gives_its_people_and_nothing_else(text, stems):
    Path("in.csv").write_text(text, encoding="utf-8")
    assert main(["homework", "in.csv", "new", "--duration", "5"]) == 0
    assert [path.stem[2:] for path in sorted(Path("new").iterdir())] == stems


def with_key(*rows):
    header = "name,frequency,frequency_fit,frequency_low,frequency_high,zeta,zeta_fit,zeta_low,zeta_high"
    Path("week-key.csv").write_text("\n".join([header, *rows]))


def test_split_names_and_grouped_thousands_are_marked():
    with_key("Ada King,1280,1285,1270,1300,0.02,0.02,0.015,0.03")
    (ada,) = marked('Last name,First name,f,zeta\nKing,Ada,"1,286",0.02')
    assert (ada["frequency"], ada["frequency_grade"]) == ("1286", "excellent")


def test_an_unbounded_key_excuses_no_wild_answer():
    with_key("Ada,5,5,0,inf,0.02,0.02,0,0.04", "Bo,5,5,4,6,0.02,0.02,0,0.04", "Cy,5,5,4,6,0.02,0.02,0,0.04")
    marks = marked("name,f,zeta\nAda,900,1e-7\nBo,5,0.015\nCy,5,0.9")
    assert [(row["frequency_grade"], row["zeta_grade"]) for row in marks] == [
        ("", ""),
        ("excellent", "excellent"),
        ("excellent", "off"),
    ]
    assert marks[0]["note"].count("not graded") == 2


def test_a_key_from_the_last_release_still_marks(records):
    released = records.parent / "released" / "419e14a"
    Path("week-key.csv").write_bytes((released / "homework-key.csv").read_bytes())
    marks = marked((released / "answers.csv").read_text())
    assert [row["zeta_grade"] for row in marks] == ["good", "excellent"]


def test_a_workbook_serves_as_the_class_list_and_as_the_answers():
    book = openpyxl.Workbook()
    for row in (["Name", "Frequency", "Zeta (%)"], ["Ada", 5.5, 0.04], [7, 6, 3]):
        book.active.append(row)
    book.active["C2"].number_format = "0%"
    book.save("book.xlsx")
    assert {row["name"]: row["zeta"] for row in marked("", "book.xlsx") if row["zeta"]} == {
        "Ada": "0.04",
        "'007": "0.03",
    }
    assert main(["homework", "book.xlsx", "other", "--duration", "5"]) == 0
    assert [row["name"] for row in rows_of("other-key.csv")] == ["Ada", "'7"]


def test_one_students_mistake_is_noted_and_the_rest_are_marked(capsys):
    ada = rows_of("week-key.csv")[0]
    slipped = f"Ada,{float(ada['frequency']) * math.tau},{100 * float(ada['zeta'])}"
    notes = [row["note"] for row in marked(f"name,f,zeta\n{slipped}\nCON,about 5,\n7,5,0.1\n7,6,0.1\nBob,5,0.1")]
    assert notes[0] == "frequency: it looks like rad/s, not Hz. zeta: it looks like per cent, not a ratio"
    assert notes[1] == "no answer"
    assert notes[5:7] == ["line 4, one of 2 answers", "line 5, one of 2 answers"]
    assert notes[7] == "the frequency 'about 5' is not a number above 0. no zeta was given"
    assert notes[-1] == "line 6 names nobody in the key"
    assert "line 6" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "content", "cause"),
    [
        ("homework class.txt week --key other.csv", "", "nothing is overwritten"),
        ("homework class.txt new --key week-key.csv", "", "nothing is overwritten"),
        ("homework class.txt new --key new/key.csv", "", "handed out"),
        ("homework class.txt new --duration 5 --key absent/key.csv", "", "cannot write"),
        ("homework class.txt new --rate 15", "", "above 20"),
        ("homework class.txt new --duration 1e9", "", "1,000,000"),
        ("homework class.txt new --zeta 0 0.1", "", "above 0"),
        ("homework absent.txt new", "", "cannot open"),
        ("homework in.csv new", "\n", "0 names"),
        ("homework in.csv new", "Ada\nBo\n ADA", "lines 1 and 3"),
        ("homework in.csv new", "Ada\t1\nBo\t2", "no column headed 'name'"),
        ("homework in.csv new", "Sukunimi,Etunimi\nKing,Ada", "no column headed 'name'"),
        ("homework in.csv new", "Ada King, ada@example.org\nBo, bo@example.org", "no column headed 'name'"),
        ("homework in.csv new", "Ada\nStudent\nBo", "a heading or a person"),
        ("homework in.csv new", "Ada,1\nStudent,2\nBo,3", "a heading or a person"),
        ("homework in.csv new", "Zoë", "UTF-8"),
        ("mark in.csv week-key.csv --out week-key.csv", "name,f,zeta", "nothing is overwritten"),
        ("mark week-key.csv in.csv", "name,f,zeta", "answers first"),
        ("mark in.csv week-key.csv", "name,zeta", "no columns for the frequency"),
        ("mark in.csv week-key.csv", "name,f,zeta\nAda,5,5,0,04", "line 2"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_every_file_as_it_was(command, content, cause, capsys):
    Path("in.csv").write_text(content, encoding="cp1252")
    before = files()
    assert main(command.split()) == 1
    assert cause in capsys.readouterr().err
    assert files() == before


@pytest.mark.parametrize(
    ("estimate", "margins", "grade"),
    [(4, 0, "excellent"), (2, 0, "excellent"), (1, 1, "excellent"), (16, 2, "good"), (0.125, 4, "off")],
)
def test_margins_count_from_the_nearer_of_truth_and_fit(estimate, margins, grade):
    score = Score("zeta", estimate, truth=4, best=2, interval=(1, 4))
    assert (score.margins, score.grade, score.error) == (pytest.approx(margins), grade, estimate / 4 - 1)


def test_an_open_interval_excuses_only_its_own_side():
    assert [Score("zeta", value, 1, 1, (0, 2)).grade for value in (1e-3, 1e3)] == ["excellent", "off"]


def test_a_sound_classical_method_earns_good_marks_and_a_guess_does_not():
    truth, grades = Oscillator(40, 0.04), []
    for seed in range(20):
        record = simulate(truth, duration=200, sample_rate=100, noise=0.05, rng=seed)
        fit, read = fit_kernel(record), half_power(record)
        grades += [
            score_estimate(name, getattr(read, name), truth=truth, fit=fit).grade for name in ("omega_n", "zeta")
        ]
        assert score_estimate("zeta", 0.08, truth=truth, fit=fit).grade == "off"
    assert np.mean(np.array(grades) != "off") >= 0.9
