"""One visitor's file, choices and work in hand, and the actions that change them."""

from collections.abc import Callable
from dataclasses import replace
from urllib.parse import parse_qsl

from sdofcore import MissingRateError
from sdofdash.data.choices import RANGES, Choices
from sdofdash.data.examples import EXAMPLES, Example
from sdofdash.data.job import Job, Outcome
from sdofdash.data.model import read_model
from sdofdash.data.scene import Request, Scene
from sdofdash.data.upload import Transfer, Upload
from sdofdash.work.errors import OverloadError, explain


class DataState:
    """`scene` is the last good result. Nothing replaces it but a job that succeeds.

    `submit` is given each job to run, or None to stop the one in hand.
    """

    def __init__(self, submit: Callable[[Job | None], None]) -> None:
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
        if self.job and self.job.request.source == self.scene.request.source:
            return self.job.request
        return self.scene.request

    @property
    def has_upload(self) -> bool:
        sources = [each.request.source for each in (self.job, self.scene) if each]
        return bool(self.transfer or self.lacks_rate) or any(isinstance(source, Upload) for source in sources)

    def start(self, request: Request, download: str = "") -> None:
        self.cancel()
        self.job = Job(request, self.scene, download)
        self._submit(self.job)

    def cancel(self) -> None:
        if self.job:
            self._submit(None)
        self.job = self.transfer = self.lacks_rate = None

    def forget(self) -> None:
        self.cancel()
        self.scene = None

    def act(self, action: str, key: str, value: str, serial: int) -> None:
        """A bad value raises `ValueError` and changes nothing."""
        match action:
            case "source":
                self.start(Request(EXAMPLES[value]))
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
                request = replace(self.request, choices=_changed(self.request.choices, self.scene, action, key, value))
                # Other samples may not suit the model, and its refusal must not stand in the way of choosing them.
                same_samples = request.of_samples() == self.request.of_samples()
                self.start(request if same_samples else replace(request, model=None))

    def receive(self, serial: int, chunk: bytes | None) -> None:
        if self.transfer and self.transfer.serial == serial:
            try:
                self.transfer.add(chunk)
            except (ValueError, OverloadError):
                self.cancel()
                raise

    def finish(self, job: Job, outcome: Outcome | Exception) -> None:
        self.job = None
        if isinstance(outcome, Exception):
            self._fail(job.request, outcome)
            return
        scene = outcome[0]
        try:
            scene.fit.claim(scene.fit.path.stat().st_size)
        except OverloadError as error:
            self._fail(job.request, error)
            return
        self.scene = scene
        if not scene.examined:
            self.start(scene.request)

    def _fail(self, request: Request, error: Exception) -> None:
        source = request.source
        if isinstance(error, MissingRateError) and isinstance(source, Upload):
            self.lacks_rate = source
            return
        reason = explain(error, "" if source.name in str(error) else f"{source.name}: ")
        self.notice = "\n".join(filter(None, [self.notice, reason]))
        link_is_at_fault = isinstance(source, Example) and request != Request(source)
        if self.scene is None and link_is_at_fault and not isinstance(error, OverloadError):
            self.notice += "\nShowing the example without the link's settings."
            self.start(Request(source))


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
        case "nearest" if scene.frequencies:
            distances = [abs(frequency - float(value)) for frequency in scene.frequencies]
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
