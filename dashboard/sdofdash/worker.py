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

    So the page paints during a drag and ends on the drag's last value.
    """

    def __init__(
        self,
        read: Callable[[], Request],
        compute: Callable[[Request], Result],
        deliver: Callable[[Request, Result | Exception], Awaitable[None]],
    ) -> None:
        self._read, self._compute, self._deliver = read, compute, deliver
        self._dirty = False
        self._task: asyncio.Task[None] | None = None

    def wake(self) -> None:
        """Note that the request has changed. Call this on the event loop."""
        self._dirty = True
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._run())

    def stop(self) -> None:
        if self._task is not None:
            self._task.cancel()

    async def _run(self) -> None:
        while self._dirty:
            self._dirty = False
            request = self._read()
            outcome: Result | Exception
            try:
                outcome = await asyncio.get_running_loop().run_in_executor(POOL, self._compute, request)
            except Exception as error:
                outcome = error
            await self._deliver(request, outcome)
