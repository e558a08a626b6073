"""Buttons that record from the visitor's microphone or motion sensors."""

from collections.abc import Callable
from typing import Any, ClassVar

import param

from sdofdash.components.widgets import FileInput
from sdofdash.templates import script, stylesheet


class Recorder(FileInput):
    """A `FileInput` that can also make its file: a WAV of sound, or a CSV of motion with its time stamps.

    Nothing leaves the browser until the recording ends. `troubled` is given the sensor and the name of any problem.
    """

    most_bytes = param.Integer(doc="The size at which a recording stops by itself.")
    most_seconds = param.Number(600, doc="And the length.")
    shown = param.String(doc="The name of the file on show. If it is a recording, the browser keeps it.")

    _esm, _importmap = script("recorder")
    _stylesheets: ClassVar = [stylesheet("widgets", "recorder")]

    def __init__(
        self,
        offered: Callable[[str, int], None],
        received: Callable[[bytes | None], None],
        troubled: Callable[[str, str], None],
    ) -> None:
        super().__init__(offered, received)
        self._troubled = troubled
        self._kept: set[str] = set()
        self.unshown = ""  # the newest recording's name, until it has been on show

    @param.depends("shown", watch=True)
    def _on_shown(self) -> None:
        self.unshown = ""

    @property
    def can_save(self) -> bool:
        return self.shown in self._kept

    def download(self, name: str) -> None:
        """Have the browser download its recording of this `name`."""
        self._send_msg({"save": name})

    def _handle_msg(self, data: Any) -> None:
        if "problem" in data:
            self._troubled(data["sensor"], data["problem"])
        elif "recorded" in data:
            self._kept = self._kept & {self.shown} | {data["recorded"]}
            self.unshown = data["recorded"]
        else:
            super()._handle_msg(data)
