"""The Experiment page: a visitor's own rows, and the class that they may be in."""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from sdofcore.series import LAWS, MEASURES, Experiment, Trial, gathered, units_of, write_table
from sdofdash.components import Offer, Plot, Sheet
from sdofdash.pages.data.examples import EXAMPLES
from sdofdash.pages.data.job import Fitting, Request, Scene
from sdofdash.pages.data.lab import lab_sheet
from sdofdash.pages.data.settings import Choices
from sdofdash.pages.data.upload import Upload
from sdofdash.pages.experiment import examples, rows
from sdofdash.pages.experiment.classroom import Classroom, store
from sdofdash.pages.experiment.intake import Intake, key_of
from sdofdash.pages.experiment.jobs import Adopting, Examining, Member, Source
from sdofdash.pages.experiment.report import pictures_of, render_series_report, sentence
from sdofdash.pages.experiment.store import DAYS_KEPT, NICKNAME_LETTERS
from sdofdash.pages.page import Page
from sdofdash.parameters import read_option
from sdofdash.plots.modal import fitted_to, view_of
from sdofdash.plots.view import Picture
from sdofdash.server.invitation import Invitation
from sdofdash.tasks.limits import OverloadError, explain
from sdofdash.tasks.processes import start_a_spare
from sdofdash.tasks.progress import Progress
from sdofdash.tasks.task import Task

DRAFTS = {"value": "", "reading": "", "measure": "frequency", "code": "", "nickname": ""}


class ExperimentPage(Page):
    """`experiment` holds the visitor's own rows, and `fit` is always theirs. In a class, `room` has the class's.

    The tab keeps the rows and the visitor's secrets. Until it has said what it kept, nothing is added or stored.
    """

    key = "experiment"
    styles = ("data", "experiment")

    def __init__(self) -> None:
        super().__init__()
        self.layout: Sheet = Sheet(
            self._type, self._restore, lambda chunk: self.intake.receive(self.layout, chunk), css=self.layout.css
        )
        self.layout.param.watch(self._on_click, "clicked", onlychanged=False)
        self.experiment = Experiment()
        self.fit = self.experiment.fit()
        self.intake = Intake(self, self._add, lambda: {trial.key for trial in self.experiment.trials})
        self.room = Classroom()
        self.address, self.is_reachable = _address(self._document)
        self.drafts = dict(DRAFTS)
        self.unfolded: set[str] = set()  # among "sheet", "typing" and "delete"
        self.removals: list[Experiment] = []  # what each took away, to be undone
        self.examined = ""  # the key of the row whose evidence is open
        self.evidence: tuple[dict[str, Picture], tuple[str, ...]] | None = None
        self._origins: dict[str, dict[str, Any]] = {}  # of the rows from Your data: the file, and the corrections
        self._fitted = self.experiment
        self._plots: dict[str, tuple[Plot, Picture]] = {}
        self._deferred: list[Callable[[], None]] | None = [] if self.is_served else None
        self._examining, self._adopting = Task(self, self._finish_examining), Task(self, self._finish_adopting)
        self._reporting = Task(self, self._finish_report)
        self._watching: asyncio.Task[None] | None = None
        if self.is_served:
            start_a_spare()
        self.begin()

    async def _on_load(self) -> None:
        await super()._on_load()
        self._watching = asyncio.create_task(self.room.watch(partial(self.later, lambda: None)))

    def open(self, query: Mapping[str, str]) -> list[str]:
        complaints: list[str] = []
        try:
            if "teacher" in query:
                self.room.teach(query["teacher"])
            elif "class" in query:
                self.room.join(query["class"])
        except (ValueError, OverloadError) as error:
            complaints.append(str(error))
        if "example" in query:
            name, about = read_option(query, "example", examples.SERIES)
            self._once_restored(partial(self.open_example, name))
            complaints += about
        return complaints

    def link(self) -> dict[str, str]:
        """Never the teacher's key, since the address bar is on the projector too."""
        return {"class": self.room.code} if self.room.code else {}

    def update(self) -> None:
        try:
            if self.room.refresh():
                self.notice = "The class's experiment has been deleted. Your own recordings are still here."
        except (ValueError, OverloadError) as error:
            self.notice = str(error)
        if self._deferred is None:
            self.intake.advance()
        shared = self.room.shared
        wanted = replace(shared.experiment, trials=self.experiment.trials) if shared else self.experiment
        if wanted != self._fitted:
            self.fit, self._fitted = wanted.fit(), wanted
        if self._deferred is None:
            self.intake.forget_all_but(
                [trial.key for each in (self.experiment, *self.removals) for trial in each.trials]
            )
            self.layout.param.update(memo=json.dumps(self._memo(), default=vars), secret=self.room.key)

    def _memo(self) -> dict[str, Any]:
        return {
            "experiment": self.experiment,
            "finished": sorted(self.intake.finished),
            "origins": self._origins,
            "drafts": self.drafts,
            "room": [self.room.sender, self.room.keys, self.room.code],
        }

    def _restore(self, memo: Any) -> None:
        with self.changing():
            deferred, self._deferred = self._deferred or [], None
            if memo:
                trials = tuple(map(Trial.from_dict, memo["experiment"]["trials"]))
                self.experiment = Experiment(**memo["experiment"] | {"trials": trials})
                self.intake.finished, self._origins, self.drafts = (
                    set(memo["finished"]),
                    memo["origins"],
                    memo["drafts"],
                )
                deferred.insert(0, partial(self.room.restore, *memo["room"]))
            for action in deferred:
                with self.acting(keep_notice=True):
                    action()

    def _once_restored(self, action: Callable[[], None]) -> None:
        if self._deferred is None:
            action()
        else:
            self._deferred.append(action)

    def context(self) -> dict[str, Any]:
        trials, shown = self.experiment.trials, self.room.fit or self.fit
        sent = self.room.sent(trials)
        places = {trial.key: i for i, trial in enumerate(trials)}
        if self.room.fit:
            marked = [] if self.room.key else list(sent.values())
        else:
            marked = [places[self.examined]] if self.examined in places else []
        return {
            "room": self.room,
            "fit": shown,
            "own": list(zip(trials, self.fit.points, strict=True)),
            "sent": {key: shown.points[place] for key, place in sent.items()},
            "outdated": self._outdated(sent),
            "pictures": pictures_of(shown, marked),
            "laws": {key: law.title for key, law in LAWS.items()},
            "measures": {key: words for key, (words, _) in MEASURES.items()},
            "sentence": sentence,
            "qr_code": _qr_code,
            "examples": examples.SERIES,
            "lab_sheet": lab_sheet,
            "days_kept": DAYS_KEPT,
            "nickname_letters": NICKNAME_LETTERS,
        }

    def _outdated(self, sent: dict[str, int]) -> set[str]:
        """The rows that differ from what the class has of them."""
        theirs = self.room.fit.points if self.room.fit else ()
        return {
            trial.key
            for trial, point in zip(self.experiment.trials, self.fit.points, strict=True)
            if trial.key in sent
            and (self.drafts["nickname"], point.value, point.frequency)
            != ((other := theirs[sent[trial.key]]).name, other.value, other.frequency)
        }

    @property
    def progress(self) -> Progress | None:
        return self.intake.progress or super().progress

    @property
    def is_busy(self) -> bool:
        return self._deferred is not None or self.intake.is_busy or super().is_busy

    def cancel(self) -> None:
        super().cancel()
        self.intake.pause()

    def close(self) -> None:
        super().close()
        self.intake.discard()
        if self._watching:
            self._watching.cancel()

    def fold(self, name: str) -> None:
        """Unfold the part of the page with this `name`, or fold it again."""
        self.unfolded ^= {name}

    def plot(self, name: str, picture: Picture, description: str) -> Plot:
        """For the template."""
        plot, shown = self._plots.get(name) or (Plot(view_of(picture, name == "law"), description=description), None)
        if picture is not shown:
            plot.draw(picture if name in ("law", "residuals") else fitted_to(picture, False))
            self._plots[name] = plot, picture
        return plot

    def _type(self, field: str, text: str) -> None:
        name, _, key = field.partition(":")
        with self.acting():
            try:
                if key:
                    typed = rows.typed_value(text, self._column_unit)
                    self.experiment = rows.changed(self.experiment, key, **typed)
                elif name in DRAFTS:
                    self.drafts[name] = " ".join(text.split())[:100]
                elif self.room.shared:
                    settings = self.room.shared.experiment
                    store().configure(self.room.key, _for_a_class(rows.with_setting(settings, settings, name, text)))
                else:
                    self.experiment = rows.with_setting(self.experiment, self.fit.experiment, name, text)
            except ValueError as error:
                raise ValueError(sentence(str(error))) from None

    @property
    def _column_unit(self) -> str:
        """Unless it was only guessed, from too few rows perhaps."""
        is_known = self._fitted.unit or any(value and value[1] for value in self.experiment.values)
        return self.fit.experiment.unit if is_known else ""

    def _add(self, results: list[Any]) -> None:
        """A row with the key of an earlier one replaces its readings."""
        experiment, known = self.experiment, {trial.key for trial in self.experiment.trials}
        again = [each for each in results if isinstance(each, Trial) and each.key in known]
        for each in again:
            experiment = rows.changed(experiment, each.key, readings=each.readings, chosen=each.chosen)
        experiment = gathered(experiment, [each for each in results if each not in again])
        self.experiment = replace(
            experiment,
            trials=tuple(each if each.key else replace(each, key=rows.new_key()) for each in experiment.trials),
        )

    def add_typed(self) -> None:
        value, reading, is_period = self.drafts["value"], self.drafts["reading"], self.drafts["measure"] == "period"
        try:
            self._add([rows.typed_trial(self.experiment, value, reading, is_period, self._column_unit)])
        except ValueError as error:
            raise ValueError(sentence(str(error))) from None
        self.drafts |= {"value": "", "reading": ""}
        self.unfolded.add("typing")

    def open_example(self, name: str) -> None:
        recordings = examples.recordings(name)
        if {trial.key for trial in self.experiment.trials} - set(map(key_of, recordings.values())):
            self.remove()
        self.intake.waiting += recordings.values()

    def adopt(self, scene: Scene) -> None:
        """Add what Your data shows."""
        with self.changing():
            self._once_restored(partial(self._adopting.start, Adopting(scene)))

    def _finish_adopting(self, job: Adopting, outcome: Trial | Exception) -> None:
        with self.acting():
            if isinstance(outcome, Exception):
                raise ValueError(explain(outcome))
            self._add([outcome])
            source = job.scene.request.source
            offer = [source.key, source.name, source.spool.size] if isinstance(source, Upload) else None
            self._origins[outcome.key] = {"offer": offer, "choices": job.scene.request.link()}

    def set_use(self, key: str, use: bool | None) -> None:
        self.experiment = rows.changed(self.experiment, key, use=use)

    def choose(self, key: str, place: int) -> None:
        """Follow the mode at this `place` in the row with this `key` through the series."""
        self.experiment = rows.changed(self.experiment, key, chosen=place)
        self.examined = ""
        self.examine(key)

    def remove(self, key: str | None = None) -> None:
        """The row with this `key`, or else all of them. Those that were sent stay, until they are withdrawn."""
        trials, sent = self.experiment.trials, self.room.sent(self.experiment.trials)
        removed = {trial.key: trial for trial in trials if key in (None, trial.key) and trial.key not in sent}
        kept = tuple(trial for trial in trials if trial.key not in removed)
        self.removals.append(replace(self.experiment, trials=tuple(removed.values())))
        self.experiment = replace(self.experiment, trials=kept) if key or kept else Experiment()

    def undo(self) -> None:
        if self.removals and self.experiment.trials:
            self._add(list(self.removals.pop().trials))
        elif self.removals:
            self.experiment = self.removals.pop()

    def examine(self, key: str) -> None:
        """Open the evidence of the row with this `key`, or close it."""
        self.examined, self.evidence = "" if key == self.examined else key, None
        self._examining.cancel()
        (kind, _, rest), origin = key.partition("/"), self._origins.get(key)
        start = partial(self._start_examining, key, rest if kind.isdigit() else "")
        if not self.examined:
            return
        if origin and origin["offer"]:
            self.intake.fetch(Offer(*origin["offer"]), self.layout, start)
        elif origin:
            start(EXAMPLES[rest])
        elif kind == "example":
            start({k: each for name in examples.SERIES for k, each in examples.recordings(name).items()}[rest])
        elif kind.isdigit() and (offer := self.intake.chooser.files.get(int(kind))):
            self.intake.fetch(offer, self.intake.chooser, start)
        else:
            raise ValueError("This tab no longer holds that recording. Add the file again to see it.")

    def _start_examining(self, key: str, member: str, source: Source) -> None:
        if member and isinstance(source, Upload):
            source = Member(member, source.spool, source.key, member)
        choices = Choices()
        choices.read_link(self._origins.get(key, {}).get("choices", {}))
        for trial, point in zip(self.experiment.trials, self.fit.points, strict=True):
            if trial.key == key == self.examined:
                place = point.followed if trial.chosen is None else trial.chosen
                frequency = trial.readings[place].frequency if trial.readings else 0.0
                self._examining.start(Examining(Fitting(Request(source, choices.snapshot())), frequency))

    def _finish_examining(self, job: Examining, outcome: Any) -> None:
        self.evidence = ({}, (explain(outcome),)) if isinstance(outcome, Exception) else outcome

    def download(self, form: str) -> None:
        """Send the table or, if the `form` is "html", the report."""
        fit = self.room.fit or self.fit
        if form == "html":
            self._reporting.start(partial(render_series_report, fit))
        else:
            self.layout.download("experiment.csv", write_table(fit))

    def _finish_report(self, job: object, outcome: str | Exception) -> None:
        if isinstance(outcome, Exception):
            self.notice = explain(outcome)
        else:
            self.layout.download("experiment.html", outcome)

    def start_class(self) -> None:
        self.room.start(_for_a_class(self.fit.experiment))

    def join(self) -> None:
        self.room.join(self.drafts["code"])
        self.drafts["code"] = ""

    def send(self, key: str | None = None) -> None:
        """The row with this `key`, or else all that are ready."""
        for trial, point in zip(self.experiment.trials, self.fit.points, strict=True):
            if self.room.shared and point.reading and (trial.key == key if key else point.used):
                self.room.send(trial.key, point, self.drafts["nickname"])

    def withdraw(self, key: str) -> None:
        store().withdraw(self.room.code, self.room.sender, key)

    def judge(self, point: str, use: bool | None) -> None:
        store().judge(self.room.key, point, use)

    def set_open(self, is_open: bool) -> None:
        store().set_open(self.room.key, is_open)

    def delete_class(self) -> None:
        self.unfolded.discard("delete")
        store().delete(self.room.key)


def _address(document: Any) -> tuple[str, bool]:
    """The server's, and whether other computers can open it."""
    urls, request = Invitation.of_session(document).urls, document and document.session_context.request
    if urls or not getattr(request, "host", None):
        return next(iter(urls), ""), bool(urls)
    return f"{request.protocol}://{request.host}/", False


@lru_cache(maxsize=32)
def _qr_code(address: str, code: str) -> str:
    return Invitation([address]).code(f"page=experiment&class={code}")


def _for_a_class(settings: Experiment) -> Experiment:
    """With a unit that suits its law."""
    quantity = LAWS[settings.law].quantity
    if quantity and settings.unit not in units_of(quantity):
        return replace(settings, unit=rows.USUAL_UNITS[quantity], of="frequency")
    return replace(settings, of=settings.of or "frequency")
