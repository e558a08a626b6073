"""Explore's folded groups: their links and state, and that what they say is true."""

import asyncio
import math
from urllib.parse import parse_qsl

import numpy as np
import pytest

from sdofdash.explore import wording
from sdofdash.explore.opinion import Opinion, second_opinion
from sdofdash.explore.scene import compose
from sdofdash.explore.state import ExploreState, Request
from sdofdash.links import read_link, write_link
from sdofdash.sources import FAULTS, PRIOR, Settings, built_in_sources
from sdofdash.work.progress import Progress

SOURCES = built_in_sources()
SIMULATION = SOURCES["simulation"]


def read(link):
    settings, complaints = read_link(dict(parse_qsl(link)))
    assert complaints == []
    return settings


def scene_of(link, previous=None, **request):
    settings = read(link)
    return compose(Request(settings, SOURCES[settings.source], **request), previous)


def peak(picture, name):
    layer = picture.layers[name]
    return layer["x"][layer["y"].argmax()]


def test_a_stored_link_opens_and_is_written_back_unchanged():
    link = (
        "page=explore&source=simulation&omega_n=316.2&zeta=0.158&noise=0&segments=9&segment_duration=0.5&seed=1"
        "&prior_omega_n=100&prior_zeta=0.3&prior_width=0.5&second_mode=0.5&second_omega_n=900&tone=1"
        "&tone_frequency=60&force_memory=0.004&cubic=0.2&missing=0.1&sample_rate=64&accelerometer=1&anti_alias=1"
        "&view=process"
    )
    assert write_link("explore", read(link), SIMULATION) == link


@pytest.mark.parametrize("bad", ["view=all", "sample_rate=0", "accelerometer=0.5", "prior_width=0", "missing=1"])
def test_a_bad_value_is_replaced_and_named(bad):
    settings, (complaint,) = read_link(dict(parse_qsl(bad)))
    assert settings == Settings()
    assert bad.split("=")[0] in complaint


@pytest.mark.parametrize("control", [*PRIOR, *FAULTS], ids=lambda control: control.key)
def test_every_slider_stop_is_a_value_that_its_control_accepts(control):
    stops = [control.parse(text, as_shown=True) for text in control.describe()["stops"]]
    assert {control.low, control.default, control.high} <= set(stops)


def test_a_folded_group_tells_of_its_changes_until_they_are_reset():
    state = ExploreState(read("view=break&zeta=0.3&tone=1&cubic=0.5&prior_zeta=0.2"), SOURCES)
    state.toggle_group("break")
    texts = wording.folds(state.settings, state.source)
    assert (texts["break_changed"], texts["bayes_changed"]) == ("2 changed", "1 changed")
    assert "break_open" not in texts
    state.reset_group("break")
    assert state.settings == Settings(zeta=0.3, prior_zeta=0.2)
    state.toggle_group("bayes")
    state.reset()
    assert state.settings == Settings(view="bayes")
    state.set_source("sunspots")
    assert state.settings.view == "none"


def test_a_low_rate_lengthens_segments_that_would_be_too_short():
    assert read("sample_rate=32&segment_duration=0.0625").segment_duration == 0.5


def test_a_record_cut_short_for_speed_says_so_and_bounds_the_selection():
    state = ExploreState(Settings(view="break"), SOURCES)
    state.selection = (49, 50)
    state.set_control("missing", "20")
    state.step_selection(1)
    assert state.selection == (49,)
    scene = compose(state.request())
    assert scene.texts["basis"].startswith("50 ×")
    assert "stops after 50 segments" in scene.group.texts["effects"]
    assert "fits" in scene.group.texts


def test_opening_a_group_or_moving_the_prior_refits_nothing():
    closed = scene_of("segments=5")
    opened = scene_of("segments=5&view=bayes&prior_zeta=0.3", closed)
    assert closed.group.pictures == {}
    assert all(opened.pictures[name] is closed.pictures[name] for name in closed.pictures)
    assert scene_of("segments=5&view=bayes&prior_zeta=0.3", opened, selection=(1,)).group is opened.group


def test_the_data_overrule_a_wrong_prior_as_segments_are_added():
    few, many = (scene_of(f"view=bayes&segments={count}").group for count in (1, 1000))
    assert peak(few.pictures["zeta_beliefs"], "posterior") == pytest.approx(Settings.prior_zeta, rel=0.15)
    assert "prior prevails" in few.texts["zeta_sway"]
    assert peak(many.pictures["zeta_beliefs"], "posterior") == pytest.approx(Settings.zeta, rel=0.03)
    assert "overruled" in many.texts["zeta_sway"]


def test_a_prior_past_nyquist_chooses_the_true_alias():
    beliefs = scene_of("view=bayes&zeta=0.05&sample_rate=80&segments=200").group.pictures["omega_n_beliefs"]
    for curve in ("likelihood", "posterior"):
        assert peak(beliefs, curve) == pytest.approx(Settings.omega_n, rel=0.01)


def test_the_process_removes_noise_and_doubts_most_in_the_gap():
    pictures = scene_of("view=process&segments=100&noise=0.25").group.pictures
    prior, denoised, gap = (pictures[name].layers for name in ("prior_draws", "denoised", "gap"))
    samples = denoised["given"]
    clean = SIMULATION.experiment(Settings(segments=1)).record.values[: samples["x"].size]
    mean = np.interp(samples["x"], denoised["mean"]["x"], denoised["mean"]["y"])
    assert np.std(mean - clean) < 0.8 * np.std(samples["y"] - clean)

    before, given, across = (layers["band"]["high"] - layers["band"]["low"] for layers in (prior, denoised, gap))
    np.testing.assert_allclose(before, 2 * 1.96, rtol=0.05)
    middle = before.size // 2
    assert 2 * given[middle] < across[middle] < before[middle]


def test_the_process_is_drawn_on_a_measured_records_own_times():
    assert scene_of("source=sunspots&view=process").group.pictures["gap"].x_range[0] == 1700


def test_the_optimiser_goes_from_the_guess_to_the_fit():
    scene = scene_of("segments=20", guess=(900.0, 0.7))
    path, fit = scene.pictures["nlml"].layers["path"], scene.analysis.fit
    assert (path["x"][0], path["y"][0]) == pytest.approx((900, 0.7))
    assert (path["x"][-1], path["y"][-1]) == pytest.approx((fit.omega_n, fit.zeta), rel=0.01)
    assert scene.texts["descent"] == f"optimiser: {len(path['x']) - 1} steps"
    assert "path" not in scene_of("segments=20", scene).pictures["nlml"].layers


@pytest.mark.parametrize(
    "fault", ["second_mode=0.5", "tone=1", "force_memory=0.005", "cubic=0.5", "accelerometer=1", "anti_alias=1"]
)
def test_the_page_says_when_the_kernel_no_longer_fits(fault):
    assert scene_of(f"view=break&{fault}").group.texts["misfit"] == "The kernel no longer fits."


def test_past_nyquist_the_surface_shows_the_aliases():
    scene = scene_of("view=break&zeta=0.05&sample_rate=80&segments=200")
    layers, turn = scene.pictures["nlml"].layers, math.tau * 80
    assert layers["nyquist"]["x"] == [turn / 2]
    assert "misfit" in scene.group.texts
    ridge = layers["shading"]["image"][0].max(axis=0)
    omega_n = layers["shading"]["x"][0] + np.linspace(0, layers["shading"]["dw"][0], ridge.size)
    aliases = np.interp([turn - 316.2, 316.2, 2 * turn - 316.2, turn + 316.2], omega_n, ridge)
    assert aliases.min() > np.interp([turn, 2 * turn], omega_n, ridge).max() + 50


def test_identify_is_told_of_the_accelerometer_and_sets_the_tone_aside():
    experiment = SIMULATION.experiment(Settings(segments=200, accelerometer=1, tone=1))
    mode, tone = second_opinion(experiment, Progress()).split(" · ")
    assert float(mode.split()[0]) == pytest.approx(Settings.omega_n, rel=0.02)
    assert tone == "tone at 120 Hz"


def test_identifys_answer_belongs_to_one_record_and_may_be_a_refusal():
    first = SIMULATION.experiment(Settings(segments=20))
    tiny = SIMULATION.experiment(Settings(segments=1, sample_rate=32))

    async def ask_twice():
        announced = asyncio.Event()

        async def announce():
            announced.set()

        opinion = Opinion(announce)
        opinion.ask(first)
        opinion.ask(tiny)
        await asyncio.wait_for(announced.wait(), 60)
        return opinion.answer(first), opinion.answer(tiny)

    overtaken, refused = asyncio.run(ask_twice())
    assert overtaken == ""
    assert "too short" in refused
