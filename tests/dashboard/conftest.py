"""A dashboard served on loopback, and Chromium to visit it."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from dashboard.visitor import Visitor
from playwright.sync_api import expect, sync_playwright
from scipy.io import wavfile
from servers import free_port
from waiting import PATIENCE

from sdofdash.pages.explore.scene import opening_scene

SCRIPTS = Path(sys.executable).parent
HOST = "lectern.test"  # which the browser takes for another computer
HISS = 0.01  # the standard deviation of what its microphone hears
RUNNING = ExitStack()


def program(*names):
    """The path of a program that goes by one of these names. Without it a test skips, unless CI is set."""
    folders = f"{os.environ['PATH']}{os.pathsep}/usr/sbin"
    path = next(filter(None, (shutil.which(name, path=folders) for name in names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {names[0]} on PATH")
    return path


@pytest.fixture(scope="session")
def chromium():
    return program("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(autouse=True)
def examples_are_fitted_once(monkeypatch, identify_once):
    monkeypatch.setattr("sdofdash.pages.data.job.identify", identify_once)


@pytest.fixture(scope="session")
def browser_options(chromium, tmp_path_factory):
    hiss = tmp_path_factory.mktemp("microphone") / "hiss.wav"
    wavfile.write(hiss, 44_100, np.random.default_rng(1).normal(0, 2**15 * HISS, 7 * 44_100).astype(np.int16))
    # A list of features replaces Playwright's own, so that is read first.
    with sync_playwright() as playwright:
        plain = playwright.chromium.launch(executable_path=chromium)
        command = plain.new_browser_cdp_session().send("SystemInfo.getInfo")["commandLine"]
    unwanted = [*re.findall(r"--disable-features=(\S+)", command), "WebUIOmniboxPopup", "WebUIOmniboxAimPopup"]
    return (
        f"--disable-features={','.join(unwanted)}",  # the address bar's menus cost every window most of a second
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={hiss}",
        f"--host-resolver-rules=MAP {HOST} 127.0.0.1",
        "--no-proxy-server",
        "--ignore-certificate-errors",
    )


@cache
def _launch(path, options):
    RUNNING.callback(_launch.cache_clear)
    expect.set_options(timeout=PATIENCE * 1000)
    return RUNNING.enter_context(sync_playwright()).chromium.launch(executable_path=path, args=options)


@pytest.fixture
def browser(chromium, browser_options, request):
    request.config.add_cleanup(RUNNING.close)
    return _launch(chromium, browser_options)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(nextitem):
    """Chromium stays for as long as the next test wants it. Meanwhile no test could start an event loop of its own."""
    try:
        return (yield)
    finally:
        if "browser" not in getattr(nextitem, "fixturenames", ()):
            RUNNING.close()


@pytest.fixture(scope="session")
def serve(tmp_path_factory):
    """Runs an installed command outside the checkout until it listens on `port`, and checks its log afterwards."""

    @contextmanager
    def serving(command, *arguments, port, address="127.0.0.1", env=None, folder=None):
        opening_scene()  # compiles here, where no timeout is running
        log = tmp_path_factory.mktemp("server") / "log"
        with (
            log.open("w") as output,
            subprocess.Popen(
                [SCRIPTS / command, *arguments],
                cwd=folder or log.parent,
                stdout=output,
                stderr=output,
                # This layer aborts the process if a parallel kernel is entered from two threads.
                env=os.environ | {"NUMBA_THREADING_LAYER": "workqueue"} | (env or {}),
            ) as server,
        ):
            try:
                _wait_for(server, (address, port), log)
                server.log = log
                yield server
            finally:
                server.terminate()
        assert "Traceback" not in log.read_text(), log.read_text()

    return serving


def _wait_for(server, address, log):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(address) == 0:
                return
        time.sleep(0.05)
    pytest.fail(f"the server did not start:\n{log.read_text()}")


@pytest.fixture(scope="session")
def port(chromium, serve):
    port = free_port()
    with serve("sdof-dashboard", "--no-browser", f"--port={port}", port=port):
        yield port


@pytest.fixture
def visit(browser):
    """Opens a URL. Any script error, or request to another host, fails the test."""
    visitors = []

    def open_page(url, width=1440, height=900, touch=False, **options):
        page = browser.new_page(viewport={"width": width, "height": height}, has_touch=touch, is_mobile=touch)
        page.set_default_timeout(PATIENCE * 1000)
        visitors.append(Visitor(page, url, **options))
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.page.close()
        assert visitor.errors == []
        assert visitor.foreign_requests == []
