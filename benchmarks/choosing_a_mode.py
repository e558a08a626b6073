"""Choosing another mode on Your data, in Chromium: from the click until its plots are drawn."""

import argparse
import statistics
import time

import psutil
from common import Report
from servers import SETTLED, chromium, free_port, live_server

MOST_SECONDS = 0.5
EXAMPLES = {"floor": 2, "building": 3, "hammer": 3}


def cpu_seconds() -> float:
    """Of the server, its job and the browser together."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    report, port = Report(), free_port()
    with live_server(port), chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        for example, modes in EXAMPLES.items():
            page.goto(f"http://localhost:{port}/?page=data&example={example}")
            page.wait_for_function(SETTLED, polling=100, timeout=300_000)
            waits, before = [], cpu_seconds()
            for step in range(1, 7):
                radio = page.get_by_role("radio", name=f"Mode {step % modes + 1}").element_handle()
                began = time.perf_counter()
                radio.evaluate("(radio) => radio.click()")
                page.wait_for_function(SETTLED, polling=50)
                page.evaluate("new Promise(requestAnimationFrame)")
                waits.append(time.perf_counter() - began)
            wait, cpu = statistics.median(waits), (cpu_seconds() - before) / len(waits)
            report.figure(f"{example}, median", f"{wait:.2f} s, and {cpu:.2f} s of CPU", wait < MOST_SECONDS)
    report.finish()


if __name__ == "__main__":
    main()
