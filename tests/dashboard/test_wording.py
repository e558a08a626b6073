"""Numbers as the pages write them, and the library's rules where the pages' fixed text repeats them."""

import math
import re

import numpy as np
import pytest

from sdofcore import Oscillator, fit_kernel, fit_segments, simulate
from sdofdash.assets import read_asset
from sdofdash.paper.captions import ACCURATE, PASSABLE
from sdofdash.units import with_interval


@pytest.mark.parametrize(
    ("value", "ends", "texts"),
    [
        (316.123, (315.51, 316.74), ("316.1", "315.5 to 316.7")),
        (0.012, (0.000331, 0.0392), ("0.012", "0.00033 to 0.039")),
        (0.52, (0, math.inf), ("0.52", "0 to ∞")),
        (0.001, (-0.0042, 0.0062), ("0.0010", "-0.0042 to 0.0062")),
        (0.02, (1.23e-40, 0.31), ("0.020", "1.2e-40 to 0.31")),
        (0.02, (0.011, 3.14e25), ("0.020", "0.011 to 3.1e+25")),
        (1.23456e-8, (1.2330e-8, 1.2361e-8), ("1.2346e-08", "1.2330e-08 to 1.2361e-08")),
    ],
)
def test_an_estimate_has_the_figures_that_its_interval_supports(value, ends, texts):
    assert with_interval(value, ends) == texts


def stated(template, pattern):
    return [float(number) for number in re.search(pattern, " ".join(read_asset(template).split())).groups()]


@pytest.mark.parametrize("template", ["explore.html", "paper_figures.html"])
def test_segments_are_labelled_by_the_rule_that_the_page_states(template):
    low, high = stated(template, r"nder ([\d.]+) times .*? is resonant, over ([\d.]+) times is high-frequency")
    fits = fit_segments(simulate(Oscillator(316.2, 0.158), duration=250, rng=0), segment_duration=0.5)
    ratio = fits.high_frequency_share / fits.expected_share
    assert fits.content.tolist() == np.select([ratio < low, ratio > high], ["resonant", "high"], "mixed").tolist()


def test_the_paper_page_states_where_high_frequencies_begin():
    record = simulate(Oscillator(316.2, 0.158), duration=10, rng=0)
    (multiple,) = stated("paper_figures.html", r"above ([\d.]+) times the natural frequency")
    cutoff = fit_segments(record, segment_duration=0.5).cutoff
    assert cutoff == pytest.approx(multiple * fit_kernel(record, segment_duration=0.5).frequency, rel=1e-3)


def test_the_paper_page_states_what_counts_as_accurate():
    limits = stated("paper_figures.html", r"under (\d+)% as accurate, and one under (\d+)%")
    assert limits == [100 * ACCURATE, 100 * PASSABLE]
