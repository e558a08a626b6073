import numpy as np
import pytest
from scipy import stats

from sdofcore import (
    Oscillator,
    Scatter,
    compare_methods,
    fit_kernel,
    reproduce_paper,
    simulate,
    ssi,
    study_pooling,
    study_segments,
)

SYSTEM = Oscillator(316.2, 0.158)


def test_a_scatter_agrees_with_scipy_and_leaves_failures_out():
    found = np.random.default_rng(0).gamma(4, size=200)
    scatter = Scatter(np.append(found, [np.nan] * 3), truth=4.0, bound=1.6)
    assert scatter.failures == 3
    assert scatter.skewness == pytest.approx(stats.skew(found))
    assert scatter.bias == pytest.approx(found.mean() / 4 - 1)
    assert scatter.bias_error == pytest.approx(stats.sem(found) / 4)
    assert scatter.excess == pytest.approx(stats.tstd(found) / 1.6)


def test_a_scatter_of_failures_has_no_statistics():
    scatter = Scatter(np.full(3, np.nan), truth=1.0, bound=1.0)
    assert np.isnan([scatter.bias, scatter.median, scatter.spread, scatter.skewness, scatter.rms_error]).all()


def test_the_methods_get_the_same_records_with_their_faults():
    options = {"duration": 4, "noise": 0.1, "tone": (120, 0.2)}
    comparison = compare_methods(SYSTEM, records=2, rng=3, **options)
    records = [simulate(SYSTEM, rng=draws, **options) for draws in np.random.default_rng(3).spawn(2)]
    for method in (ssi, fit_kernel):
        assert comparison.methods[method.__name__].zeta.values == pytest.approx([method(r).zeta for r in records])
    assert "Cramér–Rao bound" in str(comparison)


def test_a_refused_record_counts_as_a_failure():
    comparison = compare_methods(SYSTEM, duration=0.1, records=3, rng=0)
    assert comparison.methods["ssi"].failures == 3


def test_the_segments_come_from_the_papers_simulation():
    expected = simulate(SYSTEM, duration=5, noise=0.1, scheme="zoh", rng=4)
    assert study_segments(segments=10, noise=0.1, rng=4).record.values == pytest.approx(expected.values)


def test_progress_rises_to_one_and_can_cancel():
    shares = []
    run = reproduce_paper(segments=5, records=2, rng=0, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert "pooled, noise 25%" in str(run)

    def cancel(share):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        compare_methods(SYSTEM, duration=1, progress=cancel)


@pytest.mark.parametrize("study", [reproduce_paper, study_segments, study_pooling])
def test_a_bad_size_is_refused(study):
    with pytest.raises(ValueError, match=r"segments=2\.5"):
        study(segments=2.5)
