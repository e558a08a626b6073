"""A layout whose arrangement is HTML, and the one that also follows the browser's address."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import param
from panel.custom import Children
from panel.viewable import Viewable
from param.parameterized import no_instance_params

from sdofcore import Record
from sdofdash.components.base import Component
from sdofdash.templates import script, stylesheet


@no_instance_params
class Layout(Component):
    """Shows HTML, with Panel objects in its `<slot name="…">` elements.

    The browser changes only the elements that differ, so a page can be rendered afresh after every change.
    """

    html = param.String(doc="Trusted HTML, in which any visitor's text is already escaped.")
    css = param.String(doc="The style sheet of the HTML.")
    objects = Children()
    slots = param.List(item_type=str, doc="The name of each object's slot.")
    busy = param.Boolean(doc="Whether an answer is still being computed.")
    clicked = param.String(doc="The `data-click` attribute of the element that was clicked last.")

    _esm, _importmap = script("room")
    _stylesheets: ClassVar = [stylesheet()]
    _rename: ClassVar = {"clicked": None}
    _render_policy = "manual"  # or a new child would take the others out of the page for a moment, and the focus too

    def __init__(self, **params: Any) -> None:
        super().__init__(**{"sizing_mode": "stretch_width", "margin": 0} | params)
        self._children: dict[str, Viewable] = {}
        self._is_in_transit = False

    def arrange(self, html: str, children: Mapping[str, Viewable], **params: Any) -> None:
        """Change the `html`, the `children` by their slots' names, and any other `params`, together."""
        self._children = dict(children)
        # Panel loses a child that arrives while the browser is still building the layout's first ones.
        if not self._is_in_transit and (list(children) != self.slots or list(children.values()) != self.objects):
            params |= {"objects": list(children.values()), "slots": list(children)}
        self.param.update(html=html, **params)

    def hand_over(self) -> "Layout":
        """Call it when the layout is given to Panel to display."""
        self._is_in_transit = False
        self.arrange(self.html, self._children)
        self._is_in_transit = not self.acknowledged
        return self

    def download(self, filename: str, text: str) -> None:
        """Have the browser download `text` as the file `filename`."""
        self._send_msg({"filename": filename, "text": text})

    def download_samples(self, filename: str, header: str, record: Record) -> None:
        """The same for the times and values of a one-channel `record` as CSV, under the line `header`.

        The browser writes the rows, since millions of them would hold the server up for seconds.
        """
        samples = {"start": record.start, "sample_rate": record.sample_rate, "values": record.values.astype(float)}
        self._send_msg({"filename": filename, "text": header, "samples": samples})

    def _hear(self, message: dict[str, Any]) -> None:
        if self._is_in_transit:
            self._is_in_transit = False
            self.arrange(self.html, self._children)
        if "click" in message:
            self.clicked = message["click"]


@no_instance_params
class Router(Layout):
    """Handles links of the form `?…`, Back and Forward without loading the document again.

    `navigate` is given the query of each address that the visitor goes to, and whether that was by Back or Forward.
    """

    page = param.String(doc="The name of the page on show. Each keeps its own scroll position.")
    query = param.String(doc="The query for the address bar.")
    title = param.String(doc="The browser tab's title.")
    moves = param.Integer(doc="How often the server itself has gone to another page, which Back must then undo.")

    _esm, _importmap = script("router")

    def __init__(self, navigate: Callable[[str, bool], None], **params: Any) -> None:
        super().__init__(**params)
        self._navigate = navigate

    def _handle_msg(self, data: Any) -> None:
        if "ping" in data:
            self._send_msg({"pong": True})
        else:
            super()._handle_msg(data)

    def _hear(self, message: dict[str, Any]) -> None:
        super()._hear(message)
        if "query" in message:
            self._navigate(message["query"], "is_revisit" in message)
