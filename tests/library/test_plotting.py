"""Every result's plots and data frame."""

import subprocess
import sys
from functools import cache

import holoviews as hv
import numpy as np
import pytest
from bokeh.models import Legend

import sdofcore as sd
from sdofcore.formatting import Plotted

SYSTEM = sd.Oscillator(316.2, 0.158)
SENSORS = [0.3, 0.5, 0.8, 1.0]


@cache
def results():
    record = sd.simulate(SYSTEM, duration=20, noise=0.1, rng=0)
    fit, start = sd.fit_kernel(record, segment_duration=0.5), record.window(0, 2)
    beam = sd.simulate_beam(80, positions=SENSORS, duration=0.5, noise=0.01, rng=0)
    shaken = sd.simulate_forced(SYSTEM, duration=1, force="multisine", cubic=0.1, noise=0.01, rng=0)
    modes = [sd.simulate(sd.Oscillator(w, 0.02), duration=200, sample_rate=128, rng=w).values for w in (30, 90)]
    sensors = np.column_stack([modes[0] + modes[1], 0.5 * modes[0] - modes[1]])
    sensors += 0.05 * np.random.default_rng(0).standard_normal(sensors.shape)
    found = sd.identify(sd.Record(sensors, 128, name=["roof", "floor"], unit="mm"))
    rung = sd.identify(sd.Record(sd.Oscillator(30, 0.02).covariance(np.arange(0, 8, 0.01)), 100))
    paper, compared = (
        sd.reproduce_paper(segments=60, records=4, rng=1),
        sd.compare_methods(SYSTEM, duration=10, records=6, rng=1),
    )
    uneven = sd.simulate(SYSTEM, times=np.random.default_rng(0).uniform(0, 2, 300), noise=0.1, rng=0)
    driven = np.linspace(20, 80, 25)
    gain = np.random.default_rng(0).normal(1, 0.01, 25) / (1 - (driven / 50) ** 2 + 0.2j * driven / 50)
    listed = [
        sd.fit_response(sd.Response(driven, gain)),
        sd.fit_series([0.25, 0.5, 0.75, 1], [0.99, 0.71, 0.575, 0.498], law="pendulum", unit="m"),
        uneven, sd.fit_kernel(uneven), sd.fit_kernel_sum(uneven),
        shaken, fit, found, found.modes[0], paper, paper.surfaces, paper.baseline, paper.baseline.zeta,
        paper.pooled_by_noise[0.0], compared, compared.methods["ssi"], sd.ssi(record), sd.posterior(start),
        sd.measure_spectrum(record, segment_duration=0.5), sd.measure_covariance(record, segment_duration=0.125),
        sd.likelihood_surface(record, np.geomspace(100, 900, 30), np.linspace(0.9, 0.02, 20), segment_duration=0.5),
        sd.fit_segments(record, segment_duration=0.5), sd.predict(start, fit, np.linspace(1.9, 2.05, 200)),
        sd.descend(start, sd.Oscillator(100, 0.5)), sd.cramer_rao(SYSTEM, duration=1),
        sd.fit_ode(sd.simulate_forced(SYSTEM, duration=1, noise=0.05, rng=0)),
        sd.fit_beam(beam, positions=SENSORS, length=1),
        sd.fit_neural_field(beam, positions=SENSORS, length=1, rng=0), sd.fit_hybrid(shaken, force="force", rng=0),
        sd.flow_posterior(start, rng=0), sd.singular_values(found.record), sd.fit_envelope(rung, rung.modes[0]),
    ]  # fmt: skip
    return {type(result).__name__: result for result in listed}


PLOTTED = [name for name in sd.__all__ if isinstance(cls := getattr(sd, name), type) and issubclass(cls, Plotted)]


def layer(overlay, label):
    return next(element for element in overlay if element.label == label)


@pytest.mark.parametrize("name", PLOTTED)
def test_every_plot_draws_with_labelled_axes_and_a_legend(name):
    result = results()[name]
    assert len(result.to_frame()) > 0
    for kind in result.plot_kinds:
        figure = hv.render(result.plot(kind), backend="bokeh")
        assert figure.xaxis.axis_label not in ("", "x", None), kind
        assert figure.yaxis.axis_label not in ("y", None), kind
        assert figure.select_one(Legend).items, kind


def test_plots_and_frames_hold_the_results_own_numbers():
    fit, found = results()["KernelFit"], results()["Identification"]
    model = layer(fit.plot(), "model")
    assert np.trapezoid(model.dimension_values(1), model.dimension_values(0)) == pytest.approx(
        fit.record.values.var(), rel=0.03
    )
    assert tuple(fit.to_frame().loc[0, ["zeta_low", "zeta_high"]]) == fit.interval("zeta")
    assert layer(found.plot(), "modes").dimension_values(0) * 2 * np.pi == pytest.approx([30, 90], rel=0.01)
    assert found.to_frame()["omega_n"].to_dict() == pytest.approx({1: 30, 2: 90}, rel=0.01)
    frame = found.record.to_frame()
    assert (frame.index[128], frame["floor"].iloc[5]) == (1.0, found.record.values[5, 1])


def test_a_long_record_is_thinned_without_losing_its_spike():
    values = np.zeros(1_000_000)
    values[123_457], values[:1000] = 7, np.nan
    curve = layer(sd.Record(values, 100).plot(), "channel 1")
    assert len(curve) < 5000
    assert np.nanmax(curve.dimension_values(1)) == 7


def test_a_record_without_modes_or_with_a_dead_channel_still_draws():
    noise = np.random.default_rng(0).standard_normal(2000)
    found = sd.identify(sd.Record(noise, 100))
    assert found.to_frame().empty
    for result in (
        found,
        sd.Record(np.column_stack([noise, 0 * noise, np.nan * noise]), 100),
        sd.fit_kernel(found.record),
    ):
        for kind in result.plot_kinds:
            assert hv.render(result.plot(kind), backend="bokeh").renderers


def test_a_channels_name_stays_text():
    figure = hv.render(sd.Record([1, 2, 1], 1, name="$$x$$ {a}").plot(), backend="bokeh")
    assert figure.yaxis.axis_label.replace("\u2060", "") == "$$x$$ {a} (arb. unit)"
    assert "$$" not in figure.yaxis.axis_label


def test_an_unknown_kind_lists_the_known_ones():
    with pytest.raises(ValueError, match="choose from 'signal', 'spectrum'"):
        sd.Record([1, 2], 1).plot("histogram")


def test_a_frame_loads_no_plotting_library_and_a_plot_no_compiler():
    script = """if True:
        import sys, sdofcore as sd
        record = sd.Record([1, 2], 1)
        record.to_frame()
        print("bokeh" in sys.modules, type(record.plot()).__name__, "numba" in sys.modules)
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False Overlay False\n"
