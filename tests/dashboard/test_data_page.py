"""The Your data page without a browser: choices, jobs, exports, and an upload's lifetime."""

import csv
import io
import json
import re
import warnings
from urllib.parse import urlencode

import numpy as np
import pytest
from bs4 import BeautifulSoup
from dashboard.pages import click, opened, query, select, text, type_in, widget

from sdofcore import METHODS, Oscillator, Record, identify
from sdofdash.app import App
from sdofdash.pages.data import exploring, upload
from sdofdash.pages.data import job as job_module
from sdofdash.pages.data.examples import EXAMPLES
from sdofdash.pages.data.export import modes_csv
from sdofdash.pages.data.job import Exporting, Fitting, Request, load_fit
from sdofdash.pages.data.settings import Choices
from sdofdash.parameters import link_values
from sdofdash.report import render_report
from sdofdash.tasks.limits import LIMITS
from sdofdash.tasks.progress import Progress


def example(link):
    return opened(f"page=data&example={link}")


def found_on(page):
    return load_fit(page.scene)[1]


def frequencies(page):
    return [float(number) for number in text(page, ".modes .frequency strong").split()]


def offer(page, name, size, **more):
    chooser = page.shelf.chooser
    chooser._handle_msg({"name": name, "size": size, "serial": max(chooser.files, default=0) + 1} | more)


def send(page, chunk, **more):
    serial, start = page.shelf.chooser._asked
    page.shelf.chooser._handle_msg({"bytes": chunk, "serial": serial, "start": start} | more)


@pytest.mark.parametrize(
    ("key", "kind", "modes", "tones"),
    [
        ("ruler", "decay", {8.5: 0.02}, []),
        ("hammer", "forced", {88: 0.012, 243: 0.008, 476: 0.006}, []),
        ("mast", "ambient", {2: 0.05}, []),
        ("floor", "ambient", {6.2: 0.03, 14.8: 0.02}, [24.5]),
        ("building", "ambient", {1.2: 0.02, 3.45: 0.015, 5.3: 0.012}, []),
    ],
)
def test_a_simulated_example_gives_what_it_says_it_holds(key, kind, modes, tones):
    found = found_on(example(key))
    assert found.kind == kind
    assert [mode.frequency for mode in found.modes] == pytest.approx(list(modes), rel=0.01)
    assert [mode.zeta for mode in found.modes] == pytest.approx(list(modes.values()), rel=0.25)
    assert [tone.frequency for tone in found.tones] == pytest.approx(tones, rel=1e-3)


def table(page):
    request = page.scene.request
    _, content = Exporting(Fitting(request, page.scene), "csv")(Progress())
    return list(csv.DictReader(io.StringIO(content.removeprefix("\ufeff"))))


def upload_columns(page, header, *columns):
    content = io.BytesIO()
    np.savetxt(content, np.column_stack(columns), "%.7g", ",", header=header, comments="")
    offer(page, "mine.csv", content.tell())
    send(page, content.getvalue())


def test_the_headline_is_the_strongest_mode_whichever_is_examined():
    page = example("floor&mode=2")
    frequency, zeta = (float(number) for number in text(page, ".answer strong").split())
    assert (frequency, zeta) == pytest.approx((6.2, 3), rel=0.1)
    q, period, decay_time = (float(each.get_text().split()[0]) for each in select(page, ".answer dd"))
    assert (q, period, decay_time) == pytest.approx((50 / zeta, 1 / frequency, 100 / (6.283 * frequency * zeta)), 0.01)
    assert re.fullmatch("0 dB −[5-7] dB", text(page, ".modes .strength"))  # half the size


def test_a_wide_pendulum_gives_g_and_names_its_drag():
    page = example("pendulum")
    (row,) = table(page)
    assert (2 * np.pi * float(row["small_amplitude_frequency"])) ** 2 == pytest.approx(9.81, rel=0.002)
    assert "drag" in row["law"]
    assert re.match("Natural frequency, at small amplitude0.498", text(page, ".answer .frequency"))
    assert re.search("lower at the largest swing.*drag", text(page, ".kind .verdict"))
    assert not select(page, ".others")
    click(page, "Other peaks")
    assert "locked to 3 ×" in text(page, ".others")


def test_friction_alone_is_not_said_to_change_the_frequency():
    times, page = np.arange(0, 20, 0.01), opened("page=data")
    swing = (1 - times / 24) * np.cos(9 * times) + np.random.default_rng(0).normal(0, 0.002, times.size)
    upload_columns(page, "time,tip", times, swing)
    assert re.search("frequency does not change.*dry friction", text(page, ".kind .verdict"))
    assert "small amplitude" not in text(page, ".answer")


def test_a_rejected_mode_leaves_the_headline_and_the_downloads_say_so():
    page = example("floor")
    first = page.scene
    click(page, "Reject this mode")
    assert page.scene.fit is first.fit
    assert float(text(page, ".answer .frequency strong")) == frequencies(page)[0] == pytest.approx(14.8, rel=0.01)
    mode, _, rejected = table(page)
    assert (mode["strength"], rejected["kind"], rejected["doubts"]) == ("0.0", "rejected", "Rejected by the user.")
    result = json.loads(Exporting(Fitting(page.scene.request, page.scene), "json")(Progress())[1])
    assert result["notes"][0].startswith("Rejected by the user: 6.")

    # The verdict stays with its peak through a refit and a link.
    type_in(page, "window_end", "500")
    assert frequencies(page) == frequencies(opened(urlencode({"page": "data"} | page.link()))) != []
    assert len(frequencies(page)) == 1
    click(page, "Other peaks")
    click(page, "Restore")
    assert (len(frequencies(page)), "rejected" in page.link()) == (2, False)


def test_an_accepted_peak_keeps_its_doubts_on_its_row_in_the_page_the_table_and_the_report():
    times = np.arange(0, 10, 0.005)
    loud, faint = (Oscillator(2 * np.pi * frequency, 0.01).covariance(times) for frequency in (8, 47))
    page = opened("page=data")
    upload_columns(page, "time,tip", times, loud + 5e-3 * faint + np.random.default_rng(0).normal(0, 1e-4, times.size))
    assert frequencies(page) == pytest.approx([8], rel=0.01)
    click(page, "Other peaks")
    click(page, "Accept 4")
    assert frequencies(page) == pytest.approx([8, 47], rel=0.01)
    doubts = table(page)[1]["doubts"]
    assert doubts.startswith("Accepted by the user. It is over 50 dB")
    assert text(page, ".modes .doubt") == doubts
    report = BeautifulSoup(Exporting(Fitting(page.scene.request, page.scene), "html")(Progress())[1], "html.parser")
    assert report.select_one(".modes .doubt").get_text() == doubts
    assert "Accepted" in report.select_one(".sheet .basis").get_text()


def test_a_chosen_force_reaches_the_fit_and_a_found_one_survives_a_correction():
    shaken, page = EXAMPLES["shaker"].build(), opened("page=data")
    upload_columns(page, "time,a,b", shaken.times, shaken.values)
    assert found_on(page).kind != "forced"
    page.choices.force = 2
    assert (found_on(page).frf.force, found_on(page).record.names) == ("b", ("a",))
    assert {"response", "coherence"} <= page.scene.pictures.keys()

    struck = EXAMPLES["hammer"].build().window(0, 4)
    upload_columns(page, "time,a,b", struck.times, struck.values)
    for each in (page, example("hammer")):
        type_in(each, "unit", "g")
        assert (found_on(each).kind, found_on(each).record.units) == ("forced", ("g",))
    page.choices.kind = "decay"
    assert found_on(page).kind == "decay"


def test_the_flow_works_on_its_example_and_gives_damping_in_per_cent():
    page = example("mast&method=flow")
    (row,) = (each for each in page.scene.modelled.estimates if each.label == "ζ (%)")
    assert row.interval[0] < 5 < row.interval[1]
    assert select(page, ".estimates")
    assert not select(example("mast"), ".method")


def test_the_lab_sheet_opens_from_the_page_and_from_its_link():
    page = opened("page=data")
    click(page, "lab sheet")
    assert page.link() == {"sheet": "lab"}
    assert text(page, ".lab") == text(opened("page=data&sheet=lab"), ".lab") != ""


def test_the_sunspots_give_the_solar_cycle():
    page = example("sunspots")
    assert 10 < 1 / frequencies(page)[page.scene.chosen] < 11.5
    assert "Frequency (cycles/year)" in text(page, ".modes")


def test_choices_survive_their_link_and_a_bad_value_spares_the_rest():
    link = query(
        "rate=99.5&channels=1,3&quantity=velocity&unit=µm/s&band_low=0&band_high=12.25"
        "&window_start=-1.5&window_end=1700000000.25&mode=2"
    )
    choices = Choices()
    assert (choices.read_link(link), link_values(choices.snapshot())) == ([], link)
    bad = {"rate": "nan", "channels": "0", "quantity": "colour"}
    assert len(choices.read_link(link | bad)) == 3
    assert link_values(choices.snapshot()) == {key: link[key] for key in link.keys() - bad.keys()}


def test_a_window_that_ends_before_it_starts_is_questioned_and_not_fitted():
    page = example("floor&window_start=500")
    scene = page.scene
    type_in(page, "window_end", "100")
    assert "start at 500 and end at 100" in page.notice
    assert page.scene is scene
    type_in(page, "window_start", "20")
    assert (page.notice, found_on(page).record.duration) == ("", 80)
    assert "start at 15 and end at 5" in example("ruler&window_start=15&window_end=5").notice


def test_corrections_refit_and_another_mode_does_not():
    page = example("floor")
    first, before = page.scene, frequencies(page)
    click(page, "Mode 2")
    assert (page.scene.fit, page.scene.chosen) == (first.fit, 1)
    type_in(page, "rate", "256 Hz")
    assert frequencies(page)[0] == pytest.approx(2 * before[0], rel=1e-3)
    type_in(page, "unit", "in/s")
    assert "in/s" in text(page, ".read td")
    click(page, "mid-span")
    assert "At least one channel" in page.notice


def test_a_long_records_modes_come_before_their_evidence(monkeypatch):
    monkeypatch.setattr(job_module, "LONG_RECORD", 1000)
    first = Fitting(Request(EXAMPLES["floor"]))(Progress())
    assert len(first.summary.modes) == 2
    assert "likelihood" not in first.evidence
    assert "likelihood" in example("floor").scene.evidence


def test_a_band_with_no_mode_says_so_on_the_page_and_in_the_report():
    page = example("floor&band_low=40&band_high=60")
    assert text(page, ".modes h2") == "No mode found"
    assert not select(page, ".evidence")
    assert "No mode found" in render_report(found_on(page), "floor")


def test_a_link_that_cannot_be_fitted_still_opens_its_example():
    page = example("floor&channels=9")
    assert len(frequencies(page)) == 2
    assert "no channel 9" in page.notice


def test_a_force_that_was_chosen_for_one_record_is_not_carried_to_the_next():
    page = example("shaker&method=ode&force=2")
    assert page.scene.modelled
    page.example = "building"
    page.layout._handle_msg({"number": 1})
    menu = widget(page, "force")
    assert json.loads(menu.stops)[int(menu.text)] == "as found"


@pytest.mark.parametrize(
    "link",
    [
        *(f"{key}&method={method}" for key in ("ruler", "floor", "shaker") for method in ("ode", "flow", "hybrid")),
        "building&method=beam&positions=1,2&length=3",
        "cantilever&method=flow&quantity=acceleration",
        "shaker&channels=2",
        "ruler&band_low=500",
        "ruler&band_low=5&band_high=5.001",
        "floor&window_end=100&band_low=50&band_high=500",
        "sunspots&method=ode",
        "shaker&method=ode&quantity=acceleration&force=1",
        "ruler&window_start=50",
        "ruler&window_end=0.05",
    ],
)
def test_a_refusal_names_no_function_or_keyword(link):
    page = example(link)
    said = " ".join([page.notice, text(page, ".notes, .estimates li")])
    assert not re.search("|".join([*(name for name in METHODS if name != "posterior"), r"\w_\w|\w=|`"]), said), said


def test_visitors_share_the_space_for_records(monkeypatch):
    page, other = opened("page=data"), opened("page=data")
    monkeypatch.setattr(LIMITS, "spool_bytes", 190 * 10**6)
    offer(other, "first.csv", 100 * 10**6)
    offer(page, "second.csv", 100 * 10**6)
    assert "space for records is full" in page.notice
    other.close()
    offer(page, "second.csv", 100 * 10**6)
    assert page.shelf.transfer.upload.name == "second.csv"

    # A small file can hold a long record, so that counts too.
    monkeypatch.setattr(LIMITS, "spool_bytes", 1000)
    click(page, "Flicked ruler")
    assert page.scene is None
    assert "space for records is full" in page.notice


def test_a_file_is_put_together_from_its_own_chunks_only(monkeypatch):
    monkeypatch.setattr(upload, "CHUNK_BYTES", 4)
    page = opened("page=data")
    offer(page, "new.csv", 10, serial=2)
    for serial, chunk in ((2, b"0123"), (1, b"xxxx"), (2, b"4567")):
        send(page, chunk, serial=serial)
    assert page.shelf.transfer.upload.spool.path.read_bytes() == b"01234567"

    offer(page, "folder", 4096)
    send(page, None)
    assert "could not read folder" in page.notice
    assert page.shelf.transfer is None


def test_choosing_a_mode_during_an_upload_drops_neither():
    record, content = EXAMPLES["ruler"].build(), io.BytesIO()
    np.savetxt(content, np.c_[record.times, record.values], delimiter=",", header="time,tip", comments="")
    page = example("floor")
    offer(page, "mine.csv", content.tell())
    click(page, "Mode 2")
    assert page.scene.chosen == 1
    send(page, content.getvalue())
    assert frequencies(page) == pytest.approx([8.5], rel=0.01)


@pytest.mark.parametrize("name", ["=1+1", " @SUM(A1)", "+1", "-1", "a;=1+1", 'a\t"=1', "a\n=1"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_name_becomes_a_formula_whatever_the_spreadsheet_splits_at(name, delimiter):
    record = EXAMPLES["floor"].build().window(0, 60)
    table = modes_csv(identify(Record(record.values, record.sample_rate, name=name), band=(4, 9)), name)
    cells = [cell.strip() for row in csv.reader(io.StringIO(table), delimiter=delimiter) for cell in row]
    assert any("mode" in cell for cell in cells)
    assert [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))] == []


def test_a_report_on_a_record_in_huge_units_raises_no_overflow_warning():
    record = EXAMPLES["floor"].build().window(0, 100)
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        report = render_report(identify(Record(1e25 * record.values, record.sample_rate)), "huge")
    assert "2 modes" in report


def explored(link):
    app = App(query(f"page=data&example={link}"))
    data = app.page
    click(data, "Open in Explore")
    return app, data


def test_explore_takes_the_chosen_mode_and_switches_between_its_band_and_the_whole_spectrum():
    app, data = explored("floor&mode=2&quantity=acceleration")
    page, mode = app.page, found_on(data).modes[1]
    assert (page.key, page.link()["source"]) == ("explore", "yours")
    for name in ("frequency", "zeta"):
        assert mode.interval(name)[0] < getattr(page.fit, name) < mode.interval(name)[1]
    assert np.nanmedian(page.scene.analysis.segments.frequency) == pytest.approx(14.8, rel=0.01)
    assert "Whittle's likelihood" in text(page, ".headline")
    assert "the band's energy" in text(page, "#signal-card")
    curves = page.scene.pictures["spectrum"].layers
    assert np.mean(curves["data"]["y"] / curves["model"]["y"]) == pytest.approx(1, abs=0.05)

    for duration in page.settings.param.segment_duration.bounds:
        page.settings.segment_duration = duration
        page.select(0)
        page.guess = (90.0, 0.03)
        assert (page.notice, page.scene.backdrop.focus.segment) == ("", 0)

    page.reset()
    type_in(page, "whole_spectrum", "1")
    assert (page.fit.band, page.fit.adequate) == (None, False)
    click(page, "Fit the mode's band alone")
    assert page.fit.frequency == pytest.approx(14.8, rel=0.01)

    app.navigate({"page": "data"})
    click(data, "Mode 1")
    click(data, "Open in Explore")
    assert app.page.fit.frequency == pytest.approx(6.2, rel=0.01)
    assert "not kept" in opened(urlencode(page.link())).notice


def test_a_ring_down_is_told_why_it_has_no_segments():
    app, data = explored("pendulum")
    assert app.page is data
    assert "Segments do not apply to a ring-down" in text(data, ".unsuited")
    assert select(data, "#backbone")
    click(data, "Open it anyway")
    assert "This record is a ring-down" in text(app.page, "main")


def test_a_record_too_long_for_explore_is_refused_with_the_way_out(monkeypatch):
    monkeypatch.setattr(exploring, "MOST_SAMPLES", 100)
    app, data = explored("mast")
    assert (app.page, "choose a shorter window" in data.notice) == (data, True)


def test_a_recording_that_cannot_be_fitted_can_still_be_downloaded(monkeypatch):
    page, sent = example("mast"), []
    monkeypatch.setattr(page.shelf.chooser, "_send_msg", sent.append)
    offer(page, "motion.csv", 20, recorded=True)
    send(page, b"time,x\n0,1\n0.01,2.0\n")
    click(page, "Download it")
    assert (page.notice != "", sent[-1]) == (True, {"save": 1, "name": "motion.csv"})
