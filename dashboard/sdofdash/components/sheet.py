"""A layout whose HTML has boxes of its own, for a table with too many of them to make each a widget."""

from collections.abc import Callable
from typing import Any

import param
from param.parameterized import no_instance_params

from sdofdash.components.layout import Layout
from sdofdash.templates import script


@no_instance_params
class Sheet(Layout):
    """`typed` is given the `data-field` and the text of each box or menu that the visitor changes.

    The tab keeps the `memo` through a reload, and at the start hands it, or None, to `restored`. `request` and
    `received` are a `FileInput`'s, for the files that the tab keeps for Your data.
    """

    memo = param.String(doc="JSON for the tab to keep.")
    secret = param.String(doc="The teacher's key, which `data-copy` copies in a link. It is never in the HTML.")

    _esm, _importmap = script("sheet")

    def __init__(
        self,
        typed: Callable[[str, str], None],
        restored: Callable[[Any], None],
        received: Callable[[bytes | None], None],
        **params: Any,
    ) -> None:
        super().__init__(**params)
        self._typed, self._restored, self._received = typed, restored, received
        self._asked = (0, 0)

    def request(self, serial: int, start: int, stop: int) -> None:
        self._asked = serial, start
        self._send_msg({"file": serial, "start": start, "stop": stop})

    def _hear(self, message: dict[str, Any]) -> None:
        super()._hear(message)
        if "kept" in message:
            self._restored(message["kept"])
        elif "field" in message:
            self._typed(message["field"], message["text"])
        elif "bytes" in message and (message["file"], message["start"]) == self._asked:
            self._asked = (0, 0)
            self._received(message["bytes"])
