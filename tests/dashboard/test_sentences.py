"""With each control at its ends, a sentence agrees with what is drawn or is not shown; and no work is lost."""

import re

import numpy as np
import pytest
from dashboard.pages import click, opened, query, select, text, type_in
from scipy import signal

from sdofcore import Oscillator, compare_methods, simulate
from sdofdash.app import App
from sdofdash.pages.explore.settings import Faults, Segmentation, System
from sdofdash.pages.explore.sources import Source
from sdofdash.pages.lessons.benches import kernels
from sdofdash.pages.lessons.files import read_lessons
from sdofdash.pages.lessons.lesson import Lesson
from sdofdash.parameters import write

ENDS = [
    f"{name}={write(end)}"
    for store in (System, Segmentation, Faults)
    for name in store.declared()
    for end in getattr(store.param[name], "bounds", (1,))
    if end != store.param[name].default and name != "two_kernels"
]
LESSONS = [name for name, lesson in read_lessons()[0].items() if isinstance(lesson, Lesson)]


def drawn(plot, layer):
    return (np.array(plot.picture.layers[layer][axis], float) for axis in "xy")


def ends_of(store, names):
    return [(name, end) for name in names for end in getattr(store.param[name], "bounds", (False, True))]


@pytest.mark.parametrize("link", [*ENDS, "zeta=0.6", "zeta=1", "omega_n=20&segment_duration=0.0625", "source=sunspots"])
def test_explores_captions_describe_the_curves(link):
    page = opened(f"segments=16&{link}")
    frequency, density = drawn(page.plots["spectrum"], "model")
    if quoted := re.search(r"near ([\d.]+)", text(page, "#spectrum-card .help")):
        assert float(quoted[1]) == pytest.approx(frequency[density.argmax()], rel=0.01)
    else:
        assert density.max() < 1.1 * max(density[0], density[-1])

    _, covariance = drawn(page.plots["covariance"], "model")
    said, troughs = text(page, "#covariance-card .help"), signal.find_peaks(-covariance, height=0.02 * covariance[0])[0]
    assert ("too" in said) == (covariance.min() > -0.02 * covariance[0])
    assert "rings at" not in said or troughs.size > 1 or page.settings.segment_duration < 2 * page.fit.system.period

    is_aliased = page.settings.omega_n > np.pi * page.settings.sample_rate
    assert ("95%" in text(page, "#likelihood-card .help")) == (not select(page, ".caveat") and not is_aliased)
    assert "forcing" not in text(page, ".caveat")


def test_the_notice_of_a_lost_record_goes_when_the_record_comes():
    page = opened("source=yours&segments=3")
    assert "not kept" in page.notice
    page.adopt(Source("Mine", record=simulate(Oscillator(300, 0.1), duration=2, rng=0)))
    assert page.notice == ""


@pytest.mark.parametrize("name", LESSONS)
def test_a_reveal_withdraws_at_each_end_of_its_controls(name):
    page = opened(f"page=lessons&lesson={name}&step=reveal")
    outcome = page.settings.snapshot()
    assert select(page, ".reveal .prose")
    for key, end in ends_of(page.settings, page.lesson.controls) or [("segment_duration", 1 / 16)]:
        setattr(page.settings, key, end)
        assert bool(select(page, ".reveal .prose")) == (end == outcome[key])
        page.settings.load(outcome)


def test_a_setting_withdraws_once_another_control_has_left_it():
    page = opened("page=lessons&lesson=damping&zeta=2")
    assert "50 swings" in text(page, ".lesson")
    page.settings.omega_n = 20
    assert "50 swings" not in text(page, ".lesson")
    click(page, "Go back")
    assert "50 swings" in text(page, ".lesson")


@pytest.mark.parametrize(
    ("name", "fact"), [("segments", "high_zeta"), ("how-long", "zeta_margin"), ("prior", "posterior_zeta")]
)
def test_after_a_new_record_a_reveal_quotes_that_record_alone(name, fact):
    page = opened(f"page=lessons&lesson={name}&step=reveal")
    old = text(page, ".reveal .prose")
    click(page, "New record")
    start = opened(f"page=lessons&lesson={name}&seed={page.settings.seed}")
    assert start.attempt.findings.facts[fact] in text(page, ".reveal .prose") != old


@pytest.mark.parametrize(
    ("part", "claim", "is_true"),
    [
        (2, "pace halves", lambda periods: abs(periods[0] / periods[1] - 2) < 0.15),
        (3, "die sooner", lambda periods: 1.001 < periods[0] / periods[1] < 1.1),
    ],
)
def test_the_springs_conclusions_hold_or_withdraw(part, claim, is_true):
    page = opened(f"page=lessons&lesson=spring&part={part}&step=reveal")
    plot = page.bench.plots["motion"]

    def period(layer):
        times, values = drawn(plot, layer)
        troughs = times[signal.find_peaks(-values, height=1e-3)[0]]
        return troughs[-1] / troughs.size if troughs.size else np.inf

    assert claim in text(page, ".reveal")
    for key, end in ends_of(page.bench.settings, page.bench.part.controls):
        setattr(page.bench.settings, key, end)
        assert (claim in text(page, ".reveal")) == (
            "ghost" in plot.picture.layers and is_true([period("motion"), period("ghost")])
        )
        assert select(page, ".reveal math")


@pytest.mark.parametrize(
    ("link", "key", "typed", "claim"),
    [("spring&part=6", "damping", "40", "keeps its own"), ("likelihood&part=5", "samples", "16", "closes in")],
)
def test_other_conclusions_withdraw_too(link, key, typed, claim):
    page = opened(f"page=lessons&lesson={link}&step=reveal")
    assert claim in text(page, ".reveal")
    type_in(page, key, typed)
    assert claim not in text(page, ".reveal")


def test_a_guess_in_the_gap_is_not_fitted():
    page = opened("page=lessons&lesson=physical-kernel")
    plot = page.bench.plots["physical"]
    _, before = drawn(plot, "mean")
    plot._handle_msg({"edit": [None, [3, -2.9]]})
    np.testing.assert_array_equal(list(drawn(plot, "mean"))[1], before)
    assert "carries the rhythm" in text(page, ".reveal")
    plot._handle_msg({"edit": [kernels.points_of(page.link()["points"])[10], [2.1, 2.9]]})
    assert "carries the rhythm" not in text(page, ".reveal")


@pytest.mark.parametrize("ground", [-2.5, -1, 0, 1])
def test_a_hill_drawn_by_hand_wins_on_any_ground(ground):
    rng = np.random.default_rng(0)
    for count in (8, 11, 16):
        times = np.linspace(0.4, 5.6, count) + rng.normal(0, 0.08, count)
        values = ground + 1.8 * np.exp(-((times - 3) ** 2)) + rng.normal(0, 0.07, count)
        page = opened(f"page=lessons&lesson=physical-kernel&part=3&points={kernels.as_text(times, values)}")
        assert "loses its lead" in text(page, ".reveal")


def test_dots_wait_for_the_visitors_return():
    app = App(query("page=lessons&lesson=physical-kernel&part=3"))
    app.page.bench.plots["smooth"]._handle_msg({"edit": [None, [1, 2]]})
    for link in ("lesson=physical-kernel&part=2", "show=list", "lesson=optimiser"):
        app.navigate(query(f"page=lessons&{link}"))
    app.navigate(query("page=lessons&lesson=physical-kernel&part=3"))
    assert app.page.link()["points"] == "1.00_2.00"


def test_a_new_mystery_starts_from_the_default_segments():
    page = opened("source=mystery")
    click(page, "Commit")
    type_in(page, "segments", "2")
    click(page, "Another mystery")
    assert page.settings.segments == 16


@pytest.mark.parametrize("link", ["omega_n=100&zeta=0.02&noise=0.3", "omega_n=100&noise=0.3&duration=0.125"])
def test_the_ode_tab_fits_its_own_noisy_release(link):
    page = opened(f"page=methods&method=ode&forced=0&{link}")
    assert page.notice == ""
    assert page.study.findings.estimates[0].value == pytest.approx(100, rel=0.05)


@pytest.mark.parametrize(
    ("link", "key", "typed"),
    [
        ("hybrid&omega_n=100&zeta=0.02&noise=0.001&cubic=0.3", "zeta", "0.2"),
        ("ode&forced=0&omega_n=100&zeta=0.02&noise=0.3&duration=0.125&seed=2", "duration", "1"),
    ],
)
def test_a_refusal_names_a_control_of_its_own_tab_that_mends_it(link, key, typed):
    page = opened(f"page=methods&method={link}")
    assert page.study.settings.param[key].label.removesuffix(" ζ").lower() in page.notice.lower()
    type_in(page, key, typed)
    assert (page.notice, bool(page.study.findings)) == ("", True)


def test_a_huge_bound_does_not_hide_the_errors():
    comparison = compare_methods(Oscillator(1256, 2), duration=20, noise=0.5, records=10, rng=1)
    parts = [trials.omega_n for trials in comparison.methods.values()]
    errors = 100 * np.concatenate([part.errors for part in parts])
    assert parts[0].least_spread > 50
    low, high = comparison.plot("bias-omega_n").opts.get().kwargs["xlim"]
    assert -3 * np.abs(errors).max() < low < errors.min() <= errors.max() < high < 3 * np.abs(errors).max()
    assert comparison.plot("spread-omega_n").opts.get().kwargs["xlim"][1] < 3 * np.abs(errors).max()
