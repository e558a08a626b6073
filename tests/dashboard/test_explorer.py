"""The Explore page without a browser, and as a part of someone else's program."""

import re

import numpy as np
import pytest
from dashboard.pages import opened, text, type_in, widget

from sdofcore import Oscillator, Record, fit_kernel, simulate
from sdofdash import Explorer
from sdofdash.pages.explore import scene_page
from sdofdash.pages.explore.scene import compose


def test_a_program_sets_the_settings_and_reads_the_fit():
    explorer = Explorer(zeta=0.05, segments=10)
    explorer.settings.omega_n = 500
    expected = fit_kernel(simulate(Oscillator(500, 0.05), duration=5, rng=1), segment_duration=0.5)
    assert explorer.fit.zeta == pytest.approx(expected.zeta)
    with pytest.raises(ValueError, match=r"at most 2"):
        explorer.settings.zeta = 7
    with pytest.raises(TypeError, match="no setting 'damping'"):
        Explorer(damping=0.1)


def test_any_record_can_be_explored_with_its_own_units_and_gaps():
    values = simulate(Oscillator(30, 0.05), duration=20.3, sample_rate=100, rng=1).values + 1000
    values[200:400] = np.nan
    explorer = Explorer(Record(values, 100, name="<tip>", unit="mm"), segment_duration=2)
    explorer.__panel__()
    explorer.select(1)
    assert text(explorer, ".truth") == ""
    assert "has no fit" in text(explorer, ".selection")
    assert explorer.scene.pictures["signal"].y_label == "<tip>\n(mm)"
    assert float(text(explorer, ".omega_n strong")) == pytest.approx(30, rel=0.05)


def test_a_refused_value_changes_nothing():
    page = opened("segments=5")
    scene = page.scene
    type_in(page, "noise", "51")
    assert "from 0 to 50 (%), not “51”" in text(page, ".message")
    assert (page.scene, widget(page, "noise").text) == (scene, "0")


def test_an_error_leaves_the_last_good_view_and_says_why(monkeypatch):
    def compose_or_refuse(request, previous):
        if request.settings.zeta > 0.5:
            raise ValueError("the record is constant")
        return compose(request, previous)

    monkeypatch.setattr(scene_page, "compose", compose_or_refuse)
    page = opened("segments=5&zeta=0.2")
    good = page.scene
    type_in(page, "zeta", "0.9")
    assert page.scene is good
    assert "the record is constant" in text(page, ".message")
    assert widget(page, "zeta").text == page.link()["zeta"] == "0.2"


def test_a_selection_lasts_only_while_its_segments_do():
    page = opened("")
    page.select(3, 700)
    for key, typed, left in (("zeta", "0.3", (3, 700)), ("segments", "10", (3,)), ("segment_duration", "1", ())):
        type_in(page, key, typed)
        assert page.selection == left


def test_the_selected_segment_stays_in_view_when_the_frequency_changes():
    page = opened("segments=20")
    page.select(3)
    for omega_n in ("450", "1256"):
        type_in(page, "omega_n", omega_n)
        start, end = page.scene.pictures["signal"].x_range
        assert min(end, 2) - max(start, 1.5) >= 0.25


def test_every_segment_is_in_sight_or_counted_on_the_page():
    page = opened("segments=300&segment_duration=0.0625&noise=0.5")
    dots = page.scene.pictures["estimates"]
    omega_n, zeta = dots.layers["segments"]["omega_n"], dots.layers["segments"]["zeta"]
    in_sight = (np.clip(omega_n, *dots.x_range) == omega_n) & (np.clip(zeta, *dots.y_range) == zeta)
    counts = {what: int(count) for count, what in re.findall(r"(\d+) (\w+)", text(page, ".count"))}
    assert counts["at"] == page.scene.analysis.segments.at_boundary.sum()
    assert in_sight.sum() + counts.get("failed", 0) + counts["off"] == 300


@pytest.mark.parametrize("seed", range(1, 13))
def test_the_verdict_on_the_truth_agrees_with_the_printed_intervals(seed):
    page = opened(f"zeta=0.05&seed={seed}")
    inside = []
    for name, truth in (("omega_n", 316.2), ("zeta", 0.05)):
        low, high = map(float, re.findall(r"\d+\.?\d*", text(page, f".headline .{name} small"))[1:])
        inside.append(low < truth < high)
        assert truth not in (low, high)
    verdicts = {(1, 1): "inside both", (0, 0): "outside both", (0, 1): "ωₙ outside", (1, 0): "ζ outside"}
    assert verdicts[tuple(inside)] in text(page, ".truth")


def test_the_headline_has_no_exponent():
    page = opened("omega_n=1256&zeta=0.95&noise=0.5&segments=1")
    assert not re.search(r"\de[+-]", text(page, ".headline, .answers"))


@pytest.mark.parametrize(("miss", "is_truth"), [(0.01, True), (0.1, False)])
def test_a_tap_on_the_close_ups_cross_guesses_the_truth(miss, is_truth):
    page = opened("segments=4&seed=3&omega_n=316&zeta=0.2")
    plot = page.plots["likelihood"]
    plot.tap = (316 + miss * np.ptp(plot.picture.x_range), 0.2)
    assert page.guess == ((316, 0.2) if is_truth else plot.tap)
