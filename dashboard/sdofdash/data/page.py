"""Wires the Your data page: the browser's actions change the state, and the state is shown."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any
from urllib.parse import urlencode

import panel as pn
from bokeh.events import SelectionGeometry, Tap
from bokeh.io import curdoc

from sdofcore import FILE_SUFFIXES, MAX_FILE_SAMPLES
from sdofdash.data.choices import QUANTITIES, read_choices
from sdofdash.data.examples import EXAMPLES, Example
from sdofdash.data.job import Job, Outcome
from sdofdash.data.model import SUPPORTS, TAKE_A_BEAM, TAKE_A_FORCE, read_model
from sdofdash.data.scene import Request, Scene
from sdofdash.data.state import DataState
from sdofdash.data.upload import upload_limit
from sdofdash.links import read_choice
from sdofdash.models.catalogue import ESTIMATORS
from sdofdash.plots.modal import mode_views, record_views
from sdofdash.plots.ranges import allow_dragging
from sdofdash.plots.training import loss_texts
from sdofdash.shell import Shell, lay_out, send_action, update_page
from sdofdash.study.findings import Gallery
from sdofdash.work.errors import OverloadError
from sdofdash.work.jobs import Runner
from sdofdash.work.process import start_a_spare
from sdofdash.work.progress import Progress

# The range that a drag across each view chooses.
DRAGS = {"signal": "window", "spectrum": "band", "peak": "band"}


class DataPage:
    def __init__(self, query: Mapping[str, str], complaints: Sequence[str] = ()) -> None:
        self.state = DataState(self._submit)
        self._runner: Runner | None = None
        self._serial = 0
        self._document = curdoc()
        self._open_link(query, complaints)
        self._following_link = self.state.job is not None

        self.views = record_views() | mode_views()
        self.shell = Shell(self._on_message)
        self.gallery = Gallery(width=0, height=0, margin=0)
        model = self.state.job.request.model if self.state.job else None
        self.template = lay_out(
            "data",
            self.shell,
            {name: view.figure for name, view in self.views.items()},
            ["fitted"],
            estimators=ESTIMATORS,
            take_a_force=TAKE_A_FORCE,
            take_a_beam=TAKE_A_BEAM,
            supports=SUPPORTS,
            model=model.texts() if model else {},
            examples=EXAMPLES,
            quantities=QUANTITIES,
            suffixes=sorted(FILE_SUFFIXES),
            limits=f"{upload_limit()} and {MAX_FILE_SAMPLES // 10**6} million samples",
            linked=self._following_link,
        )
        self.template.add_panel("gallery", self.gallery)
        self._show_work()
        self._connect()

    def _open_link(self, query: Mapping[str, str], complaints: Sequence[str]) -> None:
        if "example" in query:
            key, unknown = read_choice(query, "example", EXAMPLES)
            choices, refused = read_choices(query)
            try:
                model = read_model(query)
            except ValueError as error:
                model, refused = None, [*refused, f"In the link, the model is left out. {error}"]
            complaints = [*complaints, *unknown, *refused]
            self.state.start(Request(EXAMPLES[key], choices, model))
        self.state.notice = "\n".join(complaints)

    def _connect(self) -> None:
        for name, action in DRAGS.items():
            allow_dragging(self.views[name])
            dragged = send_action(action, "[event.geometry.x0, event.geometry.x1]")
            self.views[name].figure.js_on_event(SelectionGeometry, dragged)
        self.views["spectrum"].figure.js_on_event(Tap, send_action("nearest", "event.x"))
        # Frees the upload at once: the page itself is held in cycles until the collector comes.
        self._document.on_session_destroyed(lambda _: self.state.forget())
        start_a_spare()
        pn.state.onload(self.start)

    async def start(self) -> None:
        """Work from now on. Panel can drop changes made before the browser has loaded."""
        self._runner = Runner(self._deliver, partial(update_page, self._document, self._show_work))
        self._runner.start(self.state.job)
        await update_page(self._document, self._show_state)

    def _submit(self, job: Job | None) -> None:
        if self._runner:
            self._runner.start(job)

    def _on_message(self, message: dict[str, Any]) -> None:
        state, action = self.state, message["action"]
        try:
            if action == "chunk":
                state.receive(message["upload"], message["bytes"])
            else:
                state.notice, self._serial = "", message["serial"]  # "dismiss" does nothing else
                state.act(action, message["key"], message["value"], self._serial)
        except (ValueError, OverloadError) as error:
            state.notice = str(error)
        if state.transfer and state.transfer.serial == message.get("upload", self._serial):
            if state.transfer.complete:
                state.start(Request(state.transfer.upload))
            else:
                self.shell.ask_for_chunk(state.transfer.serial, *state.transfer.next_chunk())
        with pn.io.hold(self._document):
            self._show_state()

    async def _deliver(self, job: Job, outcome: Outcome | Exception) -> None:
        await update_page(self._document, partial(self._show_outcome, job, outcome))

    def _show_outcome(self, job: Job, outcome: Outcome | Exception) -> None:
        if job is not self.state.job:  # cancelled or overtaken
            return
        self.state.finish(job, outcome)
        if not isinstance(outcome, Exception) and outcome[0] is self.state.scene:
            scene, file = outcome
            for name, picture in scene.pictures.items():
                self.views[name].show(picture)
            self.gallery.plots = json.dumps(scene.modelled.plots if scene.modelled else [])
            if file:
                self.shell.download(*file)
        self._show_state()

    def _show_state(self) -> None:
        state, scene = self.state, self.state.scene
        self._following_link &= state.job is not None
        self._show_work()
        if scene:
            lists = scene.lists | (scene.modelled.lists if scene.modelled else {})
            self.shell.param.update(values=_values(scene), query=_link(scene.request), lists=lists)
        if not (state.job or state.transfer):
            self.shell.answered = self._serial

    def _show_work(self) -> None:
        """The texts, with how far any work has come."""
        state = self.state
        progress = Progress(stage="")
        if state.transfer:
            progress = Progress(f"Receiving {state.transfer.upload.name}", state.transfer.fraction)
        elif state.job:
            progress = self._runner.progress if self._runner else Progress()
        texts = _texts(state.scene) if state.scene else {}
        texts |= loss_texts(progress.losses)
        texts["upload"] = "yes" if state.has_upload else ""  # which a reload cannot restore
        texts["no_welcome"] = "yes" if state.scene or self._following_link else ""
        asking = state.lacks_rate.name if state.lacks_rate else ""
        self.shell.param.update(
            texts=texts | {"work": progress.stage, "notice": state.notice, "lacks_rate": asking},
            progress=progress.fraction,
        )


def _texts(scene: Scene) -> dict[str, str]:
    source = scene.request.source
    texts = scene.texts | (scene.modelled.texts if scene.modelled else {})
    return texts | {"name": source.name, "about": source.about if isinstance(source, Example) else ""}


def _values(scene: Scene) -> dict[str, str]:
    source = scene.request.source
    key = source.key if isinstance(source, Example) else ""
    return {"rate": scene.texts["rate"], **scene.request.choices.texts(), "source": key}


def _link(request: Request) -> str:
    """An upload cannot be linked to, and nothing about it goes in the browser's history."""
    if isinstance(request.source, Example):
        model = request.model.texts() if request.model else {}
        return urlencode({"page": "data", "example": request.source.key, **request.choices.texts(), **model})
    return "page=data"
