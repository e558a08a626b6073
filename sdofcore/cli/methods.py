"""`sdof fit --method`: the estimators that fit a model, run on a file."""

import argparse
import math
from contextlib import suppress
from typing import Any

import numpy as np

import sdofcore
from sdofcore import Record, RefusalError, UnevenRecord, read_as_sampled, read_record
from sdofcore._numerics.progress import Progress, stage

FORMAT_VERSION = 1
SUPPORTS = ("cantilever", "pinned", "clamped")
_BEAM = ("positions", "length", "supports")
# The options that only some methods take.
OPTIONS = {
    "identify": ("band", "report", "force", "kind"),
    "kernel": ("band",),
    "ode": ("force",),
    "beam": _BEAM,
    "neural-field": ("force", *_BEAM, "seed"),
    "hybrid": ("force", "seed"),
    "flow": ("seed",),
}


def misuse(options: argparse.Namespace) -> str | None:
    """What is wrong with this combination of options, if anything."""
    for name in dict.fromkeys(name for names in OPTIONS.values() for name in names):
        if getattr(options, name) is not None and name not in OPTIONS[options.method]:
            takers = " or ".join(method for method, names in OPTIONS.items() if name in names)
            return f"--{name} does not apply to --method {options.method}; use it with --method {takers}"
    is_beam = options.method == "beam" or any(getattr(options, name) is not None for name in _BEAM)
    if is_beam and (options.positions is None or options.length is None):
        return "a beam needs --positions, one for each channel, and --length in the same unit"
    if options.seed is not None and options.seed < 0:
        return f"--seed {options.seed} is out of range; give a whole number from 0"
    return None


def fit_file(options: argparse.Namespace, progress: Progress) -> tuple[str, dict[str, Any]]:
    """The method's result as text, and the same in strict JSON's types."""
    record, force, _ = read_file(options, stage(progress, 0.0, 0.2))
    if isinstance(record, UnevenRecord):
        fit: Any = sdofcore.fit_kernel(record, band=options.band)
        heading = {"version": FORMAT_VERSION, "method": options.method, **_described(record), "force": None}
        estimates = _estimates(fit, options.method) | {"aliases": list(fit.aliases)}
        return str(fit), {**heading, **estimates, "notes": [*fit.table().warnings, *fit.notes]}
    record, force = _without_forces(record, force, options.method)
    notes = list(record.notes)
    if options.positions is None and record.channels > 1:
        record = record.channel(_strongest_channel(record, options.band))
        within = " in the band" if options.band else ""
        notes.append(f"Fitted {record.names[0]!r}, the strongest response{within}; name another with --channel.")
    fit = _fit(record, force, options, stage(progress, 0.2, 1.0))
    if options.method == "kernel" and not fit.adequate:
        step = "Try a narrower band or a steadier --window" if options.band else "Give --band around one mode"
        notes.append(f"{step}, or leave --method out to find every mode.")
    table = fit.table()
    return "\n".join([str(table), *notes]), {
        "version": FORMAT_VERSION,
        "method": options.method,
        **_described(record),
        "force": force.names[0] if force else None,
        **_estimates(fit, options.method),
        "notes": [*table.warnings, *table.notes, *notes],
    }


def _described(record: Record | UnevenRecord) -> dict[str, Any]:
    return {
        "sample_rate": record.sample_rate if isinstance(record, Record) else None,
        "samples": record.samples,
        "time_unit": record.time_unit,
        "window": [record.start, record.start + record.duration],
        "channels": list(record.names),
    }


def read_file(options: argparse.Namespace, progress: Progress) -> tuple[Record | UnevenRecord, Record | None, Any]:
    """The window of the channels asked for; apart from them, that of any force that was named; and a video's track."""
    named = {name: getattr(options, name) for name in ("channel", "quantity", "force")}
    # Only the kernel can be fitted at uneven times, and it takes the vibration for ambient.
    may_be_uneven = options.method in ("identify", "kernel") and options.kind in (None, "ambient")
    read = read_as_sampled if may_be_uneven else read_record
    record: Record | UnevenRecord
    track = None
    if options.force is None and sdofcore.is_video(options.file):
        chosen = {name: getattr(options, name) for name in ("channel", "quantity", "point")}
        video = sdofcore.read_video(options.file, frame_rate=options.rate, progress=progress, **chosen)
        record, track = video.record, video.track
    elif options.point:
        raise ValueError("--point applies only to a video's picture; leave it out")
    else:
        record = read(options.file, sample_rate=options.rate, progress=progress, **named)
    if options.window:
        record = record.window(*options.window)
    if options.force is None or isinstance(record, UnevenRecord):
        return record, None, track
    return record.channel(*range(record.channels - 1)), record.channel(-1), None


def _without_forces(record: Record, force: Record | None, method: str) -> tuple[Record, Record | None]:
    """The responses, and the force that was named or else the only one among the channels."""
    forces = [i for i, quantity in enumerate(record.quantities) if quantity == "force"]
    if force is None and forces and "force" in OPTIONS[method]:
        if len(forces) > 1:
            raise ValueError(f"there are {len(forces)} forces among the channels; name one with --force")
        force = record.channel(*forces)
    return _keep(record, [quantity != "force" for quantity in record.quantities]), force


def _keep(record: Record, responses: list[bool]) -> Record:
    if not any(responses):
        raise ValueError("no channel is left beside the force; name the response with --channel")
    return record.channel(*(i for i, kept in enumerate(responses) if kept))


def _strongest_channel(record: Record, band: list[float] | None) -> int:
    """With a band, the one with the most power there among those in the strongest channel's unit."""
    strongest = record.strongest_channel()
    if band is None:
        return strongest

    def power(index: int) -> float:
        with suppress(RefusalError):  # a dead channel
            spectrum = sdofcore.measure_spectrum(record.channel(index))
            return spectrum.density[(spectrum.frequency >= band[0]) & (spectrum.frequency <= band[1])].sum()
        return -1.0

    return max((i for i, unit in enumerate(record.units) if unit == record.units[strongest]), key=power)


def _fit(record: Record, force: Record | None, options: argparse.Namespace, progress: Progress) -> Any:
    beam = {name: getattr(options, name) for name in _BEAM if getattr(options, name) is not None}
    seed = options.seed or 0
    match options.method:
        case "kernel":
            if record.quantity == "acceleration" and not options.band:
                raise ValueError("--method kernel fits an acceleration only on a band; give --band around one mode")
            return sdofcore.fit_kernel(record, band=options.band)
        case "ode":
            return sdofcore.fit_ode(record, force=force)
        case "beam":
            return sdofcore.fit_beam(record, **beam)
        case "neural-field":
            return sdofcore.fit_neural_field(record, force=force, rng=seed, progress=progress, **beam)
        case "hybrid":
            if force is None:
                raise ValueError("--method hybrid needs the measured force; name it with --force, or use --method ode")
            return sdofcore.fit_hybrid(record, force=force, rng=seed, progress=progress)
    return sdofcore.flow_posterior(record, rng=seed)


def _estimates(fit: Any, method: str) -> dict[str, Any]:
    def numbers(result: Any, *names: str) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for name in names:
            found[name] = _finite(getattr(result, name))
            # A neural field has no honest interval.
            found[f"{name}_interval"] = None if method == "neural-field" else [*map(_finite, result.interval(name))]
        return found

    modes = fit.modes if method == "beam" else [fit]
    estimates: dict[str, Any] = {"modes": [numbers(mode, "omega_n", "frequency", "zeta") for mode in modes]}
    match method:
        case "kernel":
            estimates |= {"band": fit.band and list(fit.band), "sigma_f": fit.system.sigma_f, "noise": fit.noise}
            estimates |= {"nlml": _finite(fit.nlml), "converged": bool(fit.converged), "adequate": fit.adequate}
        case "ode":
            estimates |= {"initial": [*map(_finite, fit.initial)], "gain": _finite(fit.gain)}
        case "beam" | "neural-field":
            estimates |= numbers(fit, "stiffness")
        case "hybrid":
            displacement = np.linspace(fit.span[0], fit.span[1], 41)
            curve = {"displacement": displacement.tolist(), "force": [*map(_finite, fit.restoring(displacement))]}
            estimates |= {"nonlinear": bool(fit.nonlinear), "restoring": curve}
        case "flow":
            estimates |= numbers(fit, "noise") | {"effective_share": _finite(fit.effective_share)}
    return estimates


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
