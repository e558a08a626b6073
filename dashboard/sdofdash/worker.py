"""One visitor's background work: always on the newest request, never on the event loop."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

Request = TypeVar("Request")
Result = TypeVar("Result")

# Shared by all visitors. Threads are enough because the library's kernels release the GIL.
POOL = ThreadPoolExecutor(max_workers=max(os.cpu_count() or 1, 2), thread_name_prefix="sdofdash")


class Worker(Generic[Request, Result]):
    """Computes one request at a time and skips those that a newer one has overtaken.

    So the page paints during a drag and ends on the drag's last value. Create it on the event loop;
    `submit` and `stop` work from any thread, because newer Bokeh servers run callbacks in threads.
    """

    def __init__(
        self,
        compute: Callable[[Request], Result],
        deliver: Callable[[Request, Result | Exception], Awaitable[None]],
    ) -> None:
        self._compute, self._deliver = compute, deliver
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
            outcome: Result | Exception
            try:
                outcome = await self._loop.run_in_executor(POOL, self._compute, request)
            except Exception as error:
                outcome = error
            await self._deliver(request, outcome)
