"""The sentences of `explore_views.html` that depend on the results."""

import numpy as np

from sdofcore import Descent, Oscillator, SegmentFits, to_figures, to_precision, with_interval
from sdofdash.pages.explore.analysis import Analysis, Focus
from sdofdash.plots.estimates import has_dot
from sdofdash.plots.view import Picture
from sdofdash.wording import counted, figures, plural

CONTENT_NAMES = {"resonant": "resonant", "mixed": "mixed", "high": "high-frequency"}
NO_PEAK_ZETA = 0.6  # the peak is then under 10% above the level at rest
NO_RINGING_ZETA = 0.8  # the covariance then dips under zero by less than 2%
LIGHT_ZETA = 0.2  # up to which the peak and the ringing are at the natural frequency, to the eye
NOTABLE_RISE = 1.0  # a smaller difference in NLML does not tell two optima apart


def describe_system(omega_n: float, zeta: float, unit: str = "rad/s") -> str:
    """A frequency `omega_n` in `unit`, and a damping ratio `zeta`."""
    return f"{to_figures(omega_n, 4)} {unit}, ζ {to_figures(zeta)}"


def describe_fit(analysis: Analysis) -> str:
    return " · ".join(describe_system(mode.omega_n, mode.zeta) for mode in analysis.modes)


def estimate(analysis: Analysis, name: str) -> tuple[str, str]:
    """The pooled estimate of the parameter `name` and its interval, to enough figures to tell where the truth lies."""
    truth = analysis.experiment.truth
    return with_interval(getattr(analysis.system, name), analysis.intervals[name], truth=getattr(truth, name, None))


def cycle(analysis: Analysis) -> str:
    fit, record = analysis.system, analysis.record
    if record.frequency_unit == "Hz":
        return f"{figures(fit.frequency, 4)} Hz"
    return f"period {figures(fit.period)} {plural(record.time_unit)}"


def basis(analysis: Analysis) -> str:
    unit = plural(analysis.record.time_unit)
    if uneven := analysis.experiment.uneven:
        return f"{uneven.samples} samples at random times"
    if not analysis.segments:
        return f"{analysis.record.samples} samples, in one piece"
    if band := analysis.experiment.band:
        low, high = (to_precision(end, (band[1] - band[0]) / 2) for end in band)
        return f"Whittle's likelihood, {low} to {high} {analysis.record.frequency_unit}"
    if analysis.experiment.pooled_duration is None:
        return f"exact likelihood, all {to_figures(analysis.record.duration, 6)} {unit}"
    return f"{len(analysis.segments.start)} × {to_figures(analysis.segments.duration, 4)} {unit}, pooled"


def caution(analysis: Analysis) -> str:
    fit = analysis.fit
    if not fit.adequate:
        return " ".join(fit.problems)
    return "" if fit.converged else "The fit did not converge."


def remedy(analysis: Analysis) -> str:
    """What to change about a fit on a band that is not adequate."""
    problems = caution(analysis)
    if "correlated" in problems:
        return "a narrower band"
    return "a steadier window" if "change in size" in problems else "a wider band or a longer window"


def check_truth(analysis: Analysis) -> str:
    missed = [
        symbol
        for name, symbol in (("omega_n", "ωₙ"), ("zeta", "ζ"))
        if not analysis.intervals[name][0] <= getattr(analysis.experiment.truth, name) <= analysis.intervals[name][1]
    ]
    if not missed:
        return "inside both intervals"
    return "outside both intervals" if len(missed) == 2 else f"{missed[0]} outside its interval"


def share(fits: SegmentFits, content: str) -> str:
    """Of the segments, those whose label is `content`."""
    return f"{np.mean(fits.content == content):.0%}"


def tally(fits: SegmentFits, dots: Picture) -> str:
    """A count of the segments' fits that are doubtful, or out of sight in the picture `dots`."""
    in_sight = has_dot(fits)
    for values, (low, high) in ((fits.omega_n, dots.x_range), (fits.zeta, dots.y_range)):
        in_sight &= (values >= low) & (values <= high)
    failed = np.count_nonzero(~has_dot(fits))
    off_axes = np.count_nonzero(has_dot(fits) & ~in_sight)
    counts = {"failed": failed, "at a boundary": np.count_nonzero(fits.at_boundary), "off the axes": off_axes}
    return " · ".join(f"{count} {what}" for what, count in counts.items() if count) or "none failed or at a boundary"


def selection(fits: SegmentFits, indices: tuple[int, ...], focus: Focus) -> str:
    """What the selected segments `indices` are, of which one may be in `focus` with its own fit."""
    if (focused := focus.segment) is not None:
        found = describe_system(fits.omega_n[focused], fits.zeta[focused], focus.record.omega_unit)
        doubt = "" if fits.converged[focused] else ", at a boundary" if fits.at_boundary[focused] else ", failed"
        return f"Segment {focused + 1}: {found}{doubt}"
    if len(indices) == 1:
        return f"Segment {indices[0] + 1} has no fit: it is empty or constant"
    labels = fits.content[list(indices)]
    counts = (f"{np.count_nonzero(labels == key)} {name}" for key, name in CONTENT_NAMES.items())
    return f"{counted(len(indices), 'segment')}: {', '.join(counts)}"


def descent(focus: Focus, path: Descent) -> str:
    """Where an optimiser's `path` ended, beside the fit of `focus`."""
    steps = f"optimiser: {counted(len(path.nlml) - 1, 'step')}"
    return f"{steps}, stuck" if path.nlml[-1] > focus.nlml + NOTABLE_RISE else steps


def guess(focus: Focus, system: Oscillator, nlml: float) -> str:
    """A guessed `system` and its `nlml`, beside the fit of `focus`."""
    place = describe_system(system.omega_n, system.zeta, focus.record.omega_unit)
    if nlml < focus.nlml - NOTABLE_RISE:  # past Nyquist, where the fit does not look
        return f"{place}: NLML {nlml:,.1f} (fit − {focus.nlml - nlml:,.1f})"
    return f"{place}: NLML {nlml:,.1f} (best + {max(nlml - focus.nlml, 0):,.1f})"


def regime(zeta: float) -> str:
    return "underdamped" if zeta < 1 else "critical" if zeta == 1 else "overdamped"


def ring(analysis: Analysis) -> str:
    """What the zoomed likelihood's contour is worth."""
    truth = analysis.experiment.truth
    if caution(analysis):
        return "The fit has failed, so the ring may be far from the truth."
    if truth and truth.omega_n > np.pi * analysis.record.sample_rate:
        return "The fit is at an alias, so the ring misses the truth."
    return "If the model is right, the ring holds the truth for 95% of records."


def peak(focus: Focus, spectrum: Picture) -> str:
    """Where the fit's curve in the picture of the `spectrum` is highest."""
    frequency, density = spectrum.layers["model"]["x"], spectrum.layers["model"]["y"]
    if density.max() < 1.05 * max(density[0], density[-1]):
        return "The fit is too damped to peak." if focus.system.zeta > NO_PEAK_ZETA else "The fit shows no peak."
    place = f"{figures(frequency[density.argmax()])} {focus.record.frequency_unit}"
    if focus.system.zeta < LIGHT_ZETA:
        return f"The fit peaks near {place}; ζ widens it."
    return f"A broad fitted peak, near {place}."


def ringing(focus: Focus, covariance: Picture) -> str:
    """What the fit's curve does in the picture of the `covariance`."""
    if focus.system.zeta >= NO_RINGING_ZETA:
        return "The fit is too damped to ring."
    if covariance.layers["model"]["y"].min() >= 0:
        return "The fit rings too slowly to show here."
    return "The fit rings at ωₙ and decays with ζ." if focus.system.zeta < LIGHT_ZETA else "The fit soon stops ringing."
