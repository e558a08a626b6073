"""A visitor without a browser. It speaks just enough of Bokeh's protocol, and so leaves the cores to the server."""

import asyncio
import json
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from bs4 import BeautifulSoup
from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import WebSocketClientConnection, websocket_connect

PATIENCE = 300  # seconds


def _encoded(values: dict[str, Any]) -> dict[str, Any]:
    return {"type": "map", "entries": list(values.items())}


class Client:
    """It visits one page, and keeps the attributes of every model that the server sends."""

    def __init__(self, socket: WebSocketClientConnection) -> None:
        self._socket = socket
        socket.protocol.set_nodelay(True)  # as browsers do, or a message's later frames would wait 40 ms
        self._models: dict[str, dict[str, Any]] = {}
        self._serial = 0
        self._wanted: dict[str, int] | None = None

    @classmethod
    async def open(cls, port: int, query: str) -> Self:
        page = await AsyncHTTPClient(max_clients=100).fetch(
            f"http://127.0.0.1:{port}/?{query}", request_timeout=PATIENCE
        )
        token = re.search(r'"token":\s*"([^"]+)"', page.body.decode())[1]
        request = HTTPRequest(f"ws://127.0.0.1:{port}/ws", connect_timeout=PATIENCE, request_timeout=PATIENCE)
        client = cls(await websocket_connect(request, subprotocols=["bokeh", token]))
        await client._receive()  # the server's greeting
        client._send("PULL-DOC-REQ", {})
        await client._receive()
        # In this order, as from a browser that shows the page's text before it has drawn the rest.
        settled = asyncio.ensure_future(client.settle())
        await asyncio.sleep(0)
        client._send_event("document_ready", {})
        await settled
        return client

    def close(self) -> None:
        self._socket.close()

    def text(self, selector: str) -> str:
        """What the page shows in the elements that match."""
        html = BeautifulSoup(self._component("Layout")[1]["html"], "html.parser")
        return " ".join(element.get_text().strip() for element in html.select(selector))

    async def type(self, key: str, text: str) -> float:
        """Type in the box of the setting `key`. Returns the seconds until the whole answer has come."""
        began = time.perf_counter()
        self._send_message(self._component("Slider", "Field", key=key)[0], {"input": text, "number": self._serial})
        await self.settle()
        return time.perf_counter() - began

    async def upload(self, path: Path) -> None:
        chooser, size = self._component("Recorder")[0], path.stat().st_size
        self._send_message(chooser, {"name": path.name, "size": size, "serial": 1})
        with path.open("rb") as file:
            while file.tell() < size:
                await self._read_until(lambda: self._wanted)
                wanted, self._wanted = self._wanted, None
                chunk = {"serial": 1, "start": wanted["start"], "bytes": {"type": "bytes", "data": {"id": "0"}}}
                self._send_message(chooser, chunk, file.read(wanted["stop"] - wanted["start"]))
        await self.settle()

    async def settle(self) -> None:
        self._serial += 1
        layout, state = self._component("Layout")
        self._send_message(layout, {"number": self._serial})
        await self._read_until(lambda: state.get("acknowledged") == self._serial and not state.get("busy"))

    def _component(self, *classes: str, key: str | None = None) -> tuple[str, dict[str, Any]]:
        """A component's id, and its parameters."""
        found = ((id, each["data"]) for id, each in self._models.items() if each.get("class_name") in classes)
        return next((id, state) for id, state in found if key in (None, state.get("key")))

    def _send_message(self, component: str, message: dict[str, Any], buffer: bytes | None = None) -> None:
        self._send_event("data_event", {"model": {"id": component}, "data": _encoded(message)}, buffer)

    def _send_event(self, name: str, values: dict[str, Any], buffer: bytes | None = None) -> None:
        event = {"type": "event", "name": name, "values": _encoded(values)}
        self._send(
            "PATCH-DOC", {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}]}, buffer
        )

    def _send(self, kind: str, content: dict[str, Any], buffer: bytes | None = None) -> None:
        header = {"msgid": "0", "msgtype": kind, "num_buffers": int(buffer is not None)}
        for part in (header, {}, content):
            self._socket.write_message(json.dumps(part))
        if buffer is not None:
            self._socket.write_message(json.dumps({"id": "0"}))
            self._socket.write_message(buffer, binary=True)

    async def _receive(self) -> None:
        """One message. Its arrays are read and dropped."""
        header, _, content = [await self._frame() for _ in range(3)]
        header = json.loads(header)
        for _ in range(2 * header.get("num_buffers", 0)):
            await self._frame()
        if header["msgtype"] == "ERROR":
            raise RuntimeError(content)
        json.loads(content, object_hook=self._note)

    async def _frame(self) -> Any:
        if (frame := await self._socket.read_message()) is None:
            raise ConnectionError("the server closed the connection")
        return frame

    async def _read_until(self, condition: Callable[[], object]) -> None:
        async with asyncio.timeout(PATIENCE):
            while not condition():
                await self._receive()

    def _note(self, node: dict[str, Any]) -> Any:
        match node:
            case {"type": "object", "id": id, "attributes": attributes}:
                return self._models.setdefault(id, attributes)
            case {"kind": "ModelChanged", "model": {"id": id}, "attr": name, "new": value}:
                self._models.setdefault(id, {})[name] = value
            case {"type": "map", "entries": [["serial", _], ["start", start], ["stop", stop]]}:
                self._wanted = {"start": start, "stop": stop}
        return node
