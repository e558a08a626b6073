"""The HTML around a page's figures, and the one component that keeps it in step with the server."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import panel as pn
import param
from bokeh.document import Document
from bokeh.models import CustomJS, Plot
from panel.custom import JSComponent
from panel.io.resources import LOCAL_DIST
from panel.io.state import set_curdoc

from sdofdash.assets import TEMPLATES, read_asset

# The URL keys that the link to the Methods page takes along from Explore.
SYSTEM_KEYS = ("omega_n", "zeta", "noise", "seed")


class Shell(JSComponent):
    """Drives the page's plain HTML: controls, text, address bar and downloads.

    One model in place of dozens of widgets spares Bokeh a layout pass for each of them, and all
    text reaches the page as `textContent`, where markup is inert.
    """

    sliders = param.List(doc="The controls, each from `Control.describe`.")
    values = param.Dict(default={}, doc="What each control shows, by key.")
    texts = param.Dict(default={}, doc="The text of each `data-text` element. Empty text hides `data-if`.")
    lists = param.Dict(default={}, doc="The rows of each `data-list` element, as the text of each `data-cell`.")
    progress = param.Number(default=0, doc="The share of the work in hand that is done; 0 if that is unknown.")
    query = param.String(doc="The query for the address bar.")
    answered = param.Integer(default=-1, doc="The serial number of the last action whose result is shown.")

    _esm = "\n".join(map(read_asset, ("lists.js", "files.js", "shell.js")))

    def __init__(self, on_action: Callable[[dict[str, Any]], None]) -> None:
        super().__init__(width=0, height=0, margin=0)
        self._on_action = on_action

    def _handle_msg(self, data: Any) -> None:
        if data["action"] == "ping":
            self._send_msg({"pong": True})
        else:
            self._on_action(data)

    def download(self, filename: str, text: str) -> None:
        self._send_msg({"filename": filename, "text": text})

    def ask_for_chunk(self, upload: int, start: int, stop: int) -> None:
        """The browser answers with a `chunk` action that holds these bytes of the file it offered."""
        self._send_msg({"upload": upload, "start": start, "stop": stop})


def send_action(action: str, value: str) -> CustomJS:
    """Makes a figure's event an action like a button's. `value` is JavaScript, in which `event` is that event."""
    detail = f"{{action: '{action}', value: String({value})}}"
    return CustomJS(code=f"const event = cb_obj; document.dispatchEvent(new CustomEvent('act', {{detail: {detail}}}))")


class _Template(pn.Template):
    def server_doc(self, doc: Document | None = None, *args: Any, **options: Any) -> Document:
        document = doc or pn.state.curdoc or Document()
        # Bokeh would reconnect to a new session, whose models the page does not know. A reload is the way back.
        document.config.reconnect_session = document.config.notify_connection_status = False
        # A session that the websocket opens, as in another process than the page's, would take styles from a CDN.
        document.template_variables["dist_url"] = LOCAL_DIST
        with document.models.freeze():  # or Bokeh walks every model again for each root that is added
            return super().server_doc(document, *args, **options)


def lay_out(
    page: str, shell: Shell, figures: Mapping[str, Plot | pn.pane.Bokeh], styles: Sequence[str] = (), **variables: Any
) -> pn.Template:
    """Fill `<page>.html`. Each figure is a root of its own, so that one's layout never disturbs another's.

    `styles` names other pages whose style sheets come before this page's own.
    """
    template = _Template(read_asset("shell.html"))
    template.add_panel("shell", shell)
    for name, figure in figures.items():
        template.add_panel(name, figure if isinstance(figure, pn.pane.Bokeh) else pn.pane.Bokeh(figure))
    style = "".join(read_asset(f"{name}.css") for name in dict.fromkeys(["shell", *styles, page]))
    for name, value in {
        "page": page,
        "content": TEMPLATES.get_template(f"{page}.html"),
        "style": style,
        "connection_script": read_asset("connection.js"),
        "system_keys": SYSTEM_KEYS,
        **variables,
    }.items():
        template.add_variable(name, value)
    return template


async def update_page(document: Document, update: Callable[[], None]) -> None:
    """Run `update` under the document's lock and send all its changes as one message."""
    done = asyncio.Event()
    # Bokeh keeps a finished callback in a cycle, which would hold on to a visitor's record.
    pending = [update]

    # A coroutine, so that every version of Bokeh runs it on the event loop.
    async def run() -> None:
        try:
            with set_curdoc(document), pn.io.hold(document):
                pending.pop()()
        finally:
            done.set()

    document.add_next_tick_callback(cast(Any, run))  # Bokeh's annotation leaves coroutines out
    await done.wait()
