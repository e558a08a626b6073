"""Wires the Explore page: the browser's actions change the state, and each new scene is shown."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any
from urllib.parse import urlencode

import panel as pn
from bokeh.events import Tap
from bokeh.io import curdoc
from param.parameterized import batch_call_watchers

from sdofdash.explore import navigation, wording
from sdofdash.explore.export import estimates_csv
from sdofdash.explore.groups import GroupViews
from sdofdash.explore.opinion import Opinion
from sdofdash.explore.scene import Scene, compose
from sdofdash.explore.state import ExploreState, Request
from sdofdash.links import read_link, write_link
from sdofdash.plots.curves import CurvesView
from sdofdash.plots.estimates import EstimatesView
from sdofdash.plots.histogram import HistogramView
from sdofdash.plots.signal import SignalView
from sdofdash.plots.surface import SurfaceView
from sdofdash.plots.view import View
from sdofdash.shell import Shell, lay_out, update_page
from sdofdash.sources import Source, all_controls, built_in_sources
from sdofdash.work.errors import explain
from sdofdash.work.worker import Worker

NARROW_PIXELS = 600
# Above this many samples a scene takes a good part of a second.
MOST_QUICK_SAMPLES = 1_000_000


class ExplorePage:
    """A subclass sets `name` and overrides the public hooks. `state.load(settings)` applies a preset.

    The constructor calls `extra_figures`, `variables` and `extra_texts`, so set what they need before it runs.
    Every action is answered with a scene, after which `extra_texts` and `extra_link` are asked again.
    """

    name = "explore"  # the `page` URL key; the page is `<name>.html`, styled by explore.css and `<name>.css`

    def __init__(
        self,
        query: Mapping[str, str],
        complaints: Sequence[str] = (),
        *,
        sources: Mapping[str, Source] | None = None,
        compose: Callable[[Request, Scene | None], Scene] = compose,
    ) -> None:
        sources = sources or built_in_sources()
        settings, replaced = read_link(query, sources)
        self.state = ExploreState(settings, sources)
        self.scene: Scene | None = None
        self._notice = "\n".join([*complaints, *replaced])
        self._place = ""  # in line, while a request waits
        self._compose = compose
        self._showing = False
        self._document = curdoc()

        estimates = EstimatesView()
        self._selected = estimates.segments.selected
        self.views: dict[str, View] = {
            "signal": SignalView(estimates.segments),
            "nlml": SurfaceView(annotated=True),
            "likelihood": SurfaceView(),
            "estimates": estimates,
            "omega_n": HistogramView(),
            "zeta": HistogramView(),
            "spectrum": CurvesView(log_y=True),
            "covariance": CurvesView(log_y=False),
        }
        self.groups = GroupViews()
        self._opinion: Opinion | None = None
        self.shell = Shell(self._on_action)
        self._show_controls()
        figures = {name: view.figure for name, view in self.views.items()}
        figures |= self.groups.places | self.extra_figures()
        self.template = lay_out(self.name, self.shell, figures, ["explore"], sources=sources, **self.variables())

        self._connect()

    def variables(self) -> dict[str, Any]:
        """More variables for the template."""
        return {}

    def extra_figures(self) -> dict[str, Any]:
        """More Bokeh figures, by their names in the template's `roots`. The template must embed each."""
        return {}

    def extra_texts(self) -> dict[str, str]:
        """More texts for `data-text` and `data-if` elements. `scene` is None until the first one arrives."""
        return {}

    def extra_link(self) -> dict[str, str]:
        """More keys for the address bar."""
        return {}

    def on_action(self, action: str, key: str, value: str) -> None:
        """Called after each action from the shell, Explore's own or not. A `ValueError` becomes a notice.

        Taps, lassos and pans are not actions: they show in the next scene's `request`.
        """

    def on_scene(self, scene: Scene) -> None:
        """Called under the document's lock once a scene is drawn, before the texts and the link are sent."""

    def _connect(self) -> None:
        self._selected.on_change("indices", self._on_select)
        for end in ("start", "end"):
            self.views["signal"].x_range.on_change(end, self._on_pan)
        self.views["signal"].figure.on_change("outer_width", self._on_resize)
        for name in ("nlml", "likelihood"):
            self.views[name].figure.on_event(Tap, partial(self._on_tap, name))
        pn.state.onload(self.start)

    async def start(self) -> None:
        """Follow the state from now on. Panel can drop changes made before the browser has loaded."""
        worker = Worker(lambda request: self._compose(request, self.scene), self._deliver, self._is_slow, self._tell)
        opinion = self._opinion = Opinion(partial(update_page, self._document, self._show_texts))
        self._document.on_session_destroyed(lambda _: worker.stop())
        self._document.on_session_destroyed(lambda _: opinion.cancel())
        self.state.param.watch(lambda _: opinion.cancel(), "settings")
        self.state.param.watch(lambda *_: worker.submit(self.state.request()), list(self.state.param))
        worker.submit(self.state.request())

    def _on_action(self, message: dict[str, Any]) -> None:
        self._notice = ""  # any action clears it, and "dismiss" does nothing else
        with batch_call_watchers(self.state):
            action = message["action"], message.get("key", ""), message.get("value", "")
            try:
                self._act(*action)
                self.on_action(*action)
            except ValueError as error:
                self._notice = str(error)
            self.state.serial = message["serial"]

    def _act(self, action: str, key: str, value: str) -> None:
        state, scene = self.state, self._current_scene()
        match action:
            case "set":
                state.set_control(key, value)
            case "source":
                state.set_source(value)
            case "new_record":
                state.new_record()
            case "reset":
                state.reset()
            case "toggle_group":
                state.toggle_group(value)
            case "reset_group":
                state.reset_group(value)
            case "clear_selection":
                state.selection = ()
            case "clear_guess":
                state.guess = None
            case "zoom" if scene:
                navigation.zoom(state, scene, value)
            case "press" if scene:
                navigation.press(state, scene, view=key, key=value)
            case "cancel" if self.scene:
                self._return_to(self.scene.request)
            case "download" if self.scene:
                self.shell.download("estimates.csv", estimates_csv(self.scene.analysis))

    def _current_scene(self) -> Scene | None:
        """The scene on show, unless its axes belong to a source that the visitor has just left."""
        return self.scene if self.scene and self.scene.request.source is self.state.source else None

    def _on_select(self, attr: str, old: Any, new: Any) -> None:
        if not self._showing and (scene := self._current_scene()):
            self.state.selection = tuple(sorted(int(i) for i in new if i < self.state.settings.fitted_segments))
            navigation.reveal_selection(self.state, scene)

    def _on_pan(self, attr: str, old: Any, new: Any) -> None:
        x_range: Any = self.views["signal"].x_range
        if not self._showing and (scene := self._current_scene()) and x_range.start < x_range.end:
            navigation.pan(self.state, scene, (x_range.start, x_range.end))

    def _on_resize(self, attr: str, old: Any, new: int) -> None:
        self.state.narrow = new < NARROW_PIXELS

    def _on_tap(self, view: str, event: Any) -> None:
        if scene := self._current_scene():
            navigation.place_guess(self.state, scene.pictures[view], event.x, event.y)

    def _is_slow(self, request: Request) -> bool:
        settings = request.settings
        samples = settings.fitted_segments * settings.segment_duration * settings.sample_rate
        is_new = self.scene is None or self.scene.request.settings != settings
        return is_new and request.source.random and samples > MOST_QUICK_SAMPLES

    async def _tell(self, place: str) -> None:
        if place != self._place:
            self._place = place
            await update_page(self._document, self._show_texts)

    async def _deliver(self, request: Request, outcome: Scene | Exception) -> None:
        self._place = ""
        await update_page(self._document, partial(self._show, request, outcome))

    def _show(self, request: Request, outcome: Scene | Exception) -> None:
        if isinstance(outcome, Exception):
            self._recover(request, outcome)
        else:
            self._show_scene(outcome)
        self._show_controls()
        self.shell.answered = request.serial

    def _show_scene(self, scene: Scene) -> None:
        self.scene, request = scene, scene.request
        self._showing = True
        try:
            # First, because the browser clamps a new range to the bounds that it has.
            self.views["signal"].x_range.bounds = scene.analysis.extent
            # A pan or a selection made since the request is newer than this scene, and must stand.
            panned = request.window != self.state.window
            for name, view in self.views.items():
                view.show(scene.pictures[name], keep_x_range=panned and name == "signal")
            if request.selection == self.state.selection:
                self._selected.indices = list(request.selection)
        finally:
            self._showing = False
        self.groups.show(scene.group)
        if self._opinion and request.settings.view == "break" and request.settings == self.state.settings:
            self._opinion.ask(scene.analysis.experiment)
        self.on_scene(scene)
        link = write_link(self.name, request.settings, request.source)
        self.shell.query = "&".join(filter(None, [link, urlencode(self.extra_link())]))

    def _recover(self, request: Request, error: Exception) -> None:
        """Say what went wrong, and take the controls back to the view that is still on show."""
        self._notice = explain(error, "This could not be fitted: ")
        if self.scene and request == self.state.request():
            self._return_to(self.scene.request)

    def _return_to(self, good: Request) -> None:
        self.state.param.update(settings=good.settings, selection=good.selection, guess=good.guess, window=good.window)

    def _show_controls(self) -> None:
        settings, source = self.state.settings, self.state.source
        values = {control.key: control.show(getattr(settings, control.key)) for control in all_controls(source)}
        if self.shell.values.get("source") != settings.source:
            places = {"controls": source.controls} | {f"{name}_controls": each for name, each in source.groups.items()}
            self.shell.sliders = [each.describe() | {"place": place} for place in places for each in places[place]]
        self.shell.values = {**values, "source": settings.source}
        self._show_texts()

    def _show_texts(self) -> None:
        settings, source, scene = self.state.settings, self.state.source, self.scene
        texts = scene.texts | scene.group.texts if scene else {"waiting": "Fitting…"}
        if scene and self._opinion:
            texts["identified"] = self._opinion.answer(scene.analysis.experiment)
        seed = f"seed {settings.seed}" if source.random else ""
        texts |= wording.folds(settings, source) | {"about": source.about, "seed": seed, "notice": self._notice}
        self.shell.texts = texts | {"work": self._place} | self.extra_texts()
