"""The Your data page and the report in Chromium."""

import csv
import io
import json
import math
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from sdofcore import MAX_FILE_BYTES, Oscillator, identify, read_record, simulate

MARKUP = "<img src=x onerror=f() alt>"
RATE = 100


@pytest.fixture
def two_modes(tmp_path):
    """A CSV file with modes at 5 and 17 Hz in two channels, and markup and formulas for names."""
    low, high = (
        simulate(Oscillator(math.tau * frequency, 0.02), duration=200, sample_rate=RATE, noise=0.01, rng=seed).values
        for seed, frequency in enumerate((5, 17))
    )
    noise = np.random.default_rng(2).normal(0, 0.1, (2, low.size))
    columns = [np.arange(low.size) / RATE, low + high + noise[0], low - high + noise[1]]
    path = tmp_path / "=2+2 & floor.csv"
    np.savetxt(path, np.transpose(columns), delimiter=",", header=f"time,{MARKUP},$$x$$</script>", comments="")
    return path


def test_upload_read_the_modes_drag_the_band_and_download(visit, port, two_modes, tmp_path):
    visitor = visit(f"http://localhost:{port}/?page=data")
    page = visitor.page
    visitor.drop(two_modes)
    expect(visitor.find(".modes h2")).to_have_text("2 modes")
    visitor.settle()
    assert visitor.frequencies() == pytest.approx([5, 17], rel=0.01)
    assert visitor.value("rate") == "100"
    expect(page.get_by_role("checkbox", name=MARKUP)).to_be_checked()
    assert page.locator("#page img").count() == 0

    expect(visitor.find(".evidence h2")).to_have_text("Mode 1")
    visitor.tap("spectrum", 16, visitor.ask("spectrum", "view.model.y_range.end / 10"))
    expect(visitor.find(".evidence h2")).to_have_text("Mode 2")
    expect(visitor.find("[data-view=likelihood]")).to_be_hidden()
    visitor.click("More on this mode")
    # The two channels move, and against each other.
    shape = visitor.find(".moving .playing")
    places = "(line) => [...line.animatedPoints].map((point) => point.x - 195)"
    before = shape.evaluate(places)
    assert sum(before) == pytest.approx(0, abs=8)
    page.wait_for_function(
        f"([line, before]) => ({places})(line)[0] !== before", arg=[shape.element_handle(), before[0]]
    )
    page.get_by_role("radio", name="Mode 2").press("ArrowUp")
    expect(visitor.find(".evidence h2")).to_have_text("Mode 1")
    visitor.settle()

    visitor.click("Open in Explore")
    page.wait_for_url(re.compile("source=yours"))
    visitor.settle()
    assert visitor.number("omega_n") == pytest.approx(math.tau * 5, rel=0.01)
    assert page.locator("#page img").count() == 0
    visitor.back()

    visitor.drag_across("spectrum", 12, 22)
    band = [float(visitor.value(f"band_{end}")) for end in ("low", "high")]
    assert band == pytest.approx([12, 22], abs=0.2)
    assert visitor.frequencies() == pytest.approx([17], rel=0.01)
    visitor.drag_across("signal", 150, 20)
    assert float(visitor.value("window_start")) == pytest.approx(20, abs=1)
    visitor.type("window_start", "10,5")
    window = [10.5, float(visitor.value("window_end"))]
    assert visitor.link() == {"page": "data"}

    (expected,) = identify(read_record(two_modes), band=band, window=window).modes
    (row,) = csv.DictReader(io.StringIO(visitor.download("CSV").read_text(encoding="utf-8-sig")))
    assert float(row["zeta"]) == pytest.approx(expected.zeta)
    assert row["file"] == f"'{two_modes.name}"
    (mode,) = json.loads(visitor.download("JSON").read_text(encoding="utf-8"))["modes"]
    assert mode["frequency"] == pytest.approx(expected.frequency)

    report = visitor.download("Report").rename(tmp_path / "report.html")
    reader = visit(report.as_uri(), ready="body[data-drawn]")
    assert reader.frequencies() == visitor.frequencies()
    assert reader.page.locator(".plot:has(canvas)").count() == reader.page.locator(".plot").count() == 14
    reader.page.get_by_label("Comment").fill("A line.\n" * 3)
    assert reader.page.locator(".sheet").bounding_box()["height"] < 980  # a US Letter page, less its margins
    expect(reader.page.get_by_role("rowheader", name=MARKUP)).to_be_visible()
    assert reader.page.locator("img").count() == 0

    good = visitor.frequencies()
    (tmp_path / "empty.csv").touch()
    visitor.upload(tmp_path / "empty.csv")
    expect(visitor.notice).to_contain_text("empty")
    with (tmp_path / "huge.wav").open("wb") as huge:
        huge.truncate(MAX_FILE_BYTES + 1)
    visitor.upload(tmp_path / "huge.wav")
    expect(visitor.notice).to_contain_text("the limit is")
    assert visitor.frequencies() == good
    expect(visitor.find(".read .name")).to_have_text(two_modes.name)


def test_a_click_while_a_report_is_drawn_or_a_file_is_read_drops_neither(visit, port, two_modes):
    visitor = visit(f"http://localhost:{port}/?page=data&example=building")
    saved = []
    visitor.page.on("download", lambda download: saved.append(download.suggested_filename))
    # In one script, so that the clicks come before any job can end.
    click_all = "(page, queries) => queries.forEach((query) => page.querySelector(query).click())"
    report, table, third = ("[data-click*=html]", "[data-click*=csv]", "[aria-label='Mode 3']")
    visitor.find("#page").evaluate(click_all, [report, third, table])
    visitor.settle()
    expect(visitor.find(".evidence h2")).to_have_text("Mode 3")

    visitor.find("input[type=file]").set_input_files(two_modes)
    visitor.find("#page").evaluate(click_all, ["[aria-label='Mode 2']", "[data-click*=json]"])
    visitor.settle()
    assert visitor.frequencies() == pytest.approx([5, 17], rel=0.01)
    while len(saved) < 3:
        visitor.page.wait_for_event("download")
    assert saved[:2] == ["building-report.html", "building-modes.csv"]
    assert saved[2].endswith("-modes.json")
