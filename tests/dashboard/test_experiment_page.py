"""The Experiment page without a browser."""

import json

import pytest
from dashboard.pages import click, opened, query, text

from sdofdash.app import App
from sdofdash.components import Offer
from sdofdash.pages.experiment import classroom, jobs
from sdofdash.pages.experiment.report import render_series_report


def type_in(page, field, typed):
    page.layout._handle_msg({"field": field, "text": typed, "number": 1})


def add(page, value, frequency):
    type_in(page, "value", value)
    type_in(page, "reading", frequency)
    click(page, "Type in")
    click(page, "Add")


def test_the_example_gives_g_and_editing_refits_no_recording(monkeypatch):
    page = opened("page=experiment&example=pendulum")
    low, high = page.fit.parameters["g"].interval
    assert low < 9.81 < high
    monkeypatch.setattr(jobs.Measuring, "__call__", None)
    key = page.experiment.trials[0].key
    type_in(page, f"value:{key}", "0,26 m")
    type_in(page, f"value:{key}", "3 kg")
    assert (page.fit.points[0].value, page.notice) == (26, "A value in kg cannot be given in cm.")
    before = page.experiment
    click(page, "Clear")
    click(page, "Undo")
    assert page.experiment == before
    assert page.fit.parameters["g"].texts[1] in render_series_report(page.fit)


def test_the_ruler_example_shows_a_law_that_does_not_fit():
    assert "This law does not fit" in text(opened("page=experiment&example=cantilever"), ".doubt")


def test_a_result_comes_from_your_data_once_however_often_it_is_added():
    app = App(query("page=data&example=pendulum"))
    for _ in range(2):
        app.navigate({"page": "data"})
        click(app.page, "Add to experiment")
    (point,) = app.page.fit.points
    assert point.frequency == pytest.approx(app.pages["data"].scene.summary.modes[0].small_amplitude[0])
    assert point.reason == "it has no length"


def test_the_teachers_key_is_in_no_link_or_text_and_a_student_cannot_set_the_law():
    teacher = opened("page=experiment")
    click(teacher, "Start a class")
    key, code = teacher.room.key, teacher.room.code
    again, student = opened(f"page=experiment&teacher={key}"), opened(f"page=experiment&class={code.lower()}")
    assert (again.room.key, again.link()) == (key, {"class": code})
    assert key not in again.layout.html + student.layout.html + student.layout.memo + student.layout.secret
    type_in(student, "law", "spring")
    assert student.notice == "Only the teacher's own link can do that."

    add(student, "50", "1.42 s")
    assert classroom.store().read(code).experiment.trials == ()
    click(student, "Send to the class")
    (sent,) = classroom.store().read(code).experiment.trials
    assert (sent.name, sent.value, sent.readings[0].frequency) == ("", 50, 1 / 1.42)
    reloaded = opened("page=experiment")
    reloaded.layout._handle_msg({"kept": json.loads(student.layout.memo)})
    assert "Withdraw" in text(reloaded, ".sending")


def test_wrong_codes_are_soon_refused_outright():
    page = opened("page=experiment")
    type_in(page, "code", "AAAA-AAAA")
    for _ in range(11):
        click(page, "Join")
    assert "too many wrong codes" in page.notice


def test_the_late_answer_for_one_file_is_not_taken_for_another():
    page, arrived = opened("page=experiment"), []
    for serial, holder in enumerate((page.intake.chooser, page.layout, page.layout), 1):
        page.intake.fetch(Offer(serial, f"{serial}.csv", 1), holder, arrived.append)
    page.intake.chooser._handle_msg({"serial": 1, "start": 0, "bytes": b"1"})
    for serial in (2, 3):
        page.layout._handle_msg({"file": serial, "start": 0, "bytes": b"%d" % serial})
    assert [(upload.name, upload.spool.path.read_bytes()) for upload in arrived] == [("3.csv", b"3")]
