"""What the mass and the speaker are given to play, and what a mystery keeps back."""

from dataclasses import replace

import numpy as np
import pytest
from dashboard.pages import click, opened, select, text, type_in, widget

from sdofcore import Oscillator, Record, simulate
from sdofdash import Explorer
from sdofdash.app import App
from sdofdash.pages.explore.analysis import analyse
from sdofdash.pages.explore.settings import explore_settings
from sdofdash.pages.explore.sources import Source


def test_the_mass_is_given_the_samples_in_the_signals_window():
    page = opened("segments=20&seed=3&noise=0.1")
    record = simulate(Oscillator(316.2, 0.158), duration=10, noise=0.1, rng=3)
    page.window = (3.001, 4)
    motion = page.rig.motion
    assert motion["start"] == 1537 / 512
    assert np.array_equal(motion["values"], record.values[1537:2049])
    assert np.abs(motion["values"] - motion["centre"]).max() == motion["reach"]
    assert (motion["speed"], page.rig.caption) == (pytest.approx(0.02), "50× slower")


def test_the_spring_and_damper_follow_their_own_sliders():
    page = opened("segments=3")
    stiffness, damping = page.rig.stiffness, page.rig.damping
    page.settings.omega_n = 900
    assert (page.rig.stiffness > stiffness, page.rig.damping, page.rig.caption) == (True, damping, "50× slower")
    page.settings.zeta = 2
    assert page.rig.damping == 1


@pytest.mark.parametrize(("zeta", "regime"), [(0.999, "underdamped"), (1, "critical"), (2, "overdamped")])
def test_zeta_reaches_critical_damping_and_beyond(zeta, regime):
    page = opened(f"zeta={zeta}")
    assert (page.notice, text(page, ".regime")) == ("", regime)
    assert page.fit.zeta == pytest.approx(zeta, rel=0.03)
    assert page.plots["nlml"].picture.y_range[1] > 1.2 * zeta
    assert '"1"' in widget(page, "zeta").stops


def heard(page):
    """The pitch, and the share of the power that lies within a semitone of it."""
    page.rig._handle_msg({"listening": True})
    values, rate = page.rig.sound["values"], page.rig.sound["sample_rate"]
    power, frequency = np.abs(np.fft.rfft(values)) ** 2, np.fft.rfftfreq(values.size, 1 / rate)
    pitch = frequency[np.convolve(power, np.ones(9), "same").argmax()]
    return pitch, power[np.abs(frequency / pitch - 1) < 0.06].sum() / power.sum()


def test_damping_turns_a_note_into_a_hiss():
    page = opened("zeta=0.005&segments=100")
    assert page.rig.sound is None
    pitch, purity = heard(page)
    assert pitch == pytest.approx(8 * 316.2 / 2 / np.pi, rel=0.01)
    assert purity > 0.9
    page.settings.zeta = 0.7
    assert heard(page)[1] < 0.15


@pytest.mark.parametrize(("frequency", "rate", "octaves"), [(0.3, 10, 9), (440, 8000, 0), (30e3, 200e3, -4)])
def test_a_record_is_shifted_into_hearing_only_if_need_be(frequency, rate, octaves):
    record = simulate(Oscillator(2 * np.pi * frequency, 0.005), duration=8000 / rate, sample_rate=rate, rng=0)
    page = Explorer(Record(record.values + 1e4, rate))
    assert heard(page)[0] == pytest.approx(frequency * 2.0**octaves, rel=0.02)
    assert 0.4 <= page.rig.motion["speed"] * frequency < 4


def sent(page):
    """All that the browser has of a page, but for the arrays of its data."""
    plots = {name: (plot.axes, list(filter(None, plot.picture.layers))) for name, plot in page.plots.built.items()}
    rig = {name: getattr(page.rig, name) for name in ("stiffness", "damping", "caption", "labels")}
    guesses = [page.plots[name].picture.layers["guess"]["y"].tolist() for name in ("spectrum", "covariance")]
    html = page.layout.html.replace(page.settings.name, "").replace(page.answer.name, "")
    return html, page.link(), plots, rig, guesses, page.rig.motion["speed"], page.rig.sound["sample_rate"]


def test_a_mystery_sends_the_same_whatever_its_truth_and_its_fit(monkeypatch):
    record = simulate(Oscillator(300, 0.1), duration=8, rng=0)
    seen = []
    for truth in (Oscillator(300, 0.1), Oscillator(60, 0.7)):
        source = Source("Mystery system", record=record, segments=16, truth=truth)
        monkeypatch.setattr("sdofdash.pages.explore.settings.draw_mystery", lambda source=source: source)
        other = analyse(
            Source("", record=simulate(truth, duration=8, rng=1), truth=truth).experiment(explore_settings())
        )
        monkeypatch.setattr(
            "sdofdash.pages.explore.scene.analyse",
            lambda experiment, earlier, other=other: replace(other, experiment=experiment),
        )
        page = opened("source=mystery")
        page.rig._handle_msg({"listening": True})
        assert page.fit.omega_n == pytest.approx(truth.omega_n, rel=0.2)
        seen.append(sent(page))
    assert seen[0] == seen[1]
    assert set(page.plots.built) == {"signal", "spectrum", "covariance"}


def test_a_mystery_is_scored_once_committed_and_the_next_is_hidden_again(monkeypatch):
    page, downloads = opened("segments=3"), []
    monkeypatch.setattr(page.layout, "_send_msg", downloads.append)
    (stale,) = (each["data-click"] for each in select(page, ".downloads button") if each.text == "Estimates")
    page.settings.source = "mystery"
    page.layout._handle_msg({"click": stale, "number": 1})
    assert (downloads, select(page, ".headline")) == ([], [])
    assert page.plots["estimates"].picture.layers["segments"]["zeta"].size == 3  # still the simulation's

    truth = page.settings.sources["mystery"].truth
    type_in(page, "your_omega_n", str(truth.omega_n))
    type_in(page, "your_zeta", "1")
    click(page, "Commit")
    assert [each["data-grade"] for each in select(page, ".score p")] == ["excellent", "off"]
    assert f"{truth.omega_n:g} rad/s" in text(page, ".truth")
    assert page.plots["estimates"].picture.layers["segments"]["zeta"].size == 16

    click(page, "Another mystery")
    assert page.settings.sources["mystery"].truth != truth
    assert select(page, ".score, .headline") == []
    assert "model" not in page.plots["spectrum"].picture.layers


def test_presentation_mode_and_its_views_live_in_the_link():
    app = App({"present": "1", "views": "zeta,nlml,pie", "segments": "3"})
    assert "not “pie”" in app.page.notice
    assert [each["data-view"] for each in select(app.page, ".plot")] == ["nlml", "zeta"]
    for name in ("nlml", "zeta"):
        app.page.toggle_view(name)
    assert app.router.query.endswith("views=zeta&present=1")
    app.navigate({"page": "data"})
    assert app.router.query == "page=data&present=1"
    click(app.page, "Present")
    app.navigate({"page": "explore"})
    assert "present" not in app.router.query
    assert len(select(app.page, ".plot")) == 9
