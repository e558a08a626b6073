"""What the Paper and Methods pages share: a long computation, which each change of its settings starts afresh."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sdofcore import RefusalError
from sdofdash.pages.page import Page
from sdofdash.parameters import Seeded, Snapshot, link_values
from sdofdash.tasks.limits import explain
from sdofdash.tasks.processes import start_a_spare
from sdofdash.tasks.progress import Progress
from sdofdash.tasks.task import Task

MOST_KEPT = 8


@dataclass(frozen=True)
class Run:
    """`compute` takes the settings and the `Progress`. It runs in another process, so it must pickle."""

    name: str
    settings: Snapshot
    compute: Callable[[Snapshot, Progress], Any] = field(compare=False)

    def __call__(self, progress: Progress) -> Any:
        return self.compute(self.settings, progress)


# A class opens the same link, and one run of several seconds serves it all.
_kept: dict[Run, Any] = {}


@dataclass(eq=False)
class Study:
    """One visitor's settings for a computation, and its last findings."""

    name: str
    settings: Seeded
    compute: Callable[[Snapshot, Progress], Any]
    advice: str = ""  # after a refusal, in terms of these settings
    findings: Any = None
    shown: Run | None = None  # the run that gave the findings
    stopped: Run | None = None  # one that was cancelled or refused, and is not started again unasked

    def run(self) -> Run:
        return Run(self.name, self.settings.snapshot(), self.compute)


class StudyPage(Page):
    """A subclass sets `study`, and follows its settings."""

    study: Study

    def __init__(self) -> None:
        super().__init__()
        self._running = Task(self, self._finish, _kept.get)
        if self.is_served:
            start_a_spare()

    def open(self, query: Mapping[str, str]) -> list[str]:
        return self.study.settings.read_link(query)

    def link(self) -> dict[str, str]:
        return link_values(self.study.settings.snapshot(), [*self.controls, "seed"])

    @property
    def controls(self) -> list[str]:
        return [name for name in self.study.settings.keys if name != "seed"]

    def context(self) -> dict[str, Any]:
        return {"settings": self.study.settings, "findings": self.study.findings}

    def update(self) -> None:
        run = self.study.run()
        if run in (self.study.shown, self.study.stopped):
            if self._running.job:
                self._running.cancel()
        elif run != self._running.job:
            self.study.stopped = None
            self._running.start(run)

    def cancel(self) -> None:
        super().cancel()
        if self.study.shown:
            self.study.settings.load(self.study.shown.settings)
        else:
            self.study.stopped = self.study.run()

    def run_again(self) -> None:
        self.study.stopped = None

    def new_seed(self) -> None:
        self.study.settings.next_seed()

    def reset(self) -> None:
        self.study.settings.load({})
        self.run_again()

    def _finish(self, run: Run, outcome: Any) -> None:
        if isinstance(outcome, Exception):
            # The library's own advice is for a measured record, and names what a simulation has no control for.
            error = RefusalError(outcome.cause, self.study.advice) if isinstance(outcome, RefusalError) else outcome
            self.notice = explain(error, "These settings were refused: ")
            self.cancel()
            return
        self.study.shown, self.study.findings = run, outcome
        _kept[run] = outcome
        for old in list(_kept)[:-MOST_KEPT]:
            _kept.pop(old, None)
