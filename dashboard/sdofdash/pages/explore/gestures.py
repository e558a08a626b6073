"""How taps, drags and keys on Explore's plots change a page's selection, guess and zoom."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from sdofdash.components import Plot
from sdofdash.pages.explore.scene import Point
from sdofdash.pages.explore.sources import fitted_segments
from sdofdash.plots.axes import clamp_window
from sdofdash.plots.view import Span

if TYPE_CHECKING:
    from sdofdash.pages.explore.scene_page import ScenePage

SNAP = 0.025  # of the close-up's axes
ARROWS = {"ArrowLeft": (-1, 0), "ArrowRight": (1, 0), "ArrowDown": (0, -1), "ArrowUp": (0, 1)}
GUESS_STEP = 1 / 40  # of an axis


class Gestures:
    def __init__(self, page: "ScenePage") -> None:
        self._page = page

    @property
    def shown_window(self) -> Span | None:
        """None while the axes belong to a source that the visitor has just left."""
        page, scene = self._page, self._page.scene
        if not scene or scene.request.settings.source != page.settings.source:
            return None
        return clamp_window(page.window or scene.pictures["signal"].x_range, scene.analysis.extent)

    def zoom(self, factor: float) -> None:
        """Make the signal's window `factor` times as long."""
        if (scene := self._page.scene) and (shown := self.shown_window):
            middle = sum(shown) / 2
            half = max(factor * (shown[1] - shown[0]), scene.pictures["signal"].narrowest or 0) / 2
            self._page.window = clamp_window((middle - half, middle + half), scene.analysis.extent)

    def show_first_cycles(self) -> None:
        self._page.window = self._page.scene.opening_window if self._page.scene and self._page.selection else None

    def show_whole_record(self) -> None:
        self._page.window = self._page.scene and self._page.scene.analysis.extent

    def connect(self, name: str, plot: Plot) -> None:
        """Listen to the new `plot` of the view `name`."""
        page = self._page

        def on(gesture: str, respond: Callable[[Any], None]) -> None:
            def watcher(event: Any) -> None:
                with page.changing():
                    if self.shown_window:
                        respond(event.new)

            plot.param.watch(watcher, gesture, onlychanged=gesture == "selection")

        if "selection" in plot.gestures:
            plot.param.update(keys="Arrow keys choose a segment; Escape clears it.", selection=list(page.selection))
            on("selection", lambda indices: None if tuple(indices) == page.selection else page.select(*indices))
            on("key", self._step_selection)
        if "tap" in plot.gestures:
            plot.keys = "Arrow keys move the guess; Escape clears it."
            on("tap", lambda point: self._place_guess(name, *self._snapped(name, point)))
            on("key", partial(self._nudge_guess, name))
        if "window" in plot.gestures:
            on("window", lambda window: setattr(page, "window", tuple(window)))
            plot.param.watch(lambda event: setattr(page, "narrow", event.new), "narrow")

    def _step_selection(self, key: str) -> None:
        page = self._page
        if key in ARROWS:
            index = page.selection[0] + sum(ARROWS[key]) if page.selection else 0
            page.select(min(max(index, 0), fitted_segments(page.settings.snapshot()) - 1))
        else:
            page.select()

    def _snapped(self, view: str, point: Point) -> Point:
        """A tap on the close-up's cross means the truth itself, which no finger hits exactly."""
        picture, truth = self._page.plots[view].picture, self._page.scene and self._page.scene.analysis.experiment.truth
        if not (view == "likelihood" and picture and truth):
            return point
        place, spans = (truth.omega_n, truth.zeta), np.ptp([picture.x_range, picture.y_range], axis=1)
        return place if np.all(np.abs(np.subtract(point, place)) < SNAP * spans) else point

    def _place_guess(self, view: str, omega_n: float, zeta: float) -> None:
        """Bokeh reports taps on the axes too; those place nothing."""
        if picture := self._page.plots[view].picture:
            (left, right), (bottom, top) = picture.x_range, picture.y_range
            if left < omega_n <= right and bottom < zeta <= top:
                self._page.guess = (float(omega_n), float(zeta))

    def _nudge_guess(self, view: str, key: str) -> None:
        scene, guess = self._page.scene, self._page.guess
        if key not in ARROWS or not scene:
            self._page.guess = None
            return
        picture, best = scene.pictures[view], scene.backdrop.focus.system
        low, high = np.transpose([picture.x_range, picture.y_range])
        start = guess if guess and np.all((low <= guess) & (guess <= high)) else (best.omega_n, best.zeta)
        self._place_guess(view, *(start + GUESS_STEP * (high - low) * ARROWS[key]))
