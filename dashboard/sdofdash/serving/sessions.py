"""Keeps visitors' arrivals and departures from weighing on those who stay."""

import asyncio
from typing import Any

from bokeh.application.handlers import Handler

from sdofdash.work.memory import release_memory

BREATH_SECONDS = 0.06
TIDY_SECONDS = 3


class SessionKeeper(Handler):
    def __init__(self) -> None:
        super().__init__()
        self._door = asyncio.Lock()
        self._tidying: asyncio.TimerHandle | None = None

    def modify_document(self, doc: Any) -> None:
        """The page is another handler's to build."""

    async def on_session_created(self, session_context: Any) -> None:
        """A page is built on the event loop. When a class arrives at once, sliders get a turn between the pages."""
        pause = BREATH_SECONDS if self._door.locked() else 0
        async with self._door:
            await asyncio.sleep(pause)

    async def on_session_destroyed(self, session_context: Any) -> None:
        if self._tidying is None:
            self._tidying = asyncio.get_running_loop().call_later(TIDY_SECONDS, self._tidy)

    def _tidy(self) -> None:
        self._tidying = None
        release_memory()
