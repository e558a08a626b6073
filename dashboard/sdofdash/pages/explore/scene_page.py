"""What Explore and its lessons share: the visitor's settings, selection, guess and zoom, and the scene of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import param

from sdofcore import KernelFit, KernelSum
from sdofdash.components import Plots
from sdofdash.pages.explore import wording
from sdofdash.pages.explore.gestures import Gestures
from sdofdash.pages.explore.groups import ModeSearch
from sdofdash.pages.explore.scene import Request, Scene, compose, revealing, shared_scene
from sdofdash.pages.explore.settings import ExploreSettings
from sdofdash.pages.explore.sources import Source, fitted_segments
from sdofdash.pages.page import Page
from sdofdash.plots.view import Picture, View
from sdofdash.tasks.limits import explain
from sdofdash.tasks.progress import Progress
from sdofdash.tasks.task import LiveTask

MOST_QUICK_SAMPLES = 1_000_000  # above which a scene takes a good part of a second
_NOTHING: dict[str, Any] = {"selection": (), "guess": None, "window": None}


@dataclass(frozen=True, eq=False)
class _Composing:
    request: Request
    compose: Callable[[Request], Scene]
    is_slow: bool

    def __call__(self, progress: Progress) -> Scene:
        return self.compose(self.request)


class ScenePage(Page):
    """It offers these `sources` of a record, and has a plot for each of the `views`."""

    fit = param.ClassSelector(class_=(KernelFit, KernelSum), doc="The pooled fit on show; with two kernels, their sum.")
    selection = param.Parameter((), doc="The indices of the selected segments, rising.")
    guess = param.Parameter(doc="The visitor's own (omega_n, zeta), if any.")
    window = param.Parameter(doc="The signal's range of time; None shows the first cycles.")
    narrow = param.Boolean(doc="Whether the signal has only a phone's width.")

    def __init__(self, sources: Mapping[str, Source], views: Mapping[str, tuple[type[View], str]]) -> None:
        super().__init__()
        self.settings = ExploreSettings(sources)
        self.gestures = Gestures(self)
        self.plots = Plots(views, self.gestures.connect)
        self.search = ModeSearch(self)
        self.scene: Scene | None = None
        self._drawn_for: object = None
        self._requested: Request | None = None
        self._composing = LiveTask(self, self._finish, lambda job: self._recall(job.request))

    def begin(self) -> None:
        self.follow(self.settings)
        self.follow(self, *_NOTHING, "narrow")
        super().begin()

    def context(self) -> dict[str, Any]:
        return {"settings": self.settings, "scene": self.scene, "wording": wording, "lesson": None}

    @property
    def progress(self) -> Progress | None:
        return self._composing.progress

    @property
    def is_busy(self) -> bool:
        return any(task.job for task in self.tasks if task is not self.search)

    @property
    def is_bare(self) -> bool:
        """Whether the folded groups are left out."""
        return False

    def request(self) -> Request:
        source = self.settings.sources[self.settings.source]
        return Request(self.settings.snapshot(), source, tuple(self.selection), self.guess, self.window, self.narrow)

    def update(self) -> None:
        self._drop_outdated()
        if (request := self.request()) != self._requested:
            self._requested = request
            self._composing.start(_Composing(request, self._compose, self._is_slow(request)))
        for name in {"signal", "estimates"} & self.plots.built.keys():
            self.plots[name].selection = list(self.selection)
        current = self.scene.analysis if self.scene and self.scene.request.settings == request.settings else None
        self.search.follow(current, self.settings.view == "break" and not self.is_bare)

    def _draw(self, pictures: Callable[[], Mapping[str, Picture]], *state: object) -> None:
        """Draw the `pictures`, unless the scene and any other `state` that they depend on are as last time."""
        if (self.scene, state) != self._drawn_for:
            self._drawn_for = self.scene, state
            self.plots.draw(pictures())

    def _drop_outdated(self) -> None:
        """Forget any selection, guess or zoom that the new settings have made meaningless."""
        before, now = self._requested, self.request()
        if before and before.source is not now.source:
            self.param.update({key: _NOTHING[key] for key in _NOTHING if getattr(before, key) == getattr(now, key)})
        elif before and before.selection == now.selection and before.cuts != now.cuts:
            self.selection = ()
        self.selection = tuple(index for index in self.selection if 0 <= index < fitted_segments(now.settings))

    def _compose(self, request: Request) -> Scene:
        return compose(request, self.scene)

    def _recall(self, request: Request) -> Scene | None:
        return shared_scene(request)

    def _is_slow(self, request: Request) -> bool:
        is_new = self.scene is None or self.scene.request.settings != request.settings
        return is_new and request.source.samples(request.settings) > MOST_QUICK_SAMPLES

    def _finish(self, job: _Composing, outcome: Scene | Exception) -> None:
        if isinstance(outcome, Exception):
            self.notice = explain(outcome, "This could not be fitted: ", {"identify": "open it on the Your data page"})
            self.cancel()
        else:
            self.scene, self.fit = outcome, outcome.analysis.fit

    def cancel(self) -> None:
        if self.scene:
            good = self._requested = self.scene.request
            self._composing.cancel()
            self.settings.load(good.settings)
            self.param.update({name: getattr(good, name) for name in _NOTHING})

    def clear(self) -> None:
        """Drop the selection, the guess and the zoom."""
        self.param.update(_NOTHING)

    def select(self, *indices: int) -> None:
        """Select the segments with these `indices`, counted from 0, and bring them into the signal's window."""
        with self.changing():
            self.selection = tuple(sorted(set(indices)))
            if self.scene and (shown := self.gestures.shown_window):
                wanted = revealing(self.scene.analysis, shown, self.selection)
                self.window = self.window if wanted == shown else wanted
