"""Resonance curves and uneven records on Your data, in its report and in its downloads."""

import json

import numpy as np
import pytest
from bs4 import BeautifulSoup
from dashboard.pages import click, opened, select, text, type_in
from dashboard.test_data_page import frequencies, table, upload_columns

from sdofcore.cli import main
from sdofdash.pages.data.job import Exporting, Fitting
from sdofdash.report import render_report
from sdofdash.tasks.progress import Progress

DRIVEN = np.linspace(1, 9, 41)


def gain(natural, zeta=0.1):
    ratio = DRIVEN / natural
    return np.random.default_rng(0).normal(1, 0.01, ratio.size) / np.hypot(1 - ratio**2, 2 * zeta * ratio)


def sparse():
    """A 12 Hz mode with 1% damping, drawn from its covariance at five random times a second."""
    rng, omega = np.random.default_rng(0), 2 * np.pi * 12
    times = np.sort(rng.uniform(0, 80, 400))
    lags = omega * np.abs(times[:, None] - times)
    covariance = np.exp(-0.01 * lags) * np.cos(lags) + 0.01 * np.eye(times.size)
    return times, np.linalg.cholesky(covariance) @ rng.normal(size=times.size)


def page_with(header, *columns):
    page = opened("page=data")
    upload_columns(page, header, *columns)
    return page


def download(page, form):
    return Exporting(Fitting(page.scene.request, page.scene), form)(Progress())[1]


def assert_everywhere(page, kind, frequency, zeta, picture):
    report = BeautifulSoup(download(page, "html"), "html.parser")
    for find in (lambda selector: select(page, selector), report.select):
        shown = [float(each.text) for each in find(".answer strong")]
        assert shown == [pytest.approx(frequency, rel=0.01), pytest.approx(100 * zeta, rel=0.3)]
        assert find(".chart h3")[0].text == picture
    assert float(table(page)[0]["frequency"]) == pytest.approx(frequency, rel=0.01)
    assert json.loads(download(page, "json"))["kind"] == kind


def test_a_curve_is_known_by_its_header_and_takes_a_channel_a_band_and_a_verdict():
    page = page_with("frequency (Hz),amplitude A (mm),amplitude B (mm)", DRIVEN, gain(4), gain(6))
    assert_everywhere(page, "curve", 4, 0.1, "The fit over the points")
    layers = page.scene.pictures["curve"].layers
    assert layers["points"]["y"] == pytest.approx(gain(4), rel=1e-6)
    assert layers["fitted"]["y"].max() == pytest.approx(5, rel=0.03)
    type_in(page, "column", "amplitude B")
    type_in(page, "band_low", "3")
    page.choices.quantity = "displacement"
    assert (page.notice, frequencies(page)) == ("", pytest.approx([6], rel=0.01))
    assert page.scene.pictures["curve"].layers["points"]["x"].min() == 3
    click(page, "Reject this mode")
    assert "No mode found" in text(page, ".answer")


def test_a_curve_with_no_header_is_one_click_away_and_no_other_kind_loses_it():
    page = page_with("", DRIVEN, gain(4))  # which could as well be times
    page.choices.kind = "curve"
    assert frequencies(page) == pytest.approx([4], rel=0.01)
    kept = np.r_[0:12:4, 12:20, 20:41:5]
    page = page_with("", DRIVEN[kept] + np.linspace(0, 0.01, kept.size), gain(4)[kept])
    click(page, "It is a resonance curve")
    assert frequencies(page) == pytest.approx([4], rel=0.01)
    page.choices.kind = "decay"
    assert page.notice
    assert (page.choices.kind, frequencies(page)) == ("curve", pytest.approx([4], rel=0.01))


def test_sparse_samples_take_the_exact_route_and_say_so():
    times, values = sparse()
    page = page_with("time (s),x (mm)", times, values)
    assert "uneven times" in text(page, ".answer .which")
    assert_everywhere(page, "uneven", 12, 0.01, "The fit over the samples")
    layers = page.scene.pictures["samples"].layers
    assert set(layers) == {"credible", "fitted", "points"}
    assert np.interp(layers["points"]["x"], *layers["fitted"].values()) == pytest.approx(layers["points"]["y"], abs=0.4)
    for key, typed in (("window_end", "60"), ("band_low", "5"), ("band_high", "20")):
        type_in(page, key, typed)
        assert (page.notice, frequencies(page)) == ("", pytest.approx([12], rel=0.01))
    assert json.loads(download(page, "json"))["samples"] == np.sum(times < 60)


def test_the_command_writes_their_reports(tmp_path):
    for header, columns, picture in (("f (Hz),gain", (DRIVEN, gain(4)), "points"), ("t (s),x", sparse(), "samples")):
        np.savetxt(tmp_path / "a.csv", np.column_stack(columns), delimiter=",", header=header, comments="")
        command = ["fit", str(tmp_path / "a.csv"), "--report", str(tmp_path / "a.html")]
        assert main(command, render_report=render_report) == 0
        assert f"The fit over the {picture}" in (tmp_path / "a.html").read_text(encoding="utf-8")
