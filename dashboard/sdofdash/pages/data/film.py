"""The clip on Your data. Its pictures are made once the answer is on show, since that takes a second decoding."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sdofcore import compile_video, preview_video
from sdofdash.components import Clip, pictures_of
from sdofdash.pages.data.upload import Upload
from sdofdash.pages.page import Page
from sdofdash.tasks.limits import explain
from sdofdash.tasks.progress import Progress
from sdofdash.tasks.task import Task

MOST_PICTURES = 400  # of about 10 kB, which the server holds while the clip is on show


@dataclass(frozen=True, eq=False)
class Previewing:
    source: Upload

    def __call__(self, progress: Progress) -> dict[str, Any]:
        progress.begin("Preparing the clip")
        with self.source.open() as file:
            return pictures_of(preview_video(file, count=MOST_PICTURES, progress=progress.report))


def _compile(progress: Progress) -> None:
    progress.begin("Preparing to follow the motion")
    compile_video()


class Film:
    """Keeps a `page`'s `clip` on the video that it shows. `tapped` is given the event of each tap."""

    def __init__(self, page: Page, tapped: Callable[[Any], None]) -> None:
        self._page, self._tapped = page, tapped
        self._source: Any = None
        self._task = Task(page, self._finish)

    @cached_property
    def clip(self) -> Clip:
        clip = Clip(cursors=["samples", "signal", "envelope"])
        clip.param.watch(self._tapped, "tap", onlychanged=False)
        return clip

    @property
    def is_blank(self) -> bool:
        """As when making the pictures was cancelled."""
        return self.clip.pictures is None and not self._task.job

    def show(self, source: object, points: dict[str, Any] | None) -> None:
        """Show the video `source` with the `points` that were followed in it, or None for no video."""
        if source != self._source:
            self._source = source
            self.clip.param.update(pictures=None, track=None)
            self.load()
        if source and points is not self.clip.track:
            self.clip.track = points

    def load(self) -> None:
        if self._source:
            self._task.start(Previewing(self._source))
        else:
            self._task.cancel()

    def prepare(self, _: object) -> None:
        """While the visitor films, load the tracker in the process that will run it."""
        if not self._task.job:
            with self._page.changing():
                self._task.start(_compile)

    def _finish(self, job: object, outcome: Any) -> None:
        if isinstance(outcome, Exception):
            self._page.notice = explain(outcome, "The clip cannot be shown: ")
        elif outcome:
            self.clip.pictures = outcome
