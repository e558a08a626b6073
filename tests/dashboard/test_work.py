"""The threads, lines and job processes that keep one visitor from holding up another."""

import asyncio
import os
import threading

import psutil
import pytest
from dashboard.sample_jobs import PATIENCE, break_down, crash, deaf, endless, hoard, identity, refuse

from sdofdash.server import lifecycle
from sdofdash.tasks import processes
from sdofdash.tasks.limits import CORES, LIMITS, MB, OverloadError, explain
from sdofdash.tasks.processes import Runner
from sdofdash.tasks.threads import Worker


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.01)


class Slider:
    """A request above 100 is known to be slow. An odd one lasts until `release` is set."""

    def __init__(self, release):
        self.started, self.delivered, self.told = [], [], []
        self._release = release
        self.submit = Worker(self._compute, self._deliver, lambda request: request > 100, self._tell).submit

    def _compute(self, request):
        self.started.append(request)
        if request % 2:
            self._release.wait(PATIENCE)
        return -request

    async def _deliver(self, request, outcome):
        self.delivered.append(outcome)

    async def _tell(self, place):
        self.told.append(place)


@pytest.fixture
def release():
    event = threading.Event()
    yield event
    event.set()


def test_a_drag_skips_overtaken_requests_and_ends_on_the_last(release):
    async def drag():
        slider = Slider(release)
        slider.submit(1)
        await until(lambda: slider.started)
        for value in range(2, 10):
            await asyncio.to_thread(slider.submit, value)
        release.set()
        await until(lambda: -9 in slider.delivered)
        return slider.delivered

    assert asyncio.run(drag()) == [-1, -9]


def test_slow_requests_wait_in_their_own_line_and_can_leave_it(release):
    async def crowd():
        sliders = [Slider(release) for _ in range(CORES // 2 + 2)]
        for slider in sliders:
            slider.submit(101)
        next_up, last = sliders[-2:]
        await until(lambda: last.told)
        assert "number 2 in line" in last.told[0]
        next_up.submit(2)
        await until(lambda: next_up.delivered and "number 1" in last.told[-1])
        assert (next_up.started, last.started) == ([2], [])
        release.set()
        await until(lambda: last.delivered)
        assert (last.told[-1], last.delivered) == ("", [-101])

    asyncio.run(crowd())


def test_requests_that_turn_out_slow_make_way(release):
    async def crowd():
        *stuck, quick = (Slider(release) for _ in range(CORES + 1))
        for slider in stuck:
            slider.submit(1)
        quick.submit(2)
        await until(lambda: quick.delivered)
        assert [slider.delivered for slider in stuck] == [[]] * CORES

    asyncio.run(crowd())


def test_a_full_line_refuses_and_the_visitor_can_try_again(release, monkeypatch):
    monkeypatch.setattr(LIMITS, "waiting", 1)

    async def crowd():
        *others, last = (Slider(release) for _ in range(CORES // 2 + 2))
        for slider in (*others, last):
            slider.submit(101)
        await until(lambda: last.delivered)
        assert "The server is busy" in explain(last.delivered.pop())
        last.submit(2)
        await until(lambda: last.delivered == [-2])

    asyncio.run(crowd())


def test_a_computer_short_of_memory_takes_only_quick_requests(release, monkeypatch):
    monkeypatch.setattr(LIMITS, "spare_memory", psutil.virtual_memory().total)

    async def slide():
        slider = Slider(release)
        slider.submit(102)
        await until(lambda: slider.delivered)
        assert "short of memory" in explain(slider.delivered.pop())
        slider.submit(2)
        await until(lambda: slider.delivered == [-2])

    asyncio.run(slide())


@pytest.fixture(autouse=True)
def bare_processes(monkeypatch):
    """Without the library they start at once."""
    monkeypatch.setattr(processes, "PRELOADED", ())
    processes.kill_processes()


class Visitor:
    def __init__(self):
        self.outcomes = []
        self.runner = Runner(self._deliver, self._tick)

    async def run(self, job):
        self.runner.start(job)
        await until(lambda: self.outcomes)
        return self.outcomes.pop()

    async def _deliver(self, job, outcome):
        self.outcomes.append(outcome)

    async def _tick(self):
        pass


def test_a_job_reports_from_a_low_priority_process_which_outlives_refusals_and_cancellation(caplog, monkeypatch):
    monkeypatch.setattr(processes, "GRACE_SECONDS", PATIENCE)

    async def visit():
        visitor = Visitor()
        pid, niceness = await visitor.run(identity)
        assert pid != os.getpid()
        assert niceness > os.nice(0) or niceness == 19
        assert explain(await visitor.run(refuse), "Refused: ") == "Refused: the record is constant"
        assert "log says why" in explain(await visitor.run(break_down))
        assert "in break_down" in caplog.text

        visitor.runner.start(endless)
        await until(lambda: visitor.runner.progress.fraction == 0.25)
        assert (visitor.runner.progress.stage, visitor.runner.progress.losses) == ("Counting", [0.5])
        assert await visitor.run(identity) == (pid, niceness)
        assert visitor.outcomes == []

    asyncio.run(visit())


def test_visitors_wait_in_line_for_a_process(monkeypatch):
    monkeypatch.setattr(LIMITS, "jobs", 1)
    monkeypatch.setattr(LIMITS, "waiting", 2)

    async def crowd():
        first, second, third, fourth = (Visitor() for _ in range(4))
        first.runner.start(endless)
        second.runner.start(endless)
        third.runner.start(identity)
        refusal = await fourth.run(identity)
        assert isinstance(refusal, OverloadError)
        await until(lambda: "number 2 in line" in third.runner.progress.stage)
        second.runner.cancel()
        await until(lambda: "number 1 in line" in third.runner.progress.stage)
        first.runner.cancel()
        await until(lambda: third.outcomes)
        assert (first.outcomes, second.outcomes, third.runner.place) == ([], [], "")

    asyncio.run(crowd())


def test_a_job_that_hoards_or_ignores_its_cancellation_is_killed_and_a_crash_is_explained(monkeypatch):
    monkeypatch.setattr(processes, "GRACE_SECONDS", 0.1)

    async def visit():
        visitor = Visitor()
        pid, _ = await visitor.run(identity)
        with monkeypatch.context() as patch:
            patch.setattr(LIMITS, "job_memory", psutil.Process(pid).memory_info().rss + 100 * MB)
            assert "needs more memory" in explain(await visitor.run(hoard))
        await until(lambda: not psutil.pid_exists(pid))

        pid, _ = await visitor.run(identity)
        visitor.runner.start(deaf)
        await until(lambda: visitor.runner.progress.stage == "Sleeping")
        assert "stopped unexpectedly" in explain(await visitor.run(crash))
        assert not psutil.pid_exists(pid)

        monkeypatch.setattr(LIMITS, "job_seconds", 0.01)
        assert "needs more time" in explain(await visitor.run(deaf))

    asyncio.run(visit())


def test_the_processes_end_when_the_last_visitor_has_left(monkeypatch):
    monkeypatch.setattr(lifecycle, "TIDY_SECONDS", 0)

    async def come_and_go():
        keeper, visitor = lifecycle.Lifecycle(shared=False), Visitor()
        for _ in range(2):
            await keeper.on_session_created(None)
        pid, _ = await visitor.run(identity)
        await keeper.on_session_destroyed(None)
        assert (await visitor.run(identity))[0] == pid
        await keeper.on_session_destroyed(None)
        await until(lambda: not psutil.pid_exists(pid))

    asyncio.run(come_and_go())
