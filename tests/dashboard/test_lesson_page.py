"""The shipped lessons' page without a browser: what counts as done, and what a reload restores."""

from urllib.parse import urlencode

import numpy as np
import pytest
from dashboard.pages import click, opened, query, select, text, type_in


def reloaded(page):
    return opened(urlencode({"page": "lessons", **page.link()}))


def test_a_reload_after_the_reveal_keeps_the_visitors_settings():
    page = opened("page=lessons&lesson=damping&choice=2")
    click(page, "Reveal")
    type_in(page, "zeta", "0.6")
    again = reloaded(page)
    assert again.settings.zeta == again.scene.analysis.experiment.truth.zeta == 0.6
    assert text(again, ".reveal") == text(page, ".reveal")


@pytest.mark.parametrize("name", ["optimiser", "segments"])
def test_a_reload_keeps_the_visitors_own_guess_or_selection(name):
    page = opened(f"page=lessons&lesson={name}")
    if name == "optimiser":
        page.guess = (400.0, 0.2)
    else:
        page.select(*np.argsort(page.scene.analysis.segments.zeta)[-9:].tolist())
    click(page, "Reveal")
    again = reloaded(page)
    assert (again.guess, again.selection) == (page.guess, page.selection)
    assert text(again, ".reveal") == text(page, ".reveal")


def test_a_guess_that_the_page_placed_is_not_called_the_visitors():
    page = opened("page=lessons&lesson=optimiser&step=reveal")
    assert page.guess == (600, 0.6)
    assert "your guess" not in page.layout.html.lower()


def test_only_a_lasso_around_high_dots_does_what_the_lesson_asks():
    page = opened("page=lessons&lesson=segments")
    rising = np.argsort(page.scene.analysis.segments.zeta).tolist()
    for lassoed, is_done in ((rising[:40], False), (rising, False), (rising[-1:], False), (rising[-40:], True)):
        page.select(*lassoed)
        assert bool(select(page, ".done")) == is_done


def test_the_answer_is_locked_once_it_is_revealed():
    page = opened("page=lessons&lesson=damping&choice=1")
    click(page, "Reveal")
    assert all(box.has_attr("disabled") for box in select(page, ".choices input"))
    with page.acting():
        page.choose(2)
    assert text(page, ".reveal h3") == text(reloaded(page), ".reveal h3") == "Not as you predicted"
    click(page, "Start again")
    assert page.link()["choice"] == "none"


def controls(page):
    return [control["id"].removesuffix("-control") for control in select(page, ".control")]


def test_the_list_has_every_title_in_its_path():
    page = opened("page=lessons")
    beginners, advanced = ([link.b.text for link in path.select("a")] for path in select(page, ".path"))
    assert beginners[0] == "A mass, a spring and a damper"
    assert [*beginners, *advanced] == [lesson.title for lesson in page.lessons.values()]
    assert reloaded(page).layout.html == page.layout.html


@pytest.mark.parametrize(
    "link",
    [
        "lesson=damping&choice=2&step=reveal&show=lesson&source=simulation&omega_n=316.2&zeta=0.02&noise=0&segments=100"
        "&segment_duration=1&seed=2",
        "lesson=confidently-wrong&choice=none&step=predict&show=all&source=simulation&omega_n=316.2&zeta=0.158&noise=0"
        "&segments=200&segment_duration=0.5&seed=1&anti_alias=1&view=break",
        "lesson=kernel&noise=0.2&view=process",
        "zeta=0.5",
    ],
)
def test_the_first_releases_links_open_as_they_were(link):
    page = opened(f"page=lessons&{link}")
    assert page.notice == ""
    assert ({"lesson": "damping"} | query(link)).items() <= page.link().items()
    assert bool(select(page, ".group")) == ("view=" in link)


def test_a_lesson_shows_its_own_controls_and_any_that_a_link_has_moved():
    page = opened("page=lessons&lesson=damping")
    assert controls(page) == ["zeta"]
    assert not select(page, ".headline")
    assert "high-frequency" not in page.layout.html
    assert page.plots["signal"].picture.layers.keys() == {"resonant", "segments"}
    click(page, "Show all views")
    assert len(controls(page)) == 5
    assert "mixed" in page.plots["signal"].picture.layers

    page = opened("page=lessons&lesson=damping&noise=0.2")
    type_in(page, "noise", "0")
    assert controls(page) == ["zeta", "noise"]


@pytest.mark.parametrize(
    ("name", "view", "layer"),
    [
        ("damping", "spectrum", "model"),
        ("kernel", "covariance", "model"),
        ("how-long", "likelihood", "contours"),
        ("confidently-wrong", "likelihood", "contours"),
        ("prior", "zeta_beliefs", "posterior"),
    ],
)
def test_the_presets_curve_stays_in_view_as_a_ghost(name, view, layer):
    page = opened(f"page=lessons&lesson={name}")
    before = page.plots[view].picture
    assert "ghost" not in before.layers
    click(page, "Reveal")
    after = page.plots[view].picture
    np.testing.assert_array_equal(after.layers["ghost"]["y"], before.layers[layer]["y"])
    for old, new in ((before.x_range, after.x_range), (before.y_range, after.y_range)):
        assert new[0] <= old[0] < old[1] <= new[1]
    assert "before" in text(page, f"#{view}-card .legend")


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_truth_stays_on_the_plot_when_the_fit_is_confidently_wrong(seed):
    page = opened(f"page=lessons&lesson=confidently-wrong&seed={seed}&noise=0.001&anti_alias=1")
    picture, truth = page.plots["likelihood"].picture, page.scene.analysis.experiment.truth
    assert picture.x_range[0] < truth.omega_n < picture.x_range[1]
    assert picture.y_range[0] < page.fit.zeta < truth.zeta < picture.y_range[1]


@pytest.mark.parametrize(
    ("name", "count"), [("spring", 6), ("likelihood", 5), ("physical-kernel", 3), ("nyquist", 2), ("modes", 2)]
)
def test_each_part_can_be_done_for_the_visitor_reloaded_and_started_again(name, count):
    for part in range(1, count + 1):
        page = opened(f"page=lessons&lesson={name}&part={part}")
        opening = page.link()
        assert not select(page, ".reveal")
        click(page, "Do it for me")
        assert select(page, ".reveal")
        for again in (reloaded(page), opened(f"page=lessons&lesson={name}&part={part}&step=reveal")):
            assert (again.notice, again.link()) == ("", page.link())
            assert text(again, ".classroom") == text(page, ".classroom")
        click(page, "Start again")
        assert page.link() == opening


@pytest.mark.parametrize(
    "link", ["spring&part=9", "spring&part=2&mass=0", "physical-kernel&points=<b>", "physical-kernel&points=1.00"]
)
def test_a_bad_value_in_a_benchs_link_is_named_and_replaced(link):
    page = opened(f"page=lessons&lesson={link}")
    assert f"In the link, {link.rpartition('&')[2].partition('=')[0]} must be" in page.notice
    assert page.bench.display


def test_observations_can_pile_up_or_all_go_and_stop_at_their_limit():
    page = opened("page=lessons&lesson=physical-kernel&part=3")
    plot = page.bench.plots["smooth"]
    for _ in range(41):
        plot._handle_msg({"edit": [None, [99, -99]]})
    assert "room for 40" in page.notice
    assert list(plot.picture.layers["points"]["x"]) == [6] * 40
    for _ in range(43):
        plot._handle_msg({"key": "Delete"})
    assert page.link()["points"] == ""
    assert text(page, ".numbers strong") == "0.0 0.0"
