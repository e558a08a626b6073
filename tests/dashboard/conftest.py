"""A dashboard served on loopback, and Chromium to visit it."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from dashboard.visitor import Visitor
from playwright.sync_api import expect, sync_playwright

from sdofdash.explore.scene import warm_up

PATIENCE = 60  # seconds; only a broken page waits this long
SCRIPTS = Path(sys.executable).parent


@pytest.fixture(scope="session")
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        reason = "the browser tests need Chromium on PATH"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return path


@pytest.fixture(scope="module")
def browser(chromium):
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def serve(tmp_path_factory):
    """Runs an installed command on a free port, outside the checkout, and checks its log afterwards."""

    @contextmanager
    def serving(command, *arguments):
        warm_up()  # compiles here, where no timeout is running
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        log = tmp_path_factory.mktemp("server") / "log"
        with (
            log.open("w") as output,
            subprocess.Popen(
                [SCRIPTS / command, *arguments, f"--port={port}"],
                cwd=log.parent,
                stdout=output,
                stderr=output,
                # This layer aborts the process if a parallel kernel is entered from two threads.
                env=os.environ | {"NUMBA_THREADING_LAYER": "workqueue"},
            ) as server,
        ):
            try:
                _wait_for(server, port, log)
                yield port
            finally:
                server.terminate()
        assert "Traceback" not in log.read_text(), log.read_text()

    return serving


def _wait_for(server, port, log):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    pytest.fail(f"the server did not start:\n{log.read_text()}")


@pytest.fixture(scope="session")
def port(chromium, serve):
    with serve("sdof-dashboard", "--no-browser") as port:
        yield port


@pytest.fixture
def visit(browser):
    """Opens a URL. Any script error, or request to another host, fails the test."""
    visitors = []

    def open_page(url, width=1440, height=900, **options):
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(PATIENCE * 1000)
        visitors.append(Visitor(page, url, **options))
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.page.close()
        assert visitor.errors == []
        assert visitor.foreign_requests == []
