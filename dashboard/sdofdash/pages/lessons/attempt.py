"""One visitor's way through one lesson: the prediction, the action and the reveal."""

from dataclasses import dataclass

from sdofdash.pages.explore.scene import Request, Scene, compose
from sdofdash.pages.explore.sources import built_in_sources
from sdofdash.pages.lessons.facts import UNKNOWN, gather, write_facts
from sdofdash.pages.lessons.lesson import Lesson
from sdofdash.pages.lessons.pictures import lesson_pictures
from sdofdash.plots.estimates import tally_picture
from sdofdash.plots.view import Picture, with_layer


@dataclass(frozen=True, eq=False)
class Findings:
    """What a lesson adds to a scene."""

    scene: Scene
    facts: dict[str, str]  # with those before the action, as "before.NAME"
    is_done: bool
    pictures: dict[str, Picture]


class Attempt:
    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self.choice: int | None = None  # counted from 1
        self.is_locked = False  # the choice, once the answer has been asked for
        self.wants_reveal = False
        self.was_done = False
        self.findings: Findings | None = None
        self.controls = lesson.controls  # and any other that has left the preset, so that nothing is hidden
        self._start: tuple[Scene, dict[str, str]] | None = None  # the same record before the action, and its facts

    @property
    def is_revealed(self) -> bool:
        return self.wants_reveal and self.was_done

    @property
    def is_done(self) -> bool:
        return bool(self.findings and self.findings.is_done)

    def was(self, name: str) -> str:
        """The fact `name` before the action, if it has changed since."""
        facts = self.findings.facts if self.findings else {}
        return "" if (text := facts.get(f"before.{name}", UNKNOWN)) in (facts.get(name), UNKNOWN) else text

    def measure(self, scene: Scene) -> None:
        """Take the numbers of a `scene`, in the thread pool. The worker shows each scene before it starts the next."""
        lesson, settings = self.lesson, scene.request.settings
        start = lesson.start(settings.seed)
        if not self._start or self._start[0].request.settings != start:
            before = compose(Request(start, built_in_sources()[start.source]), scene)
            self._start = before, {f"before.{key}": text for key, text in write_facts(gather(lesson, before)).items()}
        evidence, is_done = gather(lesson, scene), lesson.is_done(scene)
        # A ghost is telling only if the lesson's own controls have made the difference.
        compares = not lesson.has_strayed(settings) and any(settings[key] != start[key] for key in lesson.controls)
        pictures = lesson_pictures(lesson.views, scene, self._start[0] if compares else None)
        if evidence.trials:
            pictures["tally"] = tally_picture(evidence.trials, evidence.truth.zeta if evidence.truth else None)
        if "mean_zeta" in lesson.numbers and evidence.segments:
            histogram = pictures.get("zeta", scene.pictures["zeta"])
            pictures["zeta"] = with_layer(histogram, "mean", x=[evidence.mean_zeta()])
        self.was_done |= is_done
        self.findings = Findings(scene, write_facts(evidence) | self._start[1], is_done, pictures)
