"""Random sampling times and two kernels, on Explore and in their lessons."""

import io

import numpy as np
import pytest
from dashboard.pages import click, opened, select, text, type_in
from scipy import signal

from sdofcore import UnevenRecord, fit_kernel

SLOW = "view=break&zeta=0.05&sample_rate=80&segments=50"


def optima(page):
    """The frequencies at which the drawn surface has a bright peak."""
    shading = page.plots["nlml"].picture.layers["shading"]
    ridge = shading["image"][0].max(axis=0).astype(float)
    peaks = signal.find_peaks(ridge, height=0.8 * ridge.max(), prominence=40)[0]
    return shading["x"][0] + shading["dw"][0] * peaks / ridge.size


@pytest.mark.parametrize("seed", [1, 2])
def test_random_times_melt_the_aliases_and_leave_the_truth_above_nyquist(seed):
    page = opened(f"{SLOW}&seed={seed}")
    assert optima(page).size > 2
    page.settings.random_times = True
    assert optima(page) == pytest.approx([316.2], abs=20)
    assert page.plots["nlml"].picture.layers["nyquist"]["x"] == pytest.approx([80 * np.pi])
    assert page.fit.omega_n == pytest.approx(316.2, rel=0.02)
    assert "passes" in text(page, ".finding")
    type_in(page, "omega_n", "900")
    assert page.fit.omega_n == pytest.approx(900, rel=0.03)


def test_the_downloaded_random_samples_give_the_headline(monkeypatch):
    page, sent = opened(f"{SLOW}&random_times=1"), []
    monkeypatch.setattr(page.layout, "_send_msg", sent.append)
    click(page, "Samples")
    times, values = np.loadtxt(io.StringIO(sent[0]["text"]), delimiter=",", skiprows=1, unpack=True)
    assert np.diff(times).mean() == pytest.approx(1 / 80, rel=0.01)
    assert fit_kernel(UnevenRecord(times, values)).zeta == pytest.approx(page.fit.zeta, rel=1e-3)


def test_one_click_fits_two_kernels_and_the_check_passes_again(monkeypatch):
    page, sent = opened("second_mode=0.5&segments=20"), []
    click(page, "Fit two kernels")
    assert not select(page, ".caveat, #nlml-card, #estimates-card")
    type_in(page, "omega_n", "200")
    assert [mode.omega_n for mode in page.fit.modes] == pytest.approx([200, 700], rel=0.04)
    assert float(text(page, ".omega_n strong")) == pytest.approx(200, rel=0.04)
    data, model = (page.plots["spectrum"].picture.layers[name] for name in ("data", "model"))
    assert np.mean(data["y"] / np.interp(data["x"], model["x"], model["y"])) == pytest.approx(1, abs=0.1)

    monkeypatch.setattr(page.layout, "_send_msg", sent.append)
    click(page, "Estimates")
    assert sent[0]["text"].count("pooled") == 2
    page.settings.second_mode = 0
    assert "no more than chance" in text(page, ".caveat")


@pytest.mark.parametrize("switch", ["random_times", "two_kernels"])
@pytest.mark.parametrize(
    "link",
    [
        "view=bayes",
        "view=process",
        "present=1&view=break",
        *(f"page=lessons&lesson={name}" for name in ("pooling", "segments", "how-long", "same-system")),
    ],
)
def test_every_view_and_lesson_takes_either_switch(switch, link):
    page = opened(f"{link}&segments=2&second_mode=0.5")
    page.guess = (400.0, 0.2)
    page.select(1)
    setattr(page.settings, switch, True)
    assert (page.notice, page.selection, page.scene.analysis.segments) == ("", (), None)
    assert "nan" not in text(page, "#page").lower().split()


def readings(page):
    return [each.text.split()[0].replace(",", "") for each in select(page, ".numbers strong")]


@pytest.mark.parametrize("every", [5, 12, 16])
def test_even_samples_send_both_methods_to_the_folded_frequency(every):
    page = opened(f"page=lessons&lesson=nyquist&step=reveal&every={every}")
    folded = min(50, 1000 / every - 50)
    assert [*map(float, readings(page)[1:])] == pytest.approx([folded, folded], abs=1)
    assert ("wrong frequency" in text(page, ".reveal")) == (folded < 50)


@pytest.mark.parametrize("every", [5, 40, 80])
def test_random_samples_defeat_the_spectrum_and_not_the_kernel(every):
    page = opened(f"page=lessons&lesson=nyquist&part=2&step=reveal&every={every}")
    spectrum = page.bench.plots["peaks"].picture.layers["line"]
    is_lost = abs(spectrum["x"][spectrum["y"].argmax()] - 50) > 2
    assert is_lost == (every > 5) == ("still finds 50 Hz" in text(page, ".reveal"))
    assert float(readings(page)[2]) == pytest.approx(50, abs=0.5)


def test_only_three_kernels_pass_though_four_score_lower():
    pages = [opened(f"page=lessons&lesson=modes&step=reveal&kernels={count}") for count in (1, 2, 3, 4)]
    scores, checks = zip(*map(readings, pages), strict=True)
    assert checks == ("fails", "fails", "passes", "fails")
    assert ["Three kernels pass" in text(page, ".reveal") for page in pages] == [False, False, True, False]
    gains = -np.diff(np.array(scores, float))
    assert min(gains[:2]) > 200 > 20 > gains[2] > 0


@pytest.mark.parametrize(("third", "count"), [(0.3, "3"), (0.04, "2"), (0.005, "2")])
def test_a_faint_mode_is_not_counted(third, count):
    page = opened(f"page=lessons&lesson=modes&part=2&step=reveal&third={third}")
    assert readings(page) == [count, "passes"]
    assert ("two kernels now explain" in text(page, ".reveal")) == (count == "2")
