"""The worker, the page's recovery from errors, and the command's refusals."""

import asyncio
import socket
import threading

import panel as pn
import pytest
from bokeh.document import Document
from bokeh.io.doc import patch_curdoc

from sdofdash.cli import main
from sdofdash.explore import page as page_module
from sdofdash.explore.scene import compose
from sdofdash.worker import Worker


def test_the_worker_skips_overtaken_requests_and_ends_on_the_last():
    started, release = threading.Event(), threading.Event()
    delivered = []

    def compute(request):
        started.set()
        release.wait()
        return -request

    async def drag():
        finished = asyncio.Event()

        async def deliver(request, outcome):
            delivered.append(outcome)
            if request == 9:
                finished.set()

        worker = Worker(compute, deliver)
        worker.submit(0)
        await asyncio.to_thread(started.wait)
        for value in range(1, 10):
            await asyncio.to_thread(worker.submit, value)
        release.set()
        await asyncio.wait_for(finished.wait(), 60)

    asyncio.run(drag())
    assert delivered == [0, -9]


def test_the_worker_ticks_while_a_computation_lasts():
    ticked = threading.Event()

    async def wait_for_a_tick():
        delivered = asyncio.Queue()

        async def tick():
            ticked.set()

        worker = Worker(ticked.wait, lambda request, outcome: delivered.put(outcome), tick)
        worker.submit(60)
        return await delivered.get()

    assert asyncio.run(wait_for_a_tick()) is True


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


def test_a_busy_port_is_reported_with_the_way_out():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit, match="--port"):
        main(["--no-browser", f"--port={taken.getsockname()[1]}"])


def test_an_impossible_port_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["--port=70000"])
    assert "1 to 65535" in capsys.readouterr().err
