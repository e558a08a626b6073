"""What one visitor has chosen on the Explore page, and the actions that change it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import param

from sdofdash.plots.view import Span
from sdofdash.sources import SEED, Settings, Source, all_controls, default_settings

Point = tuple[float, float]


@dataclass(frozen=True)
class Request:
    """A snapshot of the state that another thread can read safely."""

    settings: Settings
    source: Source
    selection: tuple[int, ...] = ()
    guess: Point | None = None
    window: Span | None = None
    narrow: bool = False
    serial: int = 0


class ExploreState(param.Parameterized):
    settings = param.Parameter(doc="The `Settings` that decide the record and its fits.")
    selection = param.Parameter(default=(), doc="The indices of the selected segments, rising.")
    guess = param.Parameter(default=None, doc="The visitor's own (omega_n, zeta), if any.")
    window = param.Parameter(default=None, doc="The signal's time range; None shows the first cycles.")
    narrow = param.Boolean(default=False, doc="Whether the signal has only a phone's width.")
    serial = param.Integer(default=0, doc="The number of the browser's latest action.")

    def __init__(self, settings: Settings, sources: Mapping[str, Source]) -> None:
        super().__init__(settings=settings)
        self.sources = sources

    @property
    def source(self) -> Source:
        return self.sources[self.settings.source]

    def request(self) -> Request:
        return Request(self.settings, self.source, self.selection, self.guess, self.window, self.narrow, self.serial)

    def set_control(self, key: str, text: str) -> None:
        """Take a value as the page shows it. A bad one raises `ValueError` and changes nothing."""
        control = next((control for control in all_controls(self.source) if control.key == key), None)
        if control is None:  # a slider's last move can arrive after the source has changed
            return
        settings = self.source.change(self.settings, {key: control.parse(text, as_shown=True)})
        same_cuts = settings.segment_duration == self.settings.segment_duration
        kept = tuple(index for index in self.selection if same_cuts and index < settings.fitted_segments)
        self.param.update(settings=settings, selection=kept)

    def set_source(self, name: str) -> None:
        source = self.sources[name]
        view = self.settings.view if self.settings.view in source.groups else Settings.view
        self.load(replace(default_settings(name, source), view=view))

    def toggle_group(self, name: str) -> None:
        """Open a group in place of any other, or fold it if it is open."""
        opens = name in self.source.groups and name != self.settings.view
        self.settings = replace(self.settings, view=name if opens else Settings.view)

    def reset_group(self, name: str) -> None:
        defaults = {control.key: control.default for control in self.source.groups.get(name, ())}
        settings = self.source.change(self.settings, defaults)
        self.param.update(settings=settings, selection=())

    def load(self, settings: Settings) -> None:
        """Replace all the settings, as a preset does, and clear the selection, the guess and the zoom."""
        self.param.update(settings=settings, selection=(), guess=None, window=None)

    def reset(self) -> None:
        self.set_source(self.settings.source)

    def new_record(self) -> None:
        seed = (self.settings.seed + 1) % (int(SEED.high) + 1)
        self.param.update(settings=self.source.change(self.settings, {"seed": seed}), selection=())

    def step_selection(self, step: int) -> None:
        index = self.selection[0] + step if self.selection else 0
        self.selection = (min(max(index, 0), self.settings.fitted_segments - 1),)
