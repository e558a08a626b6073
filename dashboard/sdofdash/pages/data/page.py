"""The Your data page: one visitor's file, their choices, and the work in hand."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import param

from sdofcore import (
    FILE_SUFFIXES,
    MAX_FILE_SAMPLES,
    VIDEO_SUFFIXES,
    MissingRateError,
    NoOscillationError,
    SpectrumError,
)
from sdofdash.components import Plot
from sdofdash.pages.data.examples import EXAMPLES, Example
from sdofdash.pages.data.exploring import Exploring
from sdofdash.pages.data.film import Film
from sdofdash.pages.data.job import Exporting, Fitting, Request, Scene
from sdofdash.pages.data.lab import lab_sheet
from sdofdash.pages.data.recording import describe
from sdofdash.pages.data.settings import ABOVE_ZERO, RANGES, VERDICTS, Choices, ModelForm
from sdofdash.pages.data.shelf import Shelf
from sdofdash.pages.data.upload import Upload, upload_limit
from sdofdash.pages.explore.sources import Source
from sdofdash.pages.methods.models import MODELS
from sdofdash.pages.page import Page
from sdofdash.parameters import Quantity, read_option
from sdofdash.plots.modal import UPPER, fitted_to, view_of
from sdofdash.plots.view import Picture, View
from sdofdash.tasks.limits import OverloadError, explain
from sdofdash.tasks.processes import start_a_spare
from sdofdash.tasks.progress import Progress
from sdofdash.tasks.task import Task
from sdofdash.wording import plural, shorten

# The range that a drag across each plot chooses.
DRAGS = {"signal": "window", "spectrum": "band", "peak": "band", "curve": "band"}
# How to reach the methods that a refusal suggests.
WAYS = {method.name: f"choose “{method.label}” under Fit a model" for method in MODELS.values()} | {
    "identify": "keep to the modes in the table"
}


class DataPage(Page):
    """`scene` is the last good result, and nothing replaces it but a job that succeeds.

    Opening a record, refitting, a download and going to Explore are separate tasks, so that none drops another.
    """

    key = "data"
    styles = ("fitted", "data")

    example = param.Parameter(label="Record", doc="An example's key, or the serial of one of the visitor's files.")
    missing_rate = Quantity(label="Samples a second", unit="Hz", **ABOVE_ZERO)

    def __init__(self) -> None:
        super().__init__()
        self.choices, self.form = Choices(), ModelForm()
        self._plots: dict[str, tuple[Plot, type[View], Picture]] = {}
        self.shelf = Shelf(self, self._open_with)
        self.shelf.chooser.param.watch(self._tell_problem, "problem", onlychanged=False)
        self.scene: Scene | None = None
        self.unfolded: set[str] = set()  # among "others", "checks", "model", "sheet" and "unsuited"
        self.waiting: Upload | None = None  # for its rate, or for a tap
        self.unseen = ""  # why it needs a tap, if it does
        self._wanted: Request | None = None  # the newest request for the record on show
        self._wants_evidence = True  # for a long record's mode, unless that was cancelled
        self._listed: object = None  # the value that the page itself gave the menu
        self._downloads: list[Exporting] = []
        self._opening, self._fitting = Task(self, self._finish), Task(self, self._finish)
        self._exporting = Task(self, self._finish_exporting)
        self._exploring = Task(self, self._finish_exploring)
        self.film = Film(self, self._on_tap)
        self.shelf.chooser.param.watch(self.film.prepare, "filming")
        self.to_explore: Callable[[Source], None] | None = None  # an app's way there
        self.to_experiment: Callable[[Scene], None] | None = None
        self.follow(self.choices)
        self.follow(self.form)
        if self.is_served:
            start_a_spare()
        self.begin()

    def open(self, query: Mapping[str, str]) -> list[str]:
        if "sheet" in query:
            self.unfolded.add("sheet")
        if "example" not in query:
            return []
        key, complaints = read_option(query, "example", EXAMPLES)
        return complaints + self._open_with(EXAMPLES[key], query)

    def revisit(self) -> None:
        if self.shelf.last and "example" in self.link():
            self.shelf.fetch(self.shelf.last)

    def _open_with(self, source: Example | Upload, query: Mapping[str, str]) -> list[str]:
        choices, form, model = Choices(), ModelForm(), None
        complaints = choices.read_link(query) + form.read_link(query)
        for name, question in choices.reversed_ranges().items():
            choices.set_range(name)
            complaints.append(f"{question} It is left out.")
        try:
            model = form.model()
        except ValueError as error:
            complaints.append(f"In the link, the model is left out. {error}")
        self.unfolded |= {"model"} if model else set()
        self._open(Request(source, choices.snapshot(), model))
        return complaints

    def link(self) -> dict[str, str]:
        """An upload cannot be linked to, and nothing about it goes in the browser's history."""
        request, sheet = self._newest, {"sheet": "lab"} if "sheet" in self.unfolded else {}
        if self.shelf.transfer or not request or not isinstance(request.source, Example):
            return sheet
        return {"example": request.source.key} | request.link() | sheet

    @property
    def _newest(self) -> Request | None:
        return self._opening.job.request if self._opening.job else self._wanted

    def context(self) -> dict[str, Any]:
        summary = self.scene.summary if self.scene else None
        columns = {channel.name: number for number, channel in enumerate(summary.channels if summary else (), 1)}
        files = enumerate(self.shelf.chooser.files.values(), 1)
        own: dict[str, Any] = {f"{number}. {shorten(file.name, 40)}": file.serial for number, file in files}
        return {
            "shelf": self.shelf,
            "records": (own or {"Examples…": None}) | {example.name: key for key, example in EXAMPLES.items()},
            "choices": self.choices,
            "form": self.form,
            "scene": self.scene,
            "summary": summary,
            "lab_sheet": lab_sheet,
            "forces": {"as found": None, **columns},
            "examples": EXAMPLES,
            "is_opening": self._opening.job is not None,
            "limits": f"{upload_limit()} and {MAX_FILE_SAMPLES // 10**6} million samples",
            "suffixes": sorted({*FILE_SUFFIXES, *VIDEO_SUFFIXES}),
        }

    @property
    def progress(self) -> Progress | None:
        if self.shelf.transfer:
            return Progress(f"Receiving {self.shelf.transfer.upload.name}", self.shelf.transfer.fraction)
        return super().progress

    @property
    def is_busy(self) -> bool:
        return self.shelf.transfer is not None or super().is_busy

    def update(self) -> None:
        if self.shelf.transfer:  # which replaces any other record on its way
            self.waiting = None
            if self._opening.job:
                self._opening.cancel()
        if self.scene and self._wanted:
            self._follow_choices(self.scene, self._wanted)
            if self._wanted == self.scene.request and (self.scene.is_examined or not self._wants_evidence):
                if self._fitting.job:
                    self._fitting.cancel()
            elif not self._fitting.job or self._fitting.job.request != self._wanted:
                self._fitting.start(Fitting(self._wanted, self.scene))
        # A download waits for a refit, whose modes it would otherwise have to find for itself.
        if self._downloads and not self._exporting.job and not self._fitting.job:
            job = self._downloads.pop(0)
            is_shown = self.scene and self.scene.request.source == job.fitting.request.source
            self._exporting.start(replace(job, fitting=replace(job.fitting, previous=self.scene)) if is_shown else job)
        self._follow_records()
        if self.waiting and self.unseen:
            self.film.show(self.waiting, None)
        elif self.scene and self.scene.footage:
            self.film.show(self.scene.request.source, self.scene.footage.points)
        else:
            self.film.show(None, None)

    def _follow_records(self) -> None:
        """Tell the shelf and the menu which record is on show, and which is on its way."""
        transfer, job, shown = self.shelf.transfer, self._opening.job, self._wanted
        coming = transfer.upload if transfer else job.request.source if job else self.waiting
        source = shown and shown.source
        self.shelf.note(source and source.key, shown.link() if shown else {}, coming and coming.key)
        self.shelf.chooser.label = "Open a file" if self.scene else "Choose a file"
        self._listed = self.example = (newest := coming or source) and newest.key

    def _follow_choices(self, scene: Scene, wanted: Request) -> None:
        """Make the controls' values the wanted request, with any other choices that their change outdates."""
        choices = self.choices
        changed = {key for key, value in choices.snapshot().items() if value != wanted.choices[key]}
        if is_reread := "kind" in changed and (choices.kind == "curve" or not scene.summary.sample_rate):
            choices.column = None
        if is_reread or changed & {"rate", "point", "column"}:  # which moves every frequency and time
            for name in RANGES:
                choices.set_range(name)
            choices.param.update(dict.fromkeys(VERDICTS))
        if changed & {"point", "column"}:
            choices.param.update(channels=None, force=None, quantity=None, unit=None)
        if questions := choices.reversed_ranges():
            self.notice = f"{' '.join(questions.values())} Change one of its ends."
            return
        if changed - {"mode"}:  # a refit may number the modes differently
            choices.mode = None
        if any(getattr(choices, key) for key in changed & {"quantity", "unit"}):
            choices.channels = self._ticked(scene) or None  # and is not meant for a force beside them
        if "force" in changed and choices.channels == (choices.force,):
            choices.channels = None
        elif choices.channels and "force" not in changed:
            choices.force = choices.force or scene.summary.unnamed_force  # or the ticks would leave it out
        self._wanted = replace(wanted, choices=choices.snapshot())
        # Other samples may not suit the model, and its refusal must not stand in the way of choosing them.
        if self._wanted.of_samples() != wanted.of_samples():
            self._wanted = replace(self._wanted, model=None)

    def _ticked(self, scene: Scene) -> tuple[int, ...]:
        fitted = (number for number, channel in enumerate(scene.summary.channels, 1) if channel.is_fitted)
        return self.choices.channels or tuple(fitted)

    def is_ticked(self, number: int) -> bool:
        """Whether the channel with this `number`, counted from 1, is among those to fit."""
        return self.scene is not None and number != self.choices.force and number in self._ticked(self.scene)

    def toggle_channel(self, number: int) -> None:
        """Tick or untick the channel with this `number`, counted from 1."""
        if self.scene:
            if number == (self.choices.force or self.scene.summary.force):
                raise ValueError("That column is the force. To fit without it, choose another kind of record.")
            if not (ticked := set(self._ticked(self.scene)) ^ {number}):
                raise ValueError("At least one channel must stay ticked. Tick another first.")
            self.choices.channels = tuple(sorted(ticked))

    def fold(self, name: str) -> None:
        """Unfold the part of the page with this `name`, or fold it again."""
        self.unfolded ^= {name}

    def run_model(self) -> None:
        if self._wanted:
            self._wanted = replace(self._wanted, model=self.form.model())

    def download(self, form: str) -> None:
        """Send the results of the present choices in the `form` "csv", "json", "html" or "track"."""
        if self._wanted:
            self._downloads.append(Exporting(Fitting(self._wanted, self.scene), form))

    def explore(self, anyway: bool = False) -> None:
        """Open the chosen mode in Explore. Unless the visitor wants that `anyway`, first say if it will not suit."""
        if not (scene := self.scene) or scene.chosen is None or not scene.summary.sample_rate:
            return
        if scene.summary.kind == "ambient" or anyway:
            self._exploring.start(Exploring(Fitting(scene.request, scene), scene.chosen))
        else:
            self.fold("unsuited")

    def add_to_experiment(self) -> None:
        if self.scene and self.to_experiment:
            self.to_experiment(self.scene)

    def _finish_exploring(self, job: Exploring, outcome: Source | Exception) -> None:
        if isinstance(outcome, Exception):
            self._tell(outcome, job.fitting.request.source)
        elif self.to_explore:
            self.to_explore(outcome)

    def cancel(self) -> None:
        super().cancel()
        self.shelf.transfer = self.waiting = None
        self._downloads.clear()
        self._return_to_scene()

    def close(self) -> None:
        """Frees the upload at once: the page itself is held in cycles until the collector comes."""
        super().close()
        self.shelf.transfer = self.waiting = self.scene = self._wanted = None
        self._downloads.clear()
        self.film.show(None, None)

    def _return_to_scene(self) -> None:
        if self.scene:
            self._wants_evidence = False
            self._wanted = self.scene.request
            self.choices.load(self._wanted.choices)

    def open_example(self, key: str) -> None:
        """Open the example whose value of the URL key is `key`."""
        self._open(Request(EXAMPLES[key]))

    @param.depends("example", watch=True)
    def _on_example(self) -> None:
        with self.changing():
            if self.example == self._listed:
                return
            if self.example in EXAMPLES:
                self.open_example(self.example)
            elif self.example in self.shelf.chooser.files:
                self.shelf.fetch(self.shelf.chooser.files[self.example])

    @param.depends("missing_rate", watch=True)
    def _on_missing_rate(self) -> None:
        if self.missing_rate:
            with self.changing():
                self.give_rate()

    def give_rate(self) -> None:
        if self.waiting and not self._opening.job:
            if not self.missing_rate:
                raise ValueError("Type how many samples a second the file has.")
            self.answer(rate=self.missing_rate)

    def answer(self, **choices: Any) -> None:
        """Make these `choices` for the file that is waiting, or else for the one on show."""
        if self.waiting:
            self._opening.start(Fitting(Request(self.waiting, Choices(**choices).snapshot())))
        else:
            self.choices.param.update(choices)

    def _on_tap(self, event: param.parameterized.Event) -> None:
        with self.acting():
            self.answer(point=tuple(event.new), column=None)

    def _open(self, request: Request) -> None:
        self.shelf.transfer = self.waiting = None
        self._opening.start(Fitting(request))

    def _tell_problem(self, event: param.parameterized.Event) -> None:
        with self.changing():
            self.notice = describe(*event.new)

    def _finish(self, job: Fitting, outcome: Scene | Exception) -> None:
        try:
            if isinstance(outcome, Scene):
                outcome.fit.claim(outcome.fit.path.stat().st_size)
        except OverloadError as error:
            outcome = error.with_traceback(None)
        if isinstance(outcome, Exception):
            self._fail(job, outcome)
            return
        self.scene, self._wants_evidence = outcome, True
        if job.previous is None:
            self._fitting.cancel()
            self._wanted, self.waiting = outcome.request, None
            self.unfolded.discard("unsuited")
            self.choices.load(outcome.request.choices)
            self.form.load({key: value for key, value in (outcome.request.model or {}).items() if value is not None})
            self._show_units(outcome)

    def _show_units(self, scene: Scene) -> None:
        """So that a number may be typed with the record's own unit."""
        units = {"band": scene.summary.frequency_unit, "window": plural(scene.summary.time_unit)}
        for name, keys in RANGES.items():
            for key in keys:
                self.choices.param[key].unit = units[name]

    def _fail(self, job: Fitting, error: Exception) -> None:
        source = job.request.source
        if isinstance(error, MissingRateError | NoOscillationError) and isinstance(source, Upload) and not job.previous:
            self.waiting, self.missing_rate, self.unseen = source, None, getattr(error, "cause", "")
            return
        self._tell(error, source)
        if job.previous:
            self._downloads = [each for each in self._downloads if each.fitting.request != job.request]
            self._return_to_scene()
        elif job.request != Request(source) and source is not self.waiting and not isinstance(error, OverloadError):
            self.notice += "\nShowing the record without those settings."
            self._open(Request(source))

    def _tell(self, error: Exception, source: Example | Upload) -> None:
        if isinstance(error, MissingRateError):
            reason = f"{source.name} does not hold its sample rate, so the Rate box cannot be empty."
        elif isinstance(error, NoOscillationError):
            reason = f"In {source.name}, {error.cause}. Pause the clip, and tap the object that swings."
        elif isinstance(error, SpectrumError):
            reason = f"{source.name} holds values against frequency, so it can only be fitted as a resonance curve."
        else:
            reason = explain(error, "" if source.name in str(error) else f"{source.name}: ", WAYS)
        self.notice = "\n".join(filter(None, [self.notice, reason]))

    def _finish_exporting(self, job: Exporting, outcome: tuple[str, str] | Exception) -> None:
        if isinstance(outcome, Exception):
            self._tell(outcome, job.fitting.request.source)
        else:
            self.layout.download(*outcome)

    def plot(self, name: str, picture: Picture, description: str) -> Plot:
        """For the template, so that a plot which is folded away costs nothing."""
        gestures = ("span", "tap") if name == "spectrum" else ("span",) if name in DRAGS else ()
        view = view_of(picture, name in UPPER, gestures)
        plot, built, shown = self._plots.get(name, (None, None, None))
        if plot is None or built is not view:  # another kind of record may have other layers under the same name
            plot = self._connect(name, Plot(view, description=description))
        if picture is not shown:
            plot.draw(fitted_to(picture, name in UPPER))
            self._plots[name] = plot, view, picture
        return plot

    def _connect(self, name: str, plot: Plot) -> Plot:
        def on_drag(event: param.parameterized.Event) -> None:
            with self.acting():
                self.choices.set_range(DRAGS[name], event.new)

        if name in DRAGS:
            plot.param.watch(on_drag, "span", onlychanged=False)
        if name == "spectrum":
            plot.param.watch(lambda event: self._choose_nearest(event.new[0]), "tap", onlychanged=False)
        return plot

    def _choose_nearest(self, frequency: float) -> None:
        if self.scene and (distances := [abs(mode.frequency - frequency) for mode in self.scene.summary.modes]):
            self.choices.mode = 1 + distances.index(min(distances))
