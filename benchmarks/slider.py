"""How quickly the Explore page follows a slider in Chromium.

    python benchmarks/slider.py

The peer is the same page repainting the same views from ready-made data: the cost of Panel, Bokeh
and the browser alone. Steps alternate between the two, so both meet the same load.
"""

import argparse
import multiprocessing
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import Browser, Page
from servers import SLIDER, Visitor, chromium, free_port, live_server, settle, wait_for_port


def serve_ready_made(port: int) -> None:
    import panel as pn

    from sdofdash.app import add_navigation
    from sdofdash.explore.page import ExplorePage
    from sdofdash.explore.scene import compose

    scenes = {}

    def recall(request, previous):
        if request.settings not in scenes:
            scenes[request.settings] = compose(request)
        return scenes[request.settings]

    def create_app():
        return add_navigation(ExplorePage({}, compose=recall).template)

    pn.serve({"/": create_app}, port=port, address="127.0.0.1", show=False, verbose=False)


@contextmanager
def ready_made_server() -> Iterator[int]:
    port = free_port()
    server = multiprocessing.get_context("spawn").Process(target=serve_ready_made, args=(port,))
    server.start()
    try:
        wait_for_port(port)
        yield port
    finally:
        server.terminate()
        server.join()


def bytes_per_step(browser: Browser, port: int, steps: int) -> list[int]:
    """On a visit of its own, because listening to the websocket slows the browser."""
    visitor = Visitor(browser, port)
    frames: list[int] = []

    def count(payload: str | bytes) -> None:
        frames.append(len(payload.encode() if isinstance(payload, str) else payload))

    visitor.page.on("websocket", lambda websocket: websocket.on("framereceived", count))
    visitor.page.reload()
    settle(visitor.page)
    sizes = []
    for _ in range(steps):
        visitor.page.wait_for_timeout(200)
        frames.clear()
        visitor.step(1)
        visitor.page.wait_for_timeout(200)
        sizes.append(sum(frames))
    visitor.page.close()
    return sizes


def fast_drag(page: Page) -> tuple[float, float]:
    """The value that the slider ends on, and the value of the scene that the page ends on."""
    box = page.locator(SLIDER).bounding_box()
    assert box is not None
    y = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + 0.2 * box["width"], y)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.9 * box["width"], y, steps=60)
    dragged = float(page.input_value("#omega_n"))
    page.mouse.up()
    settle(page)
    return dragged, float(parse_qs(urlsplit(page.evaluate("location.href")).query)["omega_n"][0])


def time_start(browser: Browser) -> float:
    port, start = free_port(), time.perf_counter()
    with live_server(port):
        visitor = Visitor(browser, port)
        elapsed = time.perf_counter() - start
        visitor.page.close()
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the Explore page in Chromium.")
    parser.add_argument("--steps", type=int, default=21, choices=range(1, 41), metavar="1..40")
    steps = parser.parse_args().steps
    live_port = free_port()
    with chromium() as browser:
        time_start(browser)  # fills the cache of compiled kernels
        start = statistics.median(time_start(browser) for _ in range(3))
        with live_server(live_port), ready_made_server() as peer_port:
            sizes = bytes_per_step(browser, live_port, 5)
            live, peer = Visitor(browser, live_port), Visitor(browser, peer_port)
            for direction in [1] * steps + [-1] * steps:  # makes the peer's data
                peer.step(direction)
            live_times, peer_times = zip(*[(live.step(1), peer.step(1)) for _ in range(steps)], strict=True)
            dragged, shown = fast_drag(live.page)

    live_median, peer_median = statistics.median(live_times), statistics.median(peer_times)
    print(f"slider to repaint, median of {steps}  {live_median:.0f} ms (slowest {max(live_times):.0f} ms)")
    print(f"the same with ready-made data    {peer_median:.0f} ms")
    print(f"ratio                            {live_median / peer_median:.2f}")
    print(f"sent for a step, at most         {max(sizes) / 1000:.0f} kB")
    print(f"fast drag to {dragged:g} rad/s           ended on {shown:g} rad/s")
    print(f"start to plots, median of 3      {start:.1f} s")
    if dragged != shown:
        sys.exit("The drag did not end on its last value.")


if __name__ == "__main__":
    main()
