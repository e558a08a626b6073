"""From a request to everything the page shows. This runs in the thread pool and touches no Bokeh model."""

from dataclasses import dataclass, replace

import numpy as np

from sdofcore import Identification, Record, identify
from sdofdash import summary
from sdofdash.data.choices import Choices
from sdofdash.data.examples import Example, relabel
from sdofdash.data.model import Model
from sdofdash.data.upload import Upload
from sdofdash.models.findings import solve
from sdofdash.plots.fitted import with_modes
from sdofdash.plots.modal import mode_pictures, record_pictures
from sdofdash.plots.view import Picture
from sdofdash.study.findings import Findings
from sdofdash.units import counted
from sdofdash.worker import Progress

LONG_RECORD = 1_000_000  # samples in all channels


@dataclass(frozen=True)
class Request:
    source: Example | Upload
    choices: Choices
    model: Model | None = None


@dataclass(frozen=True, eq=False)
class Scene:
    request: Request
    as_read: Record
    found: Identification
    pictures: dict[str, Picture]
    texts: dict[str, str]
    lists: dict[str, summary.Rows]
    modelled: Findings | None = None

    @property
    def channels(self) -> tuple[int, ...]:
        """The numbers of the channels that were fitted."""
        return tuple(i for i, name in enumerate(self.as_read.names, 1) if name in self.found.record.names)

    @property
    def chosen(self) -> int | None:
        """The index of the mode on show."""
        number = self.request.choices.mode
        return number - 1 if number and number <= len(self.found.modes) else _strongest(self.found)

    @property
    def examined(self) -> bool:
        return "mode" in self.texts or not self.found.modes


def compose(request: Request, previous: Scene | None, progress: Progress) -> Scene:
    """A file is read again only for a new rate, and choosing another mode refits nothing.

    A long record's modes come back unexamined, so that they show at once; the same request again completes them.
    """
    if previous and (previous.request.source, previous.request.choices.rate) != (request.source, request.choices.rate):
        previous = None
    if previous and previous.request == request and previous.examined:
        return previous
    if previous and replace(previous.request.choices, mode=request.choices.mode) == request.choices:
        return _examine(_choose_mode(replace(previous, request=request)), progress)
    progress.begin(f"Reading {request.source.name}")
    as_read = previous.as_read if previous else request.source.read(request.choices.rate)
    scene = _choose_mode(_fit(request, as_read, progress))
    return scene if scene.found.record.values.size > LONG_RECORD else _examine(scene, progress)


def with_model(scene: Scene, previous: Scene | None, progress: Progress) -> Scene:
    """Add the model that was asked for, which is fitted once however the band and the chosen mode change."""
    model = scene.request.model
    if model is None:
        return replace(scene, modelled=None) if scene.modelled else scene
    if previous and previous.request.model is model:
        return replace(scene, modelled=previous.modelled)
    return replace(scene, modelled=solve(model.method, model.problem(scene.as_read, scene.found.record), progress))


def _fit(request: Request, as_read: Record, progress: Progress) -> Scene:
    record = _corrected(as_read, request.choices)
    band, window = request.choices.band(record), request.choices.window(record)
    progress.begin("Finding the modes")
    found = identify(record, band=band, window=window, progress=progress.report)
    texts = summary.overview(found) | summary.extent(as_read)
    lists = {"notes": summary.note_rows(found), "channels": summary.channel_rows(as_read, found.record)}
    columns = [{"value": str(number), "label": name} for number, name in enumerate(as_read.names, 1)]
    lists["forces"] = [{"value": "", "label": "as read"}, *columns]
    return Scene(request, as_read, found, record_pictures(found, record, band, window), texts, lists)


def _corrected(record: Record, choices: Choices) -> Record:
    if choices.channels is not None:
        if choices.channels[-1] > record.channels:
            raise ValueError(f"there is no channel {choices.channels[-1]} among {counted(record.channels, 'channel')}")
        record = record.channel(*(number - 1 for number in choices.channels))
    if choices.quantity or choices.unit:
        record = relabel(record, quantity=choices.quantity, unit=choices.unit)
    return record


def _choose_mode(scene: Scene) -> Scene:
    pictures = scene.pictures | {"spectrum": with_modes(scene.pictures["spectrum"], scene.found, scene.chosen)}
    return replace(
        scene, pictures=pictures, lists=scene.lists | {"modes": summary.mode_rows(scene.found, scene.chosen)}
    )


def _examine(scene: Scene, progress: Progress) -> Scene:
    """Add the evidence for the chosen mode."""
    found, index = scene.found, scene.chosen
    if index is None:
        return scene
    progress.begin(f"Examining mode {index + 1}")
    pictures = scene.pictures | mode_pictures(found.modes[index], found.record)
    return replace(scene, pictures=pictures, texts=scene.texts | summary.mode_heading(found, index))


def _strongest(found: Identification) -> int | None:
    """The index of the mode whose peak stands highest in the spectrum."""
    spectrum = found.spectrum
    heights = np.interp([mode.frequency for mode in found.modes], spectrum.frequency, np.nan_to_num(spectrum.fitted))
    return int(heights.argmax()) if found.modes else None
