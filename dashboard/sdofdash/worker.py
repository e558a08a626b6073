"""One visitor's background work: always on the newest request, never on the event loop."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

Request = TypeVar("Request")
Result = TypeVar("Result")

# Shared by all visitors. Threads are enough because the library's kernels release the GIL.
POOL = ThreadPoolExecutor(max_workers=max(os.cpu_count() or 1, 2), thread_name_prefix="sdofdash")
TICK_SECONDS = 0.1


class CancelledWorkError(Exception):
    """Unwinds a computation that nobody is waiting for."""


class Progress:
    """How far one computation has come, and the way to stop it from another thread."""

    def __init__(self) -> None:
        self.stage, self.fraction = "Waiting", 0.0
        self.losses: list[float] = []  # of a network, as it trains
        self._cancelled = threading.Event()

    def begin(self, stage: str) -> None:
        self.stage = stage
        self.report(0.0)

    def report(self, fraction: float) -> None:
        """The library's `progress` callback."""
        if self._cancelled.is_set():
            raise CancelledWorkError
        self.fraction = fraction

    def cancel(self) -> None:
        self._cancelled.set()


class Worker(Generic[Request, Result]):
    """Computes one request at a time and skips those that a newer one has overtaken.

    So the page paints during a drag and ends on the drag's last value. Create it on the event loop;
    `submit` and `stop` work from any thread, because newer Bokeh servers run callbacks in threads.
    `tick` is awaited at intervals for as long as a computation lasts.
    """

    def __init__(
        self,
        compute: Callable[[Request], Result],
        deliver: Callable[[Request, Result | Exception], Awaitable[None]],
        tick: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self._compute, self._deliver, self._tick = compute, deliver, tick
        self._loop = asyncio.get_running_loop()
        self._requests: asyncio.Queue[Request] = asyncio.Queue()
        self._task = self._loop.create_task(self._run())

    def submit(self, request: Request) -> None:
        self._loop.call_soon_threadsafe(self._requests.put_nowait, request)

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._task.cancel)

    async def _run(self) -> None:
        while True:
            request = await self._requests.get()
            while not self._requests.empty():
                request = self._requests.get_nowait()
            await self._answer(request)
            del request  # it may hold a refused upload

    async def _answer(self, request: Request) -> None:
        outcome = self._loop.run_in_executor(POOL, self._attempt, request)
        while self._tick and not (await asyncio.wait([outcome], timeout=TICK_SECONDS))[0]:
            await self._tick()
        await self._deliver(request, await outcome)

    def _attempt(self, request: Request) -> Result | Exception:
        try:
            return self._compute(request)
        except Exception as error:
            return error
