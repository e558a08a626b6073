"""One visitor's file, choices and work in hand, and the actions that change them."""

import logging
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl

from sdofcore import MissingRateError
from sdofdash.data.choices import RANGES, Choices
from sdofdash.data.examples import EXAMPLES, Example
from sdofdash.data.export import export
from sdofdash.data.model import read_model
from sdofdash.data.scene import Request, Scene, compose, with_model
from sdofdash.data.upload import Transfer, Upload
from sdofdash.worker import Progress

# The scene, and the name and text of a file if one was asked for.
Outcome = tuple[Scene, tuple[str, str] | None]

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Job:
    request: Request
    previous: Scene | None
    download: str
    progress: Progress = field(default_factory=Progress)

    def run(self) -> Outcome:
        scene = with_model(compose(self.request, self.previous, self.progress), self.previous, self.progress)
        return scene, export(scene, self.download, self.progress) if self.download else None


class DataState:
    """`scene` is the last good result. Nothing replaces it but a job that succeeds."""

    def __init__(self, submit: Callable[[Job], None]) -> None:
        self._submit = submit
        self.scene: Scene | None = None
        self.job: Job | None = None
        self.transfer: Transfer | None = None
        self.lacks_rate: Upload | None = None
        self.notice = ""

    @property
    def request(self) -> Request | None:
        """The newest request for the record on show, which is the one that the controls change."""
        if self.scene is None:
            return None
        if self.job and self.job.request.source is self.scene.request.source:
            return self.job.request
        return self.scene.request

    def start(self, request: Request, download: str = "") -> None:
        self.cancel()
        self.job = Job(request, self.scene, download)
        self._submit(self.job)

    def open(self, source: Example | Upload) -> None:
        self.start(Request(source, Choices()))

    def cancel(self) -> None:
        if self.job:
            self.job.progress.cancel()
        self.job = self.transfer = self.lacks_rate = None

    def forget(self) -> None:
        self.cancel()
        self.scene = None

    def act(self, action: str, key: str, value: str, serial: int) -> None:
        """A bad value raises `ValueError` and changes nothing."""
        match action:
            case "source":
                self.open(EXAMPLES[value])
            case "upload":
                transfer = Transfer(key, int(value), serial)
                self.cancel()
                self.transfer = transfer
            case "give_rate" if self.lacks_rate:
                self.start(Request(self.lacks_rate, Choices().typed("rate", value)))
            case "cancel":
                self.cancel()
            case "download" if self.request:
                self.start(self.request, download=value)
            case "model" if self.request:
                self.start(replace(self.request, model=read_model(dict(parse_qsl(value)))))
            case "set" | "choose" | "channel" | "nearest" | "band" | "window" if self.scene and self.request:
                choices = _changed(self.request.choices, self.scene, action, key, value)
                # Other samples may not suit the model, and its refusal must not stand in the way of choosing them.
                same_samples = _samples(choices) == _samples(self.request.choices)
                self.start(Request(self.request.source, choices, self.request.model if same_samples else None))

    def receive(self, serial: int, chunk: bytes | None) -> None:
        if self.transfer and self.transfer.serial == serial:
            try:
                self.transfer.add(chunk)
            except ValueError:
                self.cancel()
                raise

    def finish(self, job: Job, outcome: Outcome | Exception) -> None:
        self.job = None
        source = job.request.source
        if not isinstance(outcome, Exception):
            self.scene = outcome[0]
            if not self.scene.examined:
                self.start(self.scene.request)
            return
        traceback.clear_frames(outcome.__traceback__)  # their variables hold the file's samples
        if isinstance(outcome, MissingRateError) and isinstance(source, Upload):
            self.lacks_rate = source
        else:
            self.notice = "\n".join(filter(None, [self.notice, _explain(outcome, job.request)]))
            if self.scene is None and isinstance(source, Example) and job.request != Request(source, Choices()):
                self.notice += "\nShowing the example without the link's settings."
                self.open(source)


def _samples(choices: Choices) -> Choices:
    """Those of the choices that decide which samples a model is fitted to."""
    return replace(choices, band_low=None, band_high=None, mode=None)


def _changed(choices: Choices, scene: Scene, action: str, key: str, value: str) -> Choices:
    channels = choices.channels or scene.channels
    match action:
        case "set" if key in ("quantity", "unit") and value:
            # A correction is meant for the ticked channels, and not for a force beside them.
            return replace(choices.typed(key, value), channels=channels)
        case "set":
            return choices.typed(key, value)
        case "choose":
            return choices.typed("mode", key)
        case "nearest" if scene.found.modes:
            distances = [abs(mode.frequency - float(value)) for mode in scene.found.modes]
            return replace(choices, mode=1 + distances.index(min(distances)))
        case "channel":
            ticked = {*channels, int(key)} if value else set(channels) - {int(key)}
            if not ticked:
                raise ValueError("At least one channel must stay ticked. Tick another first.")
            return replace(choices, channels=tuple(sorted(ticked)), mode=None)
        case _ if action in RANGES:
            low, _, high = value.partition(",")
            return choices.ranged(action, (float(low), float(high)) if value else None)
    return choices


def _explain(error: Exception, request: Request) -> str:
    name = request.source.name
    if isinstance(error, ValueError):
        return str(error) if name in str(error) else f"{name}: {error}"
    logger.error("Could not analyse a record with %s", request.choices, exc_info=error)
    return f"{name} could not be analysed; the server's log says why."
