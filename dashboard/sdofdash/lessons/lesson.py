"""What a lesson is, and the one action that it asks for."""

import math
from dataclasses import dataclass, field, replace

from markupsafe import Markup

from sdofdash.explore.scene import Scene
from sdofdash.explore.state import ExploreState, Point, Request
from sdofdash.sources import SEED, Settings, built_in_sources

VIEWS = ("signal", "nlml", "likelihood", "estimates", "omega_n", "zeta", "spectrum", "covariance", "tally")
# A slider's stops are a few per cent apart, and a hand need not find the very one.
NEAR_ENOUGH = 0.1
FEWEST_LASSOED = 2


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
class Lesson:
    name: str  # the file's stem, and the value of the `lesson` URL key
    title: str
    order: float
    preset: Settings
    action: Action
    views: tuple[str, ...]
    numbers: tuple[str, ...]  # the facts shown in large type
    setting: Markup
    question: Markup
    choices: tuple[Choice, ...]
    instruction: Markup
    reveal: Markup

    def records_drawn(self, settings: Settings) -> int:
        """Each new record takes the next seed, so the link holds the count."""
        return max(settings.seed - self.preset.seed, 0) + 1

    def outcome(self, seed: int) -> Settings:
        """The settings once the action is done, for a visitor who has come to this seed."""
        if self.action.records:
            seed = min(max(seed, self.preset.seed + self.action.records - 1), int(SEED.high))
        source = built_in_sources()[self.preset.source]
        return source.change(self.preset, {"seed": seed, **self.action.changes})

    def is_done(self, request: Request) -> bool:
        """Whether the views show what the reveal describes."""
        settings, action = request.settings, self.action
        outcome = self.outcome(settings.seed)
        asked = {key: getattr(outcome, key) for key in action.changes}
        return (
            all(self._has_reached(key, getattr(settings, key), target) for key, target in asked.items())
            and replace(settings, view=outcome.view, **asked) == outcome
            and (action.guess is None or request.guess is not None)
            and len(request.selection) >= min(action.most_damped, FEWEST_LASSOED, settings.segments)
        )

    def _has_reached(self, key: str, value: float, target: float) -> bool:
        has_moved = value == target or value != getattr(self.preset, key)
        return has_moved and math.isclose(value, target, rel_tol=NEAR_ENOUGH)

    def perform(self, state: ExploreState, scene: Scene) -> bool:
        """Do the action for the visitor. False if it needs calling again, once the new record is fitted."""
        outcome = self.outcome(state.settings.seed)
        if state.settings != outcome:
            state.load(outcome)
        if self.action.guess:
            state.guess = self.action.guess
        if self.action.most_damped:
            if scene.request.settings != outcome:
                return False
            # NaN, where a segment has no fit, sorts last.
            ranked = (-scene.analysis.segments.zeta).argsort()[: self.action.most_damped]
            state.selection = tuple(sorted(map(int, ranked)))
        return True
