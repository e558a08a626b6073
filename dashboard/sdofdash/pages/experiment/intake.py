"""Recordings on their way to becoming rows. The tab holds the files, and sends one again for its evidence."""

import json
from collections.abc import Callable, Collection
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from sdofcore import MAX_FILE_SAMPLES
from sdofcore.series import MAX_TRIALS, Experiment, Trial
from sdofdash.components import Offer, Recorder
from sdofdash.pages.data.examples import Example
from sdofdash.pages.data.recording import describe
from sdofdash.pages.data.upload import Transfer, Upload
from sdofdash.pages.experiment.jobs import Measuring, Member, Source
from sdofdash.pages.page import Page
from sdofdash.tasks.limits import LIMITS, OverloadError, explain
from sdofdash.tasks.progress import Progress
from sdofdash.tasks.task import Task

FILES_A_JOB = 30


def key_of(source: Source) -> str:
    """Of its row."""
    if isinstance(source, Example):
        return f"example/{source.key}"
    return f"{source.key}/{source.member if isinstance(source, Member) else ''}"


class Intake:
    """Measures a `page`'s files as they arrive. `add` is given the results, and `keys` says which rows there are."""

    def __init__(self, page: Page, add: Callable[[list[Any]], None], keys: Callable[[], Collection[str]]) -> None:
        self._page, self._add, self._keys = page, add, keys
        self.chooser = Recorder(
            self._offered,
            lambda chunk: self.receive(self.chooser, chunk),
            self._offered,
            label="Choose files",
            shelf=page.key,
            multiple=True,
            most_bytes=min(LIMITS.upload_bytes, 4 * MAX_FILE_SAMPLES),
        )
        self.chooser.param.watch(self._tell_problem, "problem", onlychanged=False)
        self.finished: set[int] = set()  # the serials of the files that need no more measuring
        self.is_paused = False
        self.waiting: list[Source] = []
        self._received: set[int] = set()
        self._tables: list[tuple[int, str, Experiment]] = []  # which wait for the files that they may name
        self._transfer: tuple[Transfer, Any, Callable[[Upload], None]] | None = None
        self._task = Task(page, self._finish)
        self._done, self._files_a_job = 0, FILES_A_JOB

    @property
    def _unsent(self) -> list[Offer]:
        known = self.finished | self._received
        return [offer for serial, offer in self.chooser.files.items() if serial not in known]

    @property
    def left(self) -> int:
        return len(self.waiting) + len(self._unsent)

    @property
    def _has_room(self) -> bool:
        """Files wait on the server's disk, where a visitor may have about one upload's worth."""
        spools = {source.spool for source in self.waiting if isinstance(source, Upload)}
        return len(spools) < 2 * FILES_A_JOB and sum(spool.size for spool in spools) < LIMITS.upload_bytes

    @property
    def is_busy(self) -> bool:
        return bool(self._transfer or (self.left and not self.is_paused))

    @property
    def progress(self) -> Progress | None:
        if not self.left or self.is_paused:
            return None
        total, job, progress = self._done + self.left, self._task.job, self._task.progress
        done = self._done + (progress.fraction * len(job.sources) if job and progress else 0)
        return Progress(self._task.place or f"Fitting recording {int(done) + 1} of {total}", done / total)

    def advance(self) -> None:
        """Start whatever can be started."""
        while not self.is_paused:
            if not self._transfer and self._has_room and (unsent := self._unsent):
                self._fetch_new(unsent[0])
            elif self.waiting and not self._task.job:
                self._task.start(Measuring(tuple(self.waiting[: self._files_a_job])))
            else:
                break
        if not self.left:
            tables, self._tables, self._done, self._files_a_job = self._tables, [], 0, FILES_A_JOB
            for _, name, table in tables:
                try:
                    self._add([table])
                except ValueError as error:
                    self._page.notice = explain(error, f"{name}: ")
        unfinished = {source.key for source in self.waiting} | {serial for serial, *_ in self._tables}
        self.finished |= {serial for serial in self._received if serial not in unfinished}

    def pause(self) -> None:
        self.is_paused, self._transfer = bool(self.left), None
        self._task.cancel()

    def resume(self) -> None:
        self.is_paused = False

    def discard(self) -> None:
        self.pause()
        self.finished |= set(self.chooser.files)
        self.waiting, self._tables, self.is_paused = [], [], False

    def forget_all_but(self, keys: Collection[str]) -> None:
        """Have the tab drop the finished files that have none of these rows."""
        if files := self.chooser.files:  # so that no serial is used again after a reload
            self.chooser.memo = json.dumps({"newest": max(self.finished | set(files))})
        wanted = {key.partition("/")[0] for key in keys}
        for serial in [each for each in files if each in self.finished and str(each) not in wanted]:
            self.chooser.forget(serial)

    def fetch(self, offer: Offer, holder: Any, arrived: Callable[[Upload], None]) -> None:
        """Ask a component that can `request` it for a file. Any other that was on its way is asked for again later."""
        self._transfer = None
        self._ask(Transfer(offer), holder, arrived)

    def receive(self, sender: object, chunk: bytes | None) -> None:
        if not self._transfer or self._transfer[1] is not sender:  # the late answer to a request that was given up
            return
        (transfer, holder, arrived), self._transfer = self._transfer, None
        try:
            transfer.add(chunk)
        except (ValueError, OverloadError) as error:
            with self._page.changing():
                if arrived == self._arrived:
                    self._refuse(transfer.upload.key, transfer.upload.name, error)
                else:
                    self._page.notice = str(error)
            return
        # Drawing a long table for every piece would cost more than the fits. A job in hand redraws it soon enough.
        is_quiet = not transfer.complete or (arrived == self._arrived and self._task.job)
        with nullcontext() if is_quiet else self._page.changing():
            self._ask(transfer, holder, arrived)
            self.advance()

    def _ask(self, transfer: Transfer, holder: Any, arrived: Callable[[Upload], None]) -> None:
        if transfer.complete:
            arrived(transfer.upload)
        else:
            self._transfer = transfer, holder, arrived
            holder.request(transfer.upload.key, *transfer.next_chunk())

    def _fetch_new(self, offer: Offer) -> None:
        try:
            self.fetch(offer, self.chooser, self._arrived)
        except (ValueError, OverloadError) as error:
            self._refuse(offer.serial, offer.name, error)

    def _arrived(self, upload: Upload) -> None:
        self._received.add(upload.key)
        self.waiting.append(upload)

    def _refuse(self, serial: int, name: str, error: Exception) -> None:
        self._received.add(serial)
        self._keep([Trial(name, error=explain(error), key=f"{serial}/")])

    def _finish(self, job: Measuring, outcome: Any) -> None:
        if isinstance(outcome, Exception):
            if len(job.sources) > 1:  # one at a time, so that a file spoils only its own row
                self._files_a_job = 1
                return
            outcome = [Trial(job.sources[0].name, error=explain(outcome))]
        del self.waiting[: len(outcome)]
        trials, known = [], self._keys()
        for source, result in zip(job.sources, outcome, strict=False):
            if isinstance(result, Trial):
                trials.append(replace(result, key=key_of(source)))
            elif isinstance(source, Upload) and isinstance(result, Experiment):
                self._tables.append((source.key, source.name, result))
            elif isinstance(source, Upload):
                members = (Member(f"{source.name}/{name}", source.spool, source.key, name) for name in result)
                self.waiting += [member for member in members if key_of(member) not in known]
        self._keep(trials)

    def _keep(self, trials: list[Trial]) -> None:
        self._done += len(trials)
        if len(self._keys()) + len(trials) + self.left > MAX_TRIALS:
            self._page.notice = f"An experiment holds up to {MAX_TRIALS:,} recordings, so these were not added."
            self.discard()
        else:
            self._add(trials)

    def _offered(self, _: object) -> None:
        with self._page.changing():
            self.is_paused = False

    def _tell_problem(self, event: Any) -> None:
        with self._page.changing():
            self._page.notice = describe(*event.new)
