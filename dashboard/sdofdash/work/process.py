"""The server's end of a job process. Such a process has its own GIL, runs at low priority, and can be killed."""

import asyncio
import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import IO, Any, cast

import psutil

from sdofdash.work.errors import OverloadError
from sdofdash.work.limits import LIMITS, MB
from sdofdash.work.progress import Job, Progress

# They import all that the jobs use, so that an idle process is ready for any of them.
PRELOADED = ("sdofdash.data.job", "sdofdash.methods.page", "sdofdash.paper.page")
POLL_SECONDS = 0.02
GRACE_SECONDS = 2  # for a cancelled job to stop by itself, which spares the next job a new process's start
SMALLER = "Try a shorter record or fewer channels."

_processes: list["JobProcess"] = []


class JobProcess:
    """Runs one job after another, and so imports the library and loads its kernels only once."""

    def __init__(self) -> None:
        self.busy = self._ready = self._ended = False
        self._news: deque[Any] = deque()  # any number of `Progress`, then the job's result or error
        self._child = subprocess.Popen(
            # -P, or a stray file in the working folder could stand in for a module.
            [sys.executable, "-P", "-m", "sdofdash.work.child", *PRELOADED],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        self._usage = psutil.Process(self._child.pid)
        _processes.append(self)
        threading.Thread(target=self._listen, daemon=True).start()

    async def run(self, job: Job, tell: Callable[[Progress], Awaitable[None]]) -> Any:
        """The job's result. Cancel the task to stop the job."""
        self.busy = True
        try:
            if not self._ready:
                await self._answer()
                self._ready = True
            # A long record takes a while to write, and its cancellation must not overtake it.
            sent = asyncio.ensure_future(asyncio.to_thread(self._send, job))
            try:
                await asyncio.shield(sent)
                outcome = await self._answer(tell)
            except BaseException:  # whatever it is, the job's answer must not be left for the next visitor
                await self._interrupt(sent)
                raise
        finally:
            self.busy = False
        if isinstance(outcome, MemoryError):
            raise OverloadError(f"The server ran out of memory. {SMALLER}")
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def kill(self) -> None:
        with suppress(ValueError):
            _processes.remove(self)
        self._child.kill()

    def _send(self, job: Job | None) -> None:
        message = pickle.dumps(job, pickle.HIGHEST_PROTOCOL) if job else b""
        pipe = cast(IO[bytes], self._child.stdin)
        with suppress(OSError, ValueError):  # `_answer` reports a process that has died
            pickle.dump(message, pipe)
            pipe.flush()

    def _listen(self) -> None:
        try:
            with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError), self._child:
                while True:
                    self._news.append(pickle.load(cast(IO[bytes], self._child.stdout)))
        finally:
            self.kill()
            self._ended = True

    async def _answer(self, tell: Callable[[Progress], Awaitable[None]] | None = None) -> Any:
        began = time.monotonic()
        while True:
            ended, progress = self._ended, None
            while self._news:
                if not isinstance(self._news[0], Progress):
                    return self._news.popleft()
                progress = self._news.popleft()
            if ended:
                raise OverloadError(f"The computation stopped unexpectedly, perhaps for lack of memory. {SMALLER}")
            self._enforce_limits(time.monotonic() - began)
            if progress and tell:
                await tell(progress)
            await asyncio.sleep(POLL_SECONDS)

    def _enforce_limits(self, seconds: float) -> None:
        memory = {process: process._memory() for process in list(_processes) if process.busy}
        if sum(memory.values()) > LIMITS.job_memory and memory.get(self) == max(memory.values()):
            excess = f"more memory than the server's jobs may take together, {LIMITS.job_memory // MB:,} MB"
        elif seconds > LIMITS.job_seconds:
            excess = f"more time than the server allows, {LIMITS.job_seconds / 60:g} minutes"
        else:
            return
        self.kill()
        raise OverloadError(f"This needs {excess}. {SMALLER}")

    def _memory(self) -> int:
        with suppress(psutil.Error):
            return self._usage.memory_info().rss
        return 0

    async def _interrupt(self, sent: Awaitable[None]) -> None:
        stopped = False
        try:
            with suppress(Exception):
                async with asyncio.timeout(GRACE_SECONDS):
                    await sent
                    self._send(None)
                    await self._answer()
                    stopped = True
        finally:
            if not stopped:
                self.kill()


def idle_process() -> JobProcess:
    """One that has no job, started if need be. `jobs.LINE` bounds their number."""
    return next((process for process in list(_processes) if not process.busy), None) or JobProcess()


def start_a_spare() -> None:
    """Spare the next job the seconds that a process takes to start."""
    if not _processes:
        JobProcess()


@atexit.register
def kill_processes() -> None:
    for process in list(_processes):
        process.kill()
        with suppress(psutil.Error):
            process._usage.wait(5)
