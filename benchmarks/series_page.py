"""The Experiment page in Chromium: 100 recordings, an edit's redraw, and 300 points that must outlive their server."""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

import psutil
from series import write_pendulums
from servers import FIND, SETTLED, chromium, free_port, live_server

from sdofdash.pages.experiment.store import Store

# Milliseconds from a box's change to the frame after the plots have painted the answer.
TIME_EDIT = f"""async (box, text) => {{ {FIND}
  const views = [...Bokeh.index.all_views()].filter((view) => view.repainted)
  const painted = views.map((view) => new Promise((resolve) => view.repainted.connect(resolve)))
  const start = performance.now()
  box.value = text
  box.dispatchEvent(new Event("change", {{bubbles: true}}))
  await Promise.all(painted)
  await new Promise(requestAnimationFrame)
  return performance.now() - start
}}"""


def visit(browser, port, query=""):
    page = browser.new_page(viewport={"width": 390, "height": 700} if query else None)
    page.set_default_timeout(300_000)
    page.goto(f"http://localhost:{port}/?page=experiment{query}")
    page.wait_for_function(SETTLED, polling=100)
    return page


def cpu(server):
    """Seconds in the server itself, and in its jobs' processes."""
    process = psutil.Process(server.pid)
    return sum(process.cpu_times()[:2]), sum(sum(each.cpu_times()[:2]) for each in process.children(recursive=True))


def recordings(browser, port, server, folder):
    page = visit(browser, port)
    began, before = time.perf_counter(), cpu(server)
    page.set_input_files("input[type=file]", write_pendulums(folder, 100))
    page.locator(".own tbody").nth(99).wait_for()
    page.wait_for_function(SETTLED, polling=100)
    own, jobs = (after - first for first, after in zip(before, cpu(server), strict=True))
    print(
        f"100 recordings: {time.perf_counter() - began:.1f} s; CPU {own:.1f} s in the server and {jobs:.1f} s in jobs"
    )
    before = cpu(server)
    times = [page.locator(".own tbody input").first.evaluate(TIME_EDIT, f"30.{tenth}") for tenth in range(1, 10)]
    own, jobs = (1000 * (after - first) / 9 for first, after in zip(before, cpu(server), strict=True))
    print(
        f"An edit: {statistics.median(times):.0f} ms to the paint; CPU {own:.0f} ms in the server, {jobs:.0f} in jobs"
    )
    page.close()


def lecture(browser, port, server, folder):
    """Six students send fifty points each, one press at a time. Gives the class's code."""
    teacher = visit(browser, port)
    teacher.get_by_role("button", name="Start a class").click()
    code = teacher.locator(".invite-class .code").inner_text()
    students = [visit(browser, port, f"&class={code}") for _ in range(6)]
    for number, student in enumerate(students):
        lengths = [30 + 2 * row + number / 4 for row in range(50)]
        (table := folder / "timed.csv").write_text(
            "length (cm),period (s)\n" + "".join(f"{each},{0.2006 * each**0.5:.2f}\n" for each in lengths)
        )
        student.set_input_files("input[type=file]", table)
        student.locator(".sending").nth(49).wait_for()
    began, before = time.perf_counter(), cpu(server)[0]
    for student in students:
        student.locator(".sending .primary").evaluate_all(
            "(buttons) => buttons.forEach((button, index) => setTimeout(() => button.click(), 1000 * index))"
        )
    store = Store(folder / "sdofcore" / "classes.sqlite")
    while store.revision(code.replace("-", "")) < 300:
        teacher.wait_for_timeout(100)
    stored = time.perf_counter() - began
    teacher.locator(".which", has_text="300 points").wait_for()
    print(
        f"300 points, pressed over 49 s: stored after {stored:.1f} s, shown after {time.perf_counter() - began:.1f} s"
    )
    print(f"  CPU {cpu(server)[0] - before:.1f} s in the server")
    for page in (teacher, *students):
        page.close()
    return code


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        environment = os.environ | {"XDG_DATA_HOME": name}
        with live_server(port := free_port(), env=environment) as server:
            recordings(browser, port, server, Path(name))
            code = lecture(browser, port, server, Path(name))
            server.kill()
        with live_server(port := free_port(), env=environment):
            print("After SIGKILL:", visit(browser, port, f"&class={code}").locator(".which").inner_text())
