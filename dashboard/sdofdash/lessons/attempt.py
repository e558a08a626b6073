"""One visitor's way through one lesson: the prediction, the action and the reveal."""

from dataclasses import dataclass, replace

from sdofdash.explore.analysis import analyse
from sdofdash.explore.scene import Scene
from sdofdash.explore.state import ExploreState
from sdofdash.lessons.facts import UNKNOWN, gather, slot_name, write_facts
from sdofdash.lessons.lesson import Lesson
from sdofdash.lessons.tally import tally_picture
from sdofdash.plots.view import Picture
from sdofdash.sources import built_in_sources


@dataclass(frozen=True, eq=False)
class Findings:
    """What a lesson adds to a scene."""

    scene: Scene
    facts: dict[str, str]
    before: dict[str, str]  # the same facts on the preset
    tally: Picture | None
    mean_zeta: float


class Attempt:
    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self.choice: int | None = None  # counted from 1
        self.wants_reveal = False
        self.findings: Findings | None = None
        self._done = False
        self._quoted: dict[str, str] = {}
        self._unfinished = False

    def measure(self, scene: Scene) -> None:
        """Runs in the thread pool. The worker shows each scene before it starts on the next."""
        lesson, request = self.lesson, scene.request
        evidence = gather(lesson, request.settings, scene.analysis)
        evidence = replace(evidence, guess=request.guess, selection=request.selection)
        truth = evidence.truth.zeta if evidence.truth else None
        self.findings = Findings(
            scene,
            write_facts(evidence),
            self.findings.before if self.findings else self._measure_preset(scene),
            tally_picture(evidence.trials, truth) if evidence.trials else None,
            evidence.mean_zeta(),
        )

    def _measure_preset(self, scene: Scene) -> dict[str, str]:
        preset, analysis = self.lesson.preset, scene.analysis
        if scene.request.settings != preset:
            analysis = analyse(built_in_sources()[preset.source].experiment(preset))
        return write_facts(gather(self.lesson, preset, analysis))

    def perform(self, state: ExploreState, scene: Scene | None) -> None:
        self._unfinished = scene is None or not self.lesson.perform(state, scene)

    def reveal(self, state: ExploreState, scene: Scene | None) -> None:
        self.wants_reveal = True
        if not self.lesson.is_done(state.request()):
            self.perform(state, scene)

    def follow(self, state: ExploreState, findings: Findings) -> None:
        """Take note of a scene that has just been drawn."""
        request = findings.scene.request
        self._done = self.lesson.is_done(request)
        if self._done:
            self._quoted, self._unfinished = findings.facts, False
        elif self._unfinished and request.settings == state.settings:
            self.perform(state, findings.scene)

    def texts(self) -> dict[str, str]:
        facts, before = (self.findings.facts, self.findings.before) if self.findings else ({}, {})
        revealed = self.wants_reveal and bool(self._quoted)
        # A reveal's sentences hold only for the lesson's settings, so its numbers stay when the controls move on.
        quoted = self._quoted if revealed else facts
        flags = {"done": self._done, "revealed": revealed, "moved_on": revealed and not self._done}
        return {
            **{f"now_{name}": text for name, text in facts.items() if name in self.lesson.numbers},
            **{f"was_{name}": text for name, text in before.items() if text not in (facts[name], UNKNOWN)},
            **{slot_name(name, before=True): text for name, text in before.items()},
            **{slot_name(name, before=False): text for name, text in quoted.items()},
            **{name: "yes" for name, is_set in flags.items() if is_set},
            "lesson_verdict": self._verdict(),
        }

    def _verdict(self) -> str:
        if self.choice is None:
            return "The answer"
        return "As you predicted" if self.lesson.choices[self.choice - 1].right else "Not as you predicted"
