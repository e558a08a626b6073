"""From a request to everything the page shows. This runs in the thread pool and touches no Bokeh model."""

from dataclasses import dataclass
from functools import cache, partial
from weakref import WeakValueDictionary

import numpy as np

from sdofcore import Covariance, Spectrum
from sdofdash.explore import wording
from sdofdash.explore.analysis import PARAMETERS, Analysis, Focus, analyse, focus_on
from sdofdash.explore.groups import Group, compose_group
from sdofdash.explore.state import Point, Request
from sdofdash.plots.axes import clamp_window, robust_span
from sdofdash.plots.curves import covariance_picture, spectrum_picture
from sdofdash.plots.estimates import estimates_picture, has_dot
from sdofdash.plots.histogram import histogram_picture
from sdofdash.plots.marks import guess_mark, pooled_marks, segment_mark, with_marks
from sdofdash.plots.signal import signal_picture
from sdofdash.plots.surface import in_radians, likelihood_picture, nlml_picture, with_layer
from sdofdash.plots.view import Picture, Span
from sdofdash.sources import Settings, Source, built_in_sources
from sdofdash.units import ZETA_LABEL, omega_label

OPENING_CYCLES = 100
OPENING_SAMPLES = 1024


@dataclass(frozen=True, eq=False)
class Backdrop:
    """The part of the surfaces and curves that a guess does not change."""

    focus: Focus
    nlml: Picture
    likelihood: Picture
    spectrum: Spectrum
    covariance: Covariance


@dataclass(frozen=True, eq=False)
class Scene:
    request: Request
    analysis: Analysis
    backdrop: Backdrop
    pictures: dict[str, Picture]
    texts: dict[str, str]
    group: Group
    first: "Scene | None"  # the record's first scene, which this keeps alive for other visitors


# Visitors on the same settings share a record's results for as long as any of them shows it.
_first_scenes: WeakValueDictionary[tuple[Source, Settings], Scene] = WeakValueDictionary()


def compose(request: Request, previous: Scene | None = None) -> Scene:
    """Whatever the request leaves as it was is taken from `previous`, and so is not sent again either."""
    record = request.settings.of_record()
    if not previous or previous.request.settings.of_record() != record:
        previous = _first_scenes.get((request.source, record))
    if previous:
        analysis, pictures, texts = previous.analysis, dict(previous.pictures), dict(previous.texts)
    else:
        analysis = analyse(request.source.experiment(request.settings))
        pictures = _spread_pictures(analysis)
        texts = wording.headline(analysis) | wording.segment_summary(analysis, pictures["estimates"])

    if not previous or (previous.request.window, previous.request.narrow) != (request.window, request.narrow):
        window = clamp_window(request.window or _opening_window(analysis, request.narrow), analysis.extent)
        pictures["signal"] = signal_picture(analysis.record, analysis.segments, window)

    segment = _focused_segment(analysis, request.selection)
    if previous and previous.backdrop.focus.segment == segment:
        backdrop = previous.backdrop
    else:
        backdrop = _backdrop(analysis, segment)
    if not previous or backdrop is not previous.backdrop or previous.request.guess != request.guess:
        model_pictures, verdicts = _model_pictures(analysis, backdrop, pictures["estimates"], request.guess)
        pictures |= model_pictures
        texts |= verdicts

    texts["nyquist"] = "Nyquist" if "nyquist" in backdrop.nlml.layers else ""
    texts |= wording.selection(analysis, request.selection, segment)
    unchanged = previous and previous.request.settings == request.settings
    group = previous.group if previous and unchanged else compose_group(analysis, request.settings)
    scene = Scene(request, analysis, backdrop, pictures, texts, group, previous and (previous.first or previous))
    if not previous:
        _first_scenes[request.source, record] = scene
    return scene


@cache
def warm_up() -> Scene:
    """Load or compile the kernels while the browser is still starting, and keep the scene that every visit opens on."""
    return compose(Request(Settings(), built_in_sources()[Settings.source]))


def _opening_window(analysis: Analysis, narrow: bool) -> Span:
    """The start of the record, short enough that single cycles show."""
    record = analysis.record
    period = (analysis.experiment.truth or analysis.fit.system).period
    width = min(OPENING_CYCLES * period, OPENING_SAMPLES / record.sample_rate)
    return record.start, record.start + (width / 3 if narrow else width)


def _focused_segment(analysis: Analysis, selection: tuple[int, ...]) -> int | None:
    has_own_fit = len(selection) == 1 and np.isfinite(analysis.segments.omega_n[selection[0]])
    return selection[0] if has_own_fit else None


def _spread_pictures(analysis: Analysis) -> dict[str, Picture]:
    fit, fits, bound, truth = analysis.fit, analysis.segments, analysis.bound, analysis.experiment.truth
    pictures = {}
    for name, label in zip(PARAMETERS, (omega_label(analysis.record), ZETA_LABEL), strict=True):
        values = getattr(fits, name)[has_dot(fits)]
        centre, deviation = getattr(truth or fit, name), getattr(bound, name)
        reach = min(3 * deviation, 2 * centre)
        pictures[name] = histogram_picture(
            values,
            robust_span(values, include=[getattr(fit, name), centre - reach, centre + reach]),
            label,
            estimate=getattr(fit, name),
            truth=centre if truth else None,
            bound_density=partial(bound.density, name) if np.isfinite(deviation) else None,
        )
    pictures["estimates"] = estimates_picture(
        fits, pictures["omega_n"].x_range, pictures["zeta"].x_range, analysis.record
    )
    return pictures


def _backdrop(analysis: Analysis, segment: int | None) -> Backdrop:
    focus = focus_on(analysis, segment)
    truth = analysis.experiment.truth
    whole, peak = focus.whole_surface(truth), focus.peak_surface(truth)
    nlml = nlml_picture(whole, focus.nlml, in_radians(whole, focus.record))
    return Backdrop(
        focus,
        with_layer(nlml, "nyquist", x=[focus.nyquist]) if focus.nyquist < focus.omega_limit else nlml,
        likelihood_picture(peak, in_radians(peak, focus.record)),
        focus.spectrum(),
        focus.covariance(),
    )


def _model_pictures(
    analysis: Analysis, backdrop: Backdrop, dots: Picture, guess: Point | None
) -> tuple[dict[str, Picture], dict[str, str]]:
    """The views that show a model against the data, and the verdicts on the guess."""
    focus = backdrop.focus
    marks = pooled_marks(analysis.fit, analysis.experiment.truth)
    models = {"model": (focus.system, focus.noise)}
    whole, verdicts = backdrop.nlml, {"guess": "", "descent": ""}
    if focus.segment is not None:
        marks.append(segment_mark(focus.system, analysis.segments.content[focus.segment]))
    if guess is not None:
        system, nlml = focus.try_guess(*guess)
        marks.append(guess_mark(system))
        models["guess"] = (system, focus.noise)
        path = focus.descend_from(system)
        whole = with_layer(whole, "path", x=path.omega_n, y=path.zeta)
        verdicts = {"guess": wording.guess(focus, system, nlml), "descent": wording.descent(focus, path)}
    pictures = {
        "nlml": with_marks(whole, marks),
        "likelihood": with_marks(backdrop.likelihood, marks),
        "estimates": with_marks(dots, marks),
        "spectrum": spectrum_picture(backdrop.spectrum, models, focus.record),
        "covariance": covariance_picture(backdrop.covariance, models, focus.record),
    }
    return pictures, verdicts
