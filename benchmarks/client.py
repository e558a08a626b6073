"""A visitor without a browser. It speaks just enough of Bokeh's protocol, and so leaves the cores to the server."""

import asyncio
import json
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import WebSocketClientConnection, websocket_connect

PATIENCE = 300  # seconds


def _encoded(values: dict[str, Any]) -> dict[str, Any]:
    return {"type": "map", "entries": list(values.items())}


class Client:
    """`texts` and `query` are what the page would show."""

    def __init__(self, socket: WebSocketClientConnection) -> None:
        self.texts: dict[str, str] = {}
        self.query = ""
        self._socket = socket
        self._serial, self._answered = 0, -1
        self._shell: dict[str, str] = {}
        self._wanted: dict[str, int] | None = None

    @classmethod
    async def open(cls, port: int, query: str) -> Self:
        page = await AsyncHTTPClient(max_clients=100).fetch(
            f"http://127.0.0.1:{port}/?{query}", request_timeout=PATIENCE
        )
        token = re.search(r'"token":\s*"([^"]+)"', page.body.decode())[1]
        client = cls(await websocket_connect(f"ws://127.0.0.1:{port}/ws", subprotocols=["bokeh", token]))
        await client._receive()  # the server's greeting
        client._send("PULL-DOC-REQ", {})
        roots = json.loads(await client._receive())["doc"]["roots"]
        client._shell = next({"id": root["id"]} for root in roots if root["attributes"].get("name") == "shell")
        client._send_event("document_ready", {})
        await client.settle()
        return client

    def close(self) -> None:
        self._socket.close()

    async def act(self, action: str, key: str = "", value: str = "") -> float:
        """The seconds until the whole answer has come."""
        began = time.perf_counter()
        self._begin(action, key, value)
        await self.settle()
        return time.perf_counter() - began

    async def upload(self, path: Path) -> None:
        self._begin("upload", path.name, str(path.stat().st_size))
        with path.open("rb") as file:
            while True:
                await self._read_until(lambda: self._wanted or self._answered == self._serial)
                if not (wanted := self._wanted):
                    return
                self._wanted = None
                file.seek(wanted["start"])
                chunk = {"action": "chunk", "upload": wanted["upload"], "bytes": {"type": "bytes", "data": {"id": "0"}}}
                self._send_message(chunk, file.read(wanted["stop"] - wanted["start"]))

    async def settle(self) -> None:
        await self._read_until(lambda: self._answered == self._serial)

    def _begin(self, action: str, key: str, value: str) -> None:
        self._serial += 1
        self._send_message({"action": action, "key": key, "value": value, "serial": self._serial})

    def _send_message(self, message: dict[str, Any], buffer: bytes | None = None) -> None:
        self._send_event("data_event", {"model": self._shell, "data": _encoded(message)}, buffer)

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

    async def _receive(self) -> str:
        """One message's content. Its arrays are read and dropped."""
        header, _, content = [await self._frame() for _ in range(3)]
        header = json.loads(header)
        for _ in range(2 * header.get("num_buffers", 0)):
            await self._frame()
        if header["msgtype"] == "ERROR":
            raise RuntimeError(content)
        return content

    async def _frame(self) -> Any:
        if (frame := await self._socket.read_message()) is None:
            raise ConnectionError("the server closed the connection")
        return frame

    async def _read_until(self, condition: Callable[[], object]) -> None:
        async with asyncio.timeout(PATIENCE):
            while not condition():
                for event in json.loads(await self._receive()).get("events", []):
                    self._note(event)

    def _note(self, event: dict[str, Any]) -> None:
        match event:
            case {"attr": "texts", "new": texts}:
                self.texts = dict(texts.get("entries", []))
            case {"attr": "query", "new": query}:
                self.query = query
            case {"attr": "answered", "new": serial}:
                self._answered = serial
            case {"kind": "MessageSent", "msg_data": {"values": {"entries": values}}}:
                self._wanted = dict(dict(values)["data"]["entries"])
