"""Results as pandas data frames. They are known by their class's name, so that none is imported for another's sake."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

_ESTIMATES = ("omega_n", "frequency", "zeta")
_STATISTICS = ("truth", "mean", "bias", "bias_error", "spread", "least_spread", "failures")


def to_frame(result: Any) -> pd.DataFrame:
    for cls in type(result).__mro__:
        if cls.__name__ in _FRAMES:
            return _FRAMES[cls.__name__](result)
    raise TypeError(f"a {type(result).__name__} has no data frame")


def _columns(*names: str) -> Callable[[Any], pd.DataFrame]:
    return lambda result: pd.DataFrame({name: getattr(result, name) for name in names})


def _estimate(result: Any, names: Sequence[str] = _ESTIMATES, others: Sequence[str] = ()) -> dict[str, Any]:
    """The named estimates with any 95% intervals, under the names that a batch's table gives them."""
    row = {}
    for name in names:
        row[name] = getattr(result, name)
        if hasattr(result, "interval"):
            row[f"{name}_low"], row[f"{name}_high"] = result.interval(name)
    return row | {name: getattr(result, name) for name in others}


def _one_row(*others: str, names: Sequence[str] = _ESTIMATES) -> Callable[[Any], pd.DataFrame]:
    return lambda result: pd.DataFrame([_estimate(result, names, others)])


def _by_mode(rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    columns = [name + end for name in _ESTIMATES for end in ("", "_low", "_high")]
    frame = pd.DataFrame(rows) if (rows := list(rows)) else pd.DataFrame(columns=columns, dtype=float)
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="mode"))


def _mode(mode: Any) -> dict[str, Any]:
    row = _estimate(mode, others=("q", "decay_time", "log_decrement", "strength"))
    return row | {"band_low": mode.band[0], "band_high": mode.band[1], "doubts": " ".join(mode.doubts)}


def _record(record: Any) -> pd.DataFrame:
    values = record.values.reshape(record.samples, -1)
    return pd.DataFrame(values, pd.Index(record.times, name="time"), list(record.names), copy=True)


def _surface(surface: Any) -> pd.DataFrame:
    omega_n, zeta = np.meshgrid(surface.omega_n, surface.zeta, indexing="ij")
    grids = {"omega_n": omega_n, "zeta": zeta, "nlml": surface.nlml, "likelihood": surface.likelihood}
    return pd.DataFrame({name: grid.ravel() for name, grid in grids.items()})


def _prediction(predicted: Any) -> pd.DataFrame:
    low, high = predicted.band()
    columns = {"mean": predicted.mean, "sd": predicted.sd, "low": low, "high": high}
    return pd.DataFrame(columns, pd.Index(predicted.times, name="time"))


def _trials(trials: Any) -> pd.DataFrame:
    return pd.DataFrame({"omega_n": trials.omega_n.values, "zeta": trials.zeta.values})


def _statistics(trials: Any) -> dict[str, float]:
    return {
        f"{name}_{each}": getattr(getattr(trials, name), each) for name in ("omega_n", "zeta") for each in _STATISTICS
    }


def _comparison(comparison: Any) -> pd.DataFrame:
    rows = [_statistics(trials) | {"median_seconds": trials.median_seconds} for trials in comparison.methods.values()]
    return pd.DataFrame(rows, pd.Index(comparison.methods, name="method"))


def _paper(run: Any) -> pd.DataFrame:
    return pd.DataFrame(
        {"study": study, "segment_duration": trials.segment_duration, "noise": trials.noise, **_statistics(trials)}
        for study in ("by_duration", "by_noise", "pooled_by_damping", "pooled_by_noise")
        for trials in getattr(run, study).values()
    )


_FRAMES: dict[str, Callable[[Any], pd.DataFrame]] = {
    "Record": _record,
    "UnevenRecord": lambda record: _record(record).assign(
        **({} if record.errors is None else {"error": record.errors})
    ),
    "KernelSum": lambda fit: _by_mode(_estimate(mode, others=["sigma_f"]) for mode in fit.modes),
    "Spectrum": _columns("frequency", "density"),
    "Covariance": _columns("lag", "covariance"),
    "Surface": _surface,
    "KernelFit": lambda fit: _one_row("noise", "nlml", "converged", "adequate")(fit).assign(sigma_f=fit.system.sigma_f),
    "SegmentFits": _columns(
        "start", *_ESTIMATES, "sigma_f", "noise", "nlml", "converged", "at_boundary", "high_frequency_share", "content"
    ),
    "Posterior": _one_row(),
    "FlowPosterior": _one_row("effective_share", names=(*_ESTIMATES, "noise")),
    "Prediction": _prediction,
    "Descent": _columns("omega_n", "zeta", "nlml"),
    "Bound": _one_row(names=("omega_n", "zeta")),
    "ClassicalFit": lambda fit: _by_mode(
        {"omega_n": 2 * np.pi * frequency, "frequency": frequency, "zeta": zeta} for frequency, zeta in fit.modes
    ),
    "OdeFit": _one_row("gain"),
    "BeamFit": lambda fit: _by_mode(_estimate(mode) | _estimate(fit, ["stiffness"]) for mode in fit.modes),
    "FieldFit": lambda fit: _by_mode(_estimate(mode) | _estimate(fit, ["stiffness"]) for mode in fit.modes),
    "HybridFit": _one_row("nonlinear", "evidence"),
    "Identification": lambda found: _by_mode(map(_mode, found.modes)),
    "Mode": lambda mode: pd.DataFrame([_mode(mode)]),
    "Envelope": lambda found: pd.DataFrame(
        {"swing": found.swing.values, "fitted": found.fitted}, pd.Index(found.swing.times, name="time")
    ),
    "SingularValues": lambda found: pd.DataFrame(
        found.values, pd.Index(found.frequency, name="frequency"), range(1, found.values.shape[1] + 1)
    ),
    "Scatter": _columns("values"),
    "Trials": _trials,
    "MethodTrials": lambda trials: _trials(trials).assign(seconds=trials.seconds),
    "SegmentTrials": lambda trials: _trials(trials).assign(content=trials.fits.content),
    "Landscape": lambda land: _surface(land.whole),
    "Comparison": _comparison,
    "PaperRun": _paper,
}
