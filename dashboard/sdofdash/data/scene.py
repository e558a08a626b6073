"""From a request to everything the page shows. This runs in the thread pool and touches no Bokeh model."""

from dataclasses import dataclass, replace

import numpy as np

from sdofcore import Identification, Record, identify
from sdofdash import summary
from sdofdash.data.choices import Choices
from sdofdash.data.examples import Example, relabel
from sdofdash.data.upload import Upload
from sdofdash.plots.fitted import with_modes
from sdofdash.plots.modal import mode_pictures, record_pictures
from sdofdash.plots.view import Picture
from sdofdash.units import counted
from sdofdash.worker import Progress


@dataclass(frozen=True)
class Request:
    source: Example | Upload
    choices: Choices


@dataclass(frozen=True, eq=False)
class Scene:
    request: Request
    as_read: Record
    found: Identification
    pictures: dict[str, Picture]
    texts: dict[str, str]
    lists: dict[str, summary.Rows]

    @property
    def channels(self) -> tuple[int, ...]:
        """The numbers of the channels that were fitted."""
        return tuple(i for i, name in enumerate(self.as_read.names, 1) if name in self.found.record.names)


def compose(request: Request, previous: Scene | None, progress: Progress) -> Scene:
    """A file is read again only for a new rate, and choosing another mode refits nothing."""
    if previous and (previous.request.source, previous.request.choices.rate) != (request.source, request.choices.rate):
        previous = None
    if previous and previous.request == request:
        return previous
    if previous and replace(previous.request.choices, mode=request.choices.mode) == request.choices:
        return _choose_mode(replace(previous, request=request), progress)
    progress.begin(f"Reading {request.source.name}")
    as_read = previous.as_read if previous else request.source.read(request.choices.rate)
    return _choose_mode(_fit(request, as_read, progress), progress)


def _fit(request: Request, as_read: Record, progress: Progress) -> Scene:
    record = _corrected(as_read, request.choices)
    band, window = request.choices.band(record), request.choices.window(record)
    progress.begin("Finding the modes")
    found = identify(record, band=band, window=window, progress=progress.report)
    texts = summary.overview(found) | summary.extent(as_read)
    lists = {"notes": summary.note_rows(found), "channels": summary.channel_rows(as_read, found.record)}
    return Scene(request, as_read, found, record_pictures(found, record, band, window), texts, lists)


def _corrected(record: Record, choices: Choices) -> Record:
    if choices.channels is not None:
        if choices.channels[-1] > record.channels:
            raise ValueError(f"there is no channel {choices.channels[-1]} among {counted(record.channels, 'channel')}")
        record = record.channel(*(number - 1 for number in choices.channels))
    if choices.quantity or choices.unit:
        record = relabel(record, quantity=choices.quantity, unit=choices.unit)
    return record


def _choose_mode(scene: Scene, progress: Progress) -> Scene:
    found, number = scene.found, scene.request.choices.mode
    index = number - 1 if number and number <= len(found.modes) else _strongest(found)
    pictures = scene.pictures | {"spectrum": with_modes(scene.pictures["spectrum"], found, index)}
    texts = scene.texts
    if index is not None:
        progress.begin(f"Examining mode {index + 1}")
        pictures |= mode_pictures(found.modes[index], found.record)
        texts = texts | summary.mode_heading(found, index)
    lists = scene.lists | {"modes": summary.mode_rows(found, index)}
    return replace(scene, pictures=pictures, texts=texts, lists=lists)


def _strongest(found: Identification) -> int | None:
    """The index of the mode whose peak stands highest in the spectrum."""
    spectrum = found.spectrum
    heights = np.interp([mode.frequency for mode in found.modes], spectrum.frequency, np.nan_to_num(spectrum.fitted))
    return int(heights.argmax()) if found.modes else None
