"""The Experiment page in Chromium: a teacher, and a student on a phone."""

import csv

import numpy as np
import pytest
from playwright.sync_api import expect


@pytest.fixture
def pendulum(tmp_path):
    def write(name, length):
        times = np.arange(0, 30, 0.04)
        swing = np.exp(-0.05 * times) * np.cos(np.sqrt(9.81 / length) * times)
        columns = np.c_[times, swing + np.random.default_rng(1).normal(0, 0.01, times.size)]
        np.savetxt(tmp_path / name, columns, "%.5f", ",", header="time (s),angle", comments="")
        return tmp_path / name

    return write


def fill(visitor, label, text):
    visitor.shown.get_by_label(label, exact=True).fill(text)
    visitor.page.keyboard.press("Enter")
    visitor.settle()


def test_a_series_is_kept_through_a_reload_and_becomes_a_class(visit, port, pendulum, tmp_path):
    address = f"http://127.0.0.1:{port}/?page=experiment"
    teacher = visit(address)
    (tmp_path / "empty.csv").write_text("nothing")
    teacher.upload([pendulum("40cm.csv", 0.4), pendulum("1m.csv", 1), pendulum("7cm.csv", 0.7), tmp_path / "empty.csv"])
    fill(teacher, "The length of 7cm.csv", "70")
    teacher.reload()
    teacher.find(".name .link").first.click()
    expect(teacher.find(".evidence h2")).to_be_visible()
    assert float(teacher.find(".g strong").inner_text()) == pytest.approx(9.81, abs=0.02)
    assert teacher.find(".reason").count() == 1

    teacher.click("Start a class")
    teacher.click("Send all")
    assert list(teacher.link()) == ["page", "class"]
    student = visit(f"{address}&class={teacher.link()['class']}", 390, 844, touch=True)
    student.upload(pendulum("swing.csv", 0.55))
    fill(student, "Nickname", "=<i>Ada</i>")
    fill(student, "The length of swing.csv", "55 m")
    assert teacher.find(".roll tbody tr").count() == 3
    student.click("Send to the class")
    expect(teacher.find(".doubt")).to_contain_text("Left out 1 point")
    student.reload()
    fill(student, "The length of swing.csv", "55")
    student.click("Send the correction")
    expect(teacher.find(".which")).to_contain_text("4 points")
    assert (student.overflow()[0], student.clipped(), student.find(".roll, .settings").count()) == (0, [], 0)

    teacher.click("Use =<i>Ada</i>", role="checkbox")
    expect(student.find(".sending")).to_contain_text("Hidden by the teacher")
    with teacher.download("Table").open(encoding="utf-8-sig") as table:
        assert [row["name"] for row in csv.DictReader(table)] == ["", "", "", "'=<i>Ada</i>"]
    student.click("Withdraw")
    expect(teacher.find(".roll tbody tr")).to_have_count(3)
