"""The Explore page's recovery from errors."""

import asyncio

import panel as pn
from bokeh.document import Document
from bokeh.io.doc import patch_curdoc

from sdofdash.explore import page as page_module
from sdofdash.explore.scene import compose


def test_an_error_leaves_the_last_good_view_and_says_why(monkeypatch):
    def compose_or_refuse(request, previous):
        if request.settings.zeta > 0.5:
            raise ValueError("the record is constant")
        return compose(request, previous)

    async def update_at_once(document, update):
        update()

    monkeypatch.setattr(page_module, "update_page", update_at_once)
    monkeypatch.setattr(pn.state, "onload", lambda callback: None)  # there is no browser to load

    async def set_zeta(page, text, serial):
        page.shell._handle_msg({"action": "set", "key": "zeta", "value": text, "serial": serial})
        async with asyncio.timeout(300):
            while page.shell.answered != serial:
                await asyncio.sleep(0.01)

    async def visit():
        document = Document()
        with patch_curdoc(document):
            page = page_module.ExplorePage({"segments": "5"}, compose=compose_or_refuse)
        await page.start()
        await set_zeta(page, "0.2", 1)
        good = page.scene.pictures
        await set_zeta(page, "0.9", 2)
        assert all(page.scene.pictures[name] is good[name] for name in good)
        assert "the record is constant" in page.shell.texts["notice"]
        assert page.shell.values["zeta"] == "0.2"
        assert "zeta=0.2&" in page.shell.query

    asyncio.run(visit())
