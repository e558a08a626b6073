"""Heavy work, such as reading an upload, training a model or running a study. Each job runs in another process."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from sdofdash.work.limits import LIMITS
from sdofdash.work.line import Line
from sdofdash.work.process import idle_process
from sdofdash.work.progress import Job, Progress

LINE = Line(lambda: LIMITS.jobs, patience=0.3)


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
                async with LINE.turn(self._tell_place):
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
