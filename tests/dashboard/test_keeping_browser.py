"""A visitor's record through reloads, Back and Forward, and examples, in Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect

from sdofcore import Oscillator

# Everything that the browser has stored for the site beyond this tab.
STORED = """async () => {
    const texts = Object.values(localStorage)
    for (const name of await caches.keys()) {
        for (const response of await (await caches.open(name)).matchAll()) texts.push(await response.text())
    }
    return texts
}"""
INSECURE = "Object.defineProperty(window, 'isSecureContext', {value: false})"


def ring_down(folder, frequency):
    times, path = np.arange(0, 8, 0.01), folder / f"mine-{frequency}.csv"
    values = Oscillator(2 * np.pi * frequency, 0.02).covariance(times) + np.random.default_rng(0).normal(0, 0.01, 800)
    np.savetxt(path, np.c_[times, values], delimiter=",", header="time,private", comments="")
    return path


def shows(visitor, name):
    expect(visitor.find(".read .name")).to_contain_text(name)
    visitor.settle()


def test_nothing_loses_a_record_or_its_corrections_and_another_tab_finds_neither(visit, port, tmp_path):
    visitor = visit(f"http://localhost:{port}/?page=data&example=ruler")
    page = visitor.page
    for title in ("Lessons", "Your data"):
        visitor.go(title)
    visitor.upload(ring_down(tmp_path, 5))
    visitor.type("rate", "200")
    for move, name in ((visitor.back, "Flicked ruler"), (visitor.forward, "mine-5")):
        move()
        move()
        shows(visitor, name)
    visitor.find("#example").press("ArrowDown")
    shows(visitor, "Flicked ruler")
    visitor.click("Back to mine-5")
    visitor.upload(ring_down(tmp_path, 7))

    page.wait_for_selector("html:not([data-unkept])")
    (tmp_path / "mine-5.csv").unlink()
    visitor.reload()
    shows(visitor, "mine-7")
    visitor.choose("example", label="1. mine-5.csv")
    assert (visitor.value("rate"), visitor.frequencies()) == ("200", pytest.approx([10], rel=0.01))

    stored = page.evaluate(STORED)
    assert len(stored) == 2
    assert not any("private" in text for text in stored)
    # As when a tab that was closed an hour ago is opened again.
    page.evaluate("addEventListener('pagehide', () => sessionStorage.setItem('sdof:left', Date.now() - 3.6e6))")
    page.goto("about:blank")
    page.go_back()
    visitor.settle()
    assert page.evaluate("sessionStorage.length") == 0
    expect(visitor.find(".welcome")).to_be_visible()


def test_plain_http_keeps_a_small_file_and_warns_before_losing_a_large_one(visit, port, tmp_path):
    visitor = visit(f"http://localhost:{port}/?page=data")
    page = visitor.page
    page.add_init_script(INSECURE)
    visitor.reload()
    visitor.upload(ring_down(tmp_path, 5))
    visitor.reload()
    shows(visitor, "mine-5")

    np.save(tmp_path / "long.npy", np.random.default_rng(0).normal(size=10**6))
    visitor.upload(tmp_path / "long.npy")
    visitor.find(".ask p").click()
    with page.expect_event("dialog") as warning:
        page.evaluate("setTimeout(() => location.reload())")
    assert warning.value.type == "beforeunload"
    warning.value.dismiss()


def test_a_slow_network_gets_chunks_that_a_ping_need_not_wait_long_behind(visit, port, tmp_path):
    visitor = visit(f"http://localhost:{port}/?page=data")
    # By the page's clock, each chunk takes as long as it would at 30 kB a second.
    visitor.page.evaluate("""() => {
        const send = WebSocket.prototype.send
        window.chunks = []
        performance.now = () => chunks.reduce((sum, bytes) => sum + bytes, 0) / 30
        WebSocket.prototype.send = function (data) {
            if (data.byteLength) chunks.push(data.byteLength)
            send.call(this, data)
        }
    }""")
    np.save(tmp_path / "long.npy", np.zeros(40_000))
    visitor.upload(tmp_path / "long.npy")
    chunks = visitor.page.evaluate("chunks")
    assert sum(chunks) == (tmp_path / "long.npy").stat().st_size
    assert max(chunks) < 2 * 30_000
