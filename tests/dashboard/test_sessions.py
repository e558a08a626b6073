"""Visitors arriving at a server and leaving it."""

import asyncio
import gc

from bokeh.document import Document
from bokeh.io.doc import patch_curdoc
from bokeh.models import ImportedStyleSheet
from client import Client
from panel import state
from panel.io.server import get_server
from servers import free_port
from tornado.httpclient import AsyncHTTPClient

from sdofdash.app import add_navigation, create_app
from sdofdash.explore.page import ExplorePage
from sdofdash.work.limits import LIMITS


def live_pages():
    gc.collect()
    return sum(type(each) is ExplorePage for each in gc.get_objects())


def test_visitors_get_their_own_answers_fill_the_server_and_leave_nothing_behind(monkeypatch):
    monkeypatch.setattr(LIMITS, "visitors", 2)

    async def visit(port):
        async def page():
            return (await AsyncHTTPClient().fetch(f"http://127.0.0.1:{port}/", request_timeout=300)).body.decode()

        timing = {"check_unused_sessions_milliseconds": 50, "unused_session_lifetime_milliseconds": 10**6}
        server = get_server({"/": create_app}, port=port, address="127.0.0.1", **timing)
        server.start()
        before = live_pages()
        clients = [await Client.open(port, "segments=100") for _ in range(2)]
        await asyncio.gather(clients[0].act("set", "omega_n", "200"), clients[1].act("set", "omega_n", "600"))
        assert [round(float(client.texts["omega_n"]), -2) for client in clients] == [200, 600]
        assert "as many visitors as it can take" in await page()

        for client in clients:
            client.close()
        async with asyncio.timeout(60):
            # The refused visitor never connected, and so is still awaited.
            while len(server.get_sessions("/")) > 1 or live_pages() > before:
                await asyncio.sleep(0.2)
        (await Client.open(port, "segments=1")).close()
        server.stop()

    asyncio.run(visit(free_port()))


def test_a_session_that_no_page_request_made_takes_no_style_from_another_host(monkeypatch):
    """As when the websocket reaches another process than the page came from."""
    monkeypatch.setattr(state, "onload", lambda callback: None)  # there is no browser to load
    document = Document()
    with patch_curdoc(document):
        add_navigation(ExplorePage({}).template).server_doc(document)
    urls = [sheet.url for sheet in document.select({"type": ImportedStyleSheet})]
    assert urls
    assert [url for url in urls if "//" in url] == []
