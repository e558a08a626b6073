"""From a request to everything the page shows. This runs in the thread pool and touches no Bokeh model."""

from dataclasses import dataclass, replace
from functools import cache, partial
from weakref import WeakValueDictionary

import numpy as np

from sdofcore import Covariance, Descent, KernelSum, Oscillator, Spectrum
from sdofdash.pages.explore.analysis import PARAMETERS, SEARCHED, Analysis, Focus, analyse, focus_on
from sdofdash.pages.explore.groups import Group, compose_group
from sdofdash.pages.explore.settings import explore_settings, of_record
from sdofdash.pages.explore.sources import Source, built_in_sources
from sdofdash.parameters import Snapshot
from sdofdash.plots.axes import clamp_window, robust_span
from sdofdash.plots.curves import covariance_picture, spectrum_picture
from sdofdash.plots.estimates import estimates_picture, has_dot, histogram_picture
from sdofdash.plots.signal import signal_picture
from sdofdash.plots.surface import in_radians, likelihood_picture, nlml_picture
from sdofdash.plots.view import Picture, Span, guess_mark, pooled_marks, segment_mark, with_layer, with_marks
from sdofdash.wording import ZETA_LABEL, omega_label

OPENING_CYCLES = 100
OPENING_SAMPLES = 1024
OPENING_SEGMENTS = 12
MYSTERY_PERIOD = 0.005  # seconds
MOST_REVEALED = 40  # segments; any more are too thin to see which are lit
BLANK = Picture({}, (0, 1), (0, 1), "", "")  # for a view that does not apply to the record

Point = tuple[float, float]


@dataclass(frozen=True)
class Request:
    """The page's state at one moment, which another thread can read safely."""

    settings: Snapshot
    source: Source
    selection: tuple[int, ...] = ()
    guess: Point | None = None
    window: Span | None = None
    narrow: bool = False

    @property
    def cuts(self) -> tuple[float, int]:
        """What makes a segment the same stretch of the same random draws."""
        return self.settings.segment_duration, self.settings.seed


@dataclass(frozen=True, eq=False)
class Backdrop:
    """The part of the surfaces and curves that a guess does not change."""

    focus: Focus
    nlml: Picture
    likelihood: Picture
    spectrum: Spectrum
    covariance: Covariance


@dataclass(frozen=True, eq=False)
class Guess:
    system: Oscillator
    nlml: float
    descent: Descent


@dataclass(frozen=True, eq=False)
class Scene:
    request: Request
    analysis: Analysis
    backdrop: Backdrop
    pictures: dict[str, Picture]
    guess: Guess | None
    group: Group | None
    first: "Scene | None"  # the record's first scene, which this keeps alive for other visitors

    @property
    def all_pictures(self) -> dict[str, Picture]:
        return self.pictures | (self.group.pictures if self.group else {})

    @property
    def opening_window(self) -> Span:
        return _opening_window(self.analysis, self.request)


# A class opens one link, so a record's results are shared for as long as any visitor shows them.
_first_scenes: WeakValueDictionary[tuple[Source, Snapshot], Scene] = WeakValueDictionary()


def shared_scene(request: Request) -> Scene | None:
    """The scene for this very `request`, if some visitor has it already."""
    scene = _first_scenes.get((request.source, of_record(request.settings)))
    return scene if scene and scene.request == request else None


def compose(request: Request, previous: Scene | None = None) -> Scene:
    """Whatever the `request` leaves as it was is taken from the scene `previous`, and so is not sent again either."""
    key, earlier = (request.source, of_record(request.settings)), previous
    if not previous or (previous.request.source, of_record(previous.request.settings)) != key:
        previous = _first_scenes.get(key)
    if previous:
        analysis, pictures, guess = previous.analysis, dict(previous.pictures), previous.guess
    else:
        analysis = analyse(request.source.experiment(request.settings), earlier.analysis if earlier else None)
        pictures, guess = _spread_pictures(analysis), None

    window = request.window or revealing(analysis, _opening_window(analysis, request), request.selection)
    window = clamp_window(window, analysis.extent)
    if not previous or pictures["signal"].x_range != window:
        pictures["signal"] = _signal_picture(analysis, window)

    segment = _focused_segment(analysis, request.selection)
    if previous and previous.backdrop.focus.segment == segment:
        backdrop = previous.backdrop
    elif earlier and earlier.analysis.fit is analysis.fit and earlier.backdrop.focus.segment is segment is None:
        backdrop, focus = earlier.backdrop, focus_on(analysis, None)
        if focus.band:  # whose curves have the segments' resolution
            backdrop = replace(backdrop, focus=focus, spectrum=focus.spectrum(), covariance=focus.covariance())
    else:
        backdrop = _backdrop(analysis, segment)
    if not previous or backdrop is not previous.backdrop or previous.request.guess != request.guess:
        guess = _try_guess(backdrop.focus, request.guess) if request.guess and backdrop.nlml is not BLANK else None
        pictures |= _model_pictures(analysis, backdrop, pictures["estimates"], guess)
        if earlier and earlier.backdrop is backdrop and earlier.request.guess == request.guess:
            pictures |= {name: earlier.pictures[name] for name in ("spectrum", "covariance")}
        else:
            pictures |= _curve_pictures(analysis, backdrop, guess)

    group = previous.group if previous else None
    if not previous or previous.request.settings != request.settings:
        group = compose_group(analysis, request.settings, group)
    scene = Scene(request, analysis, backdrop, pictures, guess, group, previous and (previous.first or previous))
    if not previous:
        _first_scenes[key] = scene
    return scene


@cache
def opening_scene() -> Scene:
    """The scene that every visit opens on, kept for good. Composing it also loads or compiles the kernels."""
    return compose(Request(explore_settings(), built_in_sources()["simulation"]))


def _opening_window(analysis: Analysis, request: Request) -> Span:
    """The start of the record, short enough that single cycles show."""
    record = analysis.record
    # A mystery's axis must not give its period away.
    period = MYSTERY_PERIOD if request.source.truth else (analysis.experiment.truth or analysis.system).period
    width = min(OPENING_CYCLES * period, OPENING_SAMPLES / record.sample_rate)
    if request.source.band and analysis.segments:  # which last many cycles, so that their colours are what shows
        width = OPENING_SEGMENTS * analysis.segments.duration
    return clamp_window((record.start, record.start + (width / 3 if request.narrow else width)), analysis.extent)


def revealing(analysis: Analysis, window: Span, selection: tuple[int, ...]) -> Span:
    """The `window` if most of each segment in `selection` could show there, or else one on the first of them."""
    if not (selection and analysis.segments):
        return window
    duration, origin, (start, end) = analysis.segments.duration, analysis.record.start, window
    first, last = origin + selection[0] * duration, origin + (selection[-1] + 1) * duration
    least = min(duration, end - start) / 2
    if first + duration - start >= least and end - (last - duration) >= least:
        return window
    shown = min(last - first, MOST_REVEALED * duration)
    half = max(end - start, shown if len(selection) > 1 else 0) / 2
    return clamp_window((first + shown / 2 - half, first + shown / 2 + half), analysis.extent)


def _focused_segment(analysis: Analysis, selection: tuple[int, ...]) -> int | None:
    fits = analysis.segments
    return selection[0] if fits and len(selection) == 1 and np.isfinite(fits.omega_n[selection[0]]) else None


def _signal_picture(analysis: Analysis, window: Span) -> Picture:
    motion, samples = analysis.experiment.motion, analysis.experiment.uneven
    picture = signal_picture(motion or analysis.record, analysis.segments, window)
    return with_layer(picture, "samples", x=samples.times, y=samples.values) if samples else picture


def _spread_pictures(analysis: Analysis) -> dict[str, Picture]:
    fit, fits, bound, truth = analysis.system, analysis.segments, analysis.bound, analysis.experiment.truth
    if not (fits and bound):
        return dict.fromkeys((*PARAMETERS, "estimates"), BLANK)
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
    if isinstance(analysis.fit, KernelSum):  # the surfaces are those of one kernel
        return Backdrop(focus, BLANK, BLANK, focus.spectrum(), focus.covariance())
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


def _try_guess(focus: Focus, point: Point) -> Guess:
    system, nlml = focus.try_guess(*point)
    return Guess(system, nlml, focus.descend_from(system))


def _model_pictures(analysis: Analysis, backdrop: Backdrop, dots: Picture, guess: Guess | None) -> dict[str, Picture]:
    """The views over frequency and damping, with their marks."""
    focus, whole = backdrop.focus, backdrop.nlml
    marks = pooled_marks(analysis.system, analysis.experiment.truth)
    if analysis.segments and focus.segment is not None:
        marks.append(segment_mark(focus.system, analysis.segments.content[focus.segment]))
    if guess:
        marks.append(guess_mark(guess.system))
        whole = with_layer(whole, "path", x=guess.descent.omega_n, y=guess.descent.zeta)
    pictures = {"nlml": whole, "likelihood": backdrop.likelihood, "estimates": dots}
    return {name: picture if picture is BLANK else with_marks(picture, marks) for name, picture in pictures.items()}


def _curve_pictures(analysis: Analysis, backdrop: Backdrop, guess: Guess | None) -> dict[str, Picture]:
    """The views that show a model against the data."""
    focus = backdrop.focus
    models = {"model": (analysis.fit if isinstance(analysis.fit, KernelSum) else focus.system, focus.noise)}
    if guess:
        models["guess"] = guess.system, focus.noise
    spectrum = spectrum_picture(backdrop.spectrum, models, focus.record)
    if shown := focus.band or (analysis.experiment.uneven and (0, min(spectrum.x_range[1], SEARCHED[1]))):
        spectrum = replace(spectrum, x_range=shown)
    return {"spectrum": spectrum, "covariance": covariance_picture(backdrop.covariance, models, focus.record)}
