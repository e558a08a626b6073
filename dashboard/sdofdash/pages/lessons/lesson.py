"""What a lesson is, and the one action that it asks for."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from markupsafe import Markup

from sdofdash.pages.explore.scene import Point, Scene
from sdofdash.pages.explore.settings import ExploreSettings
from sdofdash.parameters import Snapshot

VIEWS = ("signal", "nlml", "likelihood", "estimates", "omega_n", "zeta", "spectrum", "covariance", "tally")
BELIEFS = ("omega_n_beliefs", "zeta_beliefs")  # the views that need the Bayes group
# Their titles, by their value of a file's `path`.
PATHS = {"beginner": "Beginners’ path", "advanced": "Advanced path"}
# A slider's stops are a few per cent apart, and a hand need not find the very one.
NEAR_ENOUGH = 0.1
FEWEST_LASSOED = 2
HIGHEST_SHARE = 0.25  # of the segments, that a lasso around the highest dots may mostly hold


class LessonError(ValueError):
    """A mistake in a lesson's file."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


@dataclass(frozen=True)
class Action:
    changes: dict[str, float] = field(default_factory=dict)  # settings, by their URL keys
    records: int = 0  # draw new records until there are this many
    guess: Point | None = None
    most_damped: int = 0  # select this many segments


@dataclass(frozen=True)
class Choice:
    text: Markup
    right: bool


@dataclass(frozen=True)
class Entry:
    """A lesson of either kind, as the list shows it."""

    name: str  # the file's stem, and the value of the `lesson` URL key
    title: str
    summary: str
    path: str
    order: float


@dataclass(frozen=True)
class PartText:
    title: str
    setting: Markup
    instruction: Markup
    reveal: Markup

    @property
    def moral(self) -> Markup:
        """The reveal without its first paragraph, which is the one that describes the plots."""
        return Markup(str(self.reveal).partition("</p>")[2] if str(self.reveal).startswith("<p>") else "")


@dataclass(frozen=True)
class BenchLesson(Entry):
    """The words for each part of a bench."""

    bench: str
    parts: tuple[PartText, ...]


@dataclass(frozen=True)
class Lesson(Entry):
    """A prediction and one action, on Explore's views."""

    preset: Snapshot
    action: Action
    controls: tuple[str, ...]
    opens_group: bool  # whether it is about a whole folded group, which then shows as on Explore
    views: tuple[str, ...]
    numbers: tuple[str, ...]  # the facts shown in large type
    setting: Markup
    question: Markup
    choices: tuple[Choice, ...]
    instruction: Markup
    reveal: Markup

    def records_drawn(self, settings: Snapshot) -> int:
        """How many records a visitor on these `settings` has seen. Each takes the next seed, so the link holds it."""
        return max(settings.seed - self.preset.seed, 0) + 1

    def start(self, seed: int) -> Snapshot:
        """The settings before the action, on the record of this `seed` unless the action is to draw records."""
        return self.preset if self.action.records else self.preset.replace(seed=seed)

    def has_strayed(self, settings: Snapshot) -> bool:
        """Whether the `settings` have left the preset by other controls than the lesson's own."""
        return settings.replace(**{key: self.preset[key] for key in ("seed", "view", *self.controls)}) != self.preset

    def outcome(self, seed: int) -> Snapshot:
        """The settings once the action is done, for a visitor who has come to this `seed`."""
        if self.action.records:
            seed = min(max(seed, self.preset.seed + self.action.records - 1), 2**32 - 1)
        return self._changed.replace(seed=seed)

    @cached_property
    def _changed(self) -> Snapshot:
        return changed(self.preset, self.action.changes)

    def has_settings(self, settings: Snapshot) -> bool:
        """Whether the `settings` are those that the action leads to, or near enough."""
        outcome = self.outcome(settings.seed)
        asked = {key: outcome[key] for key in self.action.changes}
        return (
            all(self._has_reached(key, settings[key], target) for key, target in asked.items())
            and settings.replace(view=outcome.view, **asked) == outcome
        )

    def is_done(self, scene: Scene) -> bool:
        """Whether a `scene` shows what the reveal describes."""
        request = scene.request
        has_guess = self.action.guess is None or request.guess is not None
        return self.has_settings(request.settings) and has_guess and self.has_selection(scene)

    def has_selection(self, scene: Scene) -> bool:
        """Whether the segments selected in a `scene` are mostly among the most damped, if the action asks for that."""
        if not (count := self.action.most_damped):
            return not (self.action.guess and scene.request.selection)  # or the surface is one segment's
        if not scene.analysis.segments:
            return False
        selection, segments = set(scene.request.selection), len(scene.analysis.segments.start)
        highest = most_damped(scene, max(count, round(HIGHEST_SHARE * segments), FEWEST_LASSOED))
        is_enough = len(selection) >= min(count, FEWEST_LASSOED, segments)
        return is_enough and 2 * len(selection & {*highest}) > len(selection)

    def _has_reached(self, key: str, value: float, target: float) -> bool:
        has_moved = value == target or value != self.preset[key]
        return has_moved and math.isclose(value, target, rel_tol=NEAR_ENOUGH)


def most_damped(scene: Scene, count: int) -> tuple[int, ...]:
    """The `count` segments of a `scene` with the highest ζ. NaN, where one has no fit, sorts last."""
    fits = scene.analysis.segments
    return tuple(sorted(np.argsort(-fits.zeta)[:count].tolist())) if fits else ()


def changed(settings: Snapshot, changes: dict[str, float]) -> Snapshot:
    """The `settings` after a visitor has made these `changes`."""
    store = ExploreSettings(**settings)
    store.param.update(changes)
    return store.snapshot()
