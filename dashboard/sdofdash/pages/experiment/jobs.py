"""The page's work in other processes: measuring recordings, showing one's evidence, and taking one from Your data."""

import time
from dataclasses import dataclass, replace
from typing import Any

from sdofcore import identify
from sdofcore.series import Experiment, Trial, content_of, measure, readings_of, recordings_in
from sdofdash.pages.data.examples import Example
from sdofdash.pages.data.job import Fitting, Scene, judged, load_fit
from sdofdash.pages.data.upload import Upload
from sdofdash.plots.modal import numbered_pictures, record_pictures
from sdofdash.plots.view import Picture
from sdofdash.tasks.progress import Progress
from sdofdash.tasks.spool import Spool

JOB_SECONDS = 1.5  # so that rows keep arriving, and other visitors get their turn


@dataclass(frozen=True)
class Member(Upload):
    """One of the recordings in a zip."""

    member: str = ""

    def unpacked(self) -> Upload:
        content = content_of(self.spool.path, self.member)
        assert isinstance(content, bytes)
        with (spool := Spool.create()).writing("wb") as file:
            file.write(content)
        return Upload(self.member, spool)


Source = Example | Upload


@dataclass(frozen=True, eq=False)
class Measuring:
    """For as many sources as there is time for, the trial, the table, or the members of a zip of several."""

    sources: tuple[Source, ...]

    def __call__(self, progress: Progress) -> list[Trial | Experiment | list[str]]:
        results: list[Trial | Experiment | list[str]] = []
        end = time.monotonic() + JOB_SECONDS
        for source in self.sources:
            if results and time.monotonic() > end:
                break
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
        fitting, request = self.fitting, self.fitting.request
        if isinstance(request.source, Member):
            fitting = replace(fitting, request=replace(request, source=request.source.unpacked()))
        found, _ = judged(fitting.identified(progress)[1], request.choices)
        mode: Any = min(found.modes, key=lambda each: abs(each.frequency - self.frequency), default=None)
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
