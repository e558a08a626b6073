"""Buttons that open a visitor's files, or record one from the microphone, the motion sensors or the camera."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import param
from param.parameterized import no_instance_params

from sdofdash.components.base import Component
from sdofdash.templates import script, stylesheet


@dataclass(frozen=True)
class Offer:
    """A file that the browser holds. A later one has a higher `serial`."""

    serial: int
    name: str
    size: int
    recorded: bool = False


@no_instance_params
class FileInput(Component):
    """A button that opens a file, as does a drop anywhere while the button shows.

    The tab keeps its `files` and the `memo` through a reload, until they are forgotten, and then hands the memo to
    `restored`. `offered` is given each new file. Nothing of a file is sent until `request` asks; `received` is then
    given at most those bytes, or None if the browser could not read them.
    """

    label = param.String()
    multiple = param.Boolean(doc="Whether it takes many files at once, and folders.")
    shelf = param.String(doc="The name under which the tab keeps the files, such as the page's key.")
    memo = param.String(doc="JSON for the tab to keep, such as the choices made for each file.")

    _esm, _importmap = script("file_input")
    _stylesheets: ClassVar = [stylesheet("widgets")]

    def __init__(
        self,
        offered: Callable[[Offer], None],
        received: Callable[[bytes | None], None],
        restored: Callable[[Any], None],
        **params: Any,
    ) -> None:
        super().__init__(margin=0, sizing_mode="stretch_width", **params)
        self._offered, self._received, self._restored = offered, received, restored
        self.files: dict[int, Offer] = {}
        self._asked = (0, 0)

    def request(self, serial: int, start: int, stop: int) -> None:
        """Ask for a file's bytes from `start` up to `stop`. Any earlier request's answer is dropped."""
        self._asked = serial, start
        self._send_msg({"serial": serial, "start": start, "stop": stop})

    def download(self, serial: int) -> None:
        self._send_msg({"save": serial, "name": self.files[serial].name})

    def forget(self, serial: int) -> None:
        del self.files[serial]
        self._send_msg({"forget": serial})

    def _hear(self, message: dict[str, Any]) -> None:
        if "kept" in message:
            self.files = {each["serial"]: Offer(**each) for each in message["kept"]}
            self._restored(message["memo"])
        elif "name" in message:
            offer = self.files[message["serial"]] = Offer(**message)
            self._offered(offer)
        elif (message["serial"], message["start"]) == self._asked:
            self._asked = (0, 0)
            self._received(message["bytes"])


class Recorder(FileInput):
    """A `FileInput` that can also make its file: a WAV of sound, a CSV of motion with its time stamps, or a video.

    Nothing leaves the browser until the recording ends.
    """

    most_bytes = param.Integer(doc="The size at which a recording stops by itself.")
    most_seconds = param.Number(600, doc="And the length.")
    problem = param.Parameter(doc="The sensor and the name of the last problem with it.")
    filming = param.Event(doc="Triggered when the camera opens.")

    _esm, _importmap = script("recorder")
    _stylesheets: ClassVar = [stylesheet("widgets", "recorder")]
    _rename: ClassVar = {"problem": None, "filming": None}

    def _hear(self, message: dict[str, Any]) -> None:
        if "problem" in message:
            self.problem = message["sensor"], message["problem"]
        elif "filming" in message:
            self.filming = True
        else:
            super()._hear(message)
