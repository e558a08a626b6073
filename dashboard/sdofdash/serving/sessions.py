"""Keeps visitors' arrivals and departures from weighing on those who stay."""

import asyncio
import time
from typing import Any

from bokeh.application.handlers import Handler

from sdofdash.work.memory import release_memory
from sdofdash.work.process import kill_processes
from sdofdash.work.worker import QUICK

BREATH_SECONDS = 0.05
LONGEST_YIELD_SECONDS = 0.5
TIDY_SECONDS = 3


class SessionKeeper(Handler):
    def __init__(self) -> None:
        super().__init__()
        self._door = asyncio.Lock()
        self._present = 0
        self._tidying: asyncio.TimerHandle | None = None

    def modify_document(self, doc: Any) -> None:
        """The page is another handler's to build."""

    async def on_session_created(self, session_context: Any) -> None:
        """Building a page holds the event loop and the GIL for half a second, so sliders go first, within reason."""
        self._present += 1
        is_crowded = self._door.locked()
        async with self._door:
            await asyncio.sleep(BREATH_SECONDS if is_crowded else 0)
            deadline = time.monotonic() + LONGEST_YIELD_SECONDS
            while QUICK.line.is_in_use and time.monotonic() < deadline:
                await asyncio.sleep(BREATH_SECONDS)

    async def on_session_destroyed(self, session_context: Any) -> None:
        self._present -= 1
        if self._tidying is None:
            self._tidying = asyncio.get_running_loop().call_later(TIDY_SECONDS, self._tidy)

    def _tidy(self) -> None:
        self._tidying = None
        if not self._present:
            kill_processes()
        release_memory()
