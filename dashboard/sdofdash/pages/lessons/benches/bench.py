"""What the benches share: their parts, and one visitor's apparatus."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

from sdofdash.components import Motion, Plot, Plots
from sdofdash.pages.page import Page
from sdofdash.parameters import Settings, Snapshot, link_values
from sdofdash.plots.view import Picture, View
from sdofdash.tasks.progress import Progress


@dataclass(frozen=True, eq=False)
class Part:
    """One idea: what is on show, and the one thing to do."""

    views: tuple[str, ...]
    numbers: tuple[str, ...]
    action: Mapping[str, Any]  # the settings that "Do it for me" changes
    is_done: Callable[[Snapshot], bool]
    controls: tuple[str, ...] = ()
    preset: Mapping[str, Any] = field(default_factory=dict)
    holds: Callable[[Snapshot], bool] = field(default=lambda _: True)  # what the reveal says of the plots


class Reading(NamedTuple):
    label: str
    text: str
    was: str = ""


@dataclass(frozen=True, eq=False)
class Display:
    """All that a bench shows for some settings."""

    pictures: dict[str, Picture]
    readings: dict[str, Reading]
    motion: Motion | None = None
    holds: bool = True


@dataclass(frozen=True)
class Composing:
    """The job that makes a `Display`, in the thread pool."""

    bench: "Bench"
    part: Part
    settings: Snapshot
    is_done: bool
    is_slow = False

    def __call__(self, progress: Progress) -> Display:
        return replace(self.bench.compose(self.part, self.settings, self.is_done), holds=self.part.holds(self.settings))


class Bench:
    """A subclass declares its apparatus, and composes a display from a snapshot of its settings."""

    store: ClassVar[type[Settings]]
    views: ClassVar[Mapping[str, tuple[type[View], str]]]
    parts: ClassVar[tuple[Part, ...]]
    # The setting whose range so far the store keeps as `lowest` and `highest`, so that its slider traces a curve.
    traced: ClassVar[str] = ""
    linked: ClassVar[tuple[str, ...]] = ()  # what a link holds besides the controls

    def __init__(self, page: Page) -> None:
        self.page = page
        self.settings: Any = self.store()
        self.plots = Plots(self.views, self.connect)
        self.index = 0
        self.is_done = False
        self.display: Display | None = None
        page.follow(self.settings)

    @property
    def part(self) -> Part:
        return self.parts[self.index]

    def begin(self, index: int, query: Mapping[str, str]) -> list[str]:
        """Start the part at `index`, on its preset but for what a link's `query` holds. Returns any complaints."""
        self.index, self.is_done, self.display = index, False, None
        given = {key: query[key] for key in self._keys if key in query}
        return self.settings.read_link(link_values(self.part.preset) | given)

    def link(self) -> dict[str, str]:
        return link_values(self.settings.snapshot(), self._keys)

    @property
    def _keys(self) -> tuple[str, ...]:
        is_tracing = "lowest" in self.part.action
        return (*self.part.controls, *self.linked, *(("lowest", "highest") if is_tracing else ()))

    def perform(self) -> None:
        self.settings.param.update(self.part.action)

    def job(self) -> Composing:
        """For the present settings, of which it also takes note."""
        settings = self.settings
        if self.traced:
            seen = [end for end in (settings.lowest, settings.highest, getattr(settings, self.traced)) if end]
            settings.param.update(lowest=min(seen), highest=max(seen))
        self.is_done = self.is_done or bool(self.part.is_done(settings.snapshot()))
        return Composing(self, self.part, settings.snapshot(), self.is_done)

    def show(self, job: Composing, display: Display) -> None:
        self.display = display
        self.plots.draw(display.pictures)

    def connect(self, name: str, plot: Plot) -> None:
        """Listen to the gestures of a new `plot`."""

    @staticmethod
    def compose(part: Part, settings: Snapshot, is_done: bool) -> Display:
        raise NotImplementedError
