"""Wires the Lessons page: Explore's live views, opened on a lesson's preset, beside the lesson's card."""

from collections.abc import Mapping, Sequence
from importlib.resources.abc import Traversable
from typing import Any
from urllib.parse import parse_qsl

from sdofdash.explore import navigation
from sdofdash.explore.page import ExplorePage
from sdofdash.explore.scene import Scene, compose
from sdofdash.explore.state import Request
from sdofdash.lessons.attempt import Attempt
from sdofdash.lessons.facts import FACTS
from sdofdash.lessons.files import FOLDER, read_lessons
from sdofdash.lessons.lesson import VIEWS, Lesson
from sdofdash.lessons.tally import TallyView
from sdofdash.links import read_choice, write_link
from sdofdash.plots import style
from sdofdash.sources import built_in_sources

STEPS = ("predict", "reveal")
SHOWS = ("lesson", "all")
NO_CHOICE = "none"


class LessonsPage(ExplorePage):
    """The page holds every lesson's card and shows one, so that going on to the next needs no reload."""

    name = "lessons"

    def __init__(
        self, query: Mapping[str, str], complaints: Sequence[str] = (), *, folder: Traversable = FOLDER
    ) -> None:
        # Read for every visitor, so that a teacher sees an edit on reloading.
        self.lessons, self.problems = read_lessons(folder)
        self.attempt: Attempt | None = None
        self._tally = TallyView()
        self._complaints = list(complaints)
        self._shown = self._read(query, "show", SHOWS)
        if self.lessons:
            lesson = self.lessons[self._read(query, "lesson", list(self.lessons))]
            choices = _choices(lesson)
            self.attempt = Attempt(lesson)
            self.attempt.choice = choices[self._read(query, "choice", list(choices))]
            query = _over_preset(query, lesson)
        step = self._read(query, "step", STEPS)
        super().__init__(query, self._complaints, compose=self._compose_and_measure)
        self._mean = self.views["zeta"].figure.vspan(x=[], line_color=style.GUESS, line_width=3).data_source
        if self.attempt and step == "reveal":
            self.attempt.reveal(self.state, None)

    def _read(self, query: Mapping[str, str], key: str, options: Sequence[str]) -> str:
        chosen, complaints = read_choice(query, key, options)
        self._complaints += complaints
        return chosen

    def variables(self) -> dict[str, Any]:
        return {
            "lessons": list(self.lessons.values()),
            "attempt": self.attempt,
            "problems": self.problems,
            "every_view": VIEWS,
            "facts": FACTS,
        }

    def extra_figures(self) -> dict[str, Any]:
        return {"tally": self._tally.figure}

    def extra_link(self) -> dict[str, str]:
        if not (attempt := self.attempt):
            return {}
        choice = str(attempt.choice or NO_CHOICE)
        return {
            "lesson": attempt.lesson.name,
            "choice": choice,
            "step": STEPS[attempt.wants_reveal],
            "show": self._shown,
        }

    def extra_texts(self) -> dict[str, str]:
        texts = {"all_views": "yes" if self._shown == "all" else ""}
        if self.attempt:
            number = list(self.lessons).index(self.attempt.lesson.name) + 1
            texts |= self.attempt.texts() | {f"lesson_{number}": "open"}
        return texts

    def on_action(self, action: str, key: str, value: str) -> None:
        if not (attempt := self.attempt):
            return
        match action:
            case "open" if value in self.lessons:
                self._begin(self.lessons[value])
            case "reset":
                self._begin(attempt.lesson).choice = attempt.choice
            case "choose":
                attempt.choice = _choices(attempt.lesson).get(value)
            case "show" if value in SHOWS:
                self._shown = value
            case "perform":
                attempt.perform(self.state, self.scene)
            case "reveal":
                attempt.reveal(self.state, self.scene)
        if action in ("perform", "reveal") and (scene := self._current_scene()):
            navigation.reveal_selection(self.state, scene)

    def _begin(self, lesson: Lesson) -> Attempt:
        self.attempt = Attempt(lesson)
        self.state.load(lesson.preset)
        return self.attempt

    def _compose_and_measure(self, request: Request, previous: Scene | None) -> Scene:
        attempt, scene = self.attempt, compose(request, previous)
        if attempt:
            attempt.measure(scene)
        return scene

    def on_scene(self, scene: Scene) -> None:
        attempt = self.attempt
        # A scene that was begun for the lesson before has no findings here.
        if not attempt or not (findings := attempt.findings):
            return
        if findings.tally:
            self._tally.show(findings.tally)
        self._mean.data = {"x": [findings.mean_zeta] if "mean_zeta" in attempt.lesson.numbers else []}
        attempt.follow(self.state, findings)


def _choices(lesson: Lesson) -> dict[str, int | None]:
    """By their values of the `choice` URL key."""
    return {NO_CHOICE: None, **{str(number): number for number in range(1, len(lesson.choices) + 1)}}


def _over_preset(query: Mapping[str, str], lesson: Lesson) -> Mapping[str, str]:
    """The link's own settings, and the preset's for those that it leaves out."""
    if "source" in query:  # the page wrote this link, and left out only what is switched off
        return query
    preset = write_link(LessonsPage.name, lesson.preset, built_in_sources()[lesson.preset.source])
    return {**dict(parse_qsl(preset)), **query}
