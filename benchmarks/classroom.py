"""A whole class on one `sdof-dashboard` at its default settings, over loopback. It takes about six minutes.

python benchmarks/classroom.py
"""

import asyncio
import statistics
import tempfile
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np
import psutil
from client import Client
from common import Report, first_seed
from playwright.sync_api import Browser
from servers import Visitor, chromium, free_port, live_server

from sdofcore import Oscillator, fit_kernel, simulate

CLASS_SIZE, ALL_VISITORS, ROUNDS = 30, 200, 5
SESSION_LINGERS = 10  # seconds, until the server has closed a departed visitor's session and tidied up
UPLOAD_BYTES, UPLOAD_FREQUENCY = 100 * 10**6, 20.0

Settings = dict[str, float]

# Playwright keeps the main thread, so the other visitors have a loop of their own.
LOOP = asyncio.new_event_loop()


def in_background(work: Coroutine[Any, Any, Any]) -> Future[Any]:
    return asyncio.run_coroutine_threadsafe(work, LOOP)


async def together(work: list[Awaitable[Any]]) -> list[Any]:
    return await asyncio.gather(*work)


def draw_settings(rng: np.random.Generator) -> Settings:
    """The paper's 1000 segments of another system, with noise for every other visitor or so."""
    return {
        "omega_n": int(rng.integers(150, 700)),
        "zeta": round(rng.uniform(0.05, 0.3), 3),
        "noise": rng.choice([0, 0.1]),
        "seed": int(rng.integers(2**31)),
    }


def is_the_librarys(texts: dict[str, str], settings: Settings) -> bool:
    """To the last digit shown."""
    system = Oscillator(settings["omega_n"], settings["zeta"])
    record = simulate(system, duration=500, noise=settings["noise"], rng=settings["seed"])
    fit = fit_kernel(record, segment_duration=0.5)
    return not texts.get("notice") and all(
        abs(float(texts[name]) - getattr(fit, name)) <= 0.51 * 10 ** -len(texts[name].partition(".")[2])
        for name in ("omega_n", "zeta")
    )


def move_at_once(report: Report, browser: Browser, port: int, rng: np.random.Generator) -> None:
    own, *others = (draw_settings(rng) for _ in range(CLASS_SIZE))
    visitor = Visitor(browser, port, urlencode(own))
    began = time.perf_counter()
    opened, meanwhile = in_background(together([Client.open(port, urlencode(each)) for each in others])), []
    while not opened.done():
        meanwhile.append(visitor.step(-1 if len(meanwhile) % 2 else 1, pause=1000) / 1000)
    clients = opened.result()
    report.figure(f"{len(clients)} visitors open the page at once", f"{time.perf_counter() - began:.1f} s")
    report.figure("  the browser's slider meanwhile, at worst", f"{max(meanwhile):.2f} s")

    slowest, in_browser, answers = [], [], []
    for _ in range(ROUNDS):
        others = [each | {"omega_n": each["omega_n"] + 7} for each in others]
        moves = [
            client.act("set", "omega_n", str(each["omega_n"])) for client, each in zip(clients, others, strict=True)
        ]
        moved = in_background(together(moves))
        in_browser.append(visitor.step(1, pause=0) / 1000)
        slowest.append(max(*moved.result(), in_browser[-1]))
        shown = {name: visitor.page.locator(f"[data-text={name}]").first.inner_text() for name in ("omega_n", "zeta")}
        answers.append((shown, own | {"omega_n": float(visitor.page.input_value("#omega_n"))}))
        answers += zip((client.texts for client in clients), others, strict=True)
        time.sleep(1)
    visitor.page.close()
    for client in clients:
        LOOP.call_soon_threadsafe(client.close)

    times = f"{statistics.median(slowest):.2f} s (worst {max(slowest):.2f} s)"
    report.figure(f"{CLASS_SIZE} move a slider: last answer, median of {ROUNDS} rounds", times, max(slowest) <= 3)
    report.figure("  the browser's repaint", f"{statistics.median(in_browser):.2f} s")
    right = sum(is_the_librarys(*answer) for answer in answers)
    report.figure("  answers that are the library's own", f"{right} of {len(answers)}", right == len(answers))


def settled_memory(server: psutil.Process) -> float:
    """Resident MB of the server and all its descendants."""
    time.sleep(SESSION_LINGERS)
    return sum(process.memory_info().rss for process in (server, *server.children(recursive=True))) / 1e6


def come_and_go(report: Report, server: psutil.Process, port: int, rng: np.random.Generator) -> None:
    async def visit(settings: Settings) -> None:
        client = await Client.open(port, urlencode(settings))
        await client.act("new_record")
        client.close()

    first = settled_memory(server)
    for _ in range(CLASS_SIZE, ALL_VISITORS, 10):
        in_background(together([visit(draw_settings(rng)) for _ in range(10)])).result()
    last = settled_memory(server)
    report.figure(f"memory after {CLASS_SIZE} visitors", f"{first:.0f} MB")
    report.figure(f"  after {ALL_VISITORS}", f"{last:.0f} MB ({last / first - 1:+.1%})", last <= 1.1 * first)


def write_upload(path: Path, rng: np.random.Generator) -> None:
    """Rows of 25 bytes."""
    rows, rate = UPLOAD_BYTES // 25, 1000
    system = Oscillator(2 * np.pi * UPLOAD_FREQUENCY, 0.02)
    record = simulate(system, duration=rows / rate, sample_rate=rate, noise=0.01, rng=rng)
    np.savetxt(path, np.c_[record.times, record.values], fmt="%09.3f,%+.7e", header="time,x", comments="")


def beside_heavy_work(report: Report, browser: Browser, port: int, path: Path, rng: np.random.Generator) -> None:
    """The third visitor's slider is timed in Chromium, and then without a browser, whose painting hides delays."""
    visitor = Visitor(browser, port)
    client = in_background(Client.open(port, urlencode(draw_settings(rng)))).result()

    def browser_step(count: int) -> float:
        return visitor.step(1 if count % 60 < 30 else -1) / 1000

    def bare_step(count: int) -> float:
        time.sleep(0.15)
        return in_background(client.act("new_record")).result()

    for name, step in (("in Chromium", browser_step), ("without a browser", bare_step)):
        usual = statistics.median(map(step, range(20)))
        delays, seconds, trained = steps_under_load(step, port, path)
        median, worst = statistics.median(delays), max(delays)
        report.figure(f"a slider {name}, alone", f"{1000 * usual:.0f} ms")
        report.figure(
            f"  beside an upload of {seconds:.0f} s and {trained} trainings, median of {len(delays)}",
            f"{1000 * median:.0f} ms ({median / usual:.2f} times)",
            median <= 3 * usual,
        )
        report.figure("  the slowest of them", f"{1000 * worst:.0f} ms ({worst / usual:.2f} times)")


def steps_under_load(step: Callable[[int], float], port: int, path: Path) -> tuple[list[float], float, int]:
    """Each step's delay, the seconds from choosing the file to its modes, and the networks trained meanwhile."""
    pages = ("page=data", "page=methods&method=neural-field")
    uploader, trainer = in_background(together([Client.open(port, page) for page in pages])).result()

    async def train() -> int:
        count = 0
        while not uploaded.done():
            count += 1
            await trainer.act("set", "seed", str(time.time_ns() % 2**31))  # a new one, or the server would recall it
            if trainer.texts["notice"]:
                raise RuntimeError(trainer.texts["notice"])
        return count

    began, delays = time.perf_counter(), []
    uploaded = in_background(uploader.upload(path))
    trained = in_background(train())
    while not uploaded.done():
        delays.append(step(20 + len(delays)))
    seconds = time.perf_counter() - began
    uploaded.result()
    if uploader.texts.get("verdict") != "1 mode":
        raise RuntimeError(f"the upload's one mode was not found: {uploader.texts}")
    count = trained.result()
    for client in (uploader, trainer):
        LOOP.call_soon_threadsafe(client.close)
    return delays, seconds, count


def main() -> None:
    report, rng, port = Report(), np.random.default_rng(first_seed(__doc__)), free_port()
    threading.Thread(target=LOOP.run_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        upload, log = Path(folder, "record.csv"), Path(folder, "log")
        write_upload(upload, rng)
        with log.open("w") as errors, live_server(port, log=errors) as server:
            move_at_once(report, browser, port, rng)
            come_and_go(report, psutil.Process(server.pid), port, rng)
            beside_heavy_work(report, browser, port, upload, rng)
        complaints = log.read_text()
    report.figure("errors in the server's log", complaints or "none", not complaints)
    report.finish()


if __name__ == "__main__":
    main()
