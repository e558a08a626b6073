"""The page's changing text, keyed by the `data-text` names in `explore.html`."""

import numpy as np

from sdofcore import Descent, Oscillator
from sdofdash.explore.analysis import Analysis, Focus
from sdofdash.explore.groups import COMPOSERS
from sdofdash.plots.estimates import has_dot
from sdofdash.plots.view import Picture
from sdofdash.sources import Settings, Source
from sdofdash.units import counted, plural, with_interval

CONTENT_NAMES = {"resonant": "resonant", "mixed": "mixed", "high": "high-frequency"}
NOTABLE_RISE = 1.0  # a smaller difference in NLML does not tell two optima apart


def headline(analysis: Analysis) -> dict[str, str]:
    fit, record, truth = analysis.fit, analysis.record, analysis.experiment.truth
    time_unit = plural(record.time_unit)
    texts: dict[str, str] = {}
    for name, ends in analysis.intervals.items():
        estimate, interval = with_interval(getattr(fit, name), ends)
        texts |= {name: estimate, f"{name}_interval": f"95%: {interval}"}
    texts["omega_unit"] = record.omega_unit
    if record.frequency_unit == "Hz":
        texts["cycle"] = f"{fit.frequency:.4g} Hz"
    else:
        texts["cycle"] = f"period {fit.system.period:.3g} {time_unit}"

    if analysis.experiment.pooled_duration is None:
        texts["basis"] = f"whole record, {record.duration:g} {time_unit}"
    else:
        texts["basis"] = f"{len(analysis.segments.start)} × {analysis.segments.duration:.4g} {time_unit}, pooled"
    if truth is not None:
        texts["truth"] = f"{truth.omega_n:g} {record.omega_unit}, ζ {truth.zeta:g}"
        texts["omega_n_aside"] = f"{truth.frequency:.4g} {record.frequency_unit}"
        texts["truth_check"] = _check_truth(analysis, truth)
    if not fit.adequate:
        texts["caveat"] = " ".join(fit.problems)
    elif not fit.converged:
        texts["caveat"] = "The fit did not converge."
    return texts


def _check_truth(analysis: Analysis, truth: Oscillator) -> str:
    missed = [
        symbol
        for name, symbol in (("omega_n", "ωₙ"), ("zeta", "ζ"))
        if not analysis.intervals[name][0] <= getattr(truth, name) <= analysis.intervals[name][1]
    ]
    if not missed:
        return "inside both intervals"
    return "outside both intervals" if len(missed) == 2 else f"{missed[0]} outside its interval"


def segment_summary(analysis: Analysis, dots: Picture) -> dict[str, str]:
    """The legend's shares and rule, and a count of the fits that are doubtful or out of sight."""
    fits = analysis.segments
    texts = {f"{content}_share": f"{np.mean(fits.content == content):.0%}" for content in CONTENT_NAMES}
    texts["cutoff"] = f"{fits.cutoff:.3g} {analysis.record.frequency_unit}"
    in_sight = has_dot(fits)
    for values, (low, high) in ((fits.omega_n, dots.x_range), (fits.zeta, dots.y_range)):
        in_sight &= (values >= low) & (values <= high)
    failed = np.count_nonzero(~has_dot(fits))
    off_axes = np.count_nonzero(has_dot(fits) & ~in_sight)
    counts = {"failed": failed, "at a boundary": np.count_nonzero(fits.at_boundary), "off the axes": off_axes}
    tally = " · ".join(f"{count} {what}" for what, count in counts.items() if count)
    texts["tally"] = tally or "none failed or at a boundary"
    return texts


def selection(analysis: Analysis, indices: tuple[int, ...], focused: int | None) -> dict[str, str]:
    fits = analysis.segments
    scope = "" if focused is None else f"segment {focused + 1}"
    if not indices:
        text = ""
    elif focused is not None:
        estimate = describe_system(fits.omega_n[focused], fits.zeta[focused], analysis.record.omega_unit)
        doubt = "" if fits.converged[focused] else ", at a boundary" if fits.at_boundary[focused] else ", failed"
        text = f"Segment {focused + 1}: {estimate}{doubt}"
    elif len(indices) == 1:
        text = f"Segment {indices[0] + 1} has no fit: it is empty or constant"
    else:
        labels = fits.content[list(indices)]
        counts = (f"{np.count_nonzero(labels == key)} {name}" for key, name in CONTENT_NAMES.items())
        text = f"{counted(len(indices), 'segment')}: {', '.join(counts)}"
    return {"selection": text, "scope": scope}


def describe_system(omega_n: float, zeta: float, unit: str = "rad/s") -> str:
    return f"{omega_n:.4g} {unit}, ζ {zeta:.3g}"


def folds(settings: Settings, source: Source) -> dict[str, str]:
    """Which groups there are, which is open, and how many of each one's controls are off their defaults."""
    texts = {f"{settings.view}_open": "yes"}
    for name in COMPOSERS:
        controls = source.groups.get(name)
        changed = sum(getattr(settings, control.key) != control.default for control in controls or ())
        texts[f"{name}_absent"] = "yes" if controls is None else ""
        texts[f"{name}_changed"] = f"{changed} changed" if changed else ""
    return texts


def descent(focus: Focus, path: Descent) -> str:
    steps = f"optimiser: {counted(len(path.nlml) - 1, 'step')}"
    return f"{steps}, stuck" if path.nlml[-1] > focus.nlml + NOTABLE_RISE else steps


def guess(focus: Focus, system: Oscillator, nlml: float) -> str:
    place = describe_system(system.omega_n, system.zeta, focus.record.omega_unit)
    if nlml < focus.nlml - NOTABLE_RISE:  # past Nyquist, where the fit does not look
        return f"{place}: NLML {nlml:,.1f} (fit − {focus.nlml - nlml:,.1f})"
    return f"{place}: NLML {nlml:,.1f} (best + {max(nlml - focus.nlml, 0):,.1f})"
