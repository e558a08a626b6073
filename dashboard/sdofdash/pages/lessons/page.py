"""The Lessons page: the list of lessons, or one lesson's card beside Explore's views or beside its own bench."""

from collections.abc import Mapping
from functools import partial
from importlib.resources.abc import Traversable
from typing import Any

from sdofdash.pages.explore.page import VIEWS
from sdofdash.pages.explore.scene import Request, Scene
from sdofdash.pages.explore.scene_page import ScenePage
from sdofdash.pages.explore.sources import built_in_sources
from sdofdash.pages.lessons.attempt import Attempt
from sdofdash.pages.lessons.benches import BENCHES
from sdofdash.pages.lessons.benches.bench import Bench, Composing, Display
from sdofdash.pages.lessons.facts import FACTS
from sdofdash.pages.lessons.files import FOLDER, read_guess, read_lessons
from sdofdash.pages.lessons.lesson import PATHS, BenchLesson, Lesson, most_damped
from sdofdash.pages.lessons.pictures import GHOSTED, plain_signal, with_ghost_layer
from sdofdash.pages.lessons.prose import fill
from sdofdash.parameters import read_option, write
from sdofdash.tasks.limits import explain
from sdofdash.tasks.task import LiveTask

STEPS = ("predict", "reveal")
SHOWS = ("lesson", "all", "list")
NO_CHOICE = "none"
LESSON_VIEWS = VIEWS | {name: (with_ghost_layer(VIEWS[name][0]), VIEWS[name][1]) for name in GHOSTED}


class LessonsPage(ScenePage):
    """The lessons in `folder`. They are read for every visitor, so that a teacher sees an edit on reloading."""

    key = "lessons"
    styles = ("explore", "lessons")

    def __init__(self, folder: Traversable = FOLDER) -> None:
        super().__init__(built_in_sources(), LESSON_VIEWS)
        self.lessons, self.problems = read_lessons(folder)
        self.lesson: Lesson | BenchLesson | None = None  # None while the list is on show
        self.attempt: Attempt | None = None
        self.bench: Bench | None = None
        self.shows_all = False
        self._is_performing = False
        self._benches: dict[str, Bench] = {}
        self._bench_job: Composing | None = None
        self._left: dict[tuple[str, str], dict[str, str]] = {}  # the link of each part of a bench, as it was left
        self._benching = LiveTask(self, self._finish_bench)
        self.begin()

    def open(self, query: Mapping[str, str]) -> list[str]:
        if self.bench:
            self._left[_place(self.link())] = self.link()
        if query.keys() <= {"lesson", "part", "show"}:
            query = {**self._left.get(_place(query), {}), **query}
        self.lesson = self.attempt = self.bench = None
        self._composing.cancel()
        self._benching.cancel()
        if not (self.lessons and query) or query.get("show") == "list":
            return []
        # A link that sets Explore's keys and names no lesson means the first that has those keys.
        names = sorted(self.lessons, key=lambda name: isinstance(self.lessons[name], BenchLesson))
        name, complaints = read_option(query, "lesson", names)
        lesson = self.lesson = self.lessons[name]
        if isinstance(lesson, BenchLesson):
            return complaints + self._open_bench(lesson, query)
        return complaints + self._open_lesson(lesson, query)

    def _open_bench(self, lesson: BenchLesson, query: Mapping[str, str]) -> list[str]:
        if lesson.bench not in self._benches:
            self._benches[lesson.bench] = BENCHES[lesson.bench](self)
        bench = self.bench = self._benches[lesson.bench]
        part, complaints = read_option(query, "part", [str(index + 1) for index in range(len(lesson.parts))])
        step, about_step = read_option(query, "step", STEPS)
        complaints += about_step + bench.begin(int(part) - 1, query)
        if step == "reveal":
            # The page's own link holds what the visitor did.
            bench.is_done = True
            if not bench.link().keys() <= query.keys():
                bench.perform()
        self._bench_job = None
        return complaints

    def _open_lesson(self, lesson: Lesson, query: Mapping[str, str]) -> list[str]:
        attempt = self._begin(lesson)
        choice, complaints = read_option(query, "choice", [NO_CHOICE, *map(str, range(1, len(lesson.choices) + 1))])
        (show, about_show), (step, about_step) = read_option(query, "show", SHOWS), read_option(query, "step", STEPS)
        attempt.choice, self.shows_all = None if choice == NO_CHOICE else int(choice), show == "all"
        # A link with `source` is the page's own, and leaves out only what is switched off.
        is_own = "source" in query
        complaints += about_show + self.settings.read_link(query if is_own else {**self.settings.link(), **query})
        complaints += self._read_pointing(query) + about_step
        if step == "reveal":
            self.reveal()
            if is_own and not lesson.has_settings(self.settings.snapshot()):
                attempt.was_done, self._is_performing = True, False
        return complaints

    def _read_pointing(self, query: Mapping[str, str]) -> list[str]:
        """A reveal quotes the visitor's guess or selection, so a lesson's link holds those too."""
        try:
            self.guess = read_guess(query["guess"]) if "guess" in query else None
            bits = int(query.get("selection", "0"), 16)
        except ValueError:
            return ["In the link, the guess or the selection cannot be read. It is left out."]
        self.selection = tuple(index for index in range(self.settings.segments) if bits >> index & 1)
        return []

    def link(self) -> dict[str, str]:
        if not self.lesson:
            return {"show": "list"}
        if bench := self.bench:
            place = {"lesson": self.lesson.name, "part": str(bench.index + 1), "step": STEPS[bench.is_done]}
            return place | bench.link()
        link = self.settings.link()
        if attempt := self.attempt:
            link |= {"lesson": attempt.lesson.name, "choice": str(attempt.choice or NO_CHOICE)}
            link |= {"step": STEPS[attempt.wants_reveal], "show": SHOWS[self.shows_all]}
            if self.guess:
                link["guess"] = write(tuple(self.guess))
            if self.selection:
                link["selection"] = f"{sum(1 << index for index in self.selection):x}"
        return link

    def context(self) -> dict[str, Any]:
        attempt = self.attempt
        prose = partial(fill, numbers=attempt.findings.facts if attempt and attempt.findings else {})
        paths = {title: [each for each in self.lessons.values() if each.path == key] for key, title in PATHS.items()}
        own = {"attempt": attempt, "lesson": attempt and attempt.lesson, "bench": self.bench}
        return super().context() | own | {"prose": prose, "facts": FACTS, "paths": paths}

    @property
    def is_bare(self) -> bool:
        """Whether only the lesson's own controls show, which they do unless a whole group of Explore's is wanted."""
        lesson, view = self.attempt and self.attempt.lesson, self.settings.view
        return bool(lesson and not self.shows_all and not lesson.opens_group and view in ("none", lesson.preset.view))

    @property
    def has_plain_signal(self) -> bool:
        return bool(self.is_bare and self.attempt and "estimates" not in self.attempt.lesson.views)

    def _finish_bench(self, job: Composing, outcome: Display | Exception) -> None:
        if isinstance(outcome, Exception):
            self.notice = explain(outcome)
        elif job.bench is self.bench and job.part is job.bench.part:
            job.bench.show(job, outcome)

    def update(self) -> None:
        if self.bench and (job := self.bench.job()) != self._bench_job:
            self._bench_job = job
            self._benching.start(job)
        if not (attempt := self.attempt):
            return
        strays = [key for key in self.settings.adjustable if getattr(self.settings, key) != attempt.lesson.preset[key]]
        attempt.controls = tuple(dict.fromkeys([*attempt.controls, *strays]))
        super().update()
        if scene := self.scene:
            self._draw(partial(self._pictures, scene), self.has_plain_signal)
            if self._is_performing and not self.is_busy:
                with self.changing():
                    self._take_next_step(attempt.lesson, scene)

    def _take_next_step(self, lesson: Lesson, scene: Scene) -> None:
        """Towards what the action asks for, from whatever part of it the visitor has done."""
        if not lesson.has_settings(scene.request.settings):
            self.settings.load(lesson.outcome(self.settings.seed))
            self.window = None
            return
        self._is_performing = False
        self.guess = self.guess or lesson.action.guess
        if not lesson.has_selection(scene):
            self.select(*most_damped(scene, lesson.action.most_damped))

    def _compose(self, request: Request) -> Scene:
        attempt, scene = self.attempt, super()._compose(request)
        if attempt:
            attempt.measure(scene)
        return scene

    def _recall(self, request: Request) -> None:
        """Another visitor's scene comes without this lesson's numbers."""

    def _pictures(self, scene: Scene) -> dict[str, Any]:
        findings = self.attempt and self.attempt.findings
        pictures = scene.all_pictures | (findings.pictures if findings and findings.scene is scene else {})
        return pictures | ({"signal": plain_signal(pictures["signal"])} if self.has_plain_signal else {})

    def cancel(self) -> None:
        self._is_performing = False
        super().cancel()

    def choose(self, number: int) -> None:
        """Predict the choice with this `number`, counted from 1."""
        if self.attempt and not self.attempt.is_locked:
            self.attempt.choice = number

    def perform(self) -> None:
        """Do the action for the visitor."""
        if self.bench:
            self.bench.perform()
        else:
            self._is_performing = True

    def reveal(self) -> None:
        if self.attempt:
            self.attempt.wants_reveal = self.attempt.is_locked = self._is_performing = True

    def new_record(self) -> None:
        """An answer that is on show is shown again, for the new record."""
        self._is_performing = bool(self.attempt and self.attempt.is_revealed and self.attempt.is_done)
        self.settings.next_seed()

    def show_all(self, wanted: bool) -> None:
        """Show all of Explore's views if that is `wanted`, or else the lesson's own."""
        self.shows_all = wanted

    def reset(self) -> None:
        """Back to the preset. The prediction stays."""
        if old := self.attempt:
            new = self._begin(old.lesson)
            new.choice, new.is_locked = old.choice, old.is_locked

    def start_again(self) -> None:
        if self.attempt:
            self._begin(self.attempt.lesson)
        elif self.bench:
            self.bench.begin(self.bench.index, {})
            self._bench_job = None

    def _begin(self, lesson: Lesson) -> Attempt:
        with self.changing():
            self.attempt = Attempt(lesson)
            self._is_performing, self._requested = False, None
            self.settings.load(self.attempt.lesson.preset)
            self.clear()
        return self.attempt


def _place(query: Mapping[str, str]) -> tuple[str, str]:
    return query.get("lesson", ""), query.get("part", "1")
