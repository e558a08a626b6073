"""The report of `sdof batch`."""

import math

import pytest
from playwright.sync_api import expect

from sdofcore.batch.rows import Row
from sdofcore.batch.tracks import with_tracks
from sdofdash.report.batch import render_batch_report

MARKUP = "<img src=x onerror=alert(1)>.csv"


def window(file, start, *frequencies, unit="Hz"):
    blank = Row(file, start, start + 60, frequency_unit=unit)
    modes = enumerate(frequencies, 1)
    return [Row(*blank[:3], i, f, 0.99 * f, 1.01 * f, 0.02, 0.015, 0.03, "", unit) for i, f in modes] or [blank]


def test_a_mode_keeps_its_track_as_it_drifts_and_as_others_come_and_go():
    found = [(5, 5.3, 9), (5.32, 9), (), (2, 4.98, 8.6), (8.3,), (8.1,)]
    rows = [row for i, frequencies in enumerate(found) for row in window("a.csv", 60 * i, *frequencies)]
    rows += window("b.csv", 0, 5, unit="cycles/year")
    assert [row["track"] for row in with_tracks(rows)] == [0, 1, 2, 1, 2, None, 3, 0, 2, 2, 2, 4]


def test_only_files_that_share_a_mode_are_joined():
    days = with_tracks(row for i in range(21) for row in window(f"{i}.csv", 0, 5 + 0.15 * math.sin(i)))
    assert {row["track"] for row in days} == {0}
    pendulums = with_tracks(row for i in range(21) for row in window(f"{i}.csv", 0, 0.5 * 1.03**i))
    assert len({row["track"] for row in pendulums}) == 21
    page = render_batch_report(pendulums, "results.csv")
    assert all(words in page for words in ("Modes by file", "20.csv", "0.903"))
    assert not any(words in page for words in ("Modes over time", "Mode near"))


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([Row("a.csv", error="the file is empty")], "the file is empty"),
        (window("a.csv", 0), "No mode found"),
        ([window("a.csv", 0, 5)[0]._replace(zeta_low=0.0, zeta_high=math.inf)], "Mode near 5.000 Hz"),
        (window("a.csv", 0, 5) + window("b.csv", 0, 5, unit="cycles/year"), "Mode near 5.000 cycles/year"),
        (window("a.csv", 0, *range(10, 200, 10)), "8 main modes"),
        ([Row("a.csv", 0, 60, None, 7, 6.99, 7.01, None, 0, 2e-4, "", "Hz", kind="steady")], "under 0.02%"),
        ([window("a.csv", 0, 5)[0]._replace(notes="Read as seconds.")], "Read as seconds."),
    ],
)
def test_any_table_has_a_report(rows, words):
    assert words in render_batch_report(with_tracks(rows), "results.csv")


def test_the_page_draws_each_mode_over_time_with_no_request_and_names_as_text(browser, tmp_path):
    rows = [row for start in (0, 60, 120) for row in window(MARKUP, start, 5 + start / 600, 12)]
    rows.append(Row(MARKUP, 180, 240, error=f"{MARKUP} is constant", frequency_unit="Hz"))
    path = tmp_path / "report.html"
    path.write_text(render_batch_report(with_tracks(rows), MARKUP), encoding="utf-8")
    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)
    page.goto(path.as_uri())
    expect(page.locator("body[data-drawn]")).to_be_attached()

    expect(page.locator(".chart h2")).to_have_text(["All modes", "Mode near 5.10 Hz", "Mode near 12.00 Hz"])
    drawn = page.evaluate(
        """() => [2, 3].map(plot => {
            const {data} = Bokeh.documents[plot].roots()[0].renderers.at(-1).data_source
            return ["x", "value", "bottom", "top"].flatMap(column => [...data[column]])
        })"""
    )
    assert drawn[0] == pytest.approx([30, 90, 150, 5, 5.1, 5.2, 4.95, 5.049, 5.148, 5.05, 5.151, 5.252])
    assert drawn[1] == pytest.approx([30, 90, 150, 2, 2, 2, 1.5, 1.5, 1.5, 3, 3, 3])
    frame = page.locator("#plot-frequency-2 .bk-events")
    frame.scroll_into_view_if_needed()
    x, y = page.evaluate(
        """() => {
            const {frame} = Bokeh.index.find_one(Bokeh.documents[2].roots()[0])
            return [frame.x_scale.compute(90), frame.y_scale.compute(5.1)]
        }"""
    )
    frame.hover(position={"x": x, "y": y})
    expect(page.get_by_text(f"{MARKUP}, 60 to 120 s")).to_be_visible()
    expect(page.locator("img")).to_have_count(0)
    assert (requests, errors) == ([path.as_uri()], [])
    page.close()
