"""A visitor's part in a class: which one they watch, what they may do there, and what they have sent."""

import asyncio
import re
import secrets
import time
import weakref
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache

from sdofcore.series import Experiment, Point, SeriesFit, Trial
from sdofdash.pages.experiment.store import CODE_LENGTH, Shared, Store, digest
from sdofdash.tasks.limits import OverloadError
from sdofdash.wording import quote

TEACHER_SECONDS, STUDENT_SECONDS = 0.2, 0.8  # between looks at the store
# Redrawing a student's page takes about a quarter of this, so in a full room theirs are redrawn less often.
SECONDS_A_VISITOR = 0.06
MOST_WRONG_CODES = 10  # in a minute

store = cache(Store)
_present: weakref.WeakSet["Classroom"] = weakref.WeakSet()


@lru_cache(maxsize=32)
def _fitted(source: Store, code: str, revision: int) -> tuple[Shared, SeriesFit]:
    """Once for all the visitors of a process."""
    shared = source.read(code)
    return shared, shared.experiment.fit()


class Classroom:
    """`sender` is the visitor's secret, and `keys` has the teacher's key of each class of theirs, by its code."""

    def __init__(self) -> None:
        self.sender, self.code = secrets.token_urlsafe(24), ""
        self.keys: dict[str, str] = {}
        self.shared: Shared | None = None
        self.fit: SeriesFit | None = None
        self._wrong: deque[float] = deque(maxlen=MOST_WRONG_CODES)

    @property
    def key(self) -> str:
        """Empty for a student."""
        return self.keys.get(self.code, "")

    def start(self, settings: Experiment) -> None:
        self.code, key = store().start(settings)
        self.keys[self.code] = key

    def join(self, typed: str) -> None:
        if len(self._wrong) == MOST_WRONG_CODES and time.monotonic() - self._wrong[0] < 60:
            raise OverloadError("That is too many wrong codes. Wait a minute, and try again.")
        code = re.sub(r"[\W_]", "", typed.upper())
        if len(code) != CODE_LENGTH or store().revision(code) is None:
            self._wrong.append(time.monotonic())
            raise ValueError(f"No class has the code {quote(typed)}. Check its {CODE_LENGTH} letters and digits.")
        self.code = code

    def teach(self, key: str) -> None:
        if not (code := store().code_of(key)):
            raise ValueError("This teacher's link opens no class. It may be incomplete, or the class deleted.")
        self.code, self.keys[code] = code, key

    def restore(self, sender: str, keys: dict[str, str], code: str) -> None:
        """Take back what the tab kept. A class that the address names goes before the one with this `code`."""
        self.sender, self.keys = sender, keys | self.keys
        self.keys = {code: key for code, key in self.keys.items() if store().code_of(key) == code}
        if code and not self.code:
            self.join(code)

    def leave(self) -> None:
        self.code = ""

    def refresh(self) -> bool:
        """Catch up with the store, and return whether the class has gone."""
        revision = store().revision(self.code) if self.code else None
        if revision is not None:
            self.shared, self.fit = _fitted(store(), self.code, revision)
            _present.add(self)
            return False
        has_gone = bool(self.code)
        self.keys.pop(self.code, None)
        self.code, self.shared, self.fit = "", None, None
        _present.discard(self)
        return has_gone

    async def watch(self, redraw: Callable[[], Awaitable[None]]) -> None:
        """Call `redraw` whenever the class changes, through any of the server's processes, until cancelled."""
        try:
            while True:
                await asyncio.sleep(
                    TEACHER_SECONDS if self.key else max(STUDENT_SECONDS, SECONDS_A_VISITOR * len(_present))
                )
                with suppress(OverloadError):
                    if self.shared and store().revision(self.code) != self.shared.revision:
                        await redraw()
        finally:
            _present.discard(self)

    def sent(self, trials: tuple[Trial, ...]) -> dict[str, int]:
        """The place in the class of each of the visitor's `trials` that is there, by its key."""
        places = {trial.key: i for i, trial in enumerate(self.shared.experiment.trials if self.shared else ())}
        ids = {trial.key: digest(self.sender, trial.key) for trial in (trials if places else ())}
        return {key: places[point] for key, point in ids.items() if point in places}

    def send(self, key: str, point: Point, nickname: str) -> None:
        """Nothing is sent of the `point` but its value and the followed mode's numbers."""
        assert self.shared and point.reading
        settings = self.shared.experiment
        if point.value is None and settings.law != "constant":
            raise ValueError(f"Type the {settings.quantity} first.")
        reading = replace(point.reading, strength=0.0)
        store().send(self.code, self.sender, Trial(nickname, (reading,), point.value, settings.unit, key=key))
