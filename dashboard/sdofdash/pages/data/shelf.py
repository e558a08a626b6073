"""A visitor's own records. Their tab holds the files, and sends one again when it is wanted."""

import json
from collections.abc import Callable
from typing import Any

from sdofcore import MAX_FILE_SAMPLES
from sdofdash.components import Offer, Recorder
from sdofdash.pages.data.upload import Transfer, Upload
from sdofdash.pages.page import Page
from sdofdash.tasks.limits import LIMITS


class Shelf:
    """Fetches a `page`'s files. `arrived` is given each whole one, with the `choices` that were last made for it."""

    def __init__(self, page: Page, arrived: Callable[[Upload, dict[str, str]], object]) -> None:
        self._page, self._arrived = page, arrived
        most_bytes = min(LIMITS.upload_bytes, 4 * MAX_FILE_SAMPLES)
        self.chooser = Recorder(self.fetch, self._receive, self._restore, shelf=page.key, most_bytes=most_bytes)
        self.choices: dict[int, dict[str, str]] = {}  # as in a link, by the serials of the files that were fitted
        self.transfer: Transfer | None = None
        self.tried: Offer | None = None  # the file that was asked for last
        self._last: int | None = None  # the one that was on show last

    @property
    def last(self) -> Offer | None:
        return self.chooser.files.get(self._last or 0)

    def fetch(self, offer: Offer) -> None:
        with self._page.acting():
            self.transfer, self.tried = Transfer(offer), offer
            self._ask(self.transfer)

    def note(self, shown: object, choices: dict[str, str], opening: object) -> None:
        """Note the `choices` for the key that is `shown`, and which is `opening`. A file that failed is forgotten."""
        if isinstance(shown, int):
            self.choices[shown], self._last = choices, shown
        for serial, offer in list(self.chooser.files.items()):
            if not (offer.recorded or serial == opening or serial in self.choices):
                self.chooser.forget(serial)
        if files := self.chooser.files:
            memo = {"choices": list(self.choices.items()), "last": self._last, "opening": opening, "newest": max(files)}
            self.chooser.memo = json.dumps(memo)

    def _restore(self, memo: Any) -> None:
        files, memo = self.chooser.files, memo or {"choices": [], "last": None, "opening": None, "newest": 0}
        with self._page.changing():
            self.choices, self._last, self.tried = dict(memo["choices"]), memo["last"], files[max(files)]
            # A file that the server never heard of was made while the connection was down.
            wanted = self.tried if self.tried.serial > memo["newest"] else files.get(memo["opening"])
            if wanted := wanted or (None if "example" in self._page.link() else self.last):
                self.fetch(wanted)

    def _receive(self, chunk: bytes | None) -> None:
        with self._page.acting(keep_notice=True):
            transfer, self.transfer = self.transfer, None  # so that a bad chunk ends it
            if transfer:
                transfer.add(chunk)
                self._ask(transfer)

    def _ask(self, transfer: Transfer) -> None:
        upload, self.transfer = transfer.upload, None if transfer.complete else transfer
        if self.transfer:
            self.chooser.request(upload.key, *transfer.next_chunk())
        else:
            self._arrived(upload, self.choices.get(upload.key, {}))
