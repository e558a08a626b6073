"""The moving mass, and the pages in a lecture hall and on a phone, in Chromium."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from dashboard.room import survey
from PIL import Image
from PIL.ImageFilter import GaussianBlur
from playwright.sync_api import expect
from scipy.interpolate import CubicHermiteSpline

from sdofcore import Oscillator, read_record, simulate

# The moment on show, where the mass is drawn, and where the cursor's dot is.
WATCH = """async (svg, dot) => {
  const seen = [], middle = (element) => (({x, y, width, height}) => [x + width / 2, y + height / 2])(element.getBoundingClientRect())
  while (seen.length < 25) {
    await new Promise(requestAnimationFrame)
    const {time} = svg.parentNode.moment
    if (time !== seen.at(-1)?.[0]) seen.push([time, middle(svg.querySelector(".block"))[1], ...middle(dot)])
  }
  return seen
}"""  # noqa: E501
# Notes what each sound source is started with.
SPY = """window.sounds = []
const start = AudioBufferSourceNode.prototype.start
AudioBufferSourceNode.prototype.start = function () { sounds.push(this); start.call(this) }; 0"""


def moment(visitor):
    return visitor.find("[slot=rig] svg").evaluate("(svg) => svg.parentNode.moment.time")


def test_the_mass_moves_as_the_record_does_and_sounds_like_it(visit, port, tmp_path):
    record = simulate(Oscillator(316.2, 0.02), duration=10, rng=3)
    visitor = visit(f"http://localhost:{port}/?segments=20&seed=3&zeta=0.02")
    page, dot = visitor.page, visitor.find("[slot=signal] .cursor i")
    time, height, x, y = np.array(visitor.find("[slot=rig] svg").evaluate(WATCH, dot.element_handle())).T
    slopes = np.convolve(np.pad(record.values, 1, "edge"), [256, 0, -256], "valid")
    expected = CubicHermiteSpline(record.times, record.values, slopes)(time)
    scale, offset = np.polyfit(expected, height, 1)
    assert scale < -5
    assert height == pytest.approx(scale * expected + offset, abs=0.05)
    assert (x[-1], y[-1]) == pytest.approx(visitor.pixel("signal", time[-1], expected[-1]), abs=1)

    visitor.click("Pause")
    paused = moment(visitor)
    page.evaluate(SPY)
    visitor.click("Listen")
    page.wait_for_function("sounds.length")
    samples, rate = page.evaluate(
        "[[...sounds[0].buffer.getChannelData(0).slice(0, 8192)], sounds[0].buffer.sampleRate * sounds[0].playbackRate.value]"  # noqa: E501
    )
    assert rate == pytest.approx(6 * 8 * 512)
    assert np.corrcoef(samples[::6], record.values[:1366])[0, 1] > 0.99999
    assert moment(visitor) == paused

    saved = read_record(visitor.download("Samples").rename(tmp_path / "samples.csv"))
    assert (saved.sample_rate, saved.quantity) == (pytest.approx(512), "displacement")
    assert saved.values == pytest.approx(record.values, abs=1e-14)
    visitor.go("Your data")
    expect(page.locator("#listen")).to_have_text("Listen")
    visitor.go("Explore")

    page.emulate_media(reduced_motion="reduce")
    visitor.reload()
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    assert moment(visitor) == 0


def difference(first, second):
    """The share of the pixels that differ plainly, once blurred by about the width of a letter's stroke."""
    first, second = (np.asarray(each.convert("RGB").filter(GaussianBlur(2)), dtype=float) for each in (first, second))
    return np.mean(np.abs(first - second).max(axis=2) > 60)


def check_saving(visitor, browser, title, tmp_path):
    visitor.settle()
    card = visitor.find("[data-enlarged]")
    visitor.page.mouse.move(0, 0)
    svg = visitor.download("Save SVG").rename(tmp_path / "figure.svg")
    png = Image.open(visitor.download("Save PNG"))
    controls = ".tools, .zoom, .range, .hint { opacity: 0 }"
    card.evaluate(f"(card) => card.getRootNode().adoptedStyleSheets[0].insertRule('{controls}')")
    screen = Image.open(io.BytesIO(card.screenshot()))
    words = " ".join(ElementTree.parse(svg).getroot().itertext())
    assert title in words
    assert not re.search(r"\b(tap|drag|lasso|scroll)\b", words, re.IGNORECASE)
    alone = browser.new_page(viewport={"width": screen.width + 20, "height": screen.height + 20})
    alone.goto(svg.as_uri())
    opened = Image.open(io.BytesIO(alone.screenshot()))
    alone.close()
    for picture in (opened, png.resize(opened.size)):
        assert difference(picture.crop((10, 10, screen.width + 10, screen.height + 10)), screen) < 0.001
    assert difference(Image.new("RGB", screen.size, "white"), screen) > 0.005


def test_a_plot_is_enlarged_live_read_by_hovering_and_saved_as_it_looks(visit, port, browser, tmp_path):
    visitor = visit(f"http://localhost:{port}/?segments=20", 1280, 720)
    visitor.find("#nlml-card .enlarge").click()
    assert visitor.find("[data-view=nlml]").bounding_box()["width"] > 1200
    visitor.type("omega_n", "600")
    assert visitor.layer("nlml", "marks", "x")[0] == 600
    visitor.tap("nlml", 300, 0.5)
    rise = float(visitor.find(".guessed").inner_text().split("+")[1].split(")")[0].replace(",", ""))
    visitor.page.mouse.move(*visitor.pixel("nlml", 301, 0.5))
    omega_n, zeta, shade = visitor.find("[slot=nlml] .tip b").all_inner_texts()
    assert (float(omega_n), float(zeta)) == pytest.approx((301, 0.5), rel=0.01)
    assert float(shade.removeprefix("about ").replace(",", "")) == pytest.approx(rise, rel=0.1)
    visitor.click("Clear the guess")
    check_saving(visitor, browser, "likelier", tmp_path)
    visitor.page.keyboard.press("Escape")
    expect(visitor.find(".headline")).to_be_visible()

    visitor.go("Your data")
    visitor.click("Flicked ruler")
    visitor.find(".spectrum.card .enlarge").click()
    check_saving(visitor, browser, "residual", tmp_path)


def test_presentation_mode_can_be_read_from_the_back(visit, port):
    visitor = visit(f"http://localhost:{port}/?present=1", 1280, 720)
    assert visitor.overflow() == [0, 0]
    visitor.click("Choose views")
    for view in ("Spread of ζ", "Mass and spring"):
        visitor.click(view, role="checkbox")
    visitor.page.keyboard.press("Escape")
    assert visitor.link()["views"] == "signal,nlml,zeta,spectrum"
    assert min(plot.bounding_box()["height"] for plot in visitor.find("[data-view]").all()) >= 250
    for title in ("Lessons", "Your data", "Explore"):
        visitor.go(title)
        found = survey(visitor.page)
        assert (found["faults"], found["smallest"][0]) == ([], pytest.approx(18, abs=0.3))
    visitor.click("Present")
    for width, height in ((1280, 720), (1024, 768), (1920, 1080), (390, 844)):
        visitor.page.set_viewport_size({"width": width, "height": height})
        visitor.settle()
        assert survey(visitor.page)["faults"] == []


def test_a_phone_keeps_a_sliders_plot_in_sight(visit, port):
    visitor = visit(f"http://localhost:{port}/?segments=20", 390, 844, touch=True)
    slider = visitor.page.get_by_role("slider", name="Segments")
    slider.scroll_into_view_if_needed()
    box, plot = slider.bounding_box(), visitor.find("[slot=likelihood]")
    assert box["height"] >= 36
    assert plot.bounding_box()["y"] > 844
    visitor.page.mouse.move(box["x"] + 0.4 * box["width"], box["y"] + 18)
    visitor.page.mouse.down()
    visitor.page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 18, steps=3)
    visitor.settle()
    expect(plot).to_be_in_viewport(ratio=1)
    pinned = plot.bounding_box()
    assert slider.bounding_box() == box
    assert pinned["y"] + pinned["height"] < box["y"] or pinned["y"] > box["y"] + box["height"]
    visitor.page.mouse.up()
    expect(plot).not_to_be_in_viewport()
