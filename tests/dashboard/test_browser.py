"""The served page in Chromium. A visit costs seconds, so each test takes one visitor through many steps."""

import csv
import re
from urllib.parse import quote

import numpy as np
import pytest
from playwright.sync_api import expect

from sdofcore import Oscillator, fit_kernel, fit_segments, simulate


def test_the_papers_experiment_opens_fitted_and_follows_the_controls(visit, port):
    visitor = visit(f"http://localhost:{port}/")
    page = visitor.page
    expect(page.get_by_role("status")).to_contain_text("1000 × 0.5 s")
    assert visitor.number("omega_n") == pytest.approx(316.2, abs=1.3)
    assert visitor.number("zeta") == pytest.approx(0.158, abs=0.005)
    assert visitor.overflow() == [0, 0]
    opening = page.get_by_role("status").inner_text()

    slider = page.get_by_role("slider", name="Frequency")
    box = slider.bounding_box()
    visitor.drag([(box["x"] + share * box["width"], box["y"] + 10) for share in (0.3, 1.1)], steps=20)
    visitor.settle()
    assert visitor.link()["omega_n"] == page.input_value("#omega_n") == "1256"
    assert visitor.number("omega_n") == pytest.approx(1256, rel=0.01)

    page.get_by_role("slider", name="Segments").press("Home")
    page.get_by_role("slider", name="Segments").press("ArrowRight")
    visitor.type("noise", "25")
    visitor.click("New record")
    assert {"segments": "2", "noise": "0.25", "seed": "2"}.items() <= visitor.link().items()

    good = page.get_by_role("status").inner_text()
    visitor.type("zeta", "7")
    expect(visitor.slot("notice")).to_contain_text("from 0.005 to 0.95, not “7”")
    assert page.input_value("#zeta") == "0.158"
    assert page.get_by_role("status").inner_text() == good

    visitor.click("Reset")
    expect(visitor.slot("notice")).to_be_hidden()
    assert page.get_by_role("status").inner_text() == opening


def test_the_views_are_linked_by_mouse_and_by_keyboard(visit, port):
    record = simulate(Oscillator(316.2, 0.158), duration=10, rng=3)
    fits = fit_segments(record, segment_duration=0.5)
    visitor = visit(f"http://127.0.0.1:{port}/?segments=20&seed=3")
    page = visitor.page
    pooled_width = np.ptp(visitor.x_range("likelihood"))

    visitor.tap("signal", 0.75, 0)
    expect(visitor.slot("selection")).to_contain_text(f"Segment 2: {fits.omega_n[1]:.4g} rad/s")
    assert np.ptp(visitor.x_range("likelihood")) > 2 * pooled_width

    lonely = int(fits.omega_n.argmax())
    visitor.tap("estimates", fits.omega_n[lonely], fits.zeta[lonely])
    expect(visitor.slot("scope")).to_have_text(f"segment {lonely + 1}")
    start, end = visitor.x_range("signal")
    assert start < fits.start[lonely] + 0.25 < end

    ordered = np.sort(fits.omega_n)
    gap = 3 + np.diff(ordered)[3:-3].argmax()
    divide, left = ordered[gap : gap + 2].mean(), visitor.x_range("estimates")[0] + 0.3
    low, high = fits.zeta.min() - 0.005, fits.zeta.max() + 0.005
    visitor.drag(
        [visitor.pixel("estimates", *p) for p in [(divide, low), (divide, high), (left, high), (left, low)]],
        8,
    )
    expect(visitor.slot("selection")).to_contain_text(f"{gap + 1} segments")
    assert sorted(visitor.lit_segments()) == np.flatnonzero(fits.omega_n < divide).tolist()

    visitor.tap("nlml", 600, 0.5)
    expect(visitor.slot("guess")).to_contain_text(re.compile(r"(59|60)\d.* rad/s, ζ 0.[45].*: NLML .*best"))
    assert visitor.ask("spectrum", "view.model.renderers.at(-1).data_source.get_length()") > 100

    page.press("[data-view=nlml]", "Escape")
    expect(visitor.slot("guess")).to_be_hidden()
    page.press("[data-view=signal]", "Escape")
    page.press("[data-view=signal]", "ArrowRight")
    expect(visitor.slot("scope")).to_have_text("segment 1")
    assert visitor.lit_segments() == [0]

    visitor.click("First cycles")
    visitor.drag([visitor.pixel("signal", time, 0) for time in (1.8, 0.2)])
    visitor.click("Clear the selection")
    start, end = visitor.x_range("signal")
    assert start > 1
    latest = "Math.max(...view.model.renderers.flatMap((line) => [...(line.data_source.data.x ?? [])]))"
    assert visitor.ask("signal", latest) >= end
    visitor.click("Whole record")
    assert visitor.x_range("signal") == [0, 10]

    pooled, *rows = csv.DictReader(visitor.download("Download CSV").read_text().splitlines())
    assert float(pooled["zeta"]) == pytest.approx(fit_kernel(record, segment_duration=0.5).zeta)
    assert [float(row["omega_n"]) for row in rows] == pytest.approx(fits.omega_n)


def test_a_bad_link_and_the_sunspots_on_a_phone(visit, port):
    markup = "<img src=x onerror=f()>"
    visitor = visit(f"http://localhost:{port}/?omega_n=200&segments=5&noise=%ff&zeta={quote(markup)}", 390, 844)
    page = visitor.page
    expect(visitor.slot("notice")).to_contain_text(markup)
    assert page.locator("#page img").count() == 0
    assert [visitor.link()[key] for key in ("omega_n", "segments", "zeta")] == ["200", "5", "0.158"]
    assert visitor.overflow()[0] == 0

    page.get_by_label("Record", exact=True).select_option("sunspots")
    expect(page.get_by_role("status")).to_contain_text("period 10.4 years")
    expect(page.get_by_text("only roughly")).to_be_visible()
    expect(visitor.slot("truth")).to_be_hidden()
    assert visitor.x_range("signal") == [1700, 2009]
    assert page.get_by_role("slider").count() == 2
    assert visitor.overflow()[0] == 0

    page.get_by_label("Record", exact=True).select_option("simulation")
    expect(visitor.slot("truth")).to_contain_text("316.2")
    visitor.type("segments", "3")
    start, end = visitor.x_range("signal")
    assert start == 0 < end < 1
