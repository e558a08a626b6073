"""What Your data and the report say and draw, for results of each kind."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from bs4 import BeautifulSoup
from dashboard.pages import click, opened, select, text

from sdofcore import Tone, identify
from sdofcore.modal.doubts import Doubt
from sdofcore.modal.results import TimeFit
from sdofcore.plotting import modal
from sdofdash.pages.data import job
from sdofdash.pages.data.examples import EXAMPLES
from sdofdash.report import render_report


@cache
def found_in(key):
    return identify(EXAMPLES[key].build())


@pytest.fixture
def show(monkeypatch):
    """The page for a result that `identify` is made to give."""

    def page_for(found):
        monkeypatch.setattr(job, "identify", lambda *_, **__: found)
        return opened(f"page=data&example={'ruler' if found.kind == 'decay' else 'building'}")

    return page_for


def with_mode(found, **changes):
    return replace(found, modes=(replace(found.strongest, **changes),))


def test_a_steady_oscillation_leads_the_page_and_the_report_with_its_fit_over_the_samples(show):
    found, tone = found_in("ruler"), Tone(3.0, 1.0, 1e-4, 2e-4)
    times = np.arange(0, 20, 0.02)
    fit = TimeFit(times, np.cos(6 * np.pi * times) + 0.1, np.cos(6 * np.pi * times), 0)
    found = replace(found, steady=tone, tones=(tone,), time_fit=fit)
    page, report = show(found), BeautifulSoup(render_report(found, "wheel"), "html.parser")
    for find in (lambda selector: select(page, selector), report.select):
        assert [each.text for each in find(".answer strong")] == ["3.0000", "0.020"]
        assert find(".chart h3")[0].text == "The fit over the samples"
        assert not find(".tones")
    drawn = {element.label: element.dimension_values(1) for element in found.plot("samples")}
    assert drawn["measured"] - drawn["fitted"] == pytest.approx(np.full(500, 0.1))


def test_each_doubt_is_told_once(show):
    found, (first, second, third) = found_in("building"), list(Doubt)[:3]
    doubts = [(first,), (first, second), (first, second, third)]
    page = show(replace(found, modes=tuple(replace(m, doubts=d) for m, d in zip(found.modes, doubts, strict=True))))
    assert [text(page, "main").count(doubt) for doubt in (first, second, third)] == [1, 1, 1]
    assert (text(page, ".answer .doubt b"), text(page, ".modes .doubt b")) == ("All modes:", "Modes 2, 3:")


@pytest.mark.parametrize(("zeta", "regime"), [(1.0, "about critically damped"), (2.5, "overdamped")])
def test_a_mode_that_does_not_swing_has_no_period(show, zeta, regime):
    page = show(with_mode(found_in("ruler"), zeta=zeta))
    assert regime in text(page, ".answer")
    assert not {"period", "decrement", "inf", "n/a"} & set(text(page, ".answer, .evidence").lower().split())


def test_the_sentences_on_the_band_and_the_amplitude_follow_the_numbers(show):
    found = found_in("ruler")
    mode = found.strongest
    for factor, words in ((1, "On every band"), (3, "the damping lies outside")):
        same = np.ones_like(mode.widening.zeta)
        widening = replace(mode.widening, zeta=factor * mode.zeta * same, frequency=mode.frequency * same)
        page = show(with_mode(found, widening=widening))
        assert not select(page, ".widening, .likelihood")
        click(page, "More on this mode")
        assert words in text(page, ".widening .help")

    falling = mode.frequency * np.linspace(1.02, 0.98, mode.backbone.frequency.size)
    for error, is_known in ((0.001, True), (0.06, False)):
        small = {"small_amplitude_frequency": 1.03 * mode.frequency, "small_amplitude_error": error}
        page = show(with_mode(found, backbone=replace(mode.backbone, frequency=falling, **small)))
        assert ("small amplitude" in text(page, ".answer")) == ("lower at" in text(page, ".verdict")) == is_known
        assert "does not change" not in text(page, ".verdict")


def test_the_strongest_modes_number_is_never_covered():
    found = found_in("building")
    strongest = found.strongest
    twins = [replace(strongest, frequency=strongest.frequency * ratio, strength=-3.0) for ratio in (0.999, 1.001)]
    found = replace(found, modes=(twins[0], strongest, twins[1]))
    for examined, wanted in ((None, ["2"]), (twins[1], ["2", "3"])):
        picture = modal.spectrum(found, examined)
        assert picture.layers["numbers"]["text"] == wanted
        assert np.diff(picture.layers["numbers"]["x"]).min(initial=np.inf) > 0.025 * np.ptp(picture.x_range)


def test_a_key_names_what_its_plot_holds_and_nothing_else():
    found = found_in("ruler")
    unfitted = replace(found, modes=(), spectrum=replace(found.spectrum, fitted=np.nan * found.spectrum.fitted))
    assert list(modal.spectrum(unfitted).drawn) == ["measured"]
    whole, band = (opened(f"page=data&example=floor{more}") for more in ("", "&band_low=5&band_high=8"))
    assert ["tones" in text(page, ".spectrum .legend") for page in (whole, band)] == [True, False]
    assert ["left out" in text(page, ".spectrum .legend") for page in (whole, band)] == [False, True]
