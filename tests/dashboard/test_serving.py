"""The examples in docs/serving.md, run as they are written but on loopback, and visited in Chromium."""

import json
import re
import shlex
import signal
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.request import urlopen

import psutil
import pytest
from dashboard.conftest import program
from playwright.sync_api import expect
from servers import free_port, wait_for_port
from waiting import is_alive, wait_until

PAGE = (Path(__file__).parents[2] / "docs" / "serving.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


# An example added to the page fails here until it has a test. That of HTTPS is in test_recording_browser.py.
ON_THE_NETWORK, _, WITH_A_PASSWORD, BEHIND_NGINX = blocks("sh")
(USERS,), (NGINX,) = blocks("json"), blocks("nginx")


@pytest.fixture
def run_example(serve, tmp_path):
    def run(example, port):
        words = shlex.split(example.replace("0.0.0.0", "127.0.0.1"))
        start = words.index("sdof-dashboard")
        env = dict(word.split("=", 1) for word in words[:start]) | {"BROWSER": "true"}
        return serve(*words[start:], f"--port={port}", port=port, env=env, folder=tmp_path)

    return run


@contextmanager
def nginx(site, port, folder):
    paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    whole = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {paths} {site} }}"
    (folder / "nginx.conf").write_text(whole)
    with subprocess.Popen([program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        try:
            wait_for_port(port)
            yield
        finally:
            proxy.terminate()


def stop(server, number):
    """The processes that the server had started."""
    children = psutil.Process(server.pid).children(recursive=True)
    server.send_signal(number)
    assert server.wait(60) == 0
    wait_until(lambda: not any(map(is_alive, children)))
    return children


def handshake(port, origin):
    """The status with which the server answers a page from `origin` that asks for a websocket."""
    token = re.search(r'"token":\s*"([^"]+)"', urlopen(f"http://127.0.0.1:{port}/?segments=1").read().decode())[1]
    headers = {"Origin": origin, "Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13"}
    headers |= {"Sec-WebSocket-Key": "A" * 22 + "==", "Sec-WebSocket-Protocol": f"bokeh, {token}"}
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/ws", headers=headers)
        return connection.getresponse().status


def log_in(page, name, password):
    page.wait_for_url(re.compile("next="))
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()


def test_a_stopped_server_is_announced_and_a_reload_restores_the_view(visit, run_example):
    port = free_port()
    with run_example(ON_THE_NETWORK, port) as server:
        explorer = visit(f"http://127.0.0.1:{port}/?segments=20")
        explorer.type("zeta", "0.05")
        estimate = explorer.headline
        assert explorer.link()["zeta"] == "0.05"
        busy = visit(f"http://localhost:{port}/?page=methods&records=500&duration=500", ready="#app .work")
        assert handshake(port, f"http://localhost:{port}") == 101
        assert handshake(port, "http://other.example.org") == 403
        wait_until(psutil.Process(server.pid).children)
        assert stop(server, signal.SIGINT)

    for visitor in (explorer, busy):
        expect(visitor.page.get_by_text("connection to the server is lost")).to_be_visible()
    expect(busy.page.locator("#app .work")).to_be_hidden()

    with run_example(ON_THE_NETWORK, port) as server:
        explorer.page.clock.install()
        with explorer.page.expect_navigation():
            explorer.page.get_by_role("button", name="Reload").click()
        explorer.settle()
        assert explorer.headline == estimate
        assert explorer.value("zeta") == "0.05"

        # As when the network goes, and no socket closes.
        server.send_signal(signal.SIGSTOP)
        try:
            explorer.page.clock.run_for(25_000)
            expect(explorer.page.get_by_text("server is not answering")).to_be_visible()
        finally:
            server.send_signal(signal.SIGCONT)
        expect(explorer.page.get_by_role("button", name="Reload")).to_be_hidden()


def test_one_password_guards_the_page_and_its_link_survives_the_login(visit, run_example):
    port, password = free_port(), shlex.split(WITH_A_PASSWORD)[0].partition("=")[2]
    with run_example(WITH_A_PASSWORD, port):
        visitor = visit(f"http://localhost:{port}/?segments=20&seed=4", ready="form")
        log_in(visitor.page, "anyone", password.upper())
        expect(visitor.page.get_by_role("alert")).to_contain_text("wrong")
        log_in(visitor.page, "anyone", password)
        visitor.settle()
        assert visitor.link()["seed"] == "4"

        visitor.page.goto(f"http://localhost:{port}/logout")
        expect(visitor.page.get_by_text("logged out")).to_be_visible()
        visitor.page.goto(f"http://localhost:{port}/")
        expect(visitor.page.get_by_label("Password")).to_be_visible()


def test_two_processes_with_a_login_behind_nginx(visit, run_example, tmp_path):
    port, outer = free_port(), free_port()
    site = NGINX.replace("listen 80", f"listen 127.0.0.1:{outer}").replace(":5006", f":{port}")
    faulty_port = free_port()
    faulty = site.replace(f":{outer}", f":{faulty_port}").replace("proxy_set_header Upgrade $http_upgrade;", "")
    (tmp_path / "users.json").write_text(USERS)
    (name, password), (other, _) = json.loads(USERS).items()
    with (
        run_example(BEHIND_NGINX.replace("lab.example.org", f"localhost:{outer}"), port) as server,
        nginx((site + faulty).replace("lab.example.org", "localhost"), outer, tmp_path),
    ):
        visitor = visit(f"http://localhost:{outer}/sdof/?page=data&example=ruler", ready="form")
        log_in(visitor.page, other, password)
        expect(visitor.page.get_by_role("alert")).to_contain_text("wrong")
        log_in(visitor.page, name, password)
        visitor.settle()
        assert visitor.frequencies() == pytest.approx([8.5], rel=0.01)

        visitor.go("Explore")
        expect(visitor.find(".headline")).to_contain_text("1000 × 0.5 s")

        visitor.page.goto(f"http://localhost:{faulty_port}/sdof/?page=methods")
        expect(visitor.page.get_by_text(f"--allow-origin localhost:{faulty_port}")).to_be_visible()
        assert all(f"localhost:{faulty_port}/" in url for url in visitor.foreign_requests)
        visitor.foreign_requests.clear()
        assert len(stop(server, signal.SIGTERM)) >= 3  # two servers and a job process
