"""Heavy jobs, such as reading an upload or training a network, and the processes that run them.

Each process has its own GIL, runs at low priority, and is killed if it takes too much.
"""

import asyncio
import gc
import os
import sys
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil

from sdofcore import WorkerDiedError, WorkerProcess
from sdofdash.tasks.limits import LIMITS, MB, OverloadError, release_memory
from sdofdash.tasks.progress import Job, Progress
from sdofdash.tasks.queue import WaitingQueue

# They import all that the jobs use, so that an idle process is ready for any of them.
PRELOADED = tuple(f"sdofdash.pages.{name}.page" for name in ("data", "methods", "paper"))
POLL_SECONDS = 0.02
REPORT_SECONDS = 0.1
GRACE_SECONDS = 2  # for a cancelled job to stop by itself, which spares the next job a new process's start
SMALLER = "Try a shorter record or fewer channels."

_processes: list["JobProcess"] = []


class JobProcess:
    """Runs one job after another, and so imports the library and loads its kernels only once."""

    def __init__(self) -> None:
        self.busy = False
        self.worker = WorkerProcess(partial(_prepare, PRELOADED), release_memory)
        _processes.append(self)

    async def run(self, job: Job, tell: Callable[[Progress], Awaitable[None]]) -> Any:
        """The job's result. Cancel the task to stop the job."""
        self.busy = True
        news: deque[Progress] = deque(maxlen=1)
        try:
            await self._wait(self.worker.ready, news, tell)
            self.worker.ready.result()
            answer = self.worker.submit(partial(_run, job), news.append)
            try:
                await self._wait(answer, news, tell)
            except BaseException:  # whatever it is, the job's answer must not be left for the next visitor
                await self._interrupt(answer)
                raise
            return answer.result()
        except WorkerDiedError:
            self.kill()
            raise OverloadError(
                f"The computation stopped unexpectedly, perhaps for lack of memory. {SMALLER}"
            ) from None
        except MemoryError:
            raise OverloadError(f"The server ran out of memory. {SMALLER}") from None
        finally:
            self.busy = False

    def kill(self) -> None:
        with suppress(ValueError):
            _processes.remove(self)
        self.worker.kill()

    async def _wait(self, answer: Future, news: deque[Progress], tell: Callable[[Progress], Awaitable[None]]) -> None:
        began = time.monotonic()
        while not answer.done():
            self._enforce_limits(time.monotonic() - began)
            if news:
                await tell(news.pop())
            await asyncio.sleep(POLL_SECONDS)

    def _enforce_limits(self, seconds: float) -> None:
        memory = {process: process.worker.memory for process in list(_processes) if process.busy}
        if sum(memory.values()) > LIMITS.job_memory and memory.get(self) == max(memory.values()):
            excess = f"more memory than the server's jobs may take together, {LIMITS.job_memory // MB:,} MB"
        elif seconds > LIMITS.job_seconds:
            excess = f"more time than the server allows, {LIMITS.job_seconds / 60:g} minutes"
        else:
            return
        self.kill()
        raise OverloadError(f"This needs {excess}. {SMALLER}")

    async def _interrupt(self, answer: Future) -> None:
        self.worker.cancel()
        deadline = time.monotonic() + GRACE_SECONDS
        try:
            while not answer.done() and time.monotonic() < deadline:
                await asyncio.sleep(POLL_SECONDS)
        finally:
            if not answer.done():
                self.kill()


def idle_process() -> JobProcess:
    """One that has no job, started if need be. `QUEUE` bounds their number."""
    _processes[:] = [process for process in _processes if process.worker.is_alive]
    return next((process for process in _processes if not process.busy), None) or JobProcess()


def start_a_spare() -> None:
    """Spare the next job the seconds that a process takes to start."""
    if not _processes:
        JobProcess()


def kill_processes() -> None:
    for process in list(_processes):
        process.kill()


def _prepare(modules: Sequence[str]) -> None:
    """Yield the cores to the server's sliders, and be the first to go if memory runs out."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    # The modules are there to stay, and searching them would slow both their import and the tidying after every job.
    gc.disable()
    for name in modules:
        import_module(name)
    gc.freeze()
    gc.enable()


def _run(job: Job, send: Callable[[Progress], None]) -> Any:
    return job(_Reporter(send))


class _Reporter(Progress):
    def __init__(self, send: Callable[[Progress], None]) -> None:
        super().__init__()
        self._send, self._due = send, 0.0

    def begin(self, stage: str) -> None:
        self._due = 0.0
        super().begin(stage)

    def report(self, fraction: float) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + REPORT_SECONDS
            self._send(Progress(self.stage, float(fraction), self.losses))


QUEUE = WaitingQueue(lambda: LIMITS.jobs, patience=0.3)


class Runner:
    """Runs one visitor's jobs. A new one cancels the one in hand, whose outcome is then never delivered.

    A job and its result must pickle. `tick` is awaited when `progress` has changed, and `recall` may know a job's
    result without running it. Create the runner on the event loop; `start` and `cancel` work from any thread.
    """

    def __init__(
        self,
        deliver: Callable[[Any, Any], Awaitable[None]],
        tick: Callable[[], Awaitable[None]],
        recall: Callable[[Any], Any] = lambda job: None,
    ) -> None:
        self.progress = Progress()
        self.place = ""  # a sentence, while the job waits in line
        self._deliver, self._tick, self._recall = deliver, tick, recall
        self._loop = asyncio.get_running_loop()
        self._next: Job | None = None
        self._task: asyncio.Task[None] | None = None

    def start(self, job: Job | None) -> None:
        self.progress, self.place = Progress(), ""
        self._loop.call_soon_threadsafe(self._replace, job)

    def cancel(self) -> None:
        self.start(None)

    def _replace(self, job: Job | None) -> None:
        self._next = job
        if self._task is None:
            self._run_next()
        elif not self._task.cancelling():
            self._task.cancel()

    def _run_next(self, _: object = None) -> None:
        """Only once the last job has stopped, so that a visitor never holds two processes."""
        job, self._next, self._task = self._next, None, None
        if job:
            self._task = self._loop.create_task(self._run(job))
            self._task.add_done_callback(self._run_next)

    async def _run(self, job: Job) -> None:
        try:
            if not (outcome := self._recall(job)):
                async with QUEUE.turn(self._tell_place):
                    outcome = self._recall(job) or await idle_process().run(job, self._tell)
        except Exception as error:
            outcome = error.with_traceback(None)  # its frames would keep the visitor's file
        await self._deliver(job, outcome)

    async def _tell_place(self, place: str) -> None:
        await self._tell(Progress(place) if place else Progress(), place)

    async def _tell(self, progress: Progress, place: str = "") -> None:
        if progress != self.progress:
            self.progress, self.place = progress, place
            await self._tick()
