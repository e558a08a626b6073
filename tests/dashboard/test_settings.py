"""Links, controls and the visitor's state."""

from urllib.parse import parse_qsl

import numpy as np
import pytest

from sdofdash.explore.state import ExploreState
from sdofdash.links import read_choice, read_link, write_link
from sdofdash.sources import Settings, built_in_sources

SOURCES = built_in_sources()
CONTROLS = [control for source in SOURCES.values() for control in source.controls]


def read(query):
    return read_link(dict(parse_qsl(query, keep_blank_values=True)), SOURCES)


def test_a_stored_link_opens_and_is_written_back_unchanged():
    link = (
        "page=explore&source=simulation&omega_n=123.45&zeta=0.02&noise=0.25"
        "&segments=40&segment_duration=0.0625&seed=4294967295"
    )
    settings, complaints = read(link)
    assert settings == Settings("simulation", 123.45, 0.02, 0.25, 40, 0.0625, 4294967295)
    assert complaints == []
    assert write_link("explore", settings, SOURCES["simulation"]) == link


@pytest.mark.parametrize(
    "bad",
    ["zeta=1", "zeta=nan", "zeta=", "noise=25", "segments=2.5", "segments=inf", "seed=-1", "source=moon"],
)
def test_a_bad_value_is_replaced_and_named_and_the_others_are_kept(bad):
    settings, (complaint,) = read(f"omega_n=200&{bad}")
    key, value = bad.split("=")
    assert settings == Settings(omega_n=200)
    assert key in complaint
    assert f"“{value}”" in complaint


def test_a_long_bad_value_is_not_repeated_in_full():
    assert len(read("zeta=" + "x" * 5000)[1][0]) < 150


def test_an_unknown_page_falls_back_to_the_first():
    page, (complaint,) = read_choice({"page": "nowhere"}, "page", ["explore"])
    assert page == "explore"
    assert "nowhere" in complaint


@pytest.mark.parametrize(
    ("query", "segments", "duration"),
    [
        ("", 7, 44),
        ("&segments=3", 3, 103),
        ("&segment_duration=100", 3, 100),
        ("&segment_duration=0.5", 7, 44),
    ],
)
def test_a_fixed_records_segments_and_duration_decide_each_other(query, segments, duration):
    settings, _ = read("source=sunspots" + query)
    assert (settings.segments, settings.segment_duration) == (segments, duration)


@pytest.mark.parametrize("control", CONTROLS, ids=lambda control: control.key)
def test_every_slider_stop_is_a_value_that_its_control_accepts(control):
    stops = [control.parse(text, as_shown=True) for text in control.describe()["stops"]]
    assert (stops[0], stops[-1]) == (control.low, control.high)
    assert control.default in stops
    assert np.all(np.diff(stops) > 0)


def test_a_typed_comma_is_a_decimal_point_except_in_a_count():
    state = ExploreState(Settings(), SOURCES)
    state.set_control("zeta", "0,3")
    assert state.settings.zeta == 0.3
    with pytest.raises(ValueError, match="whole number"):
        state.set_control("segments", "1,000")


def test_a_refused_value_changes_nothing():
    state = ExploreState(Settings(), SOURCES)
    with pytest.raises(ValueError, match="from 0 to 50, not “51”"):
        state.set_control("noise", "51")
    assert state.settings == Settings()


def test_a_selection_lasts_only_while_its_segments_do():
    state = ExploreState(Settings(), SOURCES)
    state.selection = (3, 700)
    state.set_control("zeta", "0.3")
    assert state.selection == (3, 700)
    state.set_control("segments", "10")
    assert state.selection == (3,)
    state.set_control("segment_duration", "1")
    assert state.selection == ()


def test_more_segments_append_to_the_same_record():
    short, long = (
        SOURCES["simulation"].experiment(Settings(segments=count, segment_duration=0.3, noise=0.2)).record
        for count in (3, 500)
    )
    assert long.samples == 500 * 154
    np.testing.assert_array_equal(long.values[: short.samples], short.values)


def test_the_sunspot_record_is_whole():
    record = SOURCES["sunspots"].experiment(read("source=sunspots")[0]).record
    assert (record.times[0], record.times[-1]) == (1700, 2008)
    assert record.times[record.values.argmax()] == 1957
