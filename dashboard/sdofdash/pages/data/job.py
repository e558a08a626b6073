"""From a request to everything the page shows. This runs in a job process, and the record stays on disk."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, cast

from sdofcore import (
    Identification,
    Mode,
    Record,
    Response,
    UnevenRecord,
    Video,
    fit_kernel_sum,
    fit_response,
    identify,
    review,
)
from sdofdash.components import points_of
from sdofdash.pages.data.examples import Example, relabel
from sdofdash.pages.data.export import export
from sdofdash.pages.data.settings import TAKE_A_FORCE, VERDICTS, Choices, chosen_range
from sdofdash.pages.data.upload import Reading, Upload
from sdofdash.pages.methods.models import FittedModel, Problem, solve
from sdofdash.parameters import Snapshot, link_values
from sdofdash.plots.modal import mode_pictures, numbered_pictures, record_pictures, singular_pictures
from sdofdash.plots.view import Picture
from sdofdash.report.summary import Result, Summary, summarise
from sdofdash.tasks.progress import Progress
from sdofdash.tasks.spool import Spool
from sdofdash.wording import counted

LONG_RECORD = 1_000_000  # samples in all channels
_NO_REFIT = ("mode", *VERDICTS)


@dataclass(frozen=True)
class Request:
    """`choices` is a snapshot of `Choices`, and `model` is from `ModelForm.model`."""

    source: Example | Upload
    choices: Snapshot = field(default_factory=lambda: Choices().snapshot())
    model: Snapshot | None = None

    @property
    def reading(self) -> tuple[object, ...]:
        """What decides the record as it is read."""
        choices = self.choices
        return self.source, choices.rate, choices.column, choices.point

    def link(self) -> dict[str, str]:
        return link_values(self.choices) | link_values(self.model or {})

    def of_samples(self) -> "Request":
        """Without the choices that leave a model's samples as they are."""
        return replace(
            self, choices=self.choices.replace(**dict.fromkeys(("band_low", "band_high", "kind", *_NO_REFIT)))
        )


class Footage(NamedTuple):
    """What the page needs of a video. It has no `points` if its sound was fitted."""

    has_sound: bool
    points: dict[str, Any] | None


@dataclass(frozen=True, eq=False)
class Scene:
    request: Request
    fit: Spool  # the record as read and its result, for the next job
    summary: Summary
    pictures: dict[str, Picture]
    footage: Footage | None = None
    chosen: int | None = None  # the index of the mode on show
    evidence: dict[str, Picture] = field(default_factory=dict)  # for that mode
    is_examined: bool = False
    modelled: FittedModel | None = None


@dataclass(frozen=True, eq=False)
class Fitting:
    """A file is read again only for a new rate, channel, point or kind, and choosing or judging a mode refits nothing.

    A long record's modes come back unexamined, so that they show at once; the same request again completes them.
    """

    request: Request
    previous: Scene | None = None
    spool: Spool = field(default_factory=Spool.create)  # for a new fit

    def __call__(self, progress: Progress) -> Scene:
        request, previous = self.request, self.previous
        as_read, unjudged, fit = self.identified(progress)
        found, marks = judged(unjudged, request.choices)
        footage = None
        if isinstance(as_read, Video):
            footage = Footage(as_read.has_sound, points_of(as_read.track) if as_read.track else None)
            as_read = as_read.record
        is_new = previous is None or fit is not previous.fit
        if previous and not is_new and all(previous.request.choices[key] == request.choices[key] for key in VERDICTS):
            scene = previous
        else:
            whole = _corrected(as_read, request.choices) if isinstance(as_read, Record) else as_read
            window = None if isinstance(whole, Response) else chosen_range(request.choices, "window", whole)
            pictures = record_pictures(found, whole, window)
            scene = Scene(request, fit, summarise(found, as_read, marks), pictures, footage)
        if not isinstance(found, Identification):
            return replace(scene, request=request, is_examined=True)
        if is_new or scene.request.choices != request.choices or not scene.is_examined:
            scene = _choose_mode(replace(scene, request=request), found)
            if not (is_new and isinstance(as_read, Record) and found.record.values.size > LONG_RECORD):
                scene = _examine(scene, found, progress)

        if not request.model or not isinstance(as_read, Record):
            modelled = None
        elif previous and previous.request.of_samples() == request.of_samples():
            modelled = previous.modelled
        else:
            modelled = solve(request.model.method, _problem(request, as_read, found), progress)
        return replace(scene, request=request, modelled=modelled)

    def identified(self, progress: Progress) -> tuple[Reading, Result, Spool]:
        """The record as read, its modes before any verdicts, and their file: the previous ones if possible."""
        request, previous, choices = self.request, self.previous, self.request.choices
        progress.begin(f"Reading {request.source.name}")
        # A table's kind decides how it is read, but a video's does not.
        suits = previous and (previous.footage or previous.request.choices.kind == choices.kind)
        if not previous or not suits or previous.request.reading != request.reading:
            as_read = request.source.read(choices, progress.report)
        else:
            as_read, found = load_fit(previous)
            if previous.request.choices.replace(**{key: choices[key] for key in _NO_REFIT}) == choices:
                return as_read, found, previous.fit

        progress.begin("Finding the modes")
        found = _fit(as_read, choices, progress)
        with self.spool.writing("wb") as file:
            pickle.dump((as_read, found), file, pickle.HIGHEST_PROTOCOL)
        return as_read, found, self.spool


@dataclass(frozen=True, eq=False)
class Exporting:
    """The name and text of a request's results as "csv", "json" or "html", or of a video's "track"."""

    fitting: Fitting
    form: str

    def __call__(self, progress: Progress) -> tuple[str, str]:
        request = self.fitting.request
        as_read, found, _ = self.fitting.identified(progress)
        track = as_read.track if isinstance(as_read, Video) else None
        return export(judged(found, request.choices)[0], track, request.source, self.form, progress)


def load_fit(scene: Scene) -> tuple[Reading, Result]:
    """The record behind a `scene`, as it was read, and its modes."""
    with scene.fit.path.open("rb") as file:
        return pickle.load(file)


def _fit(as_read: Reading, choices: Snapshot, progress: Progress) -> Result:
    if isinstance(as_read, Video):
        as_read = as_read.record
    band = chosen_range(choices, "band", as_read)
    if isinstance(as_read, Response):
        return fit_response(as_read, band=band, quantity=choices.quantity, progress=progress.report)
    window = chosen_range(choices, "window", as_read)
    if isinstance(as_read, UnevenRecord):
        return fit_kernel_sum(as_read.window(*window) if window else as_read, band=band)
    force = _force(choices, as_read) if choices.force or choices.channels else None
    record = _corrected(as_read, choices)
    return identify(record, band=band, window=window, force=force, kind=choices.kind, progress=progress.report)


def judged(found: Result, choices: Snapshot) -> tuple[Result, dict[float, float]]:
    """The modes after the visitor's verdicts; and by each judged mode's frequency, the one that the verdict names.

    A verdict names a frequency, and so stays with its peak when a new band or window moves that a little.
    """
    marks: dict[float, float] = {}
    if not isinstance(found, Identification):
        return found, marks

    def named(key: str, among: tuple[Mode, ...]) -> Iterator[Mode]:
        for frequency in (choices[key] or ()) if among else ():
            mode = min([*found.modes, *found.uncertain], key=lambda each: abs(each.frequency - frequency))
            near = abs(mode.frequency - frequency) < frequency * (mode.zeta + 3 * mode.frequency_error + 1e-6)
            if near and any(mode is each for each in among):
                marks[mode.frequency] = frequency
                yield mode

    return review(found, reject=named("rejected", found.modes), accept=named("accepted", found.uncertain)), marks


def _column(record: Record, number: int) -> int:
    if number > record.channels:
        raise ValueError(f"there is no channel {number} among {counted(record.channels, 'channel')}")
    return number - 1


def _corrected(record: Record, choices: Snapshot) -> Record:
    """The ticked columns, less the chosen force."""
    if choices.channels or choices.force:
        if not (numbers := sorted(set(choices.channels or range(1, record.channels + 1)) - {choices.force})):
            raise ValueError("the only ticked column is the force. Tick the response.")
        record = record.channel(*(_column(record, number) for number in numbers))
    if choices.quantity or choices.unit:
        record = relabel(record, quantity=choices.quantity, unit=choices.unit)
    return record


def _choose_mode(scene: Scene, found: Identification) -> Scene:
    """By default, the strongest."""
    number = scene.request.choices.mode
    index = number - 1 if number and number <= len(found.modes) else scene.summary.strongest
    pictures = scene.pictures | numbered_pictures(found, None if index is None else found.modes[index])
    return replace(scene, pictures=pictures, chosen=index, evidence={}, is_examined=index is None)


def _examine(scene: Scene, found: Identification, progress: Progress) -> Scene:
    """Add the evidence for the chosen mode."""
    if scene.chosen is None:
        return scene
    progress.begin(f"Examining mode {scene.chosen + 1}")
    singular = {} if "singular" in scene.pictures else singular_pictures(found)
    evidence = mode_pictures(found, found.modes[scene.chosen])
    return replace(scene, pictures=scene.pictures | singular, evidence=evidence, is_examined=True)


def _problem(request: Request, as_read: Record, found: Identification) -> Problem:
    """The responses that were fitted, within the chosen window. Unless they are a beam, the strongest is taken."""
    model, record = cast(Snapshot, request.model), found.record
    if model.positions:
        return Problem(record, beam={key: model[key] for key in ("positions", "length", "supports")}, per_cent=True)
    force = None
    if model.method in TAKE_A_FORCE:
        force = as_read.channel(found.frf.force) if found.frf else _force(request.choices, as_read)
    if model.method == "hybrid" and not force:
        raise ValueError("the hybrid model needs the measured force. Choose its column, or fit a decay by the ODE.")
    window = record.start, record.start + record.duration
    return Problem(record.channel(record.strongest_channel()), force.window(*window) if force else None, per_cent=True)


def _force(choices: Snapshot, as_read: Record) -> Record | None:
    """The chosen column, or else the record's only force."""
    if choices.force:
        return as_read.channel(_column(as_read, choices.force))
    forces = [index for index, quantity in enumerate(as_read.quantities) if quantity == "force"]
    return as_read.channel(*forces) if len(forces) == 1 and forces[0] + 1 not in (choices.channels or ()) else None
