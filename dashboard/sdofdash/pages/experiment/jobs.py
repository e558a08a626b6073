"""The page's work in other processes: measuring recordings, showing one's evidence, and taking one from Your data."""

import io
from collections.abc import Callable
from dataclasses import dataclass

from sdofcore import Record, identify, read_record
from sdofcore.series import Experiment, Trial, content_of, measure, readings_of, recordings_in
from sdofdash.pages.data.examples import Example
from sdofdash.pages.data.job import Fitting, Scene, judged, load_fit
from sdofdash.pages.data.upload import Upload
from sdofdash.plots.modal import numbered_pictures, record_pictures
from sdofdash.plots.view import Picture
from sdofdash.tasks.progress import Progress


@dataclass(frozen=True)
class Member(Upload):
    """One of the recordings in a zip."""

    member: str = ""

    def read(self, sample_rate: float | None, progress: Callable[[float], None]) -> Record:
        content = content_of(self.spool.path, self.member)
        assert isinstance(content, bytes)
        file = io.BytesIO(content)
        file.name = self.member
        return read_record(file, sample_rate=sample_rate, progress=progress)


Source = Example | Upload


@dataclass(frozen=True, eq=False)
class Measuring:
    """For each source its trial, its table, or the members of a zip of several."""

    sources: tuple[Source, ...]

    def __call__(self, progress: Progress) -> list[Trial | Experiment | list[str]]:
        results: list[Trial | Experiment | list[str]] = []
        for source in self.sources:
            progress.report(len(results) / len(self.sources))
            if isinstance(source, Example):
                results.append(Trial(source.name, readings_of(identify(source.build()))))
            elif isinstance(source, Member):
                results.append(measure(source.spool.path, source.name, source.member))
            else:
                path = source.spool.path
                results.append(recordings_in(path, source.name) or measure(path, source.name))
        return results


@dataclass(frozen=True, eq=False)
class Examining:
    """A record's pictures, with the mode nearest to `frequency` lit, and its notes."""

    fitting: Fitting
    frequency: float

    def __call__(self, progress: Progress) -> tuple[dict[str, Picture], tuple[str, ...]]:
        found, _ = judged(self.fitting.identified(progress)[1], self.fitting.request.choices)
        mode = min(found.modes, key=lambda each: abs(each.frequency - self.frequency), default=None)
        pictures = record_pictures(found, found.record) | numbered_pictures(found, mode)
        return pictures, (*(mode.doubts if mode else ()), *found.notes)


@dataclass(frozen=True, eq=False)
class Adopting:
    """The trial of what Your data shows, with the visitor's corrections and the mode that they chose."""

    scene: Scene

    def __call__(self, progress: Progress) -> Trial:
        request = self.scene.request
        found, _ = judged(load_fit(self.scene)[1], request.choices)
        readings, chosen = readings_of(found), None
        if request.choices.mode and self.scene.chosen is not None:
            wanted = readings_of(found.modes[self.scene.chosen])
            readings += () if wanted[0] in readings else wanted
            chosen = readings.index(wanted[0])
        return Trial(request.source.name, readings, chosen=chosen, key=f"data/{request.source.key}")
