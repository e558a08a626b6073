"""Which plots each kind of result has. Results are known by their class's name, so a plot imports only its own."""

from collections.abc import Callable
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any

from sdofcore._numerics.checks import one_of
from sdofcore.plotting.picture import Picture

_PARAMETERS = ("omega_n", "zeta")


def _each(kind: str, function: str, names: tuple[str, ...] = _PARAMETERS) -> dict[str, tuple[str, ...]]:
    return {f"{kind}-{name}": (function, name) for name in names}


_FITS = {"fit": "models:close_up", "residuals": "models:residuals"}
_TRIALS = {"estimates": "studies:estimates", **_each("histogram", "studies:trial_histogram")}
# Each kind's function, and any arguments that go before the result. The first kind is the default.
_PLOTS: dict[str, dict[str, Any]] = {
    "Record": {"signal": "records:signal", "spectrum": "records:welch_spectra"},
    "UnevenRecord": {"signal": "uneven:signal"},
    "Spectrum": {"spectrum": "records:spectrum"},
    "Covariance": {"covariance": "records:covariance"},
    "Surface": {"nlml": "surfaces:nlml", "likelihood": "surfaces:likelihood"},
    "KernelFit": {
        "spectrum": "gp:fitted_spectrum",
        "covariance": "gp:fitted_covariance",
        "likelihood": "gp:fitted_likelihood",
    },
    "UnevenFit": {"fit": "uneven:samples", "likelihood": "gp:fitted_likelihood"},
    "KernelSum": {"fit": "uneven:samples"},
    "SegmentFits": {"estimates": "gp:segment_estimates", **_each("histogram", "gp:segment_histogram")},
    "Posterior": {"posterior": "gp:credible_regions", **_each("marginal", "gp:marginal")},
    "Prediction": {"prediction": "gp:prediction"},
    "Descent": {"path": "gp:descent"},
    "Bound": _each("density", "gp:bound_density"),
    "ClassicalFit": {
        "modes": "models:classical_modes",
        "bandwidth": "models:bandwidth",
        "signature": "models:signature",
    },
    "OdeFit": _FITS,
    "BeamFit": {**_FITS, "beam": "models:deflection"},
    "FieldFit": {**_FITS, "loss": "models:loss", "beam": "models:deflection"},
    "HybridFit": {"force": "models:restoring_force", **_FITS, "loss": "models:loss"},
    "FlowPosterior": {"posterior": "gp:credible_regions", "states": "models:states"},
    "Identification": {
        "spectrum": "modal:spectrum",
        "residuals": "modal:residuals",
        "signal": "modal:signal",
        "samples": "modal:samples",
        "response": "modal:response",
        "coherence": "modal:coherence",
    },
    "Envelope": {"envelope": "modal:envelope", **_each("backbone", "modal:backbone", ("frequency", "zeta"))},
    "SingularValues": {"values": "modal:singular"},
    "Mode": {
        "peak": "modal:peak",
        "residuals": "modal:peak_residuals",
        "likelihood": "modal:likelihood",
        "shape": "records:shape",
        **_each("widening", "modal:widening", ("frequency", "zeta")),
        **_each("track", "modal:track", ("frequency", "zeta")),
    },
    "CurveFit": {"curve": "curves:curve", "phase": "curves:phase", "residuals": "curves:residuals"},
    "SeriesFit": {"law": "series:law", "residuals": "series:residuals"},
    "Scatter": {"histogram": "studies:scatter_histogram"},
    "Trials": _TRIALS,
    "MethodTrials": _TRIALS,
    "SegmentTrials": {"content": "studies:content", "signal": "studies:labelled_signal", **_TRIALS},
    "Landscape": {"nlml": "studies:whole_surface", "likelihood": "studies:peak_surface"},
    "Comparison": {
        **_each("bias", "studies:bias"),
        **_each("spread", "studies:spread"),
        "time": "studies:running_time",
    },
}
# The kinds that need a field which may be None.
_NEEDS = {
    "beam": "length",
    "bandwidth": "peak",
    "signature": "signature",
    "response": "frf",
    "coherence": "frf",
    "samples": "time_fit",
    "phase": "fitted_phase",
}


def plots_of(result: Any) -> dict[str, Callable[..., Any]]:
    name = next((cls.__name__ for cls in type(result).__mro__ if cls.__name__ in (*_PLOTS, "PaperRun")), None)
    if name == "PaperRun":
        return _function("studies:paper_figures")(result)
    if name is None:
        raise TypeError(f"a {type(result).__name__} has no plots")
    return {
        kind: partial(_draw, result, *((entry,) if isinstance(entry, str) else entry))
        for kind, entry in _PLOTS[name].items()
        if (field := _NEEDS.get(kind.split("-")[0])) is None or getattr(result, field) is not None
    }


def plot(result: Any, kind: str | None, **details: Any) -> Any:
    plots = plots_of(result)
    draw = plots[next(iter(plots)) if kind is None else one_of("kind", kind, tuple(plots))]
    _load_backend()
    return draw(**details)


def _function(name: str) -> Callable[..., Any]:
    return resolve_name(f"sdofcore.plotting.{name}")


def _draw(result: Any, function: str, *leading: str, **details: Any) -> Any:
    drawn = _function(function)(*leading, result, **details)
    return _function("chart:overlay_of")(drawn) if isinstance(drawn, Picture) else drawn


@cache
def _load_backend() -> None:
    """In a notebook this also loads Bokeh's script, without which the plot would show as text."""
    import holoviews as hv
    import panel as pn

    chosen = hv.Store.current_backend if hv.Store.loaded_backends() else "bokeh"
    hv.extension("bokeh", logo=False, inline=pn.config.inline)
    hv.Store.set_current_backend(chosen)
