"""From a request to everything the page shows. This runs in a job process and touches no Bokeh model."""

import pickle
from dataclasses import dataclass, field, replace

import numpy as np

from sdofcore import Identification, Record, identify
from sdofdash import summary
from sdofdash.data.choices import Choices
from sdofdash.data.examples import relabel
from sdofdash.data.export import export
from sdofdash.data.scene import Request, Scene
from sdofdash.models.findings import solve
from sdofdash.plots.fitted import with_modes
from sdofdash.plots.modal import mode_pictures, record_pictures
from sdofdash.units import counted
from sdofdash.work.progress import Progress
from sdofdash.work.spool import Spool

LONG_RECORD = 1_000_000  # samples in all channels

# The scene, and the name and text of a file if one was asked for.
Outcome = tuple[Scene, tuple[str, str] | None]


@dataclass(frozen=True, eq=False)
class Job:
    """A file is read again only for a new rate, and choosing another mode refits nothing.

    A long record's modes come back unexamined, so that they show at once; the same request again completes them.
    """

    request: Request
    previous: Scene | None
    download: str = ""
    spool: Spool = field(default_factory=Spool.create)  # for a new fit

    def __call__(self, progress: Progress) -> Outcome:
        request, previous = self.request, self.previous
        if previous and previous.request.reading != request.reading:
            previous = None
        progress.begin(f"Reading {request.source.name}")
        if previous and replace(previous.request.choices, mode=request.choices.mode) == request.choices:
            as_read, found = load_fit(previous)
            scene = replace(previous, request=request)
            if previous.request.choices != request.choices or not previous.examined:
                scene = _examine(_choose_mode(scene, found), found, progress)
        else:
            as_read = load_fit(previous)[0] if previous else request.source.read(request.choices.rate, progress.report)
            scene, found = self._fit(as_read, progress)
            if found.record.values.size <= LONG_RECORD:
                scene = _examine(scene, found, progress)

        if not (model := request.model):
            modelled = None
        elif previous and previous.request.of_samples() == request.of_samples():
            modelled = previous.modelled
        else:
            modelled = solve(model.method, model.problem(as_read, found.record), progress)
        file = export(found, request.source, self.download, progress) if self.download else None
        return replace(scene, modelled=modelled), file

    def _fit(self, as_read: Record, progress: Progress) -> tuple[Scene, Identification]:
        choices = self.request.choices
        record = _corrected(as_read, choices)
        band, window = choices.band(record), choices.window(record)
        progress.begin("Finding the modes")
        found = identify(record, band=band, window=window, progress=progress.report)
        with self.spool.writing("wb") as file:
            pickle.dump((as_read, found), file, pickle.HIGHEST_PROTOCOL)

        columns = [{"value": str(number), "label": name} for number, name in enumerate(as_read.names, 1)]
        scene = Scene(
            self.request,
            self.spool,
            channels=tuple(i for i, name in enumerate(as_read.names, 1) if name in found.record.names),
            frequencies=tuple(mode.frequency for mode in found.modes),
            pictures=record_pictures(found, record, band, window),
            texts=summary.overview(found) | summary.extent(as_read),
            lists={
                "notes": summary.note_rows(found),
                "channels": summary.channel_rows(as_read, found.record),
                "forces": [{"value": "", "label": "as read"}, *columns],
            },
        )
        return _choose_mode(scene, found), found


def load_fit(scene: Scene) -> tuple[Record, Identification]:
    with scene.fit.path.open("rb") as file:
        return pickle.load(file)


def _corrected(record: Record, choices: Choices) -> Record:
    if choices.channels is not None:
        if choices.channels[-1] > record.channels:
            raise ValueError(f"there is no channel {choices.channels[-1]} among {counted(record.channels, 'channel')}")
        record = record.channel(*(number - 1 for number in choices.channels))
    if choices.quantity or choices.unit:
        record = relabel(record, quantity=choices.quantity, unit=choices.unit)
    return record


def _chosen(scene: Scene, found: Identification) -> int | None:
    """The index of the mode on show: by default, the one whose peak stands highest in the spectrum."""
    number, spectrum = scene.request.choices.mode, found.spectrum
    if number and number <= len(found.modes):
        return number - 1
    heights = np.interp(scene.frequencies, spectrum.frequency, np.nan_to_num(spectrum.fitted))
    return int(heights.argmax()) if found.modes else None


def _choose_mode(scene: Scene, found: Identification) -> Scene:
    index = _chosen(scene, found)
    pictures = scene.pictures | {"spectrum": with_modes(scene.pictures["spectrum"], found, index)}
    return replace(scene, pictures=pictures, lists=scene.lists | {"modes": summary.mode_rows(found, index)})


def _examine(scene: Scene, found: Identification, progress: Progress) -> Scene:
    """Add the evidence for the chosen mode."""
    index = _chosen(scene, found)
    if index is None:
        return scene
    progress.begin(f"Examining mode {index + 1}")
    pictures = scene.pictures | mode_pictures(found.modes[index], found.record)
    return replace(scene, pictures=pictures, texts=scene.texts | summary.mode_heading(found, index))
