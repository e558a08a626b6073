"""Settings: their links, their sliders, and what a visitor may type."""

from urllib.parse import urlencode

import numpy as np
import pytest
from dashboard.pages import opened, query

from sdofdash.pages.data.settings import Choices
from sdofdash.pages.explore.settings import ExploreSettings, explore_settings
from sdofdash.pages.explore.sources import read_sunspots, simulated_experiment
from sdofdash.parameters import parse, stops


def read(link):
    store = ExploreSettings()
    return store, store.read_link(query(link))


@pytest.mark.parametrize(
    "link",
    [
        "source=simulation&omega_n=123.45&zeta=0.02&noise=0.25&segments=40&segment_duration=0.0625&seed=4294967295",
        "source=simulation&omega_n=316.2&zeta=0.158&noise=0&segments=9&segment_duration=0.5&seed=1"
        "&prior_omega_n=100&prior_zeta=0.3&prior_width=0.5&second_mode=0.5&second_omega_n=900&tone=1"
        "&tone_frequency=60&force_memory=0.004&cubic=0.2&missing=0.1&sample_rate=64&accelerometer=1&anti_alias=1"
        "&view=process",
    ],
    ids=["plain", "groups"],
)
def test_a_stored_link_opens_and_is_written_back_unchanged(link):
    store, complaints = read(link)
    assert (urlencode(store.link()), complaints) == (link, [])


@pytest.mark.parametrize(
    "bad",
    [
        *("zeta=2.5", "zeta=nan", "zeta=", "noise=25", "segments=2.5", "segments=inf", "seed=-1", "source=moon"),
        *("view=all", "sample_rate=0", "accelerometer=0.5", "prior_width=0", "missing=1"),
    ],
)
def test_a_bad_value_is_replaced_and_named_and_the_others_are_kept(bad):
    store, (complaint,) = read(f"omega_n=200&{bad}")
    key, value = bad.split("=")
    assert store.snapshot() == explore_settings(omega_n=200)
    assert key in complaint
    assert f"“{value}”" in complaint


def test_a_long_bad_value_is_not_repeated_in_full():
    assert len(read("zeta=" + "x" * 5000)[1][0]) < 150


def test_an_unknown_page_falls_back_to_the_first():
    page = opened("page=nowhere")
    assert page.key == "explore"
    assert "nowhere" in page.notice


@pytest.mark.parametrize(
    ("link", "segments", "duration"),
    [("", 7, 44), ("segments=3", 3, 103), ("segment_duration=100", 3, 100), ("segment_duration=0.5", 7, 44)],
)
def test_a_fixed_records_segments_and_duration_decide_each_other(link, segments, duration):
    store, _ = read(f"source=sunspots&{link}")
    assert (store.segments, store.segment_duration) == (segments, duration)


def test_a_low_rate_lengthens_segments_that_would_be_too_short():
    assert read("sample_rate=32&segment_duration=0.0625")[0].segment_duration == 0.5


@pytest.mark.parametrize("source", ["simulation", "sunspots"])
def test_every_slider_stop_is_a_value_that_its_box_accepts(source):
    store, _ = read(f"source={source}")
    for parameter in (store.param[name] for name in store.adjustable if not isinstance(getattr(store, name), bool)):
        values = [parse(parameter, text, typed=True) for text in stops(parameter)]
        assert (values[0], values[-1]) == parameter.bounds
        assert parameter.default in values
        assert np.all(np.diff(values) > 0)


def test_each_source_keeps_its_settings_while_another_is_on_show():
    store, _ = read("zeta=0.3&segments=40&segment_duration=1&view=break&tone=1&seed=5")
    before = store.snapshot()
    store.source = "sunspots"
    assert (store.segments, store.view) == (7, "none")
    store.segments = 3
    store.source = "simulation"
    assert store.snapshot() == before
    store.source = "sunspots"
    assert store.segments == 3


@pytest.mark.parametrize(
    ("parameter", "typed", "value"),
    [
        (ExploreSettings.param.zeta, "0,3", 0.3),
        (ExploreSettings.param.zeta, "5%", 0.05),
        (ExploreSettings.param.segments, "1,000", None),
        (ExploreSettings.param.segments, "1,500", 1500),
        (ExploreSettings.param.noise, "25 %", 0.25),
        (Choices.param.rate, "12 Hz", 12),
        (Choices.param.rate, "44.1kHz", 44100),
        (Choices.param.rate, "1 200", 1200),
        (Choices.param.rate, "1,200.5", 1200.5),
        (Choices.param.rate, "1,200", None),
        (Choices.param.window_end, "−250 ms", -0.25),
    ],
)
def test_a_typed_number_is_understood_or_questioned(parameter, typed, value):
    if value is None:
        with pytest.raises(ValueError, match=rf"does “{typed}” mean 1(\.2)? or 1\d00\?"):
            parse(parameter, typed, typed=True)
    else:
        assert parse(parameter, typed, typed=True) == pytest.approx(value)


def test_more_segments_append_to_the_same_record():
    short, long = (
        simulated_experiment(explore_settings(segments=count, segment_duration=0.3, noise=0.2)).record
        for count in (3, 500)
    )
    assert long.samples == 500 * 154
    np.testing.assert_array_equal(long.values[: short.samples], short.values)


def test_the_sunspot_record_is_whole():
    record = read_sunspots()
    assert (record.times[0], record.times[-1]) == (1700, 2008)
    assert record.times[record.values.argmax()] == 1957


@pytest.mark.parametrize(
    "link",
    [
        "zeta=0.05&noise=0.25&segments=100",
        "view=break&zeta=0.05&sample_rate=80",
        "source=sunspots",
        "page=lessons&lesson=pooling",
        "page=data&example=floor&band_low=10&band_high=20",
        "page=methods&method=ode",
    ],
)
def test_the_links_in_the_manual_of_0_1_0_still_open(link):
    page = opened(link)
    assert (page.notice, page.is_busy) == ("", False)
    assert query(link).items() <= ({"page": page.key} | page.link()).items()
